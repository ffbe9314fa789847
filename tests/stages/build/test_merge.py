"""`curate merge`."""

import re
import shutil

import datasets
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import curate
from curate.checks.thumbnails import Thumbnails
from curate.errors import DataError, UsageError
from curate.models.embeddings import count_missing, embed
from curate.store import CuratedDataset
from tests.stages.build.tiny import picture, png

WARD = """
table: {file: t.csv, columns: {image: f, patient: p, labels: l, split: s, attributes: [bed]}}
default_view: AP
defaults: {views: AP}
findings: {normal: ok, pneumonia: ill, silicosis: dust}
"""


def write_ward(folder, shared=None):
    """Its IDs are the other corpus's, and nine in ten have pneumonia. `shared` is its first picture."""
    folder.mkdir()
    rows = []
    for number in range(60):
        name = f"{number + 1:08d}_000"
        split = "test" if number % 4 == 0 else "train"
        rows.append([name, number + 1, "ill" if number % 10 else "ok", split, "AB"[number % 2]])
        (folder / f"{name}.png").write_bytes(png(picture(1000 + number)))
    if shared:
        shutil.copy(shared, folder / "00000001_000.png")
    pd.DataFrame(rows, columns=["f", "p", "l", "s", "bed"]).to_csv(folder / "t.csv", index=False)
    (folder / "ward.yaml").write_text(WARD)
    return folder


@pytest.fixture
def pair(corpus, build, tmp_path):
    nih = build(corpus, "nih", majority_ratio=0.5)
    nih.shared = (
        nih.rows("default")
        .query("split == 'train'")
        .drop_duplicates("patient_id", keep="last")["image_id"]
        .iloc[0]
    )
    raw = write_ward(tmp_path / "raw-ward", corpus / "images" / f"{nih.shared}.png")
    return nih, build(raw, "ward", recipe=raw / "ward.yaml", balance="none")


def test_a_merge_keeps_rows_pixels_and_nulls_and_a_shared_picture_once(pair, decoded, tmp_path):
    nih, ward = pair
    decoded.clear()
    result = curate.merge(nih.folder, ward.folder, out=tmp_path / "both")
    both = CuratedDataset(tmp_path / "both")
    rows = both.rows().set_index("image_id")
    assert not decoded and both.schema.names == (*nih.schema.names, "silicosis")
    assert rows["source"].value_counts().to_dict() == {"nih": len(nih.rows()) - 1, "ward": 60}
    assert rows.groupby("source")[["silicosis", "cardiomegaly"]].count().gt(0).to_numpy().tolist() == [
        *([False, True], [True, False])
    ]
    assert rows.loc["ward/00000011_000", ["patient_id", "no_finding", "bed"]].tolist() == ["ward/11", 1, "A"]
    expected = {f"{each.name}/{name}": image for each in pair for name, image in each.images()}
    del expected[f"nih/{nih.shared}"]
    assert dict(both.images()) == expected
    assert rows.loc["ward/00000001_000", "split"] == "test"
    assert (rows["status"] == "balanced_out").sum() == nih.result["flow"]["balanced_out"] > 0
    assert not result["licence"]["shareable"]

    curate.validate(both.folder)
    loaded = datasets.load_dataset(str(both.folder), cache_dir=tmp_path / "cache")
    assert sum(map(len, loaded.values())) == result["flow"]["kept"]
    assert not curate.merge(nih.folder, ward.folder, out=both.folder)["changed"]
    (tmp_path / "drop.csv").write_text("image_id\nward/00000002_000\n")
    assert curate.prune(both.folder, list=tmp_path / "drop.csv")["fingerprint"] != result["fingerprint"]


def test_a_held_out_source_is_the_test_split_and_the_card_warns_of_the_source(
    pair, tmp_path, monkeypatch, cli
):
    monkeypatch.undo()
    nih, ward = pair
    assert (
        cli("merge", nih.folder, ward.folder, "--out", tmp_path / "both", "--test-on", "ward").exit_code == 0
    )
    rows = CuratedDataset(tmp_path / "both").rows("default")
    assert ((rows["split"] == "test") == (rows["source"] == "ward")).all()

    card = curate.card(tmp_path / "both")
    rules = [rule["name"] for rule in card["rules"]]
    assert {"source-predicts-finding", "labelled-in-part", "sources-share-patients"} <= set(rules)
    auroc = roc_auc_score(rows["pneumonia"].to_numpy(int), np.array(rows["source"] == "ward"))
    assert f"Pneumonia (AUROC {auroc:.2f})" in card["warnings"][rules.index("source-predicts-finding")]
    assert not curate.push(tmp_path / "both", "someone/both", dry_run=True)["with_data"]


def test_images_that_a_source_has_embedded_are_not_embedded_again(pair, tmp_path):
    nih, ward = pair
    theirs = embed(ward, ward.rows()["image_id"], Thumbnails())
    curate.merge(nih.folder, ward.folder, out=tmp_path / "both")
    both = CuratedDataset(tmp_path / "both")
    assert count_missing(both, both.rows()["image_id"], Thumbnails()) == len(nih.rows()) - 1
    shutil.rmtree(ward.layout.private)
    assert np.array_equal(embed(both, "ward/" + ward.rows()["image_id"], Thumbnails()), theirs)


def test_what_cannot_be_merged_is_refused(pair, corpus, build, tmp_path):
    nih, ward = pair
    bare, out = build(corpus, "bare", labels_only=True).folder, tmp_path / "both"
    for folders, options, error, words in [
        ([nih.folder], {}, UsageError, "at least two"),
        ([nih.folder, nih.folder], {}, UsageError, "both be the source"),
        ([nih.folder, ward.folder], {"test_on": "other"}, UsageError, "one of nih, ward"),
        ([nih.folder, ward.folder], {"out": nih.folder}, UsageError, "in one of the datasets"),
        ([nih.folder, ward.folder], {"out": bare}, DataError, "left alone"),
        ([nih.folder, bare], {}, DataError, "labels-only and the others are not"),
    ]:
        with pytest.raises(error, match=words):
            curate.merge(*folders, **{"out": out} | options)
    assert not out.exists()


def test_two_labels_only_builds_of_one_corpus_share_their_images(corpus, build, tmp_path):
    one, other = (build(corpus, name, labels_only=True, seed=seed) for name, seed in (("a", 1), ("b", 2)))
    result = curate.merge(one.folder, other.folder, out=tmp_path / "both")
    assert result["flow"]["kept"] == result["flow"]["duplicate"] == len(one.rows())


def test_a_merge_keeps_file_names_and_counts_a_treatment_only_where_it_is_labelled(corpus, tmp_path):
    raw = write_ward(tmp_path / "raw-ward")
    table = pd.read_csv(raw / "t.csv", dtype=str)
    table.loc[table.index[table["l"] == "ill"][:40], "l"] += "|chest tube"
    table.to_csv(raw / "t.csv", index=False)
    (raw / "ward.yaml").write_text(WARD + "other_terms: [chest tube]\n")
    curate.build(raw / "ward.yaml", source=raw, out=tmp_path / "ward", balance="none")
    curate.build("chestxray14", source=corpus, out=tmp_path / "nih", balance="none")
    curate.merge(tmp_path / "nih", tmp_path / "ward", out=tmp_path / "both")
    (tmp_path / "drop.csv").write_text("image_id\nnih/00000002_000\n")
    curate.prune(tmp_path / "both", list=tmp_path / "drop.csv")

    both = CuratedDataset(tmp_path / "both")
    ledger = both.ledger().set_index("image_id", drop=False)
    assert ledger.loc["nih/00000001_000", "source_path"] == "images/00000001_000.png"
    drains = pd.Series(both.treatments(ledger["image_id"])["chest_drain"], ledger["source"])
    assert drains["nih"].isna().all() and drains["ward"].value_counts().to_dict() == {1: 40, 0: 20}
    assert re.search(r"Chest drain +\| +40 of 54 .*\| +0 of 6 ", both.layout.readme.read_text())
