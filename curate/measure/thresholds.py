"""Operating points. A score at or above the threshold is called positive."""

from dataclasses import dataclass
from math import nan
from typing import NamedTuple, Self

import numpy as np

from curate.errors import UsageError
from curate.measure.outcomes import has_both_classes

CHOICES = "f1|youden|sensitivity=S|specificity=S|NUMBER"


class ThresholdCurve(NamedTuple):
    """At every distinct score, in rising order."""

    thresholds: np.ndarray
    f1: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray


def threshold_curve(labels: np.ndarray, scores: np.ndarray) -> ThresholdCurve:
    """Rows whose label is NaN are left out."""
    known = ~np.isnan(labels)
    thresholds, level = np.unique(scores[known], return_inverse=True)
    called = np.bincount(level)[::-1].cumsum()[::-1]
    found = np.bincount(level, weights=labels[known])[::-1].cumsum()[::-1]
    specificity = 1 - (called - found) / (called[0] - found[0])
    return ThresholdCurve(thresholds, 2 * found / (called + found[0]), found / found[0], specificity)


@dataclass(frozen=True)
class ThresholdRule:
    """A way to choose a threshold on validation images, or else a `number` given outright."""

    kind: str = "f1"
    value: float = nan

    @classmethod
    def parse(cls, text: str | float) -> Self:
        kind, _, number = (part.strip() for part in str(text).lower().rpartition("="))
        if number in ("f1", "youden") and not kind:
            return cls(number)
        try:
            value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            value = nan
        if kind not in ("", "sensitivity", "specificity") or not 0 <= value <= 1:
            raise UsageError(f"--threshold must be {CHOICES}, with S or NUMBER from 0 to 1; got {text!r}.")
        return cls(kind or "number", value)

    @property
    def words(self) -> str:
        named = {"f1": "best F1", "youden": "best Youden's index"}
        return named.get(self.kind, f"a {self.kind} of at least {self.value:g}")

    def choose(self, labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """For each finding; NaN where the rows that have a probability lack positives or negatives."""
        labels = np.where(np.isnan(probabilities), nan, labels)
        return np.array(
            [
                self._on(threshold_curve(truth, scores)) if has_both_classes(truth) else nan
                for truth, scores in zip(labels.T, probabilities.T, strict=True)
            ]
        )

    def _on(self, curve: ThresholdCurve) -> float:
        wanted = self.value - 1e-12
        if self.kind == "sensitivity":
            return float(curve.thresholds[curve.sensitivity >= wanted][-1])
        if self.kind == "specificity":
            # If the highest score is a negative's, only a threshold above it will do.
            above_all = np.nextafter(curve.thresholds[-1], np.inf)
            return float(curve.thresholds[curve.specificity >= wanted].min(initial=above_all))
        merit = curve.f1 if self.kind == "f1" else curve.sensitivity + curve.specificity
        # Of equals, the lowest, which misses the fewest.
        return float(curve.thresholds[np.argmax(merit.round(12))])
