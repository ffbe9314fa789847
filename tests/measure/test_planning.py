import pytest

from curate.measure.planning import patients_for_auroc, patients_for_mean_risk


@pytest.mark.parametrize(
    ("auroc", "prevalence", "patients"), [(0.7, 0.1, 1154), (0.8, 0.5, 302), (0.8, 0.018, 4252)]
)
def test_the_patients_for_an_auroc_are_those_of_riley_et_al(auroc, prevalence, patients):
    assert patients_for_auroc(auroc, prevalence) == patients


@pytest.mark.parametrize(("prevalence", "patients"), [(0.5, 385), (0.1, 3461)])
def test_the_patients_for_observed_over_expected_are_those_of_riley_et_al(prevalence, patients):
    assert patients_for_mean_risk(prevalence) == patients
