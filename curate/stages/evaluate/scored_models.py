"""The models of an evaluation: what each said, at what thresholds, and what it left unsaid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from curate.errors import DataError, UsageError
from curate.evidence.evaluation import ThresholdSource
from curate.files import hash_file
from curate.measure.outcomes import has_both_classes
from curate.measure.predictions_file import MOST_NAMED, Predicted, read_models
from curate.measure.sample_metrics import Measured
from curate.measure.thresholds import ThresholdRule
from curate.stages.evaluate.options import EVERY_SPLIT
from curate.stages.evaluate.scored_set import ScoredSet, dataset_name
from curate.store import CuratedDataset
from curate.wording import counted, distinct_names, listed


class ModelFile(NamedTuple):
    name: str
    path: Path
    predicted: Predicted


class Thresholds(NamedTuple):
    # By finding, or by scored unit and finding. NaN where there is none.
    values: np.ndarray
    source: ThresholdSource
    # They read on from "the threshold was".
    words: str


def read_model_files(dataset: CuratedDataset, rows: pd.DataFrame, paths: Sequence[Path]) -> list[ModelFile]:
    if not paths:
        raise UsageError("Give --predictions a table of image IDs and probabilities.")
    resolved, found = [path.resolve() for path in paths], []
    for path in paths:
        if resolved.count(path.resolve()) > 1:
            raise UsageError(f"{path} is given twice. Name each file once.")
        models = read_models(path, rows, dataset.schema, dataset_name(dataset), dataset.folder)
        found += [ModelFile(name, path, predicted) for name, predicted in models]
    names = distinct_names([each.name for each in found], "model")
    return [each._replace(name=name) for each, name in zip(found, names, strict=True)]


@dataclass(frozen=True, eq=False)
class ScoredModel:
    name: str
    path: Path
    predicted: Predicted
    on: ScoredSet

    def __post_init__(self) -> None:
        on = self.on
        if self.in_training and not self.is_answered.any():
            raise DataError(
                f"The model of {self.path} learnt from every image of {on.where} that it predicted, or from "
                "their patients, so nothing is left to score. Predict other patients' images."
            )
        if not self.is_answered.any():
            splits = pd.unique(on.rows["split"][self._is_predicted])
            raise DataError(
                f"{self.path} has no prediction for {on.where} of {on.dataset.folder}, only for "
                f"{listed(splits)}. Predict those images, or choose with --split."
            )
        if on.options.has_rule and self.thresholds.source == "none":
            raise DataError(
                f"--threshold applies its rule to the validation split, and {self.path} predicts no "
                "finding there that has positives and negatives. Predict that split too, or give a number."
            )
        if not self.measured.figures:
            raise DataError(
                f"Nothing in {self.path} can be scored on {on.where}. {' '.join(self.notes())} "
                f"Predict more images, or try --split {EVERY_SPLIT}."
            )

    @cached_property
    def sha256(self) -> str:
        return hash_file(self.path)

    @cached_property
    def by_image(self) -> np.ndarray:
        """The probabilities of all of the dataset's rows, blank for those that are not scored."""
        return np.where(
            (self.on.scored.among & ~self._is_seen)[:, None], self.predicted.probabilities, np.nan
        )

    @cached_property
    def probabilities(self) -> np.ndarray:
        """By scored unit and finding."""
        return self.on.scored.highest(self.by_image)

    @cached_property
    def is_answered(self) -> np.ndarray:
        return ~np.isnan(self.by_image).all(axis=1)

    @cached_property
    def is_scored(self) -> np.ndarray:
        return ~np.isnan(self.by_image + self.on.labels).all(axis=1)

    @property
    def images(self) -> int:
        return int(self.is_scored.sum())

    @property
    def in_training(self) -> int:
        return int((self.on.scored.among & self._is_seen).sum())

    @property
    def missing(self) -> int:
        return int((self.on.scored.among & ~self.is_answered).sum()) - self.in_training

    @property
    def unlabelled(self) -> int:
        return int(self.is_answered.sum()) - self.images

    @property
    def says_what_it_saw(self) -> bool:
        return not np.isnan(self.predicted.in_training).all()

    @cached_property
    def thresholds(self) -> Thresholds:
        """A model's own come first: a threshold fitted anew would hide how it fares at this site."""
        on, rule = self.on, self.on.options.threshold
        if rule is None and not np.isnan(self.predicted.thresholds).all():
            stated = on.scored.highest(self.predicted.thresholds)
            return Thresholds(stated, "file", "the model's own, from its predictions file")
        rule = rule or ThresholdRule()
        if rule.kind == "number":
            return Thresholds(np.full(len(on.schema.names), rule.value), "given", "given with --threshold")
        is_usable = on.validation.among & self._is_predicted
        # A model's own validation images are marked as seen, and will do where there are no others.
        if (is_usable & ~self._is_seen).any():
            is_usable &= ~self._is_seen
        said = on.validation.highest(np.where(is_usable[:, None], self.predicted.probabilities, np.nan))
        values = rule.choose(on.validation.highest(on.corpus_labels), said)
        if np.isnan(values).all():
            return Thresholds(values, "none", "not fixed")
        count = f"{(~np.isnan(said)).any(axis=1).sum():,} {on.units_word}"
        words = f"chosen for {rule.words} on the validation split ({count}, with no patient who is scored)"
        return Thresholds(values, "validation", words + ", against the dataset's labels" * bool(on.reference))

    @cached_property
    def measured(self) -> Measured:
        return self.on.sample.measure(self.probabilities, self.thresholds.values)

    def outcomes(self, finding: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the units that were scored for a finding: which are positive, their scores and their weights."""
        sample, column = self.on.sample, self.on.schema.names.index(finding)
        labels, scores = sample.labels[:, column], self.probabilities[:, column]
        known = ~np.isnan(labels + scores)
        weights = np.ones(known.sum()) if sample.weights is None else sample.weights[known, column]
        return labels[known] == 1, scores[known], weights

    def notes(self) -> Iterator[str]:
        on, predicted = self.on, self.predicted
        of_all = f"of the {on.scored.among.sum():,} images of {on.where}"
        yield from predicted.notes
        if self.in_training:
            yield f"In training, or of a patient who was, so left out: {self.in_training:,} {of_all}."
        if self.missing:
            yield f"Missing from the file, so left out: {self.missing:,} {of_all}."
        if self.unlabelled:
            yield f"With no label for what is predicted, so left out: {self.unlabelled:,} {of_all}."
        if predicted.unknown_images:
            unknown = counted(predicted.unknown_images, f"{predicted.unit} ID")
            yield f"Unknown to the dataset, and ignored: {unknown}."
        if predicted.unknown_findings:
            yield f"Unknown to the dataset, and ignored: {counted(predicted.unknown_findings, 'finding')}."
        blanks = (np.isnan(self.by_image) & ~np.isnan(on.labels))[self.is_answered].sum(axis=0)
        if partly := [
            f"{count:,} of {on.schema.title(name)}"
            for name, count in zip(on.schema.names, blanks, strict=True)
            if count and name in self.measured.figures
        ]:
            yield f"Labels with a blank probability, left out: {listed(partly, MOST_NAMED)}."
        yield from self._threshold_notes()
        for reason, names in self._unscored().items():
            yield f"Not scored, as {reason}: {self._titles(names)}."

    @cached_property
    def _is_predicted(self) -> np.ndarray:
        return ~np.isnan(self.predicted.probabilities).all(axis=1)

    @cached_property
    def _is_seen(self) -> np.ndarray:
        return self.on.of_patients(self.predicted.in_training == 1)

    def _threshold_notes(self) -> Iterator[str]:
        measured, source = self.measured, self.thresholds.source
        if source == "none" and not (self.on.validation.among & self._is_predicted).any():
            yield (
                "With none in the file and no validation images predicted apart from those scored, no "
                "threshold can be fixed, so there is no sensitivity, specificity or predictive value. Give "
                "the model's own with --threshold."
            )
        elif lacking := [name for name in measured.figures if name not in measured.findings("sensitivity")]:
            otherwise = "the validation predictions lack positives or negatives"
            cause = "the file gives none" if source == "file" else otherwise
            yield f"No threshold can be fixed, as {cause}: {self._titles(lacking)}."

    def _unscored(self) -> dict[str, list[str]]:
        on, reasons = self.on, defaultdict(list)
        unlabelled = "no reader judged it" if on.reference else "the dataset does not label it"
        for name, labels, scores in zip(
            on.schema.names, on.sample.labels.T, self.probabilities.T, strict=True
        ):
            if np.isnan(labels).all():
                reasons[unlabelled].append(name)
            elif np.isnan(scores).all():
                reasons["the file has no predictions of it"].append(name)
            elif not has_both_classes(labels[~np.isnan(scores)]):
                reasons[f"the scored {on.units_word} lack positives or negatives"].append(name)
        return reasons

    def _titles(self, names: Sequence[str]) -> str:
        return listed(map(self.on.schema.title, names), MOST_NAMED)
