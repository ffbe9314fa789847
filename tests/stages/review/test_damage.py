"""Verdicts that are lost, damaged or filed twice, and pictures that are not the ones that were built."""

import json
import re
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import cv2
import pytest

import curate
from curate.readings.database import open_log
from curate.stages.review.journals import store_journal
from curate.stages.review.packs import read_saved_verdicts
from curate.store import CuratedDataset
from tests.stages.review.clinic import STORED_SIDE, draw, entry, opinion, read, stored, table


def garble(statement):
    def change(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript(f"DROP TRIGGER verdicts_refuse_update; UPDATE verdicts SET {statement}")

    return change


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: path.write_bytes(path.read_bytes()[:8192]),
    "a byte short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "broken JSON": garble("reading = '{'"),
    "no answer": garble("answer = 'agred'"),
    "no such case": garble("image_id = 'nobody'"),
}


@pytest.mark.parametrize(
    ("damage", "summarised"), [*((name, True) for name in DAMAGE), ("deleted", False), ("emptied", False)]
)
def test_lost_verdicts_are_named_and_the_remedy_works(clinic, damage, summarised):
    sample, path = draw(clinic, 1, 0), clinic / "reviews" / "reviews.sqlite"
    read(clinic, sample, "A", {case.image_id: "agree" for case in sample.cases})
    if summarised:
        curate.review_summary(clinic)
    DAMAGE[damage](path)
    files = [*(clinic / "reviews").iterdir(), *(clinic / "evidence").glob("review/*")]
    before, theirs = [file.read_bytes() for file in files], table(clinic, "heart00,B,cardiomegaly,agree")
    for command, *arguments in (
        [curate.review_summary],
        [curate.review_apply],
        [curate.review_import, theirs],
    ):
        with pytest.raises(curate.DataError, match=re.escape(f"{path} is damaged or lost")) as error:
            command(clinic, *arguments)
    assert [file.read_bytes() for file in files] == before
    for number, named in enumerate(str(error.value).rpartition("again: ")[2].split(", ")):
        Path(named).rename(clinic.parent / f"aside-{number}")
    assert curate.review_import(clinic, theirs)["added"] == 1


def test_an_older_copy_of_the_verdicts_does_not_overwrite_the_evidence_of_more(clinic):
    path = clinic / "reviews" / "reviews.sqlite"
    curate.review_import(clinic, table(clinic, "heart00,A,cardiomegaly,agree"))
    older = path.read_bytes()
    curate.review_import(clinic, table(clinic, "heart01,A,cardiomegaly,agree"))
    latest = path.read_bytes()
    path.write_bytes(older)
    with pytest.raises(curate.DataError, match="once held at least 2"):
        curate.review_summary(clinic)
    path.write_bytes(latest)
    assert curate.review_summary(clinic)["verdicts"] == 2


@pytest.fixture
def saved(clinic, tmp_path):
    """A real reader's file from a pack, with one verdict that stands and one that was undone."""
    curate.review_export(clinic, out=tmp_path / "pack", per_finding=1, per_queue=0)
    name = re.search(r'"name": "([0-9a-f]{16})"', (tmp_path / "pack" / "index.html").read_text("utf-8"))[1]
    kept, undone = map(opinion, draw(clinic).cases[:2])
    journal = {"verdicts": [kept, undone], "undos": [entry(verdict_id=undone["id"])]}
    fields = {"kind": "curate-verdicts", "format": 1, "dataset": "clinic", "pack": name, "reader": "A"}
    (tmp_path / "a.json").write_text(json.dumps(fields | {"simulated": False, "journal": journal}))
    return tmp_path / "a.json"


@pytest.mark.parametrize("trial_by", ["this release", "the first release"])
def test_a_file_that_was_tried_as_simulated_imports_for_real(clinic, saved, trial_by):
    if trial_by == "this release":
        curate.review_import(clinic, saved, simulated=True)
    else:
        with open_log(CuratedDataset(clinic), write=True) as log:
            store_journal(log, read_saved_verdicts(saved).journal, "A", True, "pack")
    added = [curate.review_import(clinic, saved, simulated=trial)["added"] for trial in (False, True, False)]
    summary = curate.review_summary(clinic)
    assert added == [1, 0, 0]
    assert (summary["simulated"], summary["verdicts"], summary["simulated_left_out"]) == (False, 1, 1)


def test_reader_renames_a_file_that_comes_alone_and_never_makes_two_readers_of_one(clinic, saved):
    assert "filed under Dr Ada" in curate.review_import(clinic, saved, reader="Dr Ada")["warnings"][0]
    assert {verdict.reader for verdict in stored(clinic)} == {"Dr Ada"}
    sheet = table(clinic, "heart00,,cardiomegaly,agree")
    with pytest.raises(curate.DataError, match="not stored as A's real ones, but as Dr Ada's"):
        curate.review_import(clinic, [saved, sheet], reader="B")


@pytest.mark.parametrize("in_tar", [False, True])
def test_a_pack_has_neither_a_replaced_original_nor_a_damaged_one(ward_source, tmp_path, monkeypatch, in_tar):
    monkeypatch.setattr("curate.stages.cards.write_card", lambda dataset: None)
    source, loose = shutil.copytree(ward_source, tmp_path / "raw"), tmp_path / ("loose" if in_tar else "raw")
    if in_tar:
        shutil.copytree(source, loose)
        for image in source.glob("*.png"):
            image.unlink()

    def repack():
        if in_tar:
            with tarfile.open(source / "images.tar", "w") as tar:
                for image in sorted(loose.glob("*.png")):
                    tar.add(image, image.name)

    def export(name):
        result = curate.review_export(folder, out=tmp_path / name, per_finding=1)
        images = sorted((tmp_path / name / "images").iterdir())
        return result["warnings"][-1], [cv2.imread(str(image)).shape[0] for image in images]

    repack()
    folder = tmp_path / "ward"
    curate.build(source / "ward.yaml", source=source, out=folder, size=STORED_SIDE, findings=["edema"])
    _, whole = export("first")
    kept = list((folder / ".curate" / "cache" / "originals").glob("*.png"))
    assert bool(kept) == in_tar and whole != [STORED_SIDE]
    for file in kept:
        file.write_bytes(file.read_bytes()[:-20])
    assert export("second")[1] == whole

    shutil.copy(loose / "well00.png", loose / "wired.png")
    repack()
    warning, sides = export("third")
    assert sides == [STORED_SIDE] and "changed since the build" in warning
