"""`report.html`, `table1.csv` and `slices.csv`."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import curate
from curate.store import CuratedDataset
from tests.stages.evaluate.results import FINDINGS

TEAM = "Quill <script>"


def text_of(out):
    return re.sub(r'"data:[^"]+"', "", (out / "report.html").read_text("utf-8"))


def test_the_report_stands_alone_and_its_counts_are_the_ledgers(study, evaluate, tmp_path):
    _, rows, scores = study
    seen = rows["patient"] % 4 == 0
    result = evaluate({"mine": scores.assign(in_training=seen)}, threshold="youden")
    text, scored = text_of(tmp_path / "out"), (rows["split"] == "test") & ~seen
    assert not re.search(r"<script|<link|https?://|film\d", text)
    assert f"{len(rows)} images of 600 patients" in text
    assert f"{scored.sum()} images of {rows['patient'][scored].nunique()} patients" in text
    assert result["fingerprint"] in text
    captions = re.findall(r'class="caption">(.*)</p>', text)[1:-1]
    assert len(captions) >= 8
    assert all(
        words in each for each in captions for words in ("Reference standard", "Unit: the image", "hreshold")
    )
    assert "Bayes" not in text and "were compared" not in text
    items = re.findall(r"<tr><td>(\d+)</td><td>.+?</td><td>(.*)</td></tr>", text)
    assert [int(number) for number, answer in items if answer.strip()] == list(range(1, 45))

    first = pd.read_csv(tmp_path / "out" / "table1.csv", index_col=0)
    assert list(first) == ["Train", "Validation", "Test", "Scored"]
    assert (
        first.loc["Edema", "Scored"] == f"{rows['edema'][scored].sum()} ({rows['edema'][scored].mean():.1%})"
    )


def test_the_planted_site_is_the_first_slice_and_table_1_goes_by_site(study, evaluate, tmp_path):
    _, rows, scores = study
    result = evaluate({"mine": scores}, split="all")
    first, at_port = pd.read_csv(tmp_path / "out" / "slices.csv").iloc[0], rows["site"] == "Port"
    assert (first["slice"], first["images"], first["significant"]) == ("site=Port", at_port.sum(), True)
    assert first["auroc"] == pytest.approx(
        roc_auc_score(*(each[first["finding"]][at_port] for each in (rows, scores)))
    )
    assert result["slices"][0]["slice"] == "site=Port"
    assert pd.read_csv(tmp_path / "out" / "table1.csv", index_col=0).loc["Images", "Port"] == str(
        at_port.sum()
    )


def test_what_could_name_a_person_reaches_neither_the_report_nor_the_papers_tables(study, tmp_path):
    folder, rows, scores = study
    rota = pd.DataFrame(
        {"patient_id": rows["patient"], "team": np.where(rows["site"] == "Port", TEAM, "Ashgrove")}
    )
    rota.drop_duplicates().to_csv(tmp_path / "rota.csv", index=False)
    options = {"labels_only": True, "join": [tmp_path / "rota.csv"], "balance": "none", "findings": "all"}
    curate.build(
        folder.with_name("recipe.yaml"),
        source=folder.with_name("raw"),
        out=tmp_path / "St Elsewhere",
        **options,
    )
    scores[["image_id", FINDINGS[1]]].to_csv(tmp_path / "<b>mine.csv", index=False)
    curate.evaluate(
        tmp_path / "St Elsewhere", tmp_path / "<b>mine.csv", split="all", by="team", out=tmp_path / "out"
    )
    assert TEAM in (tmp_path / "out" / "slices.csv").read_text()
    text = text_of(tmp_path / "out")
    assert "team value 2" in text and "&lt;b&gt;mine" in text
    for each in (
        text,
        *((tmp_path / "out" / name).read_text("utf-8") for name in ("table.md", "table.tex", "table1.csv")),
    ):
        assert not re.search("Quill|Ashgrove|Elsewhere|rota", each)


@pytest.mark.parametrize(("recipe", "has_films"), [("chestxray14", True), ("chexpert", False)])
def test_the_worst_errors_are_shown_as_films_where_the_licence_allows(
    built_phantom, tmp_path, monkeypatch, recipe, has_films
):
    monkeypatch.setattr("curate.api.evaluating.write_card", lambda dataset: None)
    dataset = CuratedDataset(shutil.copytree(built_phantom(recipe), tmp_path / recipe))
    rows = dataset.rows()
    ill = rows["cardiomegaly"].eq(1).fillna(False).to_numpy(bool)
    scores = 0.3 + 0.3 * ill + np.random.default_rng(0).random(len(rows)) / 10
    scores[worst := np.argmax(ill)] = 0.02
    rows[["image_id"]].assign(cardiomegaly=scores).to_csv(tmp_path / "mine.csv", index=False)
    curate.evaluate(dataset.folder, tmp_path / "mine.csv", split="all", threshold=0.5, out=tmp_path / "out")
    shown = re.findall(r'>(\w[\w ]+), scored ([\d.]+) <span class="soft">(.*?)<', text_of(tmp_path / "out"))
    assert shown == [("Miss", "0.020", rows["image_id"][worst])] * has_films
