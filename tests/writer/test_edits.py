"""Edits need only the folder, and are committed whole."""

import os
import shutil

import datasets
import pytest

import curate
from curate.errors import UsageError
from curate.files import write_atomically
from curate.stages.build import transcode
from curate.store import CuratedDataset
from curate.writer import sharding
from tests.stages.build.interrupted import run_until
from tests.stages.build.tiny import files_under
from tests.writer.shelf import Shelf, correct, corrected, prune


def loaded(folder, cache, config="unbalanced"):
    splits = datasets.load_dataset(str(folder), config, cache_dir=str(cache))
    return {image_id for rows in splits.values() for image_id in rows["image_id"]}


@pytest.mark.parametrize("merged", [False, True])
def test_edits_and_their_reverts_need_neither_source_nor_cache(corpus, build, tmp_path, merged):
    first = build(corpus, majority_ratio=0.5)
    if merged:
        curate.merge(first.folder, build(corpus, "other", views="AP").folder, out=tmp_path / "both")
        shutil.rmtree(first.folder), shutil.rmtree(tmp_path / "other")
        first = CuratedDataset(tmp_path / "both")
    folder, pictures, ledger = first.folder, dict(first.images()), first.ledger()
    shutil.rmtree(corpus), shutil.rmtree(first.layout.private)
    set_aside = ledger.query("status == 'balanced_out'")["image_id"].tolist()
    going = [set_aside[0], ledger.query("status == 'kept'")["image_id"].iloc[0]]

    prune(folder, "\n".join(going))
    correct(folder, set_aside[1])
    assert loaded(folder, tmp_path / "cache") == pictures.keys() - set(going)
    assert set_aside[1] in loaded(folder, tmp_path / "cache", "default")
    curate.validate(folder)

    curate.review_apply(folder, revert=True)
    assert curate.prune(folder, revert=True)["fingerprint"] == first.manifest.fingerprint
    last = CuratedDataset(folder)
    assert dict(last.images()) == pictures and last.ledger().equals(ledger)
    assert not last.layout.pruned_pictures.exists()


def test_an_edit_rewrites_only_the_shards_that_change(corpus, build, monkeypatch, unchecked):
    monkeypatch.setattr(sharding, "SHARD_BYTES", 20_000)
    before = build(corpus)
    prune(before.folder, before.rows()["image_id"].iloc[0])
    assert len(set(CuratedDataset(before.folder).shards()) - set(before.shards())) == 1 < len(before.shards())


def test_a_pruned_row_keeps_its_correction_through_a_later_apply(tmp_path, build, unchecked):
    shelf = Shelf(tmp_path, "a", range(8))
    shelf.build()
    correct(shelf.folder, "film2"), prune(shelf.folder, "film2"), correct(shelf.folder, "film4")
    curate.prune(shelf.folder, revert=True)
    assert corrected(shelf.folder) == {"film2", "film4"}


@pytest.mark.parametrize(
    ("fault", "place"),
    [("kill", "/data/"), ("kill", "/manifest.json"), ("kill", "/figures/"), ("full disk", "/card.html")],
)
def test_a_prune_that_broke_off_is_finished_by_its_rerun(corpus, build, tmp_path, monkeypatch, fault, place):
    dataset = build(corpus)
    monkeypatch.undo()
    everything, listed = dataset.rows()["image_id"].tolist(), tmp_path / "drop.csv"
    listed.write_text(f"image_id\n{everything[0]}\n")
    assert run_until(fault, (place, 1), ["prune", dataset.folder, "--list", listed]) != 0
    committed = place != "/data/"
    assert loaded(dataset.folder, tmp_path / "cache") == set(everything[committed:])

    assert curate.prune(dataset.folder, list=listed)["pruned_in_all"] == 1
    assert loaded(dataset.folder, tmp_path / "cache") == set(everything[1:])
    assert "Pruned: on the builder's list" in dataset.layout.card_page.read_text("utf-8")
    assert not list(dataset.folder.rglob("*.partial"))


def test_every_file_is_on_the_disk_before_the_commit_names_it(corpus, build, monkeypatch, unchecked):
    synced, fsync, replace, unsynced = set(), os.fsync, os.replace, []

    def watch_moves(path, target, **options):
        if not str(target).endswith(".png-pack"):  # A pack is checked when it is read.
            unsynced.extend(each for each in (path, *path.rglob("*")) if each.stat().st_ino not in synced)
        replace(path, target, **options)

    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino) or fsync(file))
    monkeypatch.setattr(os, "replace", watch_moves)
    dataset = build(corpus)
    assert not unsynced and dataset.layout.data.stat().st_ino in synced


def test_a_living_process_s_unfinished_file_is_left_alone(tmp_path):
    from curate.files import partial_path, remove_abandoned

    mine = partial_path(tmp_path / "table.csv")
    mine.touch()
    mine.with_name(mine.name.replace(f"-{os.getpid()}-", "-999999999-")).touch()
    write_atomically(tmp_path / "other.csv", "")
    remove_abandoned(tmp_path.glob(".*"))
    assert files_under(tmp_path) == [mine, tmp_path / "other.csv"]


@pytest.mark.parametrize("name", ["run[1]", "a*b", "what?", "a::b"])
def test_a_path_that_would_not_load_is_refused_before_any_work(corpus, build, tmp_path, name):
    with pytest.raises(UsageError, match="would not load"):
        build(corpus, f"{name}/out")
    assert not (tmp_path / name).exists()


def test_evidence_goes_out_of_date_when_the_same_files_give_other_pictures(
    corpus, build, monkeypatch, unchecked
):
    from curate.evidence.audit import AuditSummary

    first = build(corpus, balance="none")
    first.file_evidence(AuditSummary(rows=0, findings={}), depends_on=["labels", "pixels"])
    shutil.rmtree(first.layout.private)
    assert not build(corpus, balance="none").evidence(AuditSummary).out_of_date
    shutil.rmtree(first.layout.private)
    normalise = transcode.normalise
    monkeypatch.setattr(transcode, "normalise", lambda *arguments: 255 - normalise(*arguments))
    again = build(corpus, balance="none")
    assert again.evidence(AuditSummary).out_of_date
