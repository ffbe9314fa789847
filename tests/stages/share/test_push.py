"""A push, and what the real `datasets` client then loads."""

import hashlib
import json

import pytest
import yaml

from curate.files import write_atomically
from curate.store import CuratedDataset
from curate.store.manifest import parse_manifest
from tests.stages.share.loopback import REPO_ID


def header(files):
    return yaml.safe_load(files["README.md"].split(b"---\n")[1])


def listed_shards(files):
    configs = header(files)["configs"]
    return {path for config in configs for split in config["data_files"] for path in split["path"]}


def held_shards(files):
    return {path for path in files if path.endswith(".parquet")}


def test_a_pushed_dataset_loads_and_streams_as_it_does_locally(hub, client, push, built):
    result = push(built())

    repository = hub.repositories[REPO_ID]
    assert repository.private
    assert (result["created"], result["revision"]) == (True, repository.head)
    assert len(hub.seen("POST .*/commit/")) == 1
    for config in ("default", "unbalanced"):
        local = client.load(built(), config)
        assert sum(map(len, local.values())) == len(CuratedDataset(built()).rows(config))
        assert client.load(REPO_ID, config) == local
        assert client.load(REPO_ID, config, streaming=True) == local
    assert any("range" in request.headers for request in hub.seen(r"GET .*\.parquet"))


def test_an_unchanged_push_makes_no_commit_and_sends_nothing(hub, client, push, built):
    first = push(built())
    hub.requests.clear()

    outcome = client.cli("push", built(), REPO_ID)

    assert "up to date" in outcome.stdout
    assert hub.repositories[REPO_ID].head == first["revision"]
    assert {request.method for request in hub.requests} <= {"GET", "HEAD"}


def test_a_push_after_a_schema_change_replaces_every_shard_in_one_commit(hub, client, push, built):
    push(built(labels_only=True))
    repository = hub.repositories[REPO_ID]
    earlier = held_shards(repository.files)
    assert "image" not in client.load(REPO_ID)["train"][0]

    result = push(built())

    assert len(hub.seen("POST .*/commit/")) == 2
    assert earlier <= set(result["removed"])
    assert held_shards(repository.files) == listed_shards(repository.files)
    # The client's cache still holds the first revision, and must not serve it.
    assert client.load(REPO_ID) == client.load(REPO_ID, streaming=True) == client.load(built())


def test_new_notes_send_the_card_but_no_shard(hub, push, copied):
    folder = copied()
    push(folder)
    (folder / "notes.md").write_text("Prepared for the triage study.\n")
    hub.requests.clear()

    result = push(folder)

    assert b"triage study" in hub.repositories[REPO_ID].files["README.md"]
    assert not held_shards(result["uploaded"]) and not result["removed"]
    assert not hub.seen("PUT /storage")


def test_nothing_but_card_shards_and_manifest_leaves_the_folder(hub, push, copied, corpus):
    folder = copied()
    for path in ("reviews/reviews.txt", "data/mine.parquet", "figures/mine.png", "passwords.txt"):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text("for my eyes only")

    push(folder)

    files = hub.repositories[REPO_ID].files
    shards = {shard.path for shard in CuratedDataset(folder).manifest.shards}
    others = {path for path in files if not path.startswith("figures/card-")} - shards
    assert others == {".gitattributes", "README.md", "card.html", "croissant.json", "manifest.json"}
    sent = b"".join(request.everything() for request in hub.requests)
    for private in ("for my eyes only", str(folder), str(corpus("chestxray14"))):
        assert private.encode() not in sent


def test_mlcroissant_loads_the_pushed_record_by_its_address_or_copied_alone(hub, push, built, tmp_path):
    import mlcroissant

    push(built(), "--public")
    files = hub.repositories[REPO_ID].files
    for path, content in files.items():
        write_atomically(tmp_path / "clone" / path, content)
    write_atomically(alone := tmp_path / "alone" / "croissant.json", files["croissant.json"])
    expected = sorted(CuratedDataset(built()).rows("default").query("split == 'test'")["image_id"])

    for record in (f"{hub.url}/datasets/{REPO_ID}/resolve/main/croissant.json", alone):
        # mlcroissant clones only from hosts that it knows, so it is handed the repository's files.
        dataset = mlcroissant.Dataset(record, mapping={"repo": tmp_path / "clone"})
        assert sorted(row["test/image_id"].decode() for row in dataset.records("test")) == expected
    assert dataset.metadata.distribution[0].content_url == f"https://huggingface.co/datasets/{REPO_ID}"
    assert dataset.metadata.creators[0].name == "curate" and dataset.metadata.date_published.year == 2017


def test_header_croissant_and_manifest_describe_the_shards_without_reports(hub, client, push, built):
    push(built("padchest"), "--i-have-permission")

    files = hub.repositories[REPO_ID].files
    manifest = parse_manifest(files["manifest.json"], "the pushed manifest")
    assert {shard.path for shard in manifest.shards} == held_shards(files) == listed_shards(files)
    croissant = json.loads(files["croissant.json"])
    checksums = {entry.get("sha256") for entry in croissant["distribution"]}
    for shard in manifest.shards:
        content = files[shard.path]
        assert (shard.bytes, shard.sha256) == (len(content), hashlib.sha256(content).hexdigest())
        assert shard.sha256 in checksums
    fields = {
        field["name"].split("/")[-1] for records in croissant["recordSet"] for field in records["field"]
    }
    assert "image_id" in fields and "report" not in fields

    expected = client.load(built("padchest"), "unbalanced")
    for rows in expected.values():
        for row in rows:
            del row["report"]
    assert client.load(REPO_ID, "unbalanced") == expected
    assert push(built("padchest"), "--i-have-permission")["uploaded"] == []
    assert not list(CuratedDataset(built("padchest")).layout.private.rglob("push/**/*.parquet"))


def test_a_dry_run_needs_no_token_makes_no_request_and_shows_the_real_files(hub, client, push, built):
    outcome = client.cli("push", built(), REPO_ID, "--dry-run", "--public", token=None)

    assert outcome.exit_code == 0 and not hub.requests
    assert f"{REPO_ID} --public" in outcome.stdout.splitlines()[-1]
    preview = (CuratedDataset(built()).layout.cache("push") / "manifest.json").read_bytes()
    push(built())
    assert hub.repositories[REPO_ID].files["manifest.json"] == preview


def test_a_damaged_dataset_is_refused_before_any_request(hub, client, copied):
    folder = copied()
    shard = CuratedDataset(folder).manifest.shards[0]
    (folder / shard.path).write_bytes((folder / shard.path).read_bytes()[:-9])

    outcome = client.cli("push", folder, REPO_ID)

    assert outcome.exit_code == 1 and "curate build" in outcome.stderr
    assert not hub.requests


@pytest.mark.parametrize("repo_id", ["chest", "lab/chest/extra", "lab/chest x-rays", ""])
def test_a_bad_repository_name_is_a_usage_error(hub, client, built, repo_id):
    outcome = client.cli("push", built(), repo_id)

    assert outcome.exit_code == 2 and "OWNER/NAME" in outcome.stderr
    assert not hub.requests


def test_a_folder_that_is_no_dataset_is_left_alone(hub, client, tmp_path):
    outcome = client.cli("push", tmp_path, REPO_ID)

    assert outcome.exit_code == 1 and "not a curated dataset" in outcome.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_real_sample_survives_the_round_trip(client, push, nih_sample):
    push(nih_sample)

    local = client.load(nih_sample, "unbalanced")
    assert sum(map(len, local.values())) == len(CuratedDataset(nih_sample).rows()) > 1400
    assert client.load(REPO_ID, "unbalanced") == local
    assert client.load(REPO_ID, "unbalanced", streaming=True) == local
