"""One trained model against every test split: its thresholds, its results, and its drops on other data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.metrics import roc_auc_score

from curate.evidence.benchmark import NOT_LABELLED
from curate.evidence.subgroups import EVERYONE
from curate.measure.metrics import AVERAGED
from curate.measure.outcomes import has_both_classes
from curate.measure.prediction_scores import Scores
from curate.measure.sample_metrics import Row, Sample, differences
from curate.measure.thresholds import ThresholdCurve, ThresholdRule, threshold_curve

CURVE_POINTS = 60


@dataclass(frozen=True)
class Predictions:
    """What one model, trained on one dataset, said of its validation split and of each test split."""

    model: str
    train: str
    findings: Sequence[str]
    validation_labels: np.ndarray
    validation: np.ndarray
    tests: Sequence[tuple[Sample, np.ndarray]]
    # By test sample, rows by findings. In cross-validation each row has the thresholds of its own fold.
    thresholds_by_row: Mapping[str, np.ndarray] = field(default_factory=dict)


def score(predictions: Predictions) -> Scores:
    chosen = ThresholdRule().choose(predictions.validation_labels, predictions.validation)
    scores = Scores({"model": predictions.model, "train": predictions.train})
    for column in np.flatnonzero(~np.isnan(chosen)).tolist():
        truth, said = predictions.validation_labels[:, column], predictions.validation[:, column]
        curve, known = threshold_curve(truth, said), ~np.isnan(truth)
        described = {
            "threshold": chosen[column],
            "validation_f1": curve.f1.max(),
            "validation_auroc": roc_auc_score(truth[known], said[known]),
            "positives": int((truth == 1).sum()),
        }
        scores.add("thresholds", [described], finding=predictions.findings[column])
        scores.add("curves", _curve_points(curve), finding=predictions.findings[column])

    overall = {}
    for sample, probabilities in predictions.tests:
        test = sample.name
        thresholds = predictions.thresholds_by_row.get(test, chosen)
        overall[test] = scores.add_sample(sample, probabilities, thresholds, gaps=test == predictions.train)
        scores.add("left_out", _left_out(predictions.train, sample, probabilities, thresholds), test=test)
    if internal := overall.pop(predictions.train, None):
        for test, external in overall.items():
            scores.add(
                "drops", differences(internal, external, ("internal", "external"), AVERAGED), test=test
            )
            scores.add_tests(test, EVERYONE, external, internal)
    return scores


def _curve_points(curve: ThresholdCurve) -> Iterator[Row]:
    """Enough of the threshold curve to draw it, its peak included."""
    last = len(curve.f1) - 1
    by_value = np.searchsorted(curve.thresholds, np.linspace(0, 1, CURVE_POINTS)).clip(max=last)
    by_rank = np.linspace(0, last, CURVE_POINTS).round().astype(int)
    for point in np.unique([*by_value, *by_rank, np.argmax(curve.f1)]):
        yield {"threshold": curve.thresholds[point], "f1": curve.f1[point]}


def _left_out(train: str, sample: Sample, probabilities: np.ndarray, thresholds: np.ndarray) -> Iterator[Row]:
    for column, finding in enumerate(sample.findings):
        truth, scope, where = sample.labels[:, column], "all metrics", f"on {sample.name}"
        if np.isnan(truth).all():
            reason = NOT_LABELLED
        elif not has_both_classes(truth):
            reason = f"its test split has no {'negatives' if (truth == 1).any() else 'positives'}"
        elif np.isnan(probabilities[:, column]).any():
            where, reason = f"for models of {train}", "its training split lacks positives or negatives"
        elif np.isnan(thresholds[..., column]).any():
            where, reason = f"for models of {train}", "its validation split lacks positives or negatives"
            scope = "threshold metrics"
        else:
            continue
        yield {"finding": finding, "from": scope, "where": where, "reason": reason}
