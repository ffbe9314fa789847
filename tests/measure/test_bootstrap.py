import numpy as np
import pytest
from scipy import stats

from curate.measure.bootstrap import Resamples, estimate, mean_of
from curate.measure.comparisons import holm, shortfall_p_value
from curate.measure.metrics import binary_metrics


def test_copies_of_a_patients_image_do_not_narrow_the_interval():
    hits, patients = np.arange(60) % 3 == 0, np.arange(60)
    once = estimate(Resamples(patients).share(hits, np.ones(60, bool)))
    copied = estimate(Resamples(np.tile(patients, 10)).share(np.tile(hits, 10), np.ones(600, bool)))
    assert copied == pytest.approx(once)
    assert once.high - once.low > 0.2


def test_the_interval_is_numpys_percentiles_of_the_defined_resamples():
    draws = np.random.default_rng(0).random(501)
    draws[5::7] = np.nan
    assert estimate(draws) == pytest.approx((draws[0], *np.nanquantile(draws[1:], [0.025, 0.975])))


def test_a_mean_keeps_a_finding_that_a_resample_missed():
    assert mean_of([np.array([0.9, np.nan, 0.7]), np.array([0.5, 0.3, 0.5])]) == pytest.approx(
        [0.7, 0.6, 0.6]
    )


def test_intervals_cover_the_true_auroc_when_images_of_a_patient_are_alike():
    generator, patients = np.random.default_rng(34), np.repeat(np.arange(200), 3)
    resamples, truth = Resamples(patients, 400), stats.norm.cdf(1 / np.sqrt(2))
    covered = 0
    for _ in range(200):
        labels = (generator.random(200) < 0.3).astype(float)[patients]
        noise = 0.9 * generator.normal(size=200)[patients] + np.sqrt(0.19) * generator.normal(size=600)
        found = binary_metrics(labels, labels + noise, resamples)["auroc"]
        covered += found.low <= truth <= found.high
    assert 180 <= covered <= 198


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert len(holm([])) == 0


def test_a_p_value_falls_with_the_shortfall():
    first, second = np.random.default_rng(0).normal(0, 0.02, (2, 1001))
    first[0] = second[0] = 0
    better, equal, slight, large = (
        shortfall_p_value(0.7 + gap + first, 0.7 + second, 300, share=False)
        for gap in (0.15, 0, -0.03, -0.15)
    )
    assert better > 0.99
    assert equal == pytest.approx(0.5)
    assert slight > 0.05
    assert large < 1e-4


def test_a_few_patients_all_called_right_prove_little():
    assert shortfall_p_value(np.full(100, 0.9), np.ones(100), 6, share=True) > 0.05
