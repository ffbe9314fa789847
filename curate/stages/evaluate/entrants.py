"""The models of an evaluation: what each said of the scored split, and what it left unsaid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curate.errors import DataError, UsageError
from curate.evidence.evaluation import ThresholdSource
from curate.files import hash_file
from curate.measure.grouping import chosen_columns, grouped_rows
from curate.measure.metrics import has_both_classes
from curate.measure.prediction_scores import Predictions, choose_thresholds
from curate.measure.predictions_file import MOST_NAMED, Predicted, read_models
from curate.measure.sample_metrics import Measured, Sample, resample
from curate.schema import SPLITS, Schema, Status
from curate.store import CuratedDataset
from curate.wording import counted, distinct_names, listed

EVERY_SPLIT = "all"
# Those of the built-in protocols, so that the same predictions get the same intervals.
RESAMPLES, SEED = 1000, 34


class Trial:
    """A dataset's rows, with the split that is scored and the one that fixes thresholds."""

    def __init__(self, dataset: CuratedDataset, split: str, by: str | Sequence[str] | None) -> None:
        if split not in (*SPLITS, EVERY_SPLIT):
            raise UsageError(f"--split must be {', '.join(SPLITS)} or {EVERY_SPLIT}; got {split!r}.")
        self.dataset, self.schema, self.split = dataset, dataset.schema, split
        self.name = distinct_names([dataset.name], "dataset")[0]
        self.by = chosen_columns(by, [self.schema])
        self.rows = grouped_rows(dataset, self.by)
        self.labels = dataset.targets(self.rows)
        self.scored, self.validation = self._among(split), self._among("validation")
        if not self.scored.any():
            raise DataError(f"{dataset.folder} has no {split} split. Choose another with --split.")
        rows = self.rows[self.scored]
        resamples = resample(rows["patient_id"], dataset.manifest.name, RESAMPLES, SEED)
        self.sample = Sample(
            self.name, rows, self.labels[self.scored], resamples, self.schema.names, self.schema.normal
        )

    @property
    def where(self) -> str:
        return "the dataset" if self.split == EVERY_SPLIT else f"the {self.split} split"

    def _among(self, split: str) -> np.ndarray:
        kept = (self.rows["split"] == split) & (self.rows["status"] == Status.KEPT.value)
        return kept.to_numpy(bool) | (split == EVERY_SPLIT)


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    sha256: str
    trial: Trial
    predicted: Predicted

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.predicted.probabilities[self.trial.scored]

    @cached_property
    def images(self) -> int:
        return int((~np.isnan(self.probabilities)).any(axis=1).sum())

    @cached_property
    def threshold_source(self) -> ThresholdSource:
        if not np.isnan(self.predicted.thresholds).all():
            return "file"
        return "none" if np.isnan(choose_thresholds(*self._validation)).all() else "validation"

    @cached_property
    def thresholds(self) -> np.ndarray:
        """By finding, or by row and finding where a benchmark's file gives them."""
        if self.threshold_source == "file":
            return np.where(np.isnan(self.probabilities), 0, self.predicted.thresholds[self.trial.scored])
        return choose_thresholds(*self._validation)

    @cached_property
    def measured(self) -> Measured:
        return self.trial.sample.measure(self.probabilities, self.thresholds)

    @property
    def predictions(self) -> Predictions:
        trial = self.trial
        tests, thresholds = [(trial.sample, self.probabilities)], {trial.name: self.thresholds}
        return Predictions(self.name, trial.name, trial.schema.names, *self._validation, tests, thresholds)

    @cached_property
    def _validation(self) -> tuple[np.ndarray, np.ndarray]:
        """Labels and probabilities. A label with no prediction counts as unknown."""
        probabilities = self.predicted.probabilities[self.trial.validation]
        labels = np.where(np.isnan(probabilities), np.nan, self.trial.labels[self.trial.validation])
        return labels, np.nan_to_num(probabilities)

    def notes(self) -> Iterator[str]:
        trial, predicted, total = self.trial, self.predicted, len(self.probabilities)
        if missing := total - self.images:
            yield f"Missing from the file, so left out: {missing:,} of the {total:,} images of {trial.where}."
        if predicted.unknown_images:
            yield f"Unknown to the dataset, and ignored: {counted(predicted.unknown_images, 'image ID')}."
        if predicted.unknown_findings:
            yield f"Unknown to the dataset, and ignored: {counted(predicted.unknown_findings, 'finding')}."
        blanks = (np.isnan(self.probabilities) & ~np.isnan(trial.sample.labels))[
            ~np.isnan(self.probabilities).all(axis=1)
        ].sum(axis=0)
        if partly := [
            f"{count:,} of {trial.schema.title(name)}"
            for name, count in zip(trial.schema.names, blanks, strict=True)
            if count and name in self.measured.figures
        ]:
            yield f"Labels with a blank probability, left out: {listed(partly, MOST_NAMED)}."
        yield from self._threshold_notes()
        for reason, names in self._unscored().items():
            yield f"Not scored, as {reason}: {_titles(trial.schema, names)}."

    def _threshold_notes(self) -> Iterator[str]:
        trial, measured = self.trial, self.measured
        if self.threshold_source == "none" and np.isnan(self._validation[0]).all():
            remedy = "Add them to the file" if trial.validation.any() else "Build with --split hash for some"
            yield (
                "With no predictions for validation images, no threshold can be fixed, so there is no "
                f"sensitivity, specificity, F1 or under-diagnosis rate. {remedy}."
            )
        elif lacking := [name for name in measured.figures if name not in measured.findings("f1")]:
            yield (
                "No threshold can be fixed, as the validation predictions lack positives or negatives: "
                f"{_titles(trial.schema, lacking)}."
            )
        if self.threshold_source == "validation" and (trial.scored & trial.validation).any():
            yield "The thresholds were fixed on images that are scored too, which flatters the figures."

    def _unscored(self) -> dict[str, list[str]]:
        reasons = defaultdict(list)
        for name, labels, scores in zip(
            self.trial.schema.names, self.trial.sample.labels.T, self.probabilities.T, strict=True
        ):
            if np.isnan(labels).all():
                reasons["the dataset does not label it"].append(name)
            elif np.isnan(scores).all():
                reasons["the file has no predictions of it"].append(name)
            elif not has_both_classes(labels[~np.isnan(scores)]):
                reasons["the scored images lack positives or negatives"].append(name)
        return reasons


def read_entrants(trial: Trial, paths: Sequence[Path]) -> list[Entrant]:
    if not paths:
        raise UsageError("Give --predictions a table of image IDs and probabilities.")
    resolved, found = [path.resolve() for path in paths], []
    for path in paths:
        if resolved.count(path.resolve()) > 1:
            raise UsageError(f"{path} is given twice. Name each file once.")
        models = read_models(path, trial.rows["image_id"], trial.schema, trial.name)
        found += [(name, path, predicted) for name, predicted in models]
    entrants = []
    for name, (_, path, predicted) in zip(
        distinct_names([each[0] for each in found], "model"), found, strict=True
    ):
        entrants.append(entrant := Entrant(name, hash_file(path), trial, predicted))
        if not entrant.images:
            splits = pd.unique(trial.rows["split"][~np.isnan(predicted.probabilities).all(axis=1)])
            raise DataError(
                f"{path} has no prediction for {trial.where} of {trial.dataset.folder}, only for "
                f"{listed(splits)}. Predict those images, or choose with --split."
            )
        if not entrant.measured.figures:
            raise DataError(
                f"Nothing in {path} can be scored on {trial.where}. {' '.join(entrant.notes())} "
                f"Predict more images, or try --split {EVERY_SPLIT}."
            )
    return entrants


def _titles(schema: Schema, names: Sequence[str]) -> str:
    return listed(map(schema.title, names), MOST_NAMED)
