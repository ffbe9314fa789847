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
# Beyond this many rows, the resamples take short cuts that leave the figures themselves exact.
_LARGE, _MOST_GROUPS = 20_000, 4096


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Resamples:
    """`count` resamples of a table's patients, each patient drawn with all of their rows."""

    def __init__(self, patients: ArrayLike, count: int = 1000, seed: int = 34) -> None:
        names, self.patient_of_row = np.unique(np.asarray(patients), return_inverse=True)
        self.is_large = len(self.patient_of_row) > _LARGE
        generator = np.random.default_rng(seed)
        # Many patients are drawn in random groups. A figure's spread stays the same, and costs far less.
        self._drawn_with, units = self.patient_of_row, len(names)
        if self.is_large and units > _MOST_GROUPS:
            groups = generator.permutation(units) % _MOST_GROUPS
            self._drawn_with, units = groups[self.patient_of_row], _MOST_GROUPS
        self.weights = np.ones((1 + count, units), np.uint8)
        for resample in self.weights[1:]:
            resample[:] = np.bincount(generator.integers(units, size=units), minlength=units)
        # Single precision holds counts exactly, and halves the work.
        self._blocks = [
            self.weights[start : start + _BLOCK].T.astype(np.float32, order="C")
            for start in range(0, 1 + count, _BLOCK)
        ]

    def count_patients(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.patient_of_row[rows])))

    def totals(
        self, rows: np.ndarray, bins: np.ndarray, size: int, values: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Add the value of each of `rows` to its bin; yield `size`-by-draws arrays, a block at a time."""
        cells = values.astype(np.float32), (bins, self._drawn_with[rows])
        membership = sparse.csr_array(cells, shape=(size, self.weights.shape[1]))
        for block in self._blocks:
            yield (membership @ block).astype(np.float64)

    def counts(
        self, rows: np.ndarray, bins: np.ndarray, size: int, values: np.ndarray | None = None
    ) -> np.ndarray:
        """Draws of how many of `rows` lie in each of a few bins, or of the sum of their `values`."""
        units = self.weights.shape[1]
        sums = np.bincount(bins * units + self._drawn_with[rows], values, size * units).reshape(size, units)
        draws = np.hstack([sums.astype(np.float32) @ block for block in self._blocks], dtype=np.float64)
        draws[:, 0] = sums.sum(axis=1)
        return draws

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
