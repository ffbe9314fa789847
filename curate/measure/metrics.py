"""Classification metrics, equal to scikit-learn's, on a sample and on all of its resamples at once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from curate.measure import intervals
from curate.measure.bootstrap import Estimate, Resamples, ratio
from curate.measure.intervals import Measure, effective_patients

RANKING_METRICS = ("auroc", "auprc")
THRESHOLD_METRICS = ("sensitivity", "specificity", "f1", "ber")
CALIBRATION_BINS = 10
# On fewer patients AUPRC, F1 and calibration error are too biased for any interval to hold.
FEWEST_FOR_INTERVAL = 10


class ThresholdCurve(NamedTuple):
    """The F1 of calling `score >= threshold` positive, at every distinct score in rising order."""

    thresholds: np.ndarray
    f1: np.ndarray

    def best(self) -> float:
        """The threshold of highest F1; of equals, the lowest, which misses the fewest."""
        return float(self.thresholds[np.argmax(self.f1)])


def has_both_classes(labels: np.ndarray) -> bool:
    return bool((labels == 1).any() and (labels == 0).any())


def threshold_curve(labels: np.ndarray, scores: np.ndarray) -> ThresholdCurve:
    """Rows whose label is NaN are left out."""
    known = ~np.isnan(labels)
    thresholds, level = np.unique(scores[known], return_inverse=True)
    called = np.bincount(level)[::-1].cumsum()[::-1]
    found = np.bincount(level, weights=labels[known])[::-1].cumsum()[::-1]
    return ThresholdCurve(thresholds, 2 * found / (called + found[0]))


def calibration_bins(scores: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], scores)


def binary_metrics(
    labels: np.ndarray, scores: np.ndarray, resamples: Resamples, threshold: float | np.ndarray = np.nan
) -> dict[str, Measure]:
    """`auroc`, `auprc`, `prevalence`, `ece` and, given a threshold, `THRESHOLD_METRICS`.

    Rows whose label is NaN are left out. Without both a positive and a negative there are no metrics.
    """
    if not has_both_classes(labels):
        return {}
    rows = np.flatnonzero(~np.isnan(labels))
    positive, scores = labels[rows] == 1, scores[rows].astype(np.float64)
    patients, called = resamples.patient_of_row[rows], scores >= np.broadcast_to(threshold, len(labels))[rows]
    positives, negatives = (effective_patients(patients[side]) for side in (positive, ~positive))
    auroc, auprc = _ranking_metrics(rows, positive, scores, resamples)
    bounds = intervals.auroc_bounds(float(auroc[0]), intervals.variance_of(auroc), positives, negatives)
    metrics = {
        "auroc": Measure(auroc, *bounds, min(positives, negatives)),
        "auprc": _if_enough(intervals.share(auprc, positives), patients[positive]),
    }

    # One product fills the confusion matrix's four bins and, after them, the calibration bins.
    bins = np.r_[2 * positive + called, 4 + calibration_bins(scores)]
    values = np.r_[np.ones(len(rows)), scores - positive]
    totals = np.hstack(list(resamples.totals(np.tile(rows, 2), bins, 4 + CALIBRATION_BINS, values)))
    confusion, images = totals[:4], totals[:4].sum(axis=0)
    if not np.isnan(threshold).any():
        metrics |= confusion_metrics(confusion, positive, called, patients)
    error = intervals.absolute_sum(ratio(totals[4:], images), min(positives, negatives))
    metrics["ece"] = _if_enough(error, patients[positive], patients[~positive])
    metrics["prevalence"] = intervals.share(
        ratio(confusion[2:].sum(axis=0), images), effective_patients(patients)
    )
    return metrics


def confusion_metrics(
    confusion: np.ndarray, positive: np.ndarray, called: np.ndarray, patients: np.ndarray
) -> dict[str, Measure]:
    """`confusion` holds draws of the rows counted by `2 * positive + called`."""
    true_negatives, false_positives, false_negatives, true_positives = confusion
    positives = true_positives + false_negatives
    sensitivity = intervals.share(ratio(true_positives, positives), effective_patients(patients[positive]))
    specificity = intervals.share(
        ratio(true_negatives, true_negatives + false_positives), effective_patients(patients[~positive])
    )
    # F1 rises with a plain share: the true positives among the rows that are positive or are called so.
    overlap = intervals.share(
        np.where(positives > 0, ratio(true_positives, positives + false_positives), np.nan),
        effective_patients(patients[positive | called]),
    )
    f1 = replace(
        overlap,
        draws=2 * overlap.draws / (1 + overlap.draws),
        low=2 * overlap.low / (1 + overlap.low),
        high=2 * overlap.high / (1 + overlap.high),
        patients=sensitivity.patients,
    )
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "f1": _if_enough(f1, patients[positive]),
        "ber": intervals.mean([sensitivity, specificity]).complement,
    }


def share_of(hits: np.ndarray, among: np.ndarray, resamples: Resamples) -> Measure:
    """The share of the rows marked in `among` that are marked in `hits`."""
    return intervals.share(resamples.share(hits, among), effective_patients(resamples.patient_of_row[among]))


def auroc_interval(positive: np.ndarray, scores: np.ndarray, patients: np.ndarray) -> Estimate:
    """AUROC with DeLong's variance, clustered by patient. Unlike a bootstrap it costs three sorts."""
    ranks, influence = rankdata(scores), np.empty(len(scores))
    beaten = [(ranks[side] - rankdata(scores[side])) / (~side).sum() for side in (positive, ~positive)]
    auroc = float(beaten[0].mean())
    influence[positive] = (beaten[0] - auroc) / positive.sum()
    influence[~positive] = (1 - beaten[1] - auroc) / (~positive).sum()
    variance = float(np.square(np.bincount(patients, influence)).sum())
    counts = (effective_patients(patients[side]) for side in (positive, ~positive))
    return Estimate(auroc, *intervals.auroc_bounds(auroc, variance, *counts))


def _if_enough(measure: Measure, *sides: np.ndarray) -> Measure:
    is_enough = all(np.count_nonzero(np.bincount(side)) >= FEWEST_FOR_INTERVAL for side in sides)
    return measure if is_enough else measure.without_interval


def _ranking_metrics(
    rows: np.ndarray, positive: np.ndarray, scores: np.ndarray, resamples: Resamples
) -> tuple[np.ndarray, np.ndarray]:
    # Both curves step only at a positive's score. So each row is binned against those levels, highest first:
    # a positive at its level, a negative tied with a level, or a negative just above one (or below all).
    levels = np.unique(-scores[positive])
    steps = len(levels)
    level = np.searchsorted(levels, -scores)
    is_tied = levels[np.minimum(level, steps - 1)] == -scores
    bins = level + steps * np.where(positive, 0, np.where(is_tied, 1, 2))

    auroc, auprc = [], []
    for totals in resamples.totals(rows, bins, 3 * steps + 1):
        at_level, tied, above = totals[:steps], totals[steps : 2 * steps], totals[2 * steps : -1]
        found, false_alarms = at_level.cumsum(axis=0), (tied + above).cumsum(axis=0)
        positives, negatives = found[-1], false_alarms[-1] + totals[-1]
        misordered = np.einsum("ij,ij->j", at_level, false_alarms - tied / 2)
        auroc.append(1 - ratio(misordered, positives * negatives))
        precision = found / np.maximum(found + false_alarms, 1)
        auprc.append(ratio(np.einsum("ij,ij->j", at_level, precision), positives))
    return np.concatenate(auroc), np.concatenate(auprc)
