"""What an evaluation scores: which images, in what unit, and against which labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from curate.errors import DataError, UsageError
from curate.measure.grouping import chosen_columns
from curate.measure.image_names import UNITS
from curate.measure.predictions_file import Predicted
from curate.measure.sample_metrics import Sample, resample
from curate.schema import Status
from curate.stages.evaluate.options import EVERY_SPLIT, Options
from curate.stages.evaluate.reference import Reference
from curate.stages.evaluate.units import PLURALS, Units
from curate.store import CuratedDataset
from curate.wording import counted, distinct_names

# Those of the built-in protocols, so that the same predictions get the same intervals.
RESAMPLES, SEED = 1000, 34
_LABEL_SOURCES = {"report-rules": "which rules mined from reports", "reviewed": "some corrected by readers"}
_FIXES_THRESHOLDS = "Used to choose the thresholds"


class ScoredSet:
    """Masks and arrays cover all of the dataset's `rows`; `sample` has the units that are scored."""

    def __init__(
        self,
        dataset: CuratedDataset,
        rows: pd.DataFrame,
        options: Options,
        predicted: Sequence[Predicted],
        reference: Reference | None,
    ) -> None:
        self.dataset, self.schema, self.rows, self.options = dataset, dataset.schema, rows, options
        self.name, self.reference = dataset_name(dataset), reference
        self.by = chosen_columns(options.by, [(self.schema, rows)])
        self.unit = options.unit or max((each.unit for each in predicted), key=UNITS.index)
        self.units_word = PLURALS[self.unit]

        self.corpus_labels = dataset.targets(rows)
        self.labels = reference.labels if reference else self.corpus_labels

        # Why images of the dataset are not scored, in order, with how many each reason removes.
        self.exclusions: dict[str, int] = {}
        scored, validation = self.in_split(options.split), self.in_split("validation")
        if not scored.any():
            raise DataError(f"{dataset.folder} has no {options.split} split. Choose another with --split.")
        self.exclusions[f"Not in {self.where}"] = int((~scored).sum())
        reasons = {_FIXES_THRESHOLDS: validation & (options.has_rule and options.split == EVERY_SPLIT)}
        if reference:
            reasons["Not read"] = ~reference.is_read
        for reason, mask in reasons.items():
            self.exclusions[reason] = int((scored & mask).sum())
            scored = scored & ~mask
        if not scored.any():
            causes = "; ".join(f"{reason}: {count:,}" for reason, count in self.exclusions.items() if count)
            raise DataError(f"No image of {dataset.folder} is left to score ({causes}). Try another --split.")

        keys = self._keys(predicted)
        self.scored = Units(keys, scored, self.schema)
        # An official split may put a patient on both sides.
        self.validation = Units(keys, validation & ~self.of_patients(scored), self.schema)
        units = self.scored.rows(rows)
        resamples = resample(units["patient_id"], dataset.manifest.name, RESAMPLES, SEED)
        labels, findings = self.scored.highest(self.labels), (self.schema.names, self.schema.normal)
        weights, prevalence = self._weights(), options.prevalence or np.nan
        self.sample = Sample(self.name, units, labels, resamples, *findings, self.by, weights, prevalence)

    @property
    def where(self) -> str:
        return "the dataset" if self.options.split == EVERY_SPLIT else f"the {self.options.split} split"

    @cached_property
    def reference_words(self) -> str:
        if self.reference:
            return self.reference.words
        sources = set(self.rows["label_source"][self.scored.among].unique())
        known = [words for source, words in _LABEL_SOURCES.items() if source in sources]
        return ", ".join(["the dataset's labels", *known])

    def against(self, labels: np.ndarray) -> Sample:
        """The same units under other labels."""
        return replace(self.sample, labels=self.scored.highest(labels))

    def notes(self) -> Iterator[str]:
        if count := self.exclusions[_FIXES_THRESHOLDS]:
            yield f"Left out, as the thresholds were chosen on them: {counted(count, 'validation image')}."
        if self.reference:
            yield from self.reference.notes()
            elsewhere = self.reference.is_read & ~self.in_split(self.options.split)
            if count := int(elsewhere.sum()):
                yield (
                    f"Read, but outside {self.where}: {counted(count, 'image')}. If the model never saw "
                    f"them, --split {EVERY_SPLIT} scores them too."
                )

    def of_patients(self, marked: np.ndarray) -> np.ndarray:
        """Every row of a patient who has a marked one."""
        patients = pd.factorize(self.rows["patient_id"])[0]
        return np.isin(patients, patients[marked])

    def in_split(self, split: str) -> np.ndarray:
        kept = (self.rows["split"] == split) & (self.rows["status"] == Status.KEPT.value)
        return kept.to_numpy(bool) | (split == EVERY_SPLIT)

    def _keys(self, predicted: Sequence[Predicted]) -> np.ndarray:
        rows = self.rows
        if self.unit != "study":
            return pd.factorize(rows[f"{self.unit}_id"])[0]
        studies = rows["study_id"].fillna(rows["image_id"])
        if by_study := [each.groups for each in predicted if each.unit == "study"]:
            # The file's own studies may be folders, which the dataset does not know as studies.
            return np.where(by_study[0] >= 0, by_study[0], -1 - np.arange(len(rows)))
        if studies.equals(rows["image_id"]):
            raise UsageError(
                f"--unit study needs studies, and the source of {self.dataset.folder} names none. Give the "
                "recipe a study column, or score by image or patient."
            )
        return pd.factorize(rows["patient_id"] + "/" + studies)[0]

    def _weights(self) -> np.ndarray | None:
        if self.reference is None or self.reference.weights is None:
            return None
        if self.unit != "image":
            raise UsageError(
                f"These films were read with unequal chances, which cannot be allowed for by {self.unit}. "
                "Use --unit image."
            )
        return self.reference.weights[self.scored.among]


def dataset_name(dataset: CuratedDataset) -> str:
    return distinct_names([dataset.name], "dataset")[0]
