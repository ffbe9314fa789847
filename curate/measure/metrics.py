"""Every metric, declared once. Result files, the report's tables, cards and help follow this list."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Literal

import numpy as np
import pandas as pd

from curate.evidence.benchmark import UNDERDIAGNOSIS
from curate.measure import intervals
from curate.measure.bootstrap import Estimate, Resamples, ratio
from curate.measure.intervals import Measure, effective_patients, quotient
from curate.measure.outcomes import Outcomes, has_both_classes

# The table of a paper in which a metric stands. The last three need a threshold.
Kind = Literal["ranking", "calibration", "threshold", "counts", "predictive"]
HIGHER, LOWER = 1, -1
_EXACT, _BOOTSTRAP, _LOG_MOVER = "Clopper–Pearson", "percentile bootstrap", "MOVER on the log scale"


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    kind: Kind
    function: Callable[[Outcomes], Measure]
    # The method by which `function` gives an interval.
    interval: str = ""
    # Which way is better. Without one, two models are not compared by it.
    direction: int = 0
    # Whether a mean over findings, or a gap between groups, means anything.
    is_averaged: bool = True

    @property
    def needs_threshold(self) -> bool:
        return self.kind not in ("ranking", "calibration")


def _auprc(of: Outcomes) -> Measure:
    return of.if_enough(of.share(of.ranking[1], of.positive), of_positives=True)


def _prevalence(of: Outcomes) -> Measure:
    return of.share(of.mean(of.positive), of.everyone)


def _f1(of: Outcomes) -> Measure:
    # F1 rises with a plain share: the true positives among the rows that are positive or are called so.
    _, false_alarms, missed, found = of.confusion
    draws = np.where(missed + found > 0, ratio(found, found + missed + false_alarms), nan)
    f1 = of.share(draws, of.positive | of.called).through(lambda overlap: 2 * overlap / (1 + overlap))
    return of.if_enough(replace(f1, patients=of.sensitivity.patients), of_positives=True)


def _balanced_error(of: Outcomes) -> Measure:
    return intervals.mean([of.sensitivity, of.specificity]).complement


def _ppv(of: Outcomes) -> Measure:
    return of.share(ratio(of.confusion[3], of.confusion[1::2].sum(axis=0)), of.called)


def _npv(of: Outcomes) -> Measure:
    npv = of.share(ratio(of.confusion[0], of.confusion[::2].sum(axis=0)), ~of.called)
    # However many are called negative, two models differ in it only through the positives.
    return replace(npv, patients=min(npv.patients, of.sensitivity.patients))


def _lr_positive(of: Outcomes) -> Measure:
    return quotient(of.sensitivity, of.specificity.complement)


def _lr_negative(of: Outcomes) -> Measure:
    return quotient(of.sensitivity.complement, of.specificity)


def _ppv_there(of: Outcomes) -> Measure:
    return quotient(of.specificity.complement, of.sensitivity).through(lambda each: 1 / (1 + each / of.odds))


def _npv_there(of: Outcomes) -> Measure:
    return _lr_negative(of).through(lambda each: 1 / (1 + each * of.odds))


def _calibration_error(of: Outcomes) -> Measure:
    return of.if_enough(of.calibration_error)


def _brier(of: Outcomes) -> Measure:
    return of.resampled(of.mean((of.scores - of.positive) ** 2))


def _slope(of: Outcomes) -> Measure:
    return of.resampled(of.recalibration(slope=True))


def _intercept(of: Outcomes) -> Measure:
    return of.resampled(of.recalibration(slope=False))


def _cell(name: str, title: str, *, positive: bool, called: bool) -> Metric:
    def count(of: Outcomes) -> Measure:
        return of.count((of.positive == positive) & (of.called == called))

    return Metric(name, title, "counts", count, is_averaged=False)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("auroc", "AUROC", "ranking", lambda of: of.auroc, "Newcombe", HIGHER),
        Metric("auprc", "AUPRC", "ranking", _auprc, _EXACT, HIGHER),
        Metric("prevalence", "Prevalence", "ranking", _prevalence, _EXACT),
        Metric("sensitivity", "Sensitivity", "threshold", lambda of: of.sensitivity, _EXACT, HIGHER),
        Metric("specificity", "Specificity", "threshold", lambda of: of.specificity, _EXACT, HIGHER),
        Metric("f1", "F1", "threshold", _f1, _EXACT, HIGHER),
        Metric("ber", "Balanced error", "threshold", _balanced_error, "MOVER", LOWER),
        _cell("tp", "True positives", positive=True, called=True),
        _cell("fp", "False positives", positive=False, called=True),
        _cell("fn", "False negatives", positive=True, called=False),
        _cell("tn", "True negatives", positive=False, called=False),
        Metric("ppv", "PPV", "predictive", _ppv, _EXACT, HIGHER),
        Metric("npv", "NPV", "predictive", _npv, _EXACT, HIGHER),
        Metric("lr_positive", "LR+", "predictive", _lr_positive, _LOG_MOVER, is_averaged=False),
        Metric("lr_negative", "LR−", "predictive", _lr_negative, _LOG_MOVER, is_averaged=False),
        Metric("ppv_at_prevalence", "Adjusted PPV", "predictive", _ppv_there, _LOG_MOVER, is_averaged=False),
        Metric("npv_at_prevalence", "Adjusted NPV", "predictive", _npv_there, _LOG_MOVER, is_averaged=False),
        Metric("brier", "Brier score", "calibration", _brier, _BOOTSTRAP, LOWER),
        Metric("calibration_slope", "Slope", "calibration", _slope, _BOOTSTRAP, is_averaged=False),
        Metric(
            "calibration_intercept", "Intercept", "calibration", _intercept, _BOOTSTRAP, is_averaged=False
        ),
        Metric("ece", "Calibration error", "calibration", _calibration_error, "bootstrap of the bins", LOWER),
    )
}
AVERAGED = tuple(name for name, metric in METRICS.items() if metric.is_averaged)
COMPARED = tuple(name for name, metric in METRICS.items() if metric.direction)
RANKING_METRICS = tuple(name for name in COMPARED if METRICS[name].kind == "ranking")
# With the false positive rate of the normal class, which is a row of results but no finding's own metric.
REPORTED = METRICS | {
    UNDERDIAGNOSIS: replace(
        METRICS["specificity"], name=UNDERDIAGNOSIS, title="Under-diagnosis", direction=LOWER
    )
}
AT_THRESHOLD = tuple(name for name, metric in REPORTED.items() if metric.needs_threshold)


def measure_all(outcomes: Outcomes, names: Iterable[str] = METRICS) -> dict[str, Measure]:
    """Those of the metrics that are defined on these outcomes."""
    wanted = [METRICS[name] for name in names if outcomes.has_threshold or not METRICS[name].needs_threshold]
    measures = {metric.name: metric.function(outcomes) for metric in wanted}
    return {name: measure for name, measure in measures.items() if not isnan(measure.value)}


def binary_metrics(
    labels: np.ndarray, scores: np.ndarray, resamples: Resamples, threshold: float | np.ndarray = nan
) -> dict[str, Measure]:
    """Rows whose label is NaN are left out. Without both a positive and a negative there are no metrics."""
    return measure_all(Outcomes(labels, scores, resamples, threshold)) if has_both_classes(labels) else {}


def share_of(hits: np.ndarray, among: np.ndarray, resamples: Resamples) -> Measure:
    """The share of the rows marked in `among` that are marked in `hits`."""
    return intervals.share(resamples.share(hits, among), effective_patients(resamples.patient_of_row[among]))


def auroc_interval(positive: np.ndarray, scores: np.ndarray, patients: np.ndarray) -> Estimate:
    """AUROC with DeLong's variance, clustered by patient. Unlike a bootstrap it costs three sorts."""
    ranks, influence = _ranks(scores), np.empty(len(scores))
    beaten = [(ranks[side] - _ranks(scores[side])) / (~side).sum() for side in (positive, ~positive)]
    auroc = float(beaten[0].mean())
    influence[positive] = (beaten[0] - auroc) / positive.sum()
    influence[~positive] = (1 - beaten[1] - auroc) / (~positive).sum()
    variance = float(np.square(np.bincount(patients, influence)).sum())
    counts = (effective_patients(patients[side]) for side in (positive, ~positive))
    return Estimate(auroc, *intervals.auroc_bounds(auroc, variance, *counts))


def _ranks(scores: np.ndarray) -> np.ndarray:
    """As SciPy's `rankdata`, whose import would add half a second to every card."""
    return pd.Series(scores).rank().to_numpy()
