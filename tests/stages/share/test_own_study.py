"""Pushing and rebuilding a dataset with findings, filters and joined attributes of its own."""

import io
import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import curate
from curate import CurateError, DataError
from curate.stages.share.differences import describe_differences
from curate.stages.share.fetching import fetch_manifest
from curate.store import CuratedDataset
from tests.stages.share.loopback import REPO_ID

FINDINGS = ["cardiomegaly", "atelectasis", "no_finding"]


@pytest.fixture(scope="module")
def study(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    patients = [{"patient_id": 90_001 + n, "ward": "AB"[n % 2], "mrn": f"MRN-77{n:04d}"} for n in range(50)]
    pd.DataFrame(patients).to_csv(folder / "wards.csv", index=False)
    options = {
        "findings": FINDINGS,
        "split": "official",
        "where": "age>=25",
        "join": folder / "wards.csv",
        "join_columns": "ward,mrn",
    }
    curate.build("chestxray14", source=corpus("chestxray14"), out=folder / "dataset", **options)
    return folder / "dataset"


def test_it_is_pushed_without_its_free_text_and_rebuilt_with_it(hub, client, push, study, corpus, tmp_path):
    result = push(study)

    files = hub.repositories[REPO_ID].files
    shards = [pq.read_table(io.BytesIO(files[path])) for path in files if path.endswith(".parquet")]
    assert shards
    for shard in shards:
        features = json.loads(shard.schema.metadata[b"huggingface"])["info"]["features"]
        assert features["labels"]["feature"]["names"] == list(CuratedDataset(study).schema.names)
        assert "ward" in shard.column_names and "mrn" not in shard.column_names
    assert not [path for path, content in files.items() if b"MRN-77" in content]
    assert "mrn" not in json.dumps(json.loads(files["croissant.json"])["recordSet"])
    assert json.loads(files["manifest.json"])["published"]["withheld_attributes"] == ["mrn"]
    assert "The published files lack mrn" in result["warnings"][0]
    assert b"The published files lack mrn" in files["README.md"]

    like = ["build", "--like", REPO_ID, "--source", corpus("chestxray14"), "--out", tmp_path / "out"]
    assert "wards.csv" in client.cli(*like).stderr
    outcome = client.cli(*like, "--join", study.with_name("wards.csv"), "--json")
    assert outcome.json()["fingerprint"] == result["fingerprint"]


def test_a_restricted_corpus_publishes_no_identifier_typed_in_a_condition(
    hub, client, push, corpus, tmp_path
):
    where = ["patient_id!=20000007", "patient_id<20000044", "age>=25"]
    curate.build("mimic-cxr", source=corpus("mimic-cxr"), out=tmp_path / "out", where=where, labels_only=True)

    assert push(tmp_path / "out")["rebuild_options"] is None

    files = hub.repositories[REPO_ID].files
    assert not [path for path, content in files.items() if b"20000007" in content or b"20000044" in content]
    assert json.loads(files["manifest.json"])["settings"]["where"] == ["age>=25"]
    with pytest.raises(DataError, match=r"patient_id!=….*Ask its owner"):
        client.call(fetch_manifest, REPO_ID)


def test_a_condition_on_a_withheld_attribute_is_withheld_with_it(study, corpus, tmp_path):
    options = {
        "join": study.with_name("wards.csv"),
        "join_columns": "mrn",
        "where": "mrn!=MRN-770003",
        "labels_only": True,
    }
    curate.build("chestxray14", source=corpus("chestxray14"), out=tmp_path / "out", **options)

    preview = Path(curate.push(tmp_path / "out", REPO_ID, dry_run=True)["preview"])

    for name in ("README.md", "manifest.json"):
        text = (preview / name).read_text("utf-8")
        assert "mrn!=…" in text and "MRN-77" not in text


def test_the_sentences_behind_labels_stay_local_and_stop_nothing(corpus, tmp_path):
    sentence = "No warning rule was met by what has been measured, and the heart is large."
    patients = [
        {"patient_id": 90_001 + n, "pneumonia_sentence": sentence[: 12 + n % 2 * 99]} for n in range(50)
    ]
    pd.DataFrame(patients).to_csv(tmp_path / "labelled.csv", index=False)
    options = {"join": tmp_path / "labelled.csv", "join_columns": "pneumonia_sentence", "labels_only": True}
    curate.build("chestxray14", source=corpus("chestxray14"), out=tmp_path / "out", **options)

    result = curate.push(tmp_path / "out", REPO_ID, dry_run=True)

    assert result["withheld_columns"] == ["pneumonia_sentence"]


def test_another_joined_table_shows_in_the_attributes_alone(study, corpus, tmp_path):
    (tmp_path / "wards.csv").write_text(study.with_name("wards.csv").read_text().replace(",B,", ",C,"))

    with pytest.raises(DataError, match="attributes differ though the labels are the same") as raised:
        curate.build(
            like=study, source=corpus("chestxray14"), join=tmp_path / "wards.csv", out=tmp_path / "out"
        )

    assert "wards.csv (joined) is not the original's" in str(raised.value) and "damaged" not in str(
        raised.value
    )


def test_other_findings_splits_filters_and_joins_are_named(study, built):
    message = " ".join(
        describe_differences(fetch_manifest(study), fetch_manifest(built(fractions="70,10,20")))
    )

    for sentence in (
        "The original has findings that this build lacks: atelectasis.",
        "The original has attributes that this build lacks: ward and mrn.",
        "--split is hash here and official in the original",
        "--fractions is 70,10,20 here and 80,10,10 in the original",
        "--where is not given here and age>=25 in the original",
        "--join is not given here and wards.csv in the original",
    ):
        assert sentence in message


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("settings", {"join": ["../wards.csv"]}),
        ("settings", {"where": ["open('ran', 'w').close() or age>=1"]}),
        ("settings", {"where": ["age>=open('ran', 'w').close()"]}),
        ("schema", {"findings": [{"name": "../ran", "title": "Ran"}], "normal": None}),
        ("recipe", {"name": "../ran"}),
    ],
)
def test_a_manifest_is_only_data(study, corpus, tmp_path, monkeypatch, part, change):
    manifest = json.loads((study / "manifest.json").read_bytes())
    manifest[part] |= change
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    monkeypatch.chdir(tmp_path)

    with pytest.raises(CurateError, match=r"damaged|cannot be read"):
        curate.build(like="manifest.json", source=corpus("chestxray14"), join=study.with_name("wards.csv"))

    assert [path.name for path in tmp_path.iterdir()] == ["manifest.json"]
