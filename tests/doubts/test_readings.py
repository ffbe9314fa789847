"""The audit with readings, and what follows from it: the next films, and estimated labels."""

import numpy as np
import pandas as pd
import pytest

import curate
from curate.readings.stored import stored_readings
from curate.stages.review.next_films import NextFilms
from curate.stages.review.population import Population
from curate.stages.review.sampling import draw_sample
from curate.store import CuratedDataset
from tests.doubts.ward import FINDINGS, audited, build_ward, draw_ward, import_readings

TRUTH, LABELS = draw_ward()
FIRST = TRUTH[TRUTH["patient"] < 80]


@pytest.fixture
def ward(tmp_path, no_cards):
    return build_ward(tmp_path, LABELS)


def test_readings_give_the_number_of_wrong_labels_however_their_films_were_chosen(ward):
    _, before = audited(ward, TRUTH)
    wet = before.loc["pleural_effusion"]
    chosen = [*wet["doubt"].nlargest(150).index, *wet.sample(60, random_state=0).index]
    import_readings(ward, TRUTH[TRUTH["file"].str[:-4].isin(chosen)])
    result, after = audited(ward, TRUTH)
    read = result["findings"]["pleural_effusion"]["readers"]
    assert read["wrong"] / read["read"] > 3 * wet["wrong"].mean()
    assert read["expected_low"] < wet["wrong"].sum() < read["expected_high"] < 2 * wet["wrong"].sum()
    assert after["doubt"].to_numpy() == pytest.approx((after["given"] - after["probability"]).abs())
    assert after.loc["pneumothorax", "flagged"].sum() < before.loc["pneumothorax", "flagged"].sum()


def test_a_list_of_errors_alone_casts_no_doubt_on_the_other_labels(ward):
    before = audited(ward, TRUTH)[1].loc["pleural_effusion"]
    import_readings(ward, TRUTH[TRUTH["file"].str[:-4].isin(before.index[before["wrong"]][:40])])
    result, after = audited(ward, TRUTH)
    assert after.loc["pleural_effusion", "doubt"].equals(before["doubt"])
    assert result["findings"]["pleural_effusion"]["readers"] is None
    assert "did not learn from the readings of Pleural Effusion." in result["warnings"][0]


def test_a_film_s_probability_never_sees_a_reading_of_its_own_patient(ward):
    import_readings(ward, FIRST)
    before = audited(ward, TRUTH)[1].loc["pleural_effusion", "probability"]
    import_readings(ward, FIRST.assign(pleural_effusion=FIRST["pleural_effusion"] ^ (FIRST["patient"] == 0)))
    curate.review_apply(ward)
    after = audited(ward, TRUTH)[1].loc["pleural_effusion", "probability"]
    assert after[:5].tolist() == pytest.approx(before[:5].tolist(), abs=1e-9)
    assert not np.allclose(after[5:], before[5:])


def test_estimates_mend_unread_training_rows_of_just_the_findings_that_gain(ward):
    first = CuratedDataset(ward)
    original = first.rows()
    import_readings(ward, FIRST)
    with pytest.raises(curate.DataError, match="--estimate needs an audit"):
        curate.review_apply(ward, estimate=True)
    curate.audit(ward)
    result = curate.review_apply(ward, estimate=True)
    assert {name: each["estimate_helps"] for name, each in result["cross_validation"].items()} == dict(
        zip(FINDINGS, (True, False), strict=True)
    )
    dataset = CuratedDataset(ward)
    rows = dataset.rows()
    changed = rows[rows["label_source"] == "estimated"]
    true = TRUTH.set_index(TRUTH["file"].str[:-4]).loc[changed["image_id"]]
    assert len(changed) > 30 and set(changed["split"]) == {"train"} and (true["patient"] >= 80).all()
    assert (changed["pleural_effusion"].to_numpy() == true["pleural_effusion"]).mean() > 0.8
    restored = dataset.without_estimates(rows).loc[changed.index]
    assert restored.equals(original.loc[changed.index])
    curate.validate(ward)

    assert not curate.review_apply(ward, estimate=True)["rebuilt"]
    assert curate.review_apply(ward, estimate=True, all_splits=True)["applied"]["estimated"][0]["test"]
    curate.review_apply(ward, revert=True)
    assert CuratedDataset(ward).manifest.fingerprint == first.manifest.fingerprint


def test_the_next_films_hold_more_errors_and_their_random_part_stands_for_the_dataset(ward):
    wrong = audited(ward, TRUTH)[1].groupby("image_id")["wrong"].sum()
    population, drawn = Population(CuratedDataset(ward)), []
    for size in (50, 100):
        sample = draw_sample(population, next_films=NextFilms(population, 50))
        drawn = [case.image_id for case in sample.cases]
        assert sample.counts()["images"] == size and 0.1 * size <= sample.counts()["random"] < 0.2 * size
    assert wrong[drawn].mean() > 1.9 * wrong.mean()
    at_random = {draw.image_id for draw in sample.draws if draw.sample == "uniform"}
    assert 0.2 < np.mean([drawn.index(name) for name in at_random]) / len(drawn) < 0.8
    assert len(draw_sample(population).cases) == 100

    verdicts = pd.DataFrame({"image_id": drawn, "finding": "pneumothorax", "verdict": "agree"})
    verdicts.to_csv(ward.parent / "verdicts.csv", index=False)
    curate.review_import(ward, ward.parent / "verdicts.csv", reader="A")
    readings = stored_readings(population.dataset)
    assert set(readings.dropna()["image_id"]) == at_random and set(readings["weight"].dropna()) == {1}


def test_the_terminal_and_the_card_say_what_was_learnt_and_estimated(tmp_path, cli):
    truth, labels = draw_ward(patients=150)
    ward = build_ward(tmp_path, labels, images=True)
    assert "needs an audit" in cli("review", "export", ward, "--out", tmp_path / "pack", "--next", 5).stderr
    import_readings(ward, truth[truth["patient"] < 60], simulated=True)
    assert "SIMULATED readings of 300 films" in cli("audit", ward, "--model", "pixels").stdout
    assert "### Wrong labels, by simulated readers" in (ward / "README.md").read_text("utf-8")
    assert "Estimated labels, checked on read films" in cli("review", "apply", ward, "--estimate").stdout
    assert "**Some labels are estimates.**" in (ward / "README.md").read_text("utf-8")


def test_two_rejected_positives_among_a_few_readings_leave_most_positives_believed(ward):
    before = audited(ward, TRUTH)[1].loc["pleural_effusion"]
    positive = before["given"] == 1
    read = [*before.index[positive][:2], *before.index[~positive & ~before["wrong"]][::40]]
    import_readings(ward, TRUTH[TRUTH["file"].str[:-4].isin(read)].assign(pleural_effusion=False))
    result, after = audited(ward, TRUTH)
    assert result["findings"]["pleural_effusion"]["readers"]["read"] == len(read) > 30
    assert after.loc["pleural_effusion"].loc[positive, "flagged"].mean() < 0.5


def test_readers_who_hardly_saw_a_finding_give_no_ground_for_relabelling_it(ward):
    before = audited(ward, TRUTH)[1].loc["pleural_effusion"]
    doubted = before[before["given"] == 1]["doubt"].nlargest(3).index
    read = [*doubted, *before.index[(before["given"] == 0) & ~before["wrong"]][::30]]
    import_readings(ward, TRUTH[TRUTH["file"].str[:-4].isin(read)].assign(pleural_effusion=False))
    readers = audited(ward, TRUTH)[0]["findings"]["pleural_effusion"]["readers"]
    assert readers["read"] > 30 and readers["wrong_if_estimated"] < readers["wrong"]
    assert not readers["estimate_helps"]
