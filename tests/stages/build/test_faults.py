import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest

import curate
from curate.store import CuratedDataset
from tests.stages.build.interrupted import run_until
from tests.stages.build.tiny import files_under, pack, write_corpus

PLACES = {
    "decoding": (".png-pack", 2),
    "writing shards": ("/data/", 2),
    "before the commit": ("/.curate/staged", 1),
    "between ledger and manifest": ("/manifest.json", 1),
    "writing the card": ("/card.html", 1),
}
EXIT_CODES = {"kill": -signal.SIGKILL, "ctrl-c": 130, "full disk": 1}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """A corpus, an earlier dataset of it, and what an unbroken build with other settings gives."""
    root = tmp_path_factory.mktemp("faults")
    source = write_corpus(root / "raw", patients=100)
    curate.build("chestxray14", source=source, out=root / "earlier", views="AP")
    return source, root / "earlier", curate.build("chestxray14", source=source, out=root / "whole", size=32)


@pytest.mark.parametrize(
    ("fault", "place"),
    [
        *(("kill", place) for place in PLACES),
        *((fault, place) for fault in ("ctrl-c", "full disk") for place in ("decoding", "writing shards")),
        ("full disk", "writing the card"),
    ],
)
def test_a_broken_off_build_spares_the_earlier_dataset_and_resumes(
    builds, build, decoded, tmp_path, fault, place
):
    source, earlier, unbroken = builds
    out = shutil.copytree(earlier, tmp_path / "out")
    command = ["build", "chestxray14", "--source", source, "--out", out, "--size", 32, "--jobs", 1]
    assert run_until(fault, PLACES[place], command) == EXIT_CODES[fault]

    loaded = datasets.load_dataset(str(out), split="train", cache_dir=str(tmp_path / "cache"))
    committed = place in ("between ledger and manifest", "writing the card")
    assert (set(loaded["view"]), loaded[0]["image"].size) == (
        ({"PA"}, (32, 32)) if committed else ({"AP"}, (48, 48))
    )
    expected = unbroken["fingerprint"] if committed else CuratedDataset(earlier).manifest.fingerprint
    assert curate.validate(out)["fingerprint"] == expected

    resumed = build(source, size=32)
    assert resumed.manifest.fingerprint == unbroken["fingerprint"]
    assert len(decoded) < len(resumed.rows()) if place == "decoding" else not decoded
    assert len(list(resumed.layout.data.iterdir())) == len(resumed.shards())
    assert resumed.shards()[0].path in resumed.layout.readme.read_text()


def test_a_first_build_killed_inside_a_tar_resumes(builds, build, decoded, tmp_path):
    source, _, unbroken = builds
    archive = pack(tmp_path / "all.tar.gz", files_under(source), source)
    command = [
        "build",
        "chestxray14",
        "--source",
        archive,
        "--out",
        tmp_path / "out",
        "--size",
        32,
        "--jobs",
        1,
    ]
    assert run_until("kill", PLACES["decoding"], command) == -signal.SIGKILL
    with pytest.raises(curate.DataError, match="run that build again"):
        CuratedDataset(tmp_path / "out")
    assert build(archive, size=32).manifest.fingerprint == unbroken["fingerprint"]
    assert len(decoded) == 200 - 64


def test_two_commands_cannot_write_one_folder(corpus, build):
    dataset = build(corpus)
    command = ["build", "chestxray14", "--source", corpus, "--out", dataset.folder, "--seed", 1]
    with dataset.writing():
        assert run_until("kill", ("never", 1), command) == 1
        with ThreadPoolExecutor() as other_thread, pytest.raises(curate.DataError, match="Another curate"):
            other_thread.submit(build, corpus, seed=1).result()
    assert CuratedDataset(dataset.folder).settings.seed == 34
    assert build(corpus, seed=1).settings.seed == 1


@pytest.mark.parametrize("name", ["README.md", "manifest.json", "data/train.parquet"])
def test_a_folder_that_curate_did_not_make_is_left_alone(corpus, build, tmp_path, name):
    theirs = tmp_path / "out" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"mine": true}')
    with pytest.raises(curate.DataError, match=r"did not write|not written by curate"):
        build(corpus)
    assert files_under(tmp_path / "out") == [theirs]
    assert theirs.read_text() == '{"mine": true}'


def test_another_corpus_s_dataset_is_left_alone(corpus, build):
    build(corpus)
    with pytest.raises(curate.DataError, match="holds a dataset of chestxray14"):
        build(corpus, recipe="padchest")


def test_a_newer_format_is_refused_by_readers_and_writers(corpus, build, cli):
    manifest = build(corpus).layout.manifest
    manifest.write_text(json.dumps({"format_version": 99, "unheard_of": True}))
    for command in (["validate"], ["build", "chestxray14", "--source", corpus, "--out"]):
        outcome = cli(*command, manifest.parent)
        assert outcome.exit_code == 1
        assert "format 99" in outcome.stderr
        assert "Upgrade" in outcome.stderr
