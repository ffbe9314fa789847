"""Pushing to a repository that exists: its visibility, and other people's files in it."""

import json

import pytest

from curate import DataError, UsageError
from tests.stages.share.client import upload
from tests.stages.share.loopback import REPO_ID, Fault, Repository

STATES = {"private": (True, False), "gated": (False, "manual"), "public": (False, False)}


def state(repository):
    return repository.private, repository.gated


def edit(repository, files):
    repository.commit(repository.files | files)


@pytest.mark.parametrize("visibility", ["public", "gated"])
def test_the_flag_sets_a_new_repositorys_visibility_before_any_file_is_sent(hub, push, built, visibility):
    at_first_upload = []
    hub.faults.append(
        Fault("/preupload/", action=lambda: at_first_upload.append(state(hub.repositories[REPO_ID])))
    )

    assert push(built(), f"--{visibility}")["visibility"] == visibility
    assert at_first_upload == [STATES[visibility]]


@pytest.mark.parametrize("wanted", STATES)
@pytest.mark.parametrize("existing", STATES)
def test_an_existing_repository_must_match_or_gain_a_gate(hub, client, built, existing, wanted):
    repository = hub.repositories[REPO_ID] = Repository(*STATES[existing])

    if existing == wanted or (existing, wanted) == ("public", "gated"):
        client.call(upload, built(), wanted)
        assert state(repository) == STATES[wanted] and "manifest.json" in repository.files
    else:
        with pytest.raises(UsageError, match=f"is {existing}, but this push is {wanted}"):
            client.call(upload, built(), wanted)
        assert {request.method for request in hub.requests} == {"GET"}


def test_a_public_repository_created_at_the_last_moment_gets_no_private_data(hub, client, built):
    hub.faults.append(
        Fault("/repos/create", action=lambda: hub.repositories.update({REPO_ID: Repository(False)}))
    )

    with pytest.raises(UsageError, match="is public"):
        client.call(upload, built())
    assert not hub.seen("/preupload/")


def test_the_users_own_files_survive_even_among_the_shards(hub, client, built):
    theirs = {
        "LICENSE": b"terms",
        "data/train-00000-of-00001-0123456789abcdef.parquet": b"older rows",
        "figures/card-mine.png": b"drawing",
    }
    repository = hub.repositories[REPO_ID] = Repository()
    edit(repository, theirs)
    client.call(
        upload, built(labels_only=True), card={"figures/card-a.png": b"a", "figures/card-b.png": b"b"}
    )
    edit(repository, touched_up := {"figures/card-b.png": b"b, redrawn by hand"})

    outcome = client.call(upload, built(), overwrite=True)

    assert "figures/card-a.png" in outcome.removed
    assert (theirs | touched_up).items() <= repository.files.items()


@pytest.mark.parametrize(
    ("path", "pushed_before"), [("README.md", False), ("README.md", True), ("manifest.json", False)]
)
def test_words_written_on_the_hub_are_replaced_only_on_request(hub, client, built, path, pushed_before):
    repository = hub.repositories[REPO_ID] = Repository()
    if pushed_before:
        client.call(upload, built())
    edit(repository, {path: b"My own words."})

    with pytest.raises(UsageError, match=f"replace {path} .*--overwrite"):
        client.call(upload, built())
    assert repository.files[path] == b"My own words."

    assert path in client.call(upload, built(), overwrite=True).added
    assert repository.files[path] != b"My own words."


def test_another_corpus_is_replaced_only_on_request(hub, client, built):
    client.call(upload, built())

    with pytest.raises(UsageError, match="holds a chestxray14 dataset"):
        client.call(upload, built("padchest"))
    client.call(upload, built("padchest"), overwrite=True)
    assert set(hub.repositories[REPO_ID].files) == {".gitattributes", "README.md", "manifest.json"}


def test_a_repository_in_a_newer_format_is_left_alone(hub, client, built):
    client.call(upload, built())
    repository = hub.repositories[REPO_ID]
    newer = json.loads(repository.files["manifest.json"]) | {"format_version": 99, "published": "changed"}
    edit(repository, {"manifest.json": json.dumps(newer).encode()})

    with pytest.raises(DataError, match="Upgrade curate"):
        client.call(upload, built(), overwrite=True)


def test_withdrawing_reports_or_splits_warns_that_history_keeps_them(hub, client, built):
    folder = built("padchest")
    assert client.call(upload, folder, permission=True, reports=True).warnings == []

    assert "still hold report text" in client.call(upload, folder, permission=True).warnings[0]
    assert "still hold the splits" in client.call(upload, folder).warnings[0]
    assert not [path for path in hub.repositories[REPO_ID].files if path.startswith("data/")]
