import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import curate
from curate.cohort.rules import Cohort
from curate.files import hash_file
from curate.stages.build import pipeline
from curate.store import CuratedDataset
from curate.writer.expectations import check_result
from tests.paper import PAPER
from tests.stages.build.tiny import write_corpus
from tests.stored import reseal


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    root = tmp_path_factory.mktemp("sound")
    curate.build("chestxray14", source=write_corpus(root / "raw"), out=root / "out")
    dataset = CuratedDataset(root / "out")
    return dataset.ledger().query("status == 'kept'").reset_index(drop=True), dataset.settings


@pytest.mark.parametrize(
    ("column", "spoilt", "rule"),
    [
        ("image_id", lambda rows: rows["image_id"][1], "image_id is unique"),
        ("patient_id", lambda rows: None, "patient_id is never empty"),
        ("study_id", lambda rows: "", "study_id is never empty"),
        ("view", lambda rows: "AP", "view is one of PA"),
        ("sex", lambda rows: "Female", "sex is one of F, M"),
        ("age", lambda rows: 414, "age is from 0 to 120"),
        ("age_group", lambda rows: ">=65", "age_group follows from age"),
        ("cardiomegaly", lambda rows: 2, "cardiomegaly is one of 1, 0, -1"),
        ("pneumonia", lambda rows: 1, "labels lists the positive findings"),
        (["pneumonia", "no_finding"], lambda rows: 1, "No Finding excludes every disease"),
        ("split", lambda rows: "dev", "split is one of train, validation, test"),
        (
            "patient_id",
            lambda rows: rows["patient_id"][rows["split"] != rows["split"][0]].iloc[0],
            "no patient is in two splits",
        ),
        ("pixel_sha256", lambda rows: rows["pixel_sha256"][5], "no picture appears twice"),
    ],
)
def test_each_rule_can_fail_and_shows_the_row(sound, column, spoilt, rule):
    rows, settings = sound[0].copy(), sound[1]
    rows.loc[0, column] = spoilt(rows)
    failed = {
        check.rule: check for check in check_result(rows, Cohort(PAPER, settings))() if not check.passed
    }
    assert f"image_id={rows['image_id'][0]}" in failed[rule].examples[0]


def test_a_failed_rule_stops_the_build_before_any_image_is_read(
    corpus, build, monkeypatch, decoded, tmp_path
):
    read_corpus = pipeline.read_corpus

    def faulty_reader(*arguments, **options):
        read = read_corpus(*arguments, **options)
        read.table.loc[read.table["image_id"] == "00000007_001", "age"] = 414
        return read

    monkeypatch.setattr(pipeline, "read_corpus", faulty_reader)
    with pytest.raises(curate.DataError, match=r'(?s)"age is from 0 to 120".*00000007_001, age=414'):
        build(corpus)
    assert not decoded
    assert not (tmp_path / "out").exists()


def test_a_changed_shard_fails_validation_and_a_build_restores_it(corpus, build, cli):
    dataset = build(corpus)
    assert all(check["passed"] for check in cli("validate", dataset.folder, "--json").json()["checks"])
    shard = dataset.layout.root / dataset.shards()[0].path
    content = bytearray(shard.read_bytes())
    content[100] ^= 1
    shard.write_bytes(content)
    outcome = cli("validate", dataset.folder)
    assert outcome.exit_code == 1
    assert f"{shard.name} has changed" in outcome.stderr
    build(corpus)
    assert cli("validate", dataset.folder).exit_code == 0


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda table: table.slice(1), "the shards hold the rows that the ledger lists"),
        (
            lambda table: table.drop_columns("sex").append_column("sex", pa.repeat("F", len(table))),
            "fingerprint",
        ),
        (
            lambda table: table.drop_columns("age").append_column("age", table["age"].cast("double")),
            "its type",
        ),
    ],
)
def test_an_edit_is_found_even_when_the_checksum_was_updated(corpus, build, change, rule):
    dataset = build(corpus)
    manifest = json.loads(dataset.layout.manifest.read_text())
    for shard in manifest["shards"]:
        path = dataset.layout.root / shard["path"]
        pq.write_table(change(pq.read_table(path)), path)
        shard["sha256"] = hash_file(path)
    dataset.layout.manifest.write_text(json.dumps(manifest))
    reseal(dataset.folder)
    with pytest.raises(curate.DataError, match=rule):
        curate.validate(dataset.folder)
