"""What may leave the machine, judged from the bytes of every request."""

import base64
import io
import json

import pyarrow.parquet as pq
import pytest
import yaml

from curate.corpora import load_recipe
from curate.privacy import binding_licence
from curate.store import CuratedDataset
from tests.stages.share.loopback import REPO_ID
from tests.stored import reseal


def found_in_requests(hub, folder):
    """Which kinds of the dataset's content reached the server, as they are or inside Parquet or base64."""
    dataset = CuratedDataset(folder)
    ledger = dataset.ledger()
    sent = [request.everything() for request in hub.requests]
    for request in hub.requests:
        if request.body.startswith(b"PAR1"):
            sent.append(str(pq.read_table(io.BytesIO(request.body)).to_pylist()).encode())
    sent = b"\n".join(sent)
    pngs = [png for _, png in dataset.images()]
    kinds = {
        "rows": [b"PAR1"],
        "pixels": [*pngs, *(base64.b64encode(png)[:-4] for png in pngs)],
        "image IDs": [value.encode() for value in ledger["image_id"]],
        "patient IDs": [value.encode() for value in ledger["patient_id"]],
        "reports": [value.encode() for value in ledger.get("report", []) if len(str(value)) > 30],
    }
    return {kind for kind, values in kinds.items() if any(value in sent for value in values)}


@pytest.mark.parametrize("recipe", ["padchest", "chexpert", "mimic-cxr"])
def test_no_restricted_row_or_pixel_is_in_any_request(hub, client, built, recipe):
    outcome = client.cli("push", built(recipe), REPO_ID, "--public")

    assert outcome.exit_code == 0
    assert "Only the card and the manifest" in outcome.stdout and "--i-have-permission" in outcome.stdout
    assert found_in_requests(hub, built(recipe)) == set()
    files = hub.repositories[REPO_ID].files
    assert not {"configs", "dataset_info"} & set(yaml.safe_load(files["README.md"].split(b"---\n")[1]))
    assert not any(b".parquet" in files[path] for path in ("croissant.json", "manifest.json"))


def test_permission_sends_the_splits_and_only_a_second_flag_sends_reports(hub, push, built):
    """This also shows that the search above finds each kind of content when it is there."""
    splits = {"rows", "pixels", "image IDs", "patient IDs"}

    result = push(built("padchest"), "--i-have-permission")
    assert found_in_requests(hub, built("padchest")) == splits
    assert result["reports_withheld"] and "written permission" in result["warnings"][0]

    push(built("padchest"), "--i-have-permission", "--include-reports")
    assert found_in_requests(hub, built("padchest")) == splits | {"reports"}


def test_reports_alone_do_not_override_the_licence(hub, client, built):
    outcome = client.cli("push", built("padchest"), REPO_ID, "--include-reports")

    assert outcome.exit_code == 2 and "needs --i-have-permission" in outcome.stderr
    assert not hub.requests


def test_a_stale_manifest_cannot_loosen_a_licence(hub, push, copied):
    folder = copied("padchest")
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["recipe"]["licence"] |= {"name": "CC BY-SA", "shareable": True}
    (folder / "manifest.json").write_text(json.dumps(manifest | {"home": "private field"}))
    reseal(folder)

    assert not push(folder)["with_data"]

    files = hub.repositories[REPO_ID].files
    assert found_in_requests(hub, folder) == set()
    pushed = json.loads(files["manifest.json"])
    assert pushed["recipe"]["licence"] == load_recipe("padchest").licence.model_dump()
    assert not {"home", "shards", "ledger_sha256"} & set(pushed)


@pytest.mark.parametrize(
    ("name", "reader", "licence", "shareable"),
    [
        ("chestxray14", "chestxray14", {"shareable": True}, True),
        ("chestxray14", "chestxray14", {"shareable": False}, False),
        ("renamed", "chexpert", {"shareable": True}, False),
        ("mimic-cxr", "table", {"shareable": True}, False),
        ("clinic", "table", {"shareable": True}, True),
        ("clinic", "table", {"shareable": "false"}, False),
        ("clinic", "table", None, False),
    ],
)
def test_the_stricter_licence_binds(built, name, reader, licence, shareable):
    recipe = {"name": name, "reader": reader, "licence": licence}
    manifest = CuratedDataset(built()).manifest.model_copy(update={"name": name, "recipe": recipe})

    assert binding_licence(manifest).shareable is shareable


def test_notes_stay_with_a_corpus_whose_rows_do(hub, push, copied):
    folder = copied("padchest")
    (folder / "notes.md").write_text(f"We doubt {CuratedDataset(folder).ledger()['image_id'][0]}.png.\n")

    result = push(folder)

    assert found_in_requests(hub, folder) == set()
    assert any("notes.md" in line for line in result["account"]["held_back"])
