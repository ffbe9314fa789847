"""Which corrections are built in, what stays as it was, and how simulated ones are marked."""

import pandas as pd
import pytest

import curate
from curate.stages.review import simulate_readers
from curate.store import CuratedDataset
from tests.stages.review.clinic import SIX, card_of, draw, drawn, read, read_csv, rebuild, stored, table


def labels(folder):
    rows = CuratedDataset(folder).rows(columns=[*SIX, "label_source"])
    return rows.set_index("image_id")


def positives(folder, image_id):
    return [finding for finding, value in labels(folder).loc[image_id, list(SIX)].items() if value]


def listed(result, name):
    return {(row["image_id"], row["finding"]) for row in result[name]}


def test_corrections_keep_the_originals_and_splits_and_survive_rebuilds(clinic, cli):
    sample = draw(clinic, 4, 0)
    cured, disputed, alone, emptied = drawn(sample, "random", "cardiomegaly")
    both = {cured: ["no_finding"], emptied: ["atelectasis"]}
    read(clinic, sample, "A", both | {disputed: ["no_finding"], alone: ["no_finding"]})
    read(clinic, sample, "B", both | {disputed: "agree", alone: "unsure"})
    original = CuratedDataset(clinic)
    ledger, before = original.ledger(), labels(clinic)

    planned = cli("review", "apply", clinic, "--dry-run").stdout
    assert "Labels to correct: 3 on 2 images" in planned and disputed in planned
    assert not original.layout.corrections.exists()

    result = cli("review", "apply", clinic, "--json").json()
    assert listed(result, "corrections") == {
        (cured, "cardiomegaly"),
        (cured, "no_finding"),
        (emptied, "cardiomegaly"),
    }
    assert {(r["image_id"], *r["change"], *r["keep"]) for r in result["conflicts"]} == {(disputed, "A", "B")}
    assert {row["image_id"] for row in result["too_few_readers"]} == {alone}
    after = labels(clinic)
    assert (positives(clinic, cured), positives(clinic, emptied)) == (["no_finding"], [])
    assert set(after.index[after["label_source"] == "reviewed"]) == {cured, emptied}
    pd.testing.assert_frame_equal(after.drop([cured, emptied]), before.drop([cured, emptied]))
    pd.testing.assert_series_equal(after["split"], before["split"])
    pd.testing.assert_frame_equal(CuratedDataset(clinic).ledger(), ledger)
    assert not curate.review_apply(clinic)["rebuilt"]

    assert draw(clinic).cases == sample.cases, "readers go on seeing the corpus's own labels"
    late = curate.review_import(clinic, table(clinic, f"{cured},C,cardiomegaly,disagree"))
    assert "taken to be about the originals" in late["warnings"][0]

    rebuild(clinic, original.source, views="PA,AP")
    assert "portable" in labels(clinic).index and positives(clinic, cured) == ["no_finding"]
    assert curate.review_summary(clinic)["dataset_changed"]

    assert curate.review_apply(clinic, revert=True)["withdrawn"] == 3
    pd.testing.assert_frame_equal(labels(clinic).drop("portable"), before)
    assert len(stored(clinic)) == 9


def test_corrections_from_a_queue_touch_only_train_unless_asked(clinic_with_card):
    folder, sample = clinic_with_card, draw(clinic_with_card, 0, 15)
    before = labels(folder)
    ill = [case.image_id for case in sample.cases if case.labels["cardiomegaly"]]
    in_train = {image for image in ill if before.at[image, "split"] == "train"}
    assert in_train < set(ill)
    read(folder, sample, "A", dict.fromkeys(ill, ("atelectasis",)))

    result = curate.review_apply(folder)
    assert {row["image_id"] for row in result["held_back"]} == set(ill) - in_train
    assert set(before.index[labels(folder)["cardiomegaly"] != before["cardiomegaly"]]) == in_train
    assert "Corrections from a queue were applied only to train" in card_of(folder)

    assert curate.review_apply(folder, all_splits=True)["applied"]["labels"] == len(ill)
    assert not labels(folder)["cardiomegaly"].any()
    assert f"Of those from a queue, {len(ill) - len(in_train)} changed validation or test" in card_of(folder)
    assert "inflates the scores of similar models" in card_of(folder)

    draw(folder, 15)
    at_random = curate.review_apply(folder, dry_run=True)
    assert (at_random["held_back"], at_random["applied"]["by_sample"]) == ([], {"random": len(ill)})


def test_a_table_about_flagged_labels_counts_as_from_a_queue(clinic):
    rows = ["heart03,A,cardiomegaly,disagree", "effusion04,A,effusion,disagree", "both00,A,effusion,disagree"]
    curate.review_import(clinic, table(clinic, *rows))
    result = curate.review_apply(clinic, all_splits=True, dry_run=True)
    samples = {row["image_id"]: row["sample"] for row in result["corrections"]}
    assert samples == {"heart03": "queue", "effusion04": "queue", "both00": "other"}


def test_no_finding_is_not_added_beside_a_disease_that_stays(clinic):
    rows = ["heart00,A,no_finding,disagree", "heart00,B,cardiomegaly,unsure", "heart00,B,pneumonia,agree"]
    curate.review_import(clinic, table(clinic, *rows))
    curate.review_import(clinic, table(clinic, "heart00,A,cardiomegaly,unsure"))
    result = curate.review_apply(clinic, min_readers=1, dry_run=True)
    assert (result["corrections"], listed(result, "conflicts")) == ([], {("heart00", "no_finding")})


def test_corrections_that_came_without_verdicts_are_not_withdrawn_by_accident(clinic):
    path = CuratedDataset(clinic).layout.corrections
    path.parent.mkdir()
    row = {"image_id": "heart00", "finding": "cardiomegaly", "value": 0, "original": 1, "readers": 2}
    pd.DataFrame([row | {"sample": "random", "simulated": False}]).to_parquet(path)
    with pytest.raises(curate.DataError, match="no verdicts to apply"):
        curate.review_apply(clinic)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(curate.DataError, match=r"corrections\.parquet is missing or damaged"):
        curate.review_summary(clinic)


def test_simulated_verdicts_are_marked_wherever_they_show_and_give_way_to_real_ones(
    clinic_with_card, cli, tmp_path
):
    folder = clinic_with_card
    assert simulate_readers(CuratedDataset(folder)) == 2 * len(draw(folder).cases)
    assert simulate_readers(CuratedDataset(folder)) == 0
    assert cli("review", "apply", folder).stdout.startswith("SIMULATED")
    assert cli("review", "summary", folder, "--csv", tmp_path / "all.csv").stdout.startswith("SIMULATED")
    assert {row["simulated"] for row in read_csv(tmp_path / "all.csv")} == {"yes"}
    corrections = pd.read_parquet(folder / "reviews" / "corrections.parquet")
    assert set(corrections["simulated"]) == {True}
    assert set(labels(folder).loc[corrections["image_id"], "label_source"]) == {"simulated review"}
    marked = f"{len(corrections)} simulated corrections applied"
    for card in (card_of(folder), (folder / "card.html").read_text("utf-8")):
        assert all(
            text in card for text in (marked, "These verdicts are simulated", "Error rate (simulated)")
        )

    curate.review_import(folder, table(folder, "heart00,A,cardiomegaly,agree"))
    printed = cli("review", "summary", folder).stdout
    assert "Read so far: A (1)." in printed and "Simulated verdicts left out" in printed
    assert "corrected in the dataset on SIMULATED verdicts" in printed and marked in card_of(folder)
    assert curate.review_apply(folder, dry_run=True)["withdrawn"] == len(corrections)


def test_applying_the_same_corrections_again_measures_nothing_anew(clinic_with_card, monkeypatch):
    sample = draw(clinic_with_card, 4, 0)
    read(clinic_with_card, sample, "A", {drawn(sample, "random", "cardiomegaly")[0]: ["no_finding"]})
    assert curate.review_apply(clinic_with_card)["rebuilt"]
    card = card_of(clinic_with_card)
    monkeypatch.setattr("curate.stages.shortcuts.measure_shortcuts", lambda _: pytest.fail("measured anew"))
    assert not curate.review_apply(clinic_with_card)["rebuilt"]
    assert card_of(clinic_with_card) == card
