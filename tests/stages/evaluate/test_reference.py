"""Scoring against readers, who are synthetic here."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

import curate
from curate.store import CuratedDataset
from tests.doubts.ward import build_ward, draw_ward, import_readings
from tests.stages.evaluate.results import overall


@pytest.fixture
def readings(study):
    """Four readers' answers about edema on two thirds of the films, each wrong a fifth of the time."""
    rows, generator = study[1], np.random.default_rng(0)
    read = rows[rows.index % 3 > 0]
    answers = {f"Dr {name}": read["edema"] ^ (generator.random(len(read)) < 0.2) for name in "ABCD"}
    return pd.DataFrame(answers).astype(int)


def as_table(readings, rows):
    table = readings.assign(image=rows["image"]).melt("image", var_name="reader", value_name="Edema")
    return table.assign(Edema=table["Edema"].map({1: "YES", 0: "NO"}))


def test_the_model_meets_the_majority_and_each_reader_the_others(study, readings, evaluate, tmp_path):
    _, rows, scores = study
    as_table(readings, rows).to_csv(tmp_path / "read.csv", index=False)
    result = evaluate({"mine": scores}, reference=tmp_path / "read.csv", split="all", threshold=0.5)
    decided = readings[readings.sum(axis=1) != 2]
    truth, said = decided.sum(axis=1) > 2, scores["edema"][decided.index]
    assert overall(tmp_path)["edema", "auroc"] == pytest.approx(reference.roc_auc_score(truth, said))
    corpus = overall(tmp_path, name="results_corpus_labels")
    assert corpus["edema", "auroc"] == pytest.approx(
        reference.roc_auc_score(rows["edema"][decided.index], said)
    )
    assert ("fracture", "auroc") not in corpus
    assert f"evenly divided: {len(readings) - len(decided)} labels." in result["notes"][0]
    others = readings.drop(columns="Dr B").sum(axis=1) >= 2
    reader = overall(tmp_path, "reader Dr B")
    for metric, label in (("sensitivity", 1), ("specificity", 0)):
        assert reader["edema", metric] == pytest.approx(
            reference.recall_score(others, readings["Dr B"], pos_label=label)
        )
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "Reader 2" in report and "Dr B" not in report and "the majority of up to 4 readers" in report


@pytest.fixture
def stored(study, readings, monkeypatch):
    """Stands in for a review by one reader, whose films have these weights."""

    def store(weights):
        table = pd.DataFrame(
            {"image_id": study[1]["image"], "present": readings["Dr A"] == 1, "weight": weights}
        )
        table = table.loc[readings.index].assign(reader="Dr A", finding="edema")
        monkeypatch.setattr("curate.stages.evaluate.reference.stored_readings", lambda dataset: table)

    return store


def test_films_read_for_their_label_are_weighted_and_those_read_for_doubt_left_out(
    study, readings, stored, evaluate, tmp_path
):
    _, rows, scores = study
    weights = rows["edema"].map({1: 1.0, 0: 7.5}).mask(rows.index % 10 == 1)
    stored(weights)
    result = evaluate({"mine": scores}, reference="reviews", split="all", threshold=0.5)
    used = weights[readings.index].dropna()
    truth, said = readings["Dr A"][used.index], scores["edema"][used.index]
    expected = {
        "auroc": reference.roc_auc_score(truth, said, sample_weight=used),
        "auprc": reference.average_precision_score(truth, said, sample_weight=used),
        "sensitivity": reference.recall_score(truth, said >= 0.5, sample_weight=used),
        "ppv": reference.precision_score(truth, said >= 0.5, sample_weight=used),
        "brier": reference.brier_score_loss(truth, said, sample_weight=used),
    }
    assert {metric: overall(tmp_path)["edema", metric] for metric in expected} == pytest.approx(expected)
    assert "weighted" in result["reference"] and f"{len(readings) - len(used)} films." in result["notes"][0]
    with pytest.raises(curate.UsageError, match="unequal chances"):
        evaluate({"mine": scores}, reference="reviews", unit="patient")


def test_readings_whose_chances_cannot_be_known_are_refused(study, stored, evaluate):
    stored(np.nan)
    with pytest.raises(curate.DataError, match="would be biased"):
        evaluate({"mine": study[2]}, reference="reviews")


def test_imported_readings_score_as_their_table_does(study, readings, evaluate, tmp_path):
    with pytest.raises(curate.CurateError, match="no reading"):
        evaluate({"mine": study[2]}, reference="reviews")
    as_table(readings, study[1]).to_csv(tmp_path / "read.csv", index=False)
    direct = evaluate({"mine": study[2]}, reference=tmp_path / "read.csv")["models"][0]["macro"]
    curate.review_import(tmp_path / "study", tmp_path / "read.csv")
    assert evaluate({"mine": study[2]}, reference="reviews")["models"][0]["macro"] == direct


def test_no_model_is_scored_against_an_estimated_label(evaluate, tmp_path):
    truth, labels = draw_ward()
    (tmp_path / "estimated").mkdir()
    ward = build_ward(tmp_path / "estimated", labels)
    import_readings(ward, truth[truth["patient"] < 80])
    curate.audit(ward)
    scores = 0.5 * truth["pleural_effusion"] + 0.5 * np.random.default_rng(0).random(len(truth))
    truth[["file"]].assign(pleural_effusion=scores).to_csv(tmp_path / "mine.csv", index=False)
    figures = []
    for estimate in (False, True):
        curate.review_apply(ward, estimate=estimate)
        curate.evaluate(ward, tmp_path / "mine.csv", split="all", out=tmp_path / "out")
        figures.append(overall(tmp_path))
    assert (CuratedDataset(ward).rows()["label_source"] == "estimated").sum() > 30
    assert figures[0] == figures[1]
