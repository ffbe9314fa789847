"""Synthetic folders that format 2 corrected, pruned and merged. Never regenerate `format-2-edited/`."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import curate
from curate.store import CuratedDataset
from curate.store.publishing import write_local

BUILT = "f13eb5da528e54023e91f123d9b4515e0df1852b50af2c83d9b89f331254305a"
CORRECTED = "97ee9caaa2b57a067ff70f90a78101ddab8d58577915c564e696174fa761f0aa"
PRUNED = "ecb5fc9cf52a2dd4328bc46a6216352652095fc7de2dc2c198a9fb7f601daca0"
MERGED = "c6d581f2fbcb551ecc8015a4c95a2137bbef2ee63ffbe414499e2e29d7ad569d"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-2-edited"), tmp_path / "stored")


def prune_one(folder):
    CuratedDataset(folder).rows()[["image_id"]].tail(1).to_csv(folder.parent / "drop.csv", index=False)
    return curate.prune(folder, list=folder.parent / "drop.csv")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_reading_it_writes_nothing(stored):
    from curate.readings.opinions import review_of

    before = contents(stored)
    assert [curate.validate(stored / name)["fingerprint"] for name in ("ward", "pooled")] == [PRUNED, MERGED]
    assert review_of(CuratedDataset(stored / "ward")).opinions["id"].nunique() == 56
    assert contents(stored) == before


def test_its_pruned_rows_come_back_from_the_corpus_which_alone_has_them(stored):
    ward = stored / "ward"
    assert prune_one(ward)["pruned_in_all"] == 3
    assert "simulated corrections applied" in (ward / "README.md").read_text("utf-8")
    with pytest.raises(curate.DataError, match="does not hold the rows that it pruned"):
        curate.prune(ward, revert=True)
    write_local(CuratedDataset(ward).layout, {"source": str(stored / "source.zip")})
    assert curate.prune(ward, revert=True)["fingerprint"] == CORRECTED
    curate.review_apply(ward, revert=True)
    assert curate.validate(ward)["fingerprint"] == BUILT


def test_its_decisions_follow_their_pictures_in_the_first_build_that_renames_them(stored):
    source, before = stored / "source", CuratedDataset(stored / "ward").rows()
    zipfile.ZipFile(stored / "source.zip").extractall(source)
    for image in source.rglob("*.png"):
        image.rename(image.with_stem(f"{image.stem}x"))
    table = next(source.rglob("Data_Entry*.csv"))
    pd.read_csv(table, dtype=str).replace(r"\.png", "x.png", regex=True).to_csv(table, index=False)
    curate.build("chestxray14", source=source, out=stored / "ward", majority_ratio=0.5)
    after, columns = CuratedDataset(stored / "ward").rows(), ["labels", "label_source"]
    assert after["image_id"].equals(before["image_id"] + "x") and after[columns].equals(before[columns])
    applied = curate.review_apply(stored / "ward")
    assert not applied["rebuilt"] and applied["applied"]["labels"]


def test_the_merge_is_edited_without_its_sources(stored):
    assert CuratedDataset(stored / "pooled").settings.split == "sources"
    assert prune_one(stored / "pooled")["fingerprint"] != MERGED
    assert curate.prune(stored / "pooled", revert=True)["fingerprint"] == MERGED
