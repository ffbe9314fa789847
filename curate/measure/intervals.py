"""95% intervals that hold from one patient up. `python -m benchmark.coverage` measures how often they do.

Resamples of a few patients show too little spread, and of one patient none. So each interval starts from
what theory says of that many patients, and believes the observed spread as the patients grow in number.
With plenty of them it keeps only its skew from theory, and is as wide as the plain bootstrap's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isnan, nan, sqrt

import numpy as np
from scipy.special import betaincinv, stdtrit

from curate.measure.bootstrap import TAIL, Estimate, estimate, mean_of, ratio

# Theory counts for as much as the spread observed among this many patients.
_PRIOR_PATIENTS = 10
_Z = 1.96
# Patients with a finding, and without it, from which an interval is as wide as the bootstrap's.
PLENTY = 50
# The bootstrap runs a little narrow on fifty patients, so this much is added at most.
_MOST_WIDENING = 1.05


@dataclass(frozen=True, eq=False)
class Measure:
    """A figure's draws and its interval, whose ends are NaN where no method holds."""

    draws: np.ndarray
    low: float
    high: float
    patients: float
    # Noise only ever adds to such a figure, so its errors do not cancel in a mean or a difference.
    is_lifted: bool = False
    # Whether the resamples can be believed as they are.
    is_plentiful: bool = False

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, self.low, self.high)

    @property
    def complement(self) -> "Measure":
        return self.through(lambda values: 1 - values)

    def through(self, function: Callable[[np.ndarray], np.ndarray]) -> "Measure":
        """The measure of a figure that rises or falls with this one."""
        low, high = np.sort(function(np.array([self.low, self.high])))
        return replace(self, draws=function(self.draws), low=float(low), high=float(high))

    def sized(self) -> "Measure":
        """With plenty of patients, both margins are scaled to the width that the resamples show."""
        if not self.is_plentiful or self.is_lifted or not self.high > self.low:
            return self
        # Percentiles and the standard deviation each give that width, and their mean is steadier than either.
        _, low, high = estimate(self.draws)
        width = (high - low) / 2 + _Z * sqrt(variance_of(self.draws))
        scale = width * min(_student(self.patients) / _Z, _MOST_WIDENING) / (self.high - self.low)
        # Far less spread than theory allows means that there is hardly anything to resample.
        if not scale > 0.5:
            return replace(self, is_plentiful=False)
        # A margin never grows on the side of a near bound, such as 1, which it could then pass.
        below, above = scale * (self.value - self.low), scale * (self.high - self.value)
        if scale > 1:
            spare = (scale - 1) * min(below, above) / scale
            below, above = (below + spare, above - spare) if below > above else (below - spare, above + spare)
        return replace(self, low=self.value - below, high=self.value + above)

    @property
    def without_interval(self) -> "Measure":
        return replace(self, low=nan, high=nan)

    @cached_property
    def standardised(self) -> np.ndarray:
        """Each resample's deviation at a variance of 1, or zeros if they all agree."""
        deviations = _deviations(self.draws)
        spread = sqrt(_mean_square(deviations))
        return deviations / spread if spread > 1e-12 else np.zeros_like(deviations)


def effective_patients(patient_of_row: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Kish's count: the patients, or fewer where some weigh more by having more images."""
    images = np.bincount(patient_of_row, weights)
    return float(images.sum() ** 2 / (images @ images)) if len(patient_of_row) else 0.0


def share(draws: np.ndarray, patients: float) -> Measure:
    """Clopper and Pearson's interval on an effective count, after Korn and Graubard."""
    value = min(float(draws[0]), 1.0)
    if isnan(value):
        return Measure(draws, nan, nan, patients)
    scale, _ = _design_effect(value, patients, variance_of(draws), value * (1 - value) / patients)
    bounds = clopper_pearson(value * patients / scale, (1 - value) * patients / scale)
    return Measure(draws, *bounds, patients)


def clopper_pearson(hits: float, misses: float) -> tuple[float, float]:
    low = float(betaincinv(hits, misses + 1, TAIL)) if hits else 0.0
    return low, float(betaincinv(hits + 1, misses, 1 - TAIL)) if misses else 1.0


def auroc_variance(auroc: float, positives: float, negatives: float) -> float:
    """What Newcombe (2006) expects of so many patients."""
    shape = (1 - auroc) / (2 - auroc) + auroc / (1 + auroc)
    return auroc * (1 - auroc) * (1 + ((positives + negatives) / 2 - 1) * shape) / (positives * negatives)


def auroc_bounds(value: float, variance: float, positives: float, negatives: float) -> tuple[float, float]:
    """Newcombe's score interval (2006, method 5) on counts of patients, scaled to the observed `variance`."""
    from scipy.optimize import brentq  # Slow to import, and a build's card does without it.

    expected = partial(auroc_variance, positives=positives, negatives=negatives)
    scale, freedom = _design_effect(value, min(positives, negatives), variance, expected(value))
    reach = scale * float(stdtrit(freedom, TAIL)) ** 2

    def excess(auroc: float) -> float:
        return (auroc - value) ** 2 - reach * expected(auroc)

    # At 0 and 1 the figure is itself a root, so the search starts a step away.
    step = 1e-12
    return (
        brentq(excess, 0, value - step, xtol=1e-9) if value > step else 0.0,
        brentq(excess, value + step, 1, xtol=1e-9) if value < 1 - step else 1.0,
    )


def percentile(draws: np.ndarray, patients: float) -> Measure:
    """The percentiles of the resamples, widened as Student's interval is."""
    value, low, high = estimate(draws)
    widening = _student(patients) / _Z
    return Measure(
        draws, value - widening * max(value - low, 0), value + widening * max(high - value, 0), patients
    )


def absolute_sum(parts: np.ndarray, patients: float) -> Measure:
    """The sum of the sizes of `parts`, which is parts by draws.

    Noise lifts that sum by no more than the sum of its own sizes, so the lower end allows for all of that.
    """
    draws = np.abs(parts).sum(axis=0)
    noise = np.nan_to_num(parts[:, 1:] - parts[:, :1])
    if not noise.size:
        return Measure(draws, nan, nan, patients, is_lifted=True)
    widening = _student(patients) / _Z
    lift = float(np.quantile(np.abs(noise).sum(axis=0), 1 - TAIL))
    fall = _Z * sqrt(_mean_square(np.sign(parts[:, 0]) @ noise))
    low, high = max(draws[0] - widening * lift, 0.0), min(draws[0] + widening * fall, 1.0)
    return Measure(draws, float(low), float(high), patients, is_lifted=True)


def mean(measures: Sequence[Measure]) -> Measure:
    if len(measures) == 1:
        return measures[0]
    draws = mean_of([each.draws for each in measures])
    # A few patients may be the cases of several findings, whose errors then agree more than resamples show.
    widening = np.sqrt([1 + 0.5 / each.patients for each in measures])
    return _combined(draws, measures, np.full(len(measures), 1 / len(measures)), widening).sized()


def difference(first: Measure, second: Measure) -> Measure:
    """`first` minus `second`, measured on different patients."""
    return _combined(first.draws - second.draws, (first, second), np.array([1.0, -1.0])).sized()


def quotient(first: Measure, second: Measure) -> Measure:
    """One share over another, measured on different patients."""
    if not (first.value and second.value):
        high = first.high / second.value if second.value else nan
        return Measure(ratio(first.draws, second.draws), 0, high, min(first.patients, second.patients))
    logs = (
        each.through(lambda shares: np.log(np.where(shares > 0, shares, nan))) for each in (first, second)
    )
    return difference(*logs).through(np.exp)


def paired_difference(first: Measure, second: Measure) -> Measure:
    """`first` minus `second`, measured on the same patients, whose common luck cancels."""
    apart = _combined(first.draws - second.draws, (first, second), np.array([1.0, -1.0]))
    patients = apart.patients
    if apart.is_lifted or isnan(apart.low) or patients < 2:
        return apart
    # Two models may agree on every patient seen, so one more is allowed for, on whom they are unrelated.
    unseen = ((apart.high - apart.low) / (2 * _Z)) ** 2 / patients
    margin = _student(patients) * sqrt(variance_of(apart.draws) + unseen)
    return replace(
        apart, low=max(apart.low, apart.value - margin), high=min(apart.high, apart.value + margin)
    ).sized()


def variance_of(draws: np.ndarray) -> float:
    """Among the resamples in which the figure is defined."""
    defined = draws[1:][~np.isnan(draws[1:])]
    return _mean_square(defined - defined.mean()) if len(defined) else 0.0


def _combined(
    draws: np.ndarray, measures: Sequence[Measure], weights: np.ndarray, widening: np.ndarray | float = 1
) -> Measure:
    """Zou and Donner's MOVER: the parts' margins add as errors do, with the correlation that resamples show.

    Few patients can show any correlation by chance, so it may widen the interval but not narrow it.
    """
    values, lows, highs = np.array([each.estimate for each in measures]).T
    is_lifted = any(each.is_lifted for each in measures)
    standardised = np.array([each.standardised for each in measures])
    is_still = ~standardised.any(axis=1)

    def margin(ends: np.ndarray) -> float:
        parts = weights * np.abs(ends - values)
        widest, parts = float(np.abs(parts).sum()), parts * widening
        if is_lifted or isnan(widest):
            return widest
        together = _mean_square(parts @ standardised) + parts[is_still] @ parts[is_still]
        return min(sqrt(max(parts @ parts, together)), widest)

    below, above = map(margin, np.where(weights > 0, [lows, highs], [highs, lows]))
    value = float(draws[0])
    patients = min(each.patients for each in measures)
    is_plentiful = all(each.is_plentiful for each in measures)
    return Measure(draws, value - below, value + above, patients, is_lifted, is_plentiful)


def _design_effect(value: float, patients: float, observed: float, expected: float) -> tuple[float, float]:
    """How many times `expected` the variance is taken to be, and the degrees of freedom of that.

    Near 0 or 1 the observed spread rests on the few patients who went the other way.
    """
    informed = 2 * min(value, 1 - value) * (patients - 1)
    effect = observed * patients / (patients - 1) / expected if informed > 0 else 0.0
    return toward_theory(effect, informed), _PRIOR_PATIENTS + informed


def toward_theory(effect: float, informed: float) -> float:
    """Draw a ratio of observed to expected variance toward 1, the more so the fewer patients showed it."""
    return (_PRIOR_PATIENTS + informed * effect) / (_PRIOR_PATIENTS + informed)


def _student(patients: float) -> float:
    """Standard errors in a margin, allowing for the bootstrap's bias and for their own uncertainty."""
    patients = max(patients, 2)
    return float(stdtrit(patients - 1, 1 - TAIL)) * sqrt(patients / (patients - 1))


def _deviations(draws: np.ndarray) -> np.ndarray:
    resampled = np.where(np.isnan(draws[1:]), draws[0], draws[1:])
    return resampled - resampled.mean() if len(resampled) else resampled


def _mean_square(values: np.ndarray) -> float:
    return float(values @ values) / max(len(values), 1)
