"""Scoring and warnings, on simulated predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from curate.evidence.subgroups import Subgroup
from curate.measure.bootstrap import Resamples
from curate.measure.sample_metrics import Sample
from curate.measure.shortfall_warnings import adjust, raise_warnings
from curate.schema import AGE_GROUPS, SEXES
from curate.stages.benchmark.source_classifier import match_views
from curate.stages.benchmark.transfer_scores import Predictions, score
from curate.vocabulary import paper_schema

PAPER = paper_schema()
TITLES = {finding.name: finding.title for finding in PAPER.findings}
PREVALENCE = np.array([0.5, 0.1, 0.05, 0.1, 0.15, 0.2])


def simulate(generator, name, patients, separation):
    """A test split and its probabilities. A patient's images are alike, and men are ill more often."""
    patient = np.repeat(np.arange(patients), generator.geometric(0.6, patients))
    sex = generator.choice(SEXES, patients)
    age = generator.choice(AGE_GROUPS, patients, p=[0.2, 0.55, 0.25])
    rows = pd.DataFrame({"sex": sex[patient], "age_group": age[patient]})
    chance = np.where(sex == "M", 1.3, 0.7)[:, None] * PREVALENCE
    labels = (generator.random((patients, 6)) < chance)[patient].astype(float)
    noise = 0.8 * generator.normal(size=(patients, 6))[patient] + 0.6 * generator.normal(size=labels.shape)
    strength = np.reshape(separation(rows) if callable(separation) else separation, (-1, 1))
    resamples = Resamples(patient, 200, generator.integers(2**32))
    return Sample(name, rows, labels, resamples, PAPER.names, PAPER.normal), expit(
        strength * labels + noise - 2
    )


def predictions(seed, patients=600, here=1.5, elsewhere=1.5):
    generator = np.random.default_rng(seed)
    validation, probabilities = simulate(generator, "here", patients, here)
    tests = [
        simulate(generator, "here", patients, here),
        simulate(generator, "elsewhere", patients, elsewhere),
    ]
    return Predictions("model", "here", PAPER.names, validation.labels, probabilities, tests)


def warnings_of(predicted):
    return raise_warnings(adjust(score(predicted).comparisons), TITLES)


def test_thresholds_do_not_move_when_every_test_row_does():
    original, other = predictions(0, 150), predictions(1, 150, here=0, elsewhere=-2)
    swapped = Predictions(
        "model", "here", PAPER.names, original.validation_labels, original.validation, other.tests
    )
    assert (
        score(swapped).tables["thresholds"]
        == score(original).tables["thresholds"]
        != score(other).tables["thresholds"]
    )


def test_a_finding_that_cannot_be_scored_is_named_and_a_drop_compares_the_rest():
    predicted = predictions(2, 200)
    elsewhere = predicted.tests[1][0]
    elsewhere.labels[:, PAPER.names.index("pneumonia")] = np.nan
    elsewhere.labels[:, PAPER.names.index("pneumothorax")] = 0
    predicted.validation_labels[:, PAPER.names.index("cardiomegaly")] = 0
    tables = {name: pd.DataFrame(records) for name, records in score(predicted).tables.items()}

    assert tables["left_out"].query("test == 'elsewhere'")[["finding", "from", "reason"]].values.tolist() == [
        ["pneumonia", "all metrics", "that corpus has no such label"],
        ["pneumothorax", "all metrics", "its test split has no positives"],
        ["cardiomegaly", "threshold metrics", "its validation split lacks positives or negatives"],
    ]
    overall = tables["results"].query("subgroup == 'all'").set_index(["test", "metric", "finding"])["value"]
    overall = overall.sort_index()
    for metric, extra in (("auroc", ["cardiomegaly"]), ("f1", [])):
        shared = ["no_finding", *extra, "lung_cancer", "pleural_effusion"]
        assert set(overall["elsewhere", metric].index) == {*shared, "macro"}
        drop = tables["drops"].query("finding == 'macro' and metric == @metric")["value"].item()
        assert drop == pytest.approx(
            overall["here", metric][shared].mean() - overall["elsewhere", metric]["macro"]
        )


def test_a_gap_is_the_group_minus_the_rest_of_known_sex():
    predicted = predictions(3, 200)
    predicted.tests[0][0].rows.loc[:50, "sex"] = None
    tables = {name: pd.DataFrame(records) for name, records in score(predicted).tables.items()}
    rates = (
        tables["results"]
        .query("test == 'here' and metric == 'underdiagnosis'")
        .set_index("subgroup")["value"]
    )
    gap = tables["gaps"].query("subgroup == 'F' and metric == 'underdiagnosis'").iloc[0]
    assert gap["value"] == pytest.approx(rates["F"] - rates["M"])
    assert gap["low"] < gap["value"] < gap["high"]


def test_a_perfect_figure_from_few_patients_is_marked_and_has_a_wide_interval():
    results = pd.DataFrame(score(predictions(4, 60, here=20)).tables["results"])
    row = results.query(
        "test == 'here' and subgroup == 'all' and finding == 'pneumonia' and metric == 'auroc'"
    )
    assert (row["value"].item(), row["few"].item()) == (1, True)
    assert row["low"].item() < 0.8


def test_a_shift_is_found():
    (warning,) = warnings_of(predictions(5, elsewhere=0.8))
    assert (warning.kind, warning.test) == ("shift", "elsewhere")


def test_a_gap_is_found_once_and_for_the_right_group():
    def separation(rows):
        return np.where(rows["age_group"] == ">=65", 0.4, 1.8)

    (warning,) = warnings_of(predictions(6, here=separation, elsewhere=separation))
    assert warning.subgroup == Subgroup(age_group=">=65")
    assert "does worse for patients aged 65 and over" in warning.message


@pytest.mark.slow
def test_with_nothing_planted_at_most_a_tenth_of_200_runs_warn():
    settings = [(patients, strength) for patients in (100, 300, 600, 1000) for strength in (1.0, 3.0)]
    adjusted = unadjusted = 0
    for seed in range(200):
        patients, strength = settings[seed % len(settings)]
        comparisons = score(predictions(1000 + seed, patients, strength, strength)).comparisons
        adjusted += bool(raise_warnings(adjust(comparisons), TITLES))
        unadjusted += any(comparison.p < 0.05 for comparison in comparisons)
    print(f"Of 200 runs, {adjusted} warned; without the adjustment {unadjusted} would have.")
    assert adjusted <= 20
    assert unadjusted > 100


def test_matched_sources_have_the_same_views():
    def table(**counts):
        views = [view for view, count in counts.items() for _ in range(count)]
        return pd.DataFrame({"view": views, "image_id": map(str, range(len(views)))})

    for rows in match_views([table(PA=50, AP=5, LATERAL=9), table(PA=8, AP=30)], seed=34):
        assert rows["view"].value_counts().to_dict() == {"PA": 8, "AP": 5}
        assert rows["image_id"].is_unique
    assert all(rows.empty for rows in match_views([table(PA=5), table(AP=5)], seed=34))
