"""One finding's labels and scores, and the pieces that its metrics are made of.

Each piece is a figure's draws: its value on the sample, then on every resample of the patients.
"""

from dataclasses import replace
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from curate.measure import intervals
from curate.measure.bootstrap import Resamples, ratio
from curate.measure.intervals import PLENTY, Measure, effective_patients

CALIBRATION_BINS = 10
# On fewer patients, figures such as AUPRC and calibration error are too biased for any interval to hold.
FEWEST_FOR_INTERVAL = 10
# A probability of exactly 0 or 1 has no logit.
_NEAREST_TO_CERTAIN = 1e-7
# In a large sample's resamples, a ranking is followed in this many steps.
_MOST_STEPS = 256


class Outcomes:
    """Rows whose label is NaN are left out. Those that remain must include a positive and a negative.

    `weights` make a row count for more than one, and `prevalence` is where predictive values are wanted.
    """

    def __init__(
        self,
        labels: np.ndarray,
        scores: np.ndarray,
        resamples: Resamples,
        threshold: float | np.ndarray = nan,
        weights: np.ndarray | None = None,
        prevalence: float = nan,
    ) -> None:
        self.rows = rows = np.flatnonzero(~np.isnan(labels))
        self.resamples, self.odds = resamples, prevalence / (1 - prevalence)
        self.positive, self.scores = labels[rows] == 1, scores[rows].astype(np.float64)
        self.everyone = np.ones(len(rows), bool)
        self.weights = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
        thresholds = np.broadcast_to(threshold, len(labels))[rows]
        self.has_threshold, self.called = not np.isnan(thresholds).any(), self.scores >= thresholds
        # NaN also where the rows differ in theirs, as the folds of a cross-validation do.
        self.threshold = float(thresholds[0]) if np.ptp(thresholds) == 0 else nan
        self.positive_patients, self.negative_patients = map(self._count, (self.positive, ~self.positive))
        self.fewest = min(self.positive_patients, self.negative_patients)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Draws of the mean of one value for each row."""
        return ratio(self._sums(np.zeros(len(values), int), 1, values)[0], self.confusion.sum(axis=0))

    def count(self, among: np.ndarray) -> Measure:
        return Measure(np.array([among.sum()], float), nan, nan, self.fewest)

    def share(self, draws: np.ndarray, among: np.ndarray) -> Measure:
        """The interval of a share of the rows marked in `among`."""
        measure = intervals.share(draws, self._effective(among))
        # Resamples cannot show how far the truth may lie from a share that only a patient or two spoil.
        return self._sized(measure, min(measure.value, 1 - measure.value) * self._count(among) >= 4)

    def resampled(self, draws: np.ndarray) -> Measure:
        """An interval for a figure that theory says nothing of."""
        return self.if_enough(self._sized(intervals.percentile(draws, min(self._sides)), True))

    def if_enough(self, measure: Measure, *, of_positives: bool = False) -> Measure:
        patients = self.positive_patients if of_positives else self.fewest
        return measure if patients >= FEWEST_FOR_INTERVAL else measure.without_interval

    @cached_property
    def confusion(self) -> np.ndarray:
        """True negatives, false positives, false negatives and true positives."""
        return self._sums(2 * self.positive + self.called, 4)

    @cached_property
    def sensitivity(self) -> Measure:
        return self.share(ratio(self.confusion[3], self.confusion[2:].sum(axis=0)), self.positive)

    @cached_property
    def specificity(self) -> Measure:
        return self.share(ratio(self.confusion[0], self.confusion[:2].sum(axis=0)), ~self.positive)

    @property
    def auroc(self) -> Measure:
        draws = self.ranking[0]
        bounds = intervals.auroc_bounds(float(draws[0]), intervals.variance_of(draws), *self._sides)
        return self._sized(Measure(draws, *bounds, min(self._sides)), (1 - draws[0]) * self.fewest >= 0.5)

    @cached_property
    def ranking(self) -> np.ndarray:
        """AUROC and average precision."""
        levels = np.unique(-self.scores[self.positive])
        if not (self.resamples.is_large and len(levels) > _MOST_STEPS):
            return self._ranking_draws(self._rank_bins(levels), len(levels))
        # The figures stay exact. Only their spread is taken from coarser steps, in each of which all tie.
        fine = np.bincount(self._rank_bins(levels), self.weights, 3 * len(levels) + 1)
        edges = levels[np.linspace(0, len(levels) - 1, _MOST_STEPS).round().astype(int)]
        coarse = np.searchsorted(edges, -self.scores) + _MOST_STEPS * ~self.positive
        draws = self._ranking_draws(np.where(coarse == 2 * _MOST_STEPS, 3 * _MOST_STEPS, coarse), _MOST_STEPS)
        return draws - draws[:, :1] + _areas(fine[:, None])

    @property
    def calibration_error(self) -> Measure:
        excess = self._sums(calibration_bins(self.scores), CALIBRATION_BINS, self.scores - self.positive)
        return intervals.absolute_sum(ratio(excess, self.confusion.sum(axis=0)), min(self._sides))

    def recalibration(self, *, slope: bool) -> np.ndarray:
        """Each resample takes one step of Newton's method from the sample's own fit."""
        if (fit := fit_recalibration(self.positive, self.scores, self.weights, slope=slope)) is None:
            return np.array([nan])
        return fit.value + self._sums(np.zeros(len(self.rows), int), 1, fit.pulls)[0]

    @cached_property
    def _sides(self) -> tuple[float, float]:
        return self._effective(self.positive), self._effective(~self.positive)

    def _count(self, among: np.ndarray) -> int:
        return self.resamples.count_patients(self.rows[among])

    def _effective(self, among: np.ndarray) -> float:
        return effective_patients(self.resamples.patient_of_row[self.rows[among]], self.weights[among])

    def _sized(self, measure: Measure, is_informed: bool) -> Measure:
        return replace(measure, is_plentiful=bool(is_informed) and self.fewest >= PLENTY).sized()

    def _sums(self, bins: np.ndarray, size: int, values: np.ndarray | float = 1) -> np.ndarray:
        return self.resamples.counts(self.rows, bins, size, values * self.weights)

    def _rank_bins(self, levels: np.ndarray) -> np.ndarray:
        # Both curves step only at a positive's score. So each row is binned against those levels, highest
        # first: a positive at its level, a negative tied with a level, or one just above it (or below all).
        level = np.searchsorted(levels, -self.scores)
        is_tied = levels[np.minimum(level, len(levels) - 1)] == -self.scores
        return level + len(levels) * np.where(self.positive, 0, np.where(is_tied, 1, 2))

    def _ranking_draws(self, bins: np.ndarray, steps: int) -> np.ndarray:
        return np.hstack(
            list(map(_areas, self.resamples.totals(self.rows, bins, 3 * steps + 1, self.weights)))
        )


def _areas(totals: np.ndarray) -> np.ndarray:
    at_level, tied, above = np.split(totals[:-1], 3)
    found, false_alarms = at_level.cumsum(axis=0), (tied + above).cumsum(axis=0)
    positives, negatives = found[-1], false_alarms[-1] + totals[-1]
    misordered = np.einsum("ij,ij->j", at_level, false_alarms - tied / 2)
    precision = found / np.maximum(found + false_alarms, 1e-12)
    auprc = ratio(np.einsum("ij,ij->j", at_level, precision), positives)
    return np.array([1 - ratio(misordered, positives * negatives), auprc])


def has_both_classes(labels: np.ndarray) -> bool:
    return bool((labels == 1).any() and (labels == 0).any())


def calibration_bins(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], scores)


class Recalibration(NamedTuple):
    value: float
    variance: float
    # How far each row moves the value.
    pulls: np.ndarray


def fit_recalibration(
    positive: np.ndarray, scores: np.ndarray, weights: np.ndarray, *, slope: bool
) -> Recalibration | None:
    """Of a logistic regression on the scores' logits: the slope, or the intercept with the slope held at 1.

    None if the fit does not settle, as where the scores separate the classes.
    """
    said, ones = logit(scores.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)), np.ones(len(scores))
    design = np.array([ones, said - said.mean()] if slope else [ones])
    offset, coefficients = (0 if slope else said), np.zeros(len(design))
    for _ in range(40):
        fitted = expit(coefficients @ design + offset)
        information = (design * (weights * fitted * (1 - fitted))) @ design.T
        if not np.linalg.det(information) > 1e-10:
            break
        covariance = np.linalg.inv(information)
        pulls = covariance @ design * (positive - fitted)
        step = pulls @ weights
        if abs(step).max() < 1e-8:
            return Recalibration(coefficients[-1], covariance[-1, -1], pulls[-1])
        # From far off, a whole step can overshoot.
        coefficients += step / max(1, np.abs(step @ design).mean() / 2)
    return None
