"""Metrics of one set of predictions, per finding and macro, and differences between two such sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from curate.evidence.benchmark import FEW_PATIENTS, MACRO, UNDERDIAGNOSIS
from curate.evidence.subgroups import Subgroup
from curate.files import hash_values
from curate.measure import intervals
from curate.measure.bootstrap import Resamples
from curate.measure.grouping import partitions
from curate.measure.intervals import Measure
from curate.measure.metrics import RANKING_METRICS, THRESHOLD_METRICS, binary_metrics

METRICS = (*RANKING_METRICS, *THRESHOLD_METRICS, "ece", "prevalence")

# A line of one of the output tables, by column. It is written, and never read.
Row = dict[str, object]


@dataclass(frozen=True)
class Counts:
    images: int
    positives: int
    positive_patients: int
    negative_patients: int

    @property
    def fewest(self) -> int:
        return min(self.positive_patients, self.negative_patients)


def resample(patients: pd.Series, recipe: str, count: int, seed: int) -> Resamples:
    """Seeded by who is tested: a dataset's intervals do not depend on the others in a run, two datasets are
    resampled independently, and two builds with the same test patients are resampled together.
    """
    return Resamples(patients, count, int(hash_values(seed, recipe, sorted(set(patients)))[:16], 16))


@dataclass(frozen=True, eq=False)
class Sample:
    """A test split. Every model is scored on the same resamples of it, so differences are paired."""

    name: str
    rows: pd.DataFrame
    labels: np.ndarray
    resamples: Resamples
    # The columns of `labels`, and the one among them that means normal.
    findings: Sequence[str]
    normal: str | None

    @cached_property
    def subgroups(self) -> dict[Subgroup, tuple[np.ndarray, np.ndarray]]:
        """For each subgroup that has rows: those rows, and the rest among rows whose attribute is known."""
        found: dict[Subgroup, tuple[np.ndarray, np.ndarray]] = {}
        for masks in partitions(self.rows):
            known = np.any(list(masks.values()), axis=0)
            found |= {subgroup: (mask, known & ~mask) for subgroup, mask in masks.items() if mask.any()}
        return found

    def measure(
        self, probabilities: np.ndarray, thresholds: np.ndarray | None = None, among: np.ndarray | None = None
    ) -> "Measured":
        """Score the rows marked in `among` that have a prediction. A finding that lacks a class is absent."""
        labels = np.where(np.isnan(probabilities), np.nan, self.labels)
        if among is not None:
            labels[~among] = np.nan
        measured = Measured({}, {}, {}, int((~np.isnan(labels)).any(axis=1).sum()), self.normal)
        for column, finding in enumerate(self.findings):
            truth, scores = labels[:, column], probabilities[:, column]
            threshold = np.nan if thresholds is None else thresholds[..., column]
            if figures := binary_metrics(truth, scores, self.resamples, threshold):
                measured.figures[finding] = figures
                measured.inputs[finding] = hash(np.r_[truth, scores, threshold].tobytes())
                measured.counts[finding] = Counts(
                    int((~np.isnan(truth)).sum()),
                    int((truth == 1).sum()),
                    self.resamples.count_patients(truth == 1),
                    self.resamples.count_patients(truth == 0),
                )
        return measured


@dataclass(frozen=True)
class Measured:
    figures: dict[str, dict[str, Measure]]
    counts: dict[str, Counts]
    # A hash of each finding's labels, probabilities and threshold.
    inputs: dict[str, int]
    images: int
    normal: str | None

    def findings(self, metric: str) -> list[str]:
        return [finding for finding, figures in self.figures.items() if metric in figures]

    def mean(self, metric: str, findings: Sequence[str]) -> Measure:
        if metric == UNDERDIAGNOSIS:
            return self.mean("specificity", findings).complement
        return intervals.mean([self.figures[finding][metric] for finding in findings])

    def fewest(self, findings: Sequence[str]) -> int:
        return min(self.counts[finding].fewest for finding in findings)

    def questions(self, metric: str, findings: list[str]) -> Iterator[tuple[str, str, list[str]]]:
        """The rows that a metric gives: their metric, their finding, and the findings that they average."""
        for name, averaged in each_and_macro(findings):
            yield metric, name, averaged
            # An ill patient who is called normal is a false positive of the normal class.
            if (name, metric) == (self.normal, "specificity"):
                yield UNDERDIAGNOSIS, name, averaged

    def rows(self, metrics: Sequence[str] = METRICS) -> Iterator[Row]:
        for asked in metrics:
            for metric, name, findings in self.questions(asked, self.findings(asked)):
                counts = self.counts.get(name)
                yield {
                    "finding": name,
                    "metric": metric,
                    **self.mean(metric, findings).estimate._asdict(),
                    "n": counts.images if counts else self.images,
                    "positives": counts.positives if counts else None,
                    "few": self.fewest(findings) < FEW_PATIENTS,
                    "findings": " ".join(findings),
                }


def each_and_macro(findings: list[str]) -> list[tuple[str, list[str]]]:
    return [*((finding, [finding]) for finding in findings), (MACRO, findings)] if findings else []


def measured_in_both(first: Measured, second: Measured, metric: str) -> list[str]:
    return [finding for finding in first.findings(metric) if metric in second.figures.get(finding, ())]


def differences(
    first: Measured, second: Measured, names: tuple[str, str], metrics: Sequence[str], *, paired: bool = False
) -> Iterator[Row]:
    """`first` minus `second`, over the findings that both have. `names` head the two sides' own values.

    They are `paired` if they are two models on the same images.
    """
    for asked in metrics:
        for metric, name, findings in first.questions(asked, measured_in_both(first, second, asked)):
            left, right = first.mean(metric, findings), second.mean(metric, findings)
            if all(first.inputs[each] == second.inputs[each] for each in findings):
                # The very same answers, as from two builds with one split, leave nothing to chance.
                figure = Measure(np.zeros(1), 0, 0, left.patients)
            elif paired:
                pairs = ((first.mean(metric, [each]), second.mean(metric, [each])) for each in findings)
                figure = intervals.mean([intervals.paired_difference(*pair) for pair in pairs])
            else:
                figure = intervals.difference(left, right)
            patients = min(first.fewest(findings), second.fewest(findings))
            yield {
                "finding": name,
                "metric": metric,
                **figure.estimate._asdict(),
                names[0]: left.value,
                names[1]: right.value,
                "few": patients < FEW_PATIENTS,
                "findings": " ".join(findings),
                "patients": patients,
            }
