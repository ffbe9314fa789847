"""What a study's figures mean for practice: how many patients it needs, and the net benefit of acting."""

from math import ceil, nan

import numpy as np
from scipy.optimize import brentq

from curate.measure.intervals import auroc_variance
from curate.measure.outcomes import fit_recalibration

# Riley et al. (2021) propose these widths of a 95% interval.
AUROC_WIDTH, CALIBRATION_WIDTH = 0.1, 0.2
# The standard error that gives the second, as the paper rounds it.
_CALIBRATION_ERROR = 0.051
RISKS = np.arange(1, 100) / 100


def patients_for_auroc(auroc: float, prevalence: float, width: float = AUROC_WIDTH) -> float:
    """By Newcombe's standard error. A perfect AUROC tells nothing of its spread."""

    def excess(count: float) -> float:
        return auroc_variance(auroc, count * prevalence, count * (1 - prevalence)) - (width / 3.92) ** 2

    return ceil(brentq(excess, 2, 1e15)) if excess(2) > 0 else nan


def patients_for_mean_risk(prevalence: float) -> float:
    """For the ratio of observed to expected positives, where that is near 1."""
    return ceil((1 - prevalence) / (prevalence * _CALIBRATION_ERROR**2))


def patients_for_slope(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    """For the calibration slope, from the information in patients like these."""
    if (fit := fit_recalibration(positive, scores, weights, slope=True)) is None:
        return nan
    return ceil(weights.sum() * fit.variance / _CALIBRATION_ERROR**2)


def net_benefit(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At each of `RISKS`: true positives less false ones, which weigh as its odds, for each row scored."""
    reached = np.searchsorted(RISKS, scores, side="right")
    found, false_alarms = (
        np.bincount(reached, weights * side, len(RISKS) + 1)[:0:-1].cumsum()[::-1]
        for side in (positive, ~positive)
    )
    return (found - false_alarms * RISKS / (1 - RISKS)) / weights.sum()
