import io
import shutil

import datasets
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import curate
from curate.store import CuratedDataset
from curate.writer import sharding
from tests.paper import FINDINGS, PAPER
from tests.stages.build.tiny import TABLE, edit_table, picture, png


def load(dataset, cache, *config, **options):
    return datasets.load_dataset(str(dataset.folder), *config, cache_dir=str(cache), **options)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("config", ["default", "unbalanced"])
def test_the_real_sample_feeds_a_data_loader(nih_sample, tmp_path, config, streaming):
    from torch.utils.data import DataLoader

    dataset = CuratedDataset(nih_sample)
    loaded = load(dataset, tmp_path, config, streaming=streaming)
    assert loaded["train"].features["labels"].feature.names == list(FINDINGS)
    seen = []
    for split in ("train", "validation", "test"):
        tensors = loaded[split].select_columns(["image", "image_id", *FINDINGS]).with_format("torch")
        for batch in DataLoader(tensors, batch_size=64):
            assert batch["image"].shape[1:] == (1, 256, 256)
            seen += batch["image_id"]
    assert sorted(seen) == dataset.rows(config)["image_id"].tolist()


def test_load_dataset_returns_the_new_rows_after_a_rebuild(corpus, build, tmp_path):
    first = load(build(corpus), tmp_path / "cache")["train"]
    assert (set(first["view"]), first[0]["image"].size) == ({"PA"}, (48, 48))
    dataset = build(corpus, views="AP", size=32)
    second = load(dataset, tmp_path / "cache")["train"]
    assert (set(second["view"]), second[0]["image"].size) == ({"AP"}, (32, 32))
    assert second.column_names[: len(PAPER.columns) + 1] == ["image", *PAPER.columns]
    assert {f"data/{path.name}" for path in dataset.layout.data.iterdir()} == {
        s.path for s in dataset.shards()
    }


def test_each_row_keeps_its_own_picture_across_shards(corpus, build, monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_BYTES", 20_000)
    dataset = build(corpus)
    assert sum(shard.split == "train" for shard in dataset.shards("default")) > 2
    stored = dict(dataset.images())
    assert sorted(stored) == dataset.rows()["image_id"].tolist()
    for image_id, content in stored.items():
        original = Image.open(corpus / "images" / f"{image_id}.png")
        assert np.array_equal(Image.open(io.BytesIO(content)), original)


def test_faulty_images_are_ledger_rows_and_counted_warnings(corpus, build):
    images = corpus / "images"
    (images / "00000001_000.png").unlink()
    (images / "00000002_000.png").write_bytes(png(picture(4))[:400])
    (images / "00000002_001.png").write_bytes(b"")
    # Saved another way, so that only the pixels are the same.
    Image.fromarray(picture(3)).convert("RGBA").save(images / "00000004_000.png")
    dataset = build(corpus)
    ledger = dataset.ledger().set_index("image_id")
    assert len(ledger) == 120
    assert ledger.loc["00000001_000", "status"] == "image_missing"
    assert set(ledger.loc[["00000002_000", "00000002_001"], "status"]) == {"image_unreadable"}
    assert ledger.loc["00000004_000", ["status", "detail"]].tolist() == [
        "duplicate",
        "the same picture as 00000001_001",
    ]
    assert {code: notice["count"] for code, notice in dataset.notices.items()} == {
        "image_missing": 1,
        "image_unreadable": 2,
        "duplicate": 1,
        "duplicate_other_patient": 1,
        "duplicate_other_labels": 1,
    }
    assert dataset.notices["duplicate"]["message"].startswith("image repeats")
    assert dataset.notices["image_unreadable"]["message"].startswith("images could not")


def test_a_mask_with_its_film_s_name_is_passed_over(corpus, build):
    (corpus / "a-masks").mkdir()
    (corpus / "a-masks" / "00000001_000.png").write_bytes(png(np.zeros((48, 48), np.uint8)))
    dataset = build(corpus)
    assert dataset.ledger()["source_path"][0] == "images/00000001_000.png"
    assert "image_ambiguous" not in dataset.notices


def test_only_new_or_changed_files_are_decoded(corpus, build, decoded):
    first = build(corpus)
    assert len(decoded) == len(first.rows())
    decoded.clear()
    assert not build(corpus).result["changed"]
    assert build(corpus, seed=1, balance="none").result["changed"]
    assert not decoded
    (corpus / "images" / "00000001_000.png").write_bytes(png(picture(999)))
    changed = build(corpus).manifest.hashes
    assert len(decoded) == 1
    assert changed.labels == first.manifest.hashes.labels
    assert changed.pixels != first.manifest.hashes.pixels


def test_the_cache_can_be_deleted(corpus, build):
    first = build(corpus)
    shutil.rmtree(first.layout.cache("pixels").parent)
    assert build(corpus, balance="none").manifest.hashes.pixels == first.manifest.hashes.pixels


def test_labels_only_has_the_cohort_and_splits_of_the_full_build(corpus, build):
    full = build(corpus, "full")
    shutil.rmtree(corpus / "images")
    labels = build(corpus, "labels", labels_only=True)
    assert labels.manifest.hashes.labels == full.manifest.hashes.labels
    assert "needs pixels" in labels.result["balance"]["reason"]


def test_corrections_change_the_rows_but_not_the_ledger_or_splits(corpus, build):
    before = build(corpus, majority_ratio=0.5)
    removed = before.rows().query("status == 'balanced_out'")["image_id"].iloc[0]
    before.layout.reviews.mkdir()
    corrections = {"image_id": [removed, "absent"], "finding": "pneumonia", "value": 1, "simulated": False}
    pd.DataFrame(corrections).to_parquet(before.layout.corrections)
    splits = before.rows()["split"]

    assert build(corpus, majority_ratio=0.5).result["corrections"] == {"applied": 1, "simulated": 0}
    after = CuratedDataset(before.folder)
    row = after.rows("default").set_index("image_id").loc[removed]
    assert (row["pneumonia"], row["no_finding"], list(row["labels"])) == (1, 0, [1])
    assert row["label_source"] == "reviewed"
    assert after.ledger().set_index("image_id").loc[removed, "no_finding"] == 1
    assert after.rows()["split"].equals(splits)
    curate.validate(after.folder)


def drop_column(corpus):
    edit_table(corpus, lambda table: table.drop(columns="View Position"))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (shutil.rmtree, ["does not exist", "--source"]),
        (lambda corpus: (corpus / TABLE).unlink(), ["Data_Entry", "raw"]),
        (drop_column, [TABLE, "View Position"]),
        (lambda corpus: shutil.rmtree(corpus / "images"), ["None of the cohort's", "--labels-only"]),
        (
            lambda corpus: [p.write_text("?") for p in corpus.glob("images/*")],
            ["can be read", "00000001_000"],
        ),
        (lambda corpus: edit_table(corpus, lambda t: t.assign(**{"View Position": "AP"})), ["--views AP"]),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_dataset(corpus, cli, tmp_path, spoil, words):
    spoil(corpus)
    outcome = cli("build", "chestxray14", "--source", corpus, "--out", tmp_path / "out")
    assert outcome.exit_code == 1
    assert outcome.stderr.count("Error:") == 1
    assert all(word in outcome.stderr for word in words), outcome.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags",
    [
        ("--views", "PA,top"),
        ("--size", "0"),
        ("--balance", "smote"),
        ("--majority-ratio", "0"),
        ("--jobs", "0"),
    ],
)
def test_a_bad_option_is_named_with_exit_code_2(corpus, cli, tmp_path, flags):
    outcome = cli("build", "chestxray14", "--source", corpus, "--out", tmp_path / "out", *flags)
    assert outcome.exit_code == 2
    assert flags[0] in outcome.stderr


def test_forgetting_the_source_does_not_drop_the_images(corpus, build):
    first = build(corpus)
    with pytest.raises(curate.UsageError, match="would drop them"):
        build(None)
    assert CuratedDataset(first.folder).manifest == first.manifest


def test_a_finding_that_is_not_labelled_is_not_counted_as_zero(corpus, cli, tmp_path):
    (tmp_path / "own.yaml").write_text(
        f"name: own\ntable:\n  file: {TABLE}\n"
        "  columns: {image: Image Index, patient: Patient ID, view: View Position}\n"
    )
    outcome = cli(
        "build", tmp_path / "own.yaml", "--source", corpus, "--out", tmp_path / "out", "--cohort", "all"
    )
    assert ["Pneumonia", "–", "–", "–"] in [line.split() for line in outcome.stdout.splitlines()]
    assert "No row is labelled No Finding" in outcome.stdout
