import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from curate.measure.agreement import (
    cohen_kappa,
    fleiss_kappa,
    share_by_patient,
    stratified_proportion,
    wilson_interval,
)


@given(st.integers(1, 500).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_wilson_equals_scipy(counts):
    expected = binomtest(*counts).proportion_ci(method="wilson")
    assert wilson_interval(*counts) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize(("hits", "method"), [(0, "exact"), (4, "exact"), (5, "wilson"), (19, "exact")])
def test_a_share_counts_each_patient_once_and_is_exact_near_the_ends(hits, method):
    expected = binomtest(hits, 20).proportion_ci(method=method)
    for images in (1, 3):
        patients = np.repeat(np.arange(20), images)
        assert share_by_patient(patients < hits, patients) == pytest.approx((hits / 20, *expected))


def test_wilson_of_nothing_is_undefined_and_of_nonsense_is_refused():
    assert all(map(math.isnan, wilson_interval(0, 0)))
    with pytest.raises(ValueError, match="3 of 2"):
        wilson_interval(3, 2)


def test_strata_are_weighted_by_size_and_empty_ones_left_out():
    estimate, low, high = stratified_proportion([2, 16, 0], [20, 20, 0], [900, 100, 5000])
    assert estimate == pytest.approx(0.9 * 0.1 + 0.1 * 0.8)
    assert low < estimate < high


def test_a_proportional_sample_gives_the_plain_wilson_interval():
    assert stratified_proportion([9, 1], [30, 10], [300, 100]) == pytest.approx(
        (0.25, *wilson_interval(10, 40))
    )


def test_the_stratified_interval_covers_the_truth():
    random = np.random.default_rng(0)
    sizes, rates = np.array([39302, 630, 3407, 1563, 7140, 6589]), np.array([0.15, 0.6, 0.7, 0.3, 0.7, 0.4])
    truth = np.average(rates, weights=sizes)
    intervals = [stratified_proportion(random.binomial(20, rates), [20] * 6, sizes) for _ in range(500)]
    assert np.mean([low <= truth <= high for _, low, high in intervals]) >= 0.94


def test_cohen_kappa_equals_scikit_learn():
    random = np.random.default_rng(1)
    first = random.integers(0, 3, 200)
    second = np.where(random.random(200) < 0.6, first, random.integers(0, 4, 200))
    assert cohen_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))


def test_fleiss_kappa_of_a_case_worked_out_in_fractions():
    # Observed (1 + 1/3 + 1 + 1) / 4 = 5/6; shares 2/3 and 1/3 give chance 5/9. The lone vote is left out.
    assert fleiss_kappa([[3, 0], [2, 1], [0, 3], [2, 0], [0, 1]]) == pytest.approx(5 / 8)


def test_kappa_is_undefined_without_two_categories():
    assert math.isnan(cohen_kappa([1, 1], [1, 1]))
    assert math.isnan(cohen_kappa([], []))
    assert math.isnan(fleiss_kappa([[2, 0], [3, 0]]))
