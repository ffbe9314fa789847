"""The patient-level bootstrap.

A resample is a weight for each patient: how often they were drawn. Every figure here is a function of
weighted sums, so one sparse product gives a figure for all resamples, and nothing is sorted twice.

A figure travels as its *draws*: an array holding the value on the sample itself, then one per resample.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
# Few enough resamples at a time that a block of weights stays in the processor's cache.
_BLOCK = 128


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Resamples:
    """`count` resamples of a table's patients, each patient drawn with all of their rows."""

    def __init__(self, patients: ArrayLike, count: int = 1000, seed: int = 34) -> None:
        names, self.patient_of_row = np.unique(np.asarray(patients), return_inverse=True)
        self.patients = len(names)
        self.count = count
        generator = np.random.default_rng(seed)
        self.weights = np.ones((1 + count, self.patients), np.uint8)
        for resample in self.weights[1:]:
            drawn = generator.integers(self.patients, size=self.patients)
            resample[:] = np.bincount(drawn, minlength=self.patients)
        self._blocks = [
            self.weights[start : start + _BLOCK].T.copy() for start in range(0, 1 + count, _BLOCK)
        ]

    def count_patients(self, rows: np.ndarray) -> int:
        return len(np.unique(self.patient_of_row[rows]))

    def totals(
        self, rows: np.ndarray, bins: np.ndarray, size: int, values: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Add each of `rows` (or its value) to its bin; yield `size`-by-draws arrays, a block at a time."""
        values = np.ones(len(rows)) if values is None else values
        present, columns = np.unique(self.patient_of_row[rows], return_inverse=True)
        membership = sparse.csr_array((values, (bins, columns)), shape=(size, len(present)))
        for block in self._blocks:
            yield membership @ block[present].astype(np.float64)

    def counts(self, rows: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
        """Draws of how many of `rows` lie in each bin."""
        return np.hstack(list(self.totals(rows, bins, size)))

    def share(self, hits: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Draws of the share of the rows marked in `among` that are marked in `hits`."""
        rows = np.flatnonzero(among)
        missed, hit = self.counts(rows, hits[rows].astype(int), 2)
        return ratio(hit, hit + missed)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def mean_of(figures: Sequence[np.ndarray]) -> np.ndarray:
    """Draws of the mean of several figures, always over all of them.

    A resample can miss every positive of a rare finding. That finding then keeps its value on the sample,
    since leaving it out would compare means over different findings.
    """
    draws = np.array(figures)
    return np.where(np.isnan(draws), draws[:, :1], draws).mean(axis=0)


def estimate(draws: np.ndarray) -> Estimate:
    """A figure with its percentile interval, which needs many patients. `intervals.py` has those for any."""
    value = float(draws[0])
    ordered = np.sort(draws[1:][~np.isnan(draws[1:])])
    if not len(ordered):
        return Estimate(value, np.nan, np.nan)
    # The same as `np.quantile`, whose overhead would outweigh the bootstrap over a grid of figures.
    last = len(ordered) - 1
    low, high = np.interp([TAIL * last, (1 - TAIL) * last], np.arange(last + 1), ordered)
    return Estimate(value, float(low), float(high))
