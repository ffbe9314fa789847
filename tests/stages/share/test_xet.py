"""Pushes through the real `hf_xet`, which is the client's default."""

import pytest

from curate import CurateError, UsageError
from tests.stages.share.client import upload
from tests.stages.share.loopback import HANG_UP, REPO_ID, Fault, Reply

TOKEN, XORB, SHARD = "/xet-write-token/", "POST /xet/.*/xorbs/", "POST /xet/.*/shards"


def test_the_shards_arrive_whole(hub, client, built):
    client.call(upload, built(), xet=True)

    assert hub.xorbs and not hub.seen("/lfs/|/storage/")
    held = {path: content for path, content in hub.repositories[REPO_ID].files.items() if "data/" in path}
    assert held == {f"data/{path.name}": path.read_bytes() for path in built().glob("data/*.parquet")}


@pytest.mark.parametrize(
    ("step", "status", "kind", "message", "retries"),
    [
        (TOKEN, 401, UsageError, "did not accept your token", 0),
        (TOKEN, 403, UsageError, "needs a write token", 0),
        (XORB, 413, CurateError, r"refused a request .*\(413: ", 0),
        (SHARD, 429, CurateError, "limiting your requests", 4),
        (XORB, 503, CurateError, r"failed 5 times in a row \(503", 4),
        (TOKEN, HANG_UP.status, CurateError, "Check the connection", 4),
    ],
)
def test_a_refusal_is_told_by_its_status(hub, client, built, step, status, kind, message, retries):
    hub.faults.append(Fault(step, Reply(status), times=999))
    unseen = {"figures/new.png": f"{step} {status}".encode()}

    with pytest.raises(kind, match=message):
        client.call(upload, built(), card=unseen, xet=True)
    assert len(hub.seen("/preupload/")) == retries + 1
    assert not hub.seen("/commit/")
