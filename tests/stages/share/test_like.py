"""`curate build --like`: the same dataset from one's own download, or the reason why not."""

import json
import shutil

import cv2
import pandas as pd
import pytest

import curate
from curate import DataError, UsageError
from curate.stages.share.differences import describe_differences
from curate.stages.share.fetching import fetch_manifest
from curate.store import CuratedDataset
from tests.stages.share.client import upload
from tests.stages.share.loopback import REPO_ID, Fault, Reply, Repository


@pytest.fixture
def download(corpus, tmp_path):
    """Another user's copy of the corpus."""
    return shutil.copytree(corpus("chestxray14"), tmp_path / "download")


def failure(original, download):
    with pytest.raises(DataError, match="not the same dataset") as raised:
        curate.build(like=original, source=download, out=download.with_name("rebuilt"))
    return str(raised.value)


def first_image(folder, download):
    ledger = CuratedDataset(folder).ledger()
    return download / ledger.loc[ledger["status"] == "kept", "source_path"].iloc[0]


def test_a_card_only_repository_rebuilds_the_same_rows_without_a_token(client, push, built, corpus, tmp_path):
    original = built("chexpert", seed=7, size=24, views="PA,AP", uncertain="positive")
    push(original, "--public")
    source = shutil.copytree(corpus("chexpert"), tmp_path / "download")

    outcome = client.cli(
        "build", "--like", REPO_ID, "--source", source, "--out", tmp_path / "out", token=None
    )

    assert outcome.exit_code == 0, outcome.stderr
    theirs, ours = CuratedDataset(original), CuratedDataset(tmp_path / "out")
    assert (ours.manifest.fingerprint, ours.settings.seed) == (theirs.manifest.fingerprint, 7)
    pd.testing.assert_frame_equal(ours.rows(), theirs.rows())
    assert dict(ours.images()) == dict(theirs.images())


def test_a_missing_image_is_named_as_the_likely_cause(built, download):
    first_image(built(), download).unlink()

    message = failure(built() / "manifest.json", download)

    rows = len(CuratedDataset(built()).rows())
    assert f"{rows - 1} rows here, {rows} in the original" in message and "lacks images" in message


def test_a_re_encoded_image_shows_in_the_pixels_alone(built, download):
    path = str(first_image(built(), download))
    cv2.imwrite(path, cv2.imread(path, cv2.IMREAD_UNCHANGED), [cv2.IMWRITE_PNG_COMPRESSION, 0])

    message = failure(built(), download)

    assert "re-encoded" in message and "labels differ" not in message


def test_an_edited_table_is_named(built, download):
    [table] = download.rglob("Data_Entry*.csv")
    table.write_text(table.read_text().replace("Effusion", "Mass"))

    message = failure(built(), download)

    assert f"{table.name} is not the original's" in message and "lacks images" not in message


def test_corrections_stay_local_and_the_advice_to_fetch_them_works(hub, client, copied, download, tmp_path):
    original = CuratedDataset(copied())
    rows = original.rows()
    image_id = rows.loc[rows["pneumonia"] == 0, "image_id"].iloc[0]
    original.layout.reviews.mkdir(exist_ok=True)
    correction = {"image_id": image_id, "finding": "pneumonia", "value": 1, "simulated": False}
    pd.DataFrame([correction]).to_parquet(original.layout.corrections)
    curate.build("chestxray14", source=download, out=original.folder)
    client.call(upload, original.folder)
    manifest = tmp_path / "pushed.json"
    manifest.write_bytes(hub.repositories[REPO_ID].files["manifest.json"])

    assert "reviews/corrections.parquet" in failure(manifest, download)

    shutil.copytree(original.layout.reviews, tmp_path / "rebuilt" / "reviews", dirs_exist_ok=True)
    result = curate.build(like=manifest, source=download, out=tmp_path / "rebuilt")
    assert result["fingerprint"] == json.loads(manifest.read_bytes())["fingerprint"]


def test_a_revision_pins_the_manifest_and_a_503_is_retried(hub, client, built):
    first = client.call(upload, built(labels_only=True)).revision
    client.call(upload, built())
    hub.faults.append(Fault("/resolve/", Reply(503), times=8))

    assert client.call(fetch_manifest, f"{REPO_ID}@{first}").settings.labels_only
    assert client.call(fetch_manifest, REPO_ID).hashes == CuratedDataset(built()).manifest.hashes


@pytest.mark.parametrize(
    ("like", "error", "message"),
    [
        ("lab/absent", UsageError, "neither a path here nor a Hub repository"),
        ("lab/private", UsageError, "hf auth login"),
        ("lab/gated", UsageError, "Ask for access"),
        ("lab/public", DataError, "has no manifest.json"),
        ("lab/public@v9", UsageError, "no revision v9"),
        ("absent/manifest.json", UsageError, "not a file or folder"),
        ("chexpert", UsageError, "OWNER/NAME"),
    ],
)
def test_a_manifest_that_cannot_be_had_is_explained(hub, client, like, error, message):
    hub.repositories |= {
        "lab/private": Repository(),
        "lab/gated": Repository(private=False, gated="manual"),
        "lab/public": Repository(private=False),
    }

    with pytest.raises(error, match=message):
        client.call(fetch_manifest, like, token=None)


def differences(wanted, hashes, **changes):
    hashes = wanted.hashes.model_copy(update=hashes)
    built = wanted.model_copy(update={"hashes": hashes, "fingerprint": hashes.fingerprint(), **changes})
    return " ".join(describe_differences(wanted, built))


def test_other_versions_are_mentioned_only_when_the_data_differs(built):
    wanted = fetch_manifest(built())
    versions = wanted.versions | {"curate": "0.0.1"}

    assert differences(wanted, {}, versions=versions) == ""
    message = differences(wanted, {"selection": "other"}, versions=versions)
    assert "Only the selection differs" in message and "curate 0.0.1 here" in message


def test_settings_and_recipe_keys_are_named_but_not_prose_or_a_renamed_table(built):
    wanted = fetch_manifest(built())
    recipe = json.loads(json.dumps(wanted.recipe)) | {"description": "Reworded."}
    recipe["findings"]["lung_cancer"]["terms"] = ["Mass"]

    message = differences(
        wanted,
        {"labels": "other", "pixels": None},
        recipe=recipe,
        settings=wanted.settings.model_copy(update={"views": ("PA", "AP")}),
        tables={f"renamed-{name}": checksum for name, checksum in wanted.tables.items()},
    )

    assert "The recipe differs in findings.lung_cancer.terms." in message
    assert "--views is PA,AP here and PA in the original" in message
    assert "this build is labels-only" in message and "renamed" not in message
