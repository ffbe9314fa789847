"""Whether two figures differ by more than chance, when many pairs are compared at once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr


def shortfall_p_value(figure: np.ndarray, reference: np.ndarray, patients: int, *, share: bool) -> float:
    """One-sided p-value that `figure` is no lower than `reference`; both are draws between 0 and 1.

    Percentiles of a thousand resamples cannot resolve the small p-values that an adjustment needs, so this
    is a t-test with the bootstrap's standard error. `patients` is the smaller count behind the two figures.
    The arcsine scale keeps a figure near 0 or 1, where the spread shrinks, from looking more certain.
    """
    difference = _arcsine(figure) - _arcsine(reference)
    # Resamples of a few patients who were all called right show no spread at all. On this scale, theory gives
    # a share a variance of 1 / 4n, and an AUROC one of about 1 / 12n.
    variance = max(float(np.nanvar(difference[1:])), 1 / ((4 if share else 12) * patients))
    return float(stdtr(patients - 1, difference[0] / np.sqrt(variance)))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjustment: acting on those under alpha makes any false alarm at most alpha likely."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def _arcsine(draws: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(np.clip(draws, 0, 1)))
