import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from curate.measure.bootstrap import Resamples
from curate.measure.metrics import binary_metrics
from curate.measure.thresholds import ThresholdRule, threshold_curve


def sample(seed, rows=80, decimals=1):
    """Tied scores, unknown labels, and patients with several rows."""
    generator = np.random.default_rng(seed)
    labels = (generator.random(rows) < 0.35).astype(float)
    scores = np.round(np.clip(generator.normal(0.4 + 0.2 * labels, 0.25), 0, 1), decimals)
    labels[generator.random(rows) < 0.1] = np.nan
    return labels, scores, generator.integers(rows // 2, size=rows)


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 6]))
def test_every_draw_equals_scikit_learn_on_the_resampled_rows(seed, decimals):
    labels, scores, patients = sample(seed, decimals=decimals)
    resamples = Resamples(patients, count=130, seed=seed)
    measured = binary_metrics(labels, scores, resamples, threshold=0.5)
    for draw in (0, 130):
        rows = np.repeat(np.arange(len(labels)), resamples.weights[draw][resamples.patient_of_row])
        rows = rows[~np.isnan(labels[rows])]
        truth, score = labels[rows], scores[rows]
        expected = {
            "auroc": reference.roc_auc_score(truth, score),
            "auprc": reference.average_precision_score(truth, score),
            "sensitivity": reference.recall_score(truth, score >= 0.5),
            "specificity": reference.recall_score(truth, score >= 0.5, pos_label=0),
            "f1": reference.f1_score(truth, score >= 0.5),
            "ber": 1 - reference.balanced_accuracy_score(truth, score >= 0.5),
            "prevalence": truth.mean(),
        }
        assert {name: measured[name].draws[draw] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_calibration_error_weighs_scikit_learns_curve_by_its_bins():
    labels, scores, patients = sample(1, rows=500, decimals=6)
    truth, score = labels[~np.isnan(labels)], scores[~np.isnan(labels)]
    observed, predicted = calibration_curve(truth, score, n_bins=10)
    counts = np.histogram(score, bins=10, range=(0, 1))[0]
    expected = np.average(abs(observed - predicted), weights=counts[counts > 0])
    assert binary_metrics(labels, scores, Resamples(patients, 0))["ece"].value == pytest.approx(expected)


@pytest.mark.parametrize("labels", [[0, 0, 0], [1, 1, np.nan], [np.nan] * 3])
def test_one_class_has_no_metrics(labels):
    assert binary_metrics(np.array(labels, float), np.array([0.1, 0.5, 0.9]), Resamples([1, 2, 3]), 0.5) == {}


def test_without_a_threshold_only_the_others_are_measured():
    labels, scores, patients = sample(2)
    assert set(binary_metrics(labels, scores, Resamples(patients, 5))) == {
        "auroc",
        "auprc",
        "ece",
        "brier",
        "calibration_slope",
        "calibration_intercept",
        "prevalence",
    }


@given(st.integers(0, 10_000))
def test_the_threshold_curve_is_scikit_learns(seed):
    labels, scores, _ = sample(seed)
    known = ~np.isnan(labels)
    precision, recall, thresholds = reference.precision_recall_curve(labels[known], scores[known])
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
    curve = threshold_curve(labels, scores)
    assert curve.thresholds == pytest.approx(thresholds)
    assert curve.f1 == pytest.approx(f1)
    assert reference.f1_score(
        labels[known], scores[known] >= ThresholdRule().choose(labels[:, None], scores[:, None])
    ) == pytest.approx(f1.max())
