"""Intervals on few patients. `python -m benchmark.coverage` is the full simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import average_precision_score

from curate.measure import intervals
from curate.measure.bootstrap import Resamples
from curate.measure.metrics import auroc_interval, binary_metrics, share_of


@pytest.mark.parametrize("hits", [0, 3])
def test_all_or_none_of_three_patients_gets_the_exact_binomial_interval_however_many_their_images(hits):
    patients, exact = np.repeat(np.arange(3), 4), stats.binomtest(hits, 3).proportion_ci()
    found = share_of(patients < hits, np.ones(12, bool), Resamples(patients, 50))
    assert found.estimate == pytest.approx((hits / 3, exact.low, exact.high))


@pytest.mark.parametrize("positives", [1, 3])
def test_macro_auroc_holds_the_truth_with_a_few_positive_patients(positives):
    generator, patients = np.random.default_rng(positives), np.repeat(np.arange(60), 3)
    resamples, held = Resamples(patients, 60), []
    for _ in range(120):
        labels = [(generator.permutation(60) < positives)[patients].astype(float) for _ in range(3)]
        macro = intervals.mean(
            [
                binary_metrics(each, each + generator.normal(size=60)[patients], resamples)["auroc"]
                for each in labels
            ]
        )
        held.append(macro.low <= stats.norm.cdf(1 / np.sqrt(2)) <= macro.high)
        assert macro.high - macro.low < 0.7
    assert np.mean(held) >= 0.92


def test_two_patients_of_five_images_seldom_pass_for_good():
    generator, patients = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    ill = patients < 2
    lows = [
        auroc_interval(ill, 0.74 * ill + generator.normal(size=60)[patients], patients).low
        for _ in range(200)
    ]
    assert np.mean(np.array(lows) >= 0.75) < 0.025


def test_with_many_patients_the_interval_is_the_bootstraps():
    generator = np.random.default_rng(0)
    patients = np.repeat(np.arange(1500), generator.geometric(0.4, 1500))
    labels = (generator.random(1500) < 0.4)[patients].astype(float)
    scores = labels + 0.5 * generator.normal(size=1500)[patients] + generator.normal(size=len(patients))
    found = binary_metrics(labels, scores, Resamples(patients), threshold=0.5)
    for metric in ("auroc", "auprc", "sensitivity", "specificity", "f1", "ber"):
        low, high = np.quantile(found[metric].draws[1:], [0.025, 0.975])
        assert (found[metric].low, found[metric].high) == pytest.approx((low, high), abs=0.004)


def test_calibration_error_reaches_zero_for_a_calibrated_model_and_not_for_an_overconfident_one():
    generator, resamples = np.random.default_rng(0), Resamples(np.arange(200), 120)
    reaches = []
    for _ in range(40):
        scores = generator.random(200)
        labels = (generator.random(200) < scores).astype(float)
        reaches.append(binary_metrics(labels, scores, resamples)["ece"].low == 0)
    assert np.mean(reaches) >= 0.95
    assert binary_metrics(labels, scores**0.2, resamples)["ece"].low > 0.1


@pytest.mark.parametrize(
    ("positives", "without"),
    [(9, {"auprc", "f1", "ece", "brier", "calibration_slope", "calibration_intercept"}), (10, set())],
)
def test_a_handful_of_patients_gives_no_interval_where_none_holds(positives, without):
    patients = np.repeat(np.arange(50), 2)
    labels, scores = (patients < positives).astype(float), np.random.default_rng(0).random(100)
    found = binary_metrics(labels, scores, Resamples(patients, 50), threshold=0.5)
    assert {metric for metric, each in found.items() if np.isnan(each.low)} == without | {
        "tp",
        "fp",
        "fn",
        "tn",
    }


def test_pairing_cancels_the_luck_that_two_models_share():
    generator, resamples = np.random.default_rng(0), Resamples(np.arange(600), 300)
    labels, noise = (np.arange(600) < 200).astype(float), generator.normal(size=600)
    first, second = (binary_metrics(labels, gain * labels + noise, resamples)["auroc"] for gain in (1.1, 1))
    assert intervals.difference(first, second).low < 0 < intervals.paired_difference(first, second).low


@pytest.mark.parametrize("images", [1, 3])
def test_with_fifty_positive_patients_the_width_is_a_plain_bootstraps(images):
    generator, ratios = np.random.default_rng(images), []
    for seed in range(8):
        patients = np.repeat(np.arange(400), generator.geometric(1 / images, 400))
        labels = (patients < 50).astype(float)
        noise = 0.7 * generator.normal(size=400)[patients] + 0.7 * generator.normal(size=len(patients))
        found = binary_metrics(labels, expit(1.4 * labels + noise - 2), Resamples(patients, seed=seed), 0.25)
        widths = {
            name: np.ptp(np.quantile(found[name].draws[1:], [0.025, 0.975]))
            for name in ("auroc", "auprc", "sensitivity", "specificity", "f1", "ppv", "brier")
        }
        ratios += [(found[name].high - found[name].low) / width for name, width in widths.items()]
    assert min(ratios) > 0.9 and np.quantile(ratios, 0.9) < 1.1


def test_a_large_samples_short_cuts_keep_the_figures_exact_and_the_spread_delongs():
    generator = np.random.default_rng(0)
    patients = generator.integers(12_000, size=30_000)
    labels = (generator.random(12_000) < 0.3)[patients]
    scores = expit(labels + generator.normal(size=12_000)[patients] + generator.normal(size=30_000))
    found, exact = (
        binary_metrics(labels * 1.0, scores, Resamples(patients)),
        auroc_interval(labels, scores, patients),
    )
    assert found["auroc"].value == pytest.approx(exact.value, abs=1e-12)
    assert found["auprc"].value == pytest.approx(average_precision_score(labels, scores), abs=1e-12)
    assert found["auroc"].high - found["auroc"].low == pytest.approx(exact.high - exact.low, rel=0.08)
