"""Metrics of one set of predictions, per finding and macro, and differences between two such sets."""

from collections.abc import Iterable, Iterator, Sequence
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
from curate.measure.metrics import METRICS, REPORTED, measure_all
from curate.measure.outcomes import Outcomes, has_both_classes

# A line of one of the output tables, by column. It is written, and never read.
Row = dict[str, object]


@dataclass(frozen=True)
class Counts:
    images: int
    positives: int
    # Patients with the finding or without it, whichever are fewer.
    fewest: int
    positive_patients: int
    threshold: float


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
    # The columns whose groups are scored apart, beside sex and age.
    by: Sequence[str] = ()
    # As `labels`: how many rows each stands for, where they were not all as likely to be chosen.
    weights: np.ndarray | None = None
    # That at which predictive values are wanted too.
    prevalence: float = np.nan

    @cached_property
    def subgroups(self) -> dict[Subgroup, tuple[np.ndarray, np.ndarray]]:
        """For each subgroup that has rows: those rows, and the rest among rows whose attribute is known."""
        found: dict[Subgroup, tuple[np.ndarray, np.ndarray]] = {}
        for masks in partitions(self.rows, self.by):
            known = np.any(list(masks.values()), axis=0)
            found |= {subgroup: (mask, known & ~mask) for subgroup, mask in masks.items() if mask.any()}
        return found

    def measure(
        self,
        probabilities: np.ndarray,
        thresholds: np.ndarray | None = None,
        among: np.ndarray | None = None,
        metrics: Iterable[str] = METRICS,
    ) -> "Measured":
        """Score the rows marked in `among` that have a prediction. A finding that lacks a class is absent."""
        is_scored = ~np.isnan(probabilities + self.labels) & (True if among is None else among[:, None])
        measured = Measured({}, {}, {}, int(is_scored.any(axis=1).sum()), self.normal)
        for column, finding in enumerate(self.findings):
            truth = np.where(is_scored[:, column], self.labels[:, column], np.nan)
            if has_both_classes(truth):
                threshold = np.nan if thresholds is None else thresholds[..., column]
                weights = None if self.weights is None else self.weights[:, column]
                scores = probabilities[:, column]
                of = Outcomes(truth, scores, self.resamples, threshold, weights, self.prevalence)
                inputs = of.rows, of.positive, of.scores, of.called
                measured.figures[finding] = measure_all(of, metrics)
                measured.inputs[finding] = hash(tuple(each.tobytes() for each in inputs))
                measured.counts[finding] = Counts(
                    len(of.rows), int(of.positive.sum()), of.fewest, of.positive_patients, of.threshold
                )
        return measured


@dataclass(frozen=True)
class Measured:
    figures: dict[str, dict[str, Measure]]
    counts: dict[str, Counts]
    # A hash of each finding's labels, probabilities and calls.
    inputs: dict[str, int]
    images: int
    normal: str | None

    @property
    def thresholds(self) -> dict[str, float]:
        """By finding, where it has just one."""
        return {name: each.threshold for name, each in self.counts.items() if not np.isnan(each.threshold)}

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
        for name, averaged in each_and_macro(findings)[: None if METRICS[metric].is_averaged else -1]:
            yield metric, name, averaged
            # An ill patient who is called normal is a false positive of the normal class.
            if (name, metric) == (self.normal, "specificity"):
                yield UNDERDIAGNOSIS, name, averaged

    def rows(self, metrics: Iterable[str] = METRICS) -> Iterator[Row]:
        for asked in metrics:
            for metric, name, findings in self.questions(asked, self.findings(asked)):
                counts, figure = self.counts.get(name), self.mean(metric, findings)
                yield {
                    "finding": name,
                    "metric": metric,
                    **figure.estimate._asdict(),
                    "n": counts.images if counts else self.images,
                    "positives": counts.positives if counts else None,
                    "few": self.fewest(findings) < FEW_PATIENTS,
                    "findings": " ".join(findings),
                    "interval": _method(figure, "MOVER" if findings[1:] else REPORTED[metric].interval),
                    "threshold": self.threshold(metric, name),
                }

    def threshold(self, metric: str, finding: str) -> float:
        """NaN for a metric that uses none, and for a figure that rests on several."""
        is_single = REPORTED[metric].needs_threshold and finding in self.counts
        return self.counts[finding].threshold if is_single else np.nan


def _method(figure: Measure, name: str) -> str | None:
    return None if np.isnan(figure.low) else name + ", at the patient bootstrap's width" * figure.is_plentiful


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
                "interval": _method(figure, "paired Student's" if paired else "MOVER"),
                "threshold": first.threshold(metric, name),
            }
