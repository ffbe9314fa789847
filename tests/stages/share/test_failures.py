"""What a push does when the Hub refuses, falters, or the process dies."""

import time
from concurrent.futures.process import BrokenProcessPool

import pytest

from curate import CurateError, UsageError
from tests.stages.share.client import Client, upload
from tests.stages.share.loopback import HANG_UP, READ_TOKEN, REPO_ID, Fault, Reply, Repository, refusal

pytestmark = pytest.mark.slow

COMMIT = "POST .*/commit/"
UNAVAILABLE = Reply(503, b"<html>Service Unavailable</html>")


def commits(hub):
    return len(hub.repositories[REPO_ID].revisions) - 1


def test_without_a_token_the_hub_is_not_contacted(hub, client, built):
    outcome = client.cli("push", built(), REPO_ID, token=None)

    assert outcome.exit_code == 2 and "hf auth login" in outcome.stderr
    assert not hub.requests


def test_a_401_is_explained_once_without_showing_the_token(hub, client, built):
    outcome = client.cli("push", built(), REPO_ID, token="hf_expired")

    assert outcome.exit_code == 2
    assert "401" in outcome.stderr and "hf auth login" in outcome.stderr
    assert "hf_expired" not in outcome.stdout + outcome.stderr
    assert len(hub.requests) == 1 and not hub.repositories


def test_a_401_at_commit_is_not_retried(hub, client, built):
    hub.faults.append(Fault(COMMIT, refusal(401, "Token revoked"), times=9))

    with pytest.raises(UsageError, match="did not accept your token"):
        client.call(upload, built())
    assert (len(hub.seen(COMMIT)), commits(hub)) == (1, 0)


def test_a_read_token_is_told_apart(hub, client, built):
    with pytest.raises(UsageError, match="needs a write token"):
        client.call(upload, built(), token=READ_TOKEN)


@pytest.mark.parametrize("headers", [{"Retry-After": 40}, {"RateLimit": '"api";r=0;t=40'}])
def test_a_429_at_commit_waits_as_long_as_the_hub_asks(hub, client, built, headers):
    hub.faults.append(Fault(COMMIT, Reply(429, headers=headers)))

    client.call(upload, built())

    assert (client.waits, commits(hub)) == ([40], 1)


def test_an_hour_long_rate_limit_is_reported_at_once(hub, client, built):
    hub.faults.append(Fault(COMMIT, Reply(429, headers={"Retry-After": 3600})))

    with pytest.raises(CurateError, match="Wait 60 minutes"):
        client.call(upload, built())
    assert commits(hub) == 0


def test_a_503_at_commit_is_retried_without_sending_shards_again(hub, client, built):
    hub.faults.append(Fault(COMMIT, UNAVAILABLE, times=2))

    outcome = client.cli("push", built(), REPO_ID)

    assert outcome.exit_code == 0 and "answered 503" in outcome.stderr
    assert (client.waits, commits(hub)) == ([2, 4], 1)
    assert len(hub.seen("PUT /storage")) == len(hub.large_files)
    assert client.load(REPO_ID) == client.load(built())


@pytest.mark.parametrize("reply", [UNAVAILABLE, Reply(429), HANG_UP], ids=["503", "429", "hang-up"])
@pytest.mark.parametrize(
    "step", [f"GET /api/datasets/{REPO_ID}$", "/repos/create", "/validate-yaml", "/storage"]
)
def test_every_other_step_survives_a_passing_failure(hub, client, built, step, reply):
    hub.faults.append(fault := Fault(step, reply))

    outcome = client.call(upload, built())

    assert fault.times == 0
    assert commits(hub) == 1 and set(outcome.added) < set(hub.repositories[REPO_ID].files)


def test_a_commit_whose_answer_is_lost_is_not_made_twice(hub, client, built):
    hub.faults.append(Fault(COMMIT, HANG_UP, takes_effect=True))

    outcome = client.call(upload, built())

    assert commits(hub) == 1
    assert outcome.revision == hub.repositories[REPO_ID].head and "README.md" in outcome.added


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault(COMMIT, UNAVAILABLE, times=99), "failed 5 times in a row"),
        (Fault("PUT /storage", HANG_UP, times=999), "could not be reached"),
        (Fault("PUT /storage", refusal(413, "Storage quota exceeded"), times=99), "Storage quota exceeded"),
        (
            Fault("/validate-yaml", Reply(400, {"errors": [{"message": "unknown licence"}]})),
            "unknown licence",
        ),
    ],
    ids=["commit", "connection", "quota", "header"],
)
def test_a_lasting_failure_is_explained_and_changes_nothing(hub, client, built, fault, message):
    client.call(upload, built(labels_only=True))
    hub.faults.append(fault)

    with pytest.raises(CurateError, match=message):
        client.call(upload, built(), card={"README.md": b"---\nviewer: true\n---\n"})
    assert commits(hub) == 1


def test_someone_elses_commit_during_a_push_is_kept(hub, client, built):
    repository = hub.repositories[REPO_ID] = Repository()
    hub.faults.append(
        Fault(COMMIT, action=lambda: repository.commit(repository.files | {"theirs.txt": b"hi"}))
    )

    client.call(upload, built())

    assert len(hub.seen(COMMIT)) == 2
    assert {"theirs.txt", "manifest.json"} <= set(repository.files)


def test_files_that_the_repository_ignores_are_reported(hub, client, built):
    hub.repositories[REPO_ID] = Repository()
    hub.repositories[REPO_ID].commit({".gitignore": b"*.parquet\n"})

    with pytest.raises(CurateError, match=r"incomplete.*\.gitignore"):
        client.call(upload, built())


def test_a_killed_push_leaves_the_old_revision_whole_and_then_resumes(hub, client, push, built):
    old = push(built(labels_only=True))
    stored = len(hub.large_files)
    hub.faults.append(Fault("PUT /storage", HANG_UP, skip=2, action=client.kill))

    with pytest.raises(BrokenProcessPool):
        push(built())
    client.close()

    assert hub.repositories[REPO_ID].head == old["revision"] and len(hub.large_files) >= stored + 2
    assert client.load(REPO_ID) == client.load(built(labels_only=True))

    arrived = {f"/storage/{checksum}" for checksum in hub.large_files}
    hub.requests.clear()
    push(built())
    assert arrived.isdisjoint(request.path for request in hub.requests)
    assert client.load(REPO_ID) == client.load(built())


def test_a_stalled_commit_times_out_and_is_checked_again(hub, built, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_HUB_TIMEOUT", "2")
    hub.faults.append(Fault(COMMIT, action=lambda: time.sleep(3)))
    client = Client(hub, tmp_path)

    try:
        client.call(upload, built())
    finally:
        client.close()

    assert client.waits[:1] == [2] and commits(hub) == 1
