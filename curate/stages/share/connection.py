"""Talking to the Hub: which failures are worth another try, and what to tell the user about the rest."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import tenacity
from huggingface_hub import HfApi, constants, errors, get_session, set_client_factory
from huggingface_hub.utils import httpx, parse_ratelimit_headers, validate_repo_id

from curate.errors import CurateError, DataError, UsageError
from curate.progress import remark
from curate.stages.share.receipt import MANIFEST
from curate.version import __version__

Result = TypeVar("Result")

ATTEMPTS = 5
# How long the Hub may neither take nor send a byte. `hf_xet` has limits of its own.
SILENT_SECONDS = 90
# The Hub's request limits renew every five minutes. Its hourly limit on commits is not worth waiting for.
LONGEST_WAIT_SECONDS = 330
# 412 says that someone else committed first; the next attempt starts from their commit.
_PASSING_STATUSES = (408, 412, 429, 500, 502, 503, 504)
# The client parses some answers before it reads their status, so a gateway's error page shows as bad JSON.
_BROKEN_CONNECTION = (httpx.TransportError, ConnectionError, TimeoutError, json.JSONDecodeError)
# `hf_xet` raises ConnectionError for every refusal, and keeps nothing of the answer but these words.
_XET_STATUS = re.compile(r"HTTP status \w+ error \((\d{3}) ?([^)]*)\)")


def open_hub() -> HfApi:
    """The client would wait for ever on an upload or a commit, unless the caller has set it a limit."""
    if (session := get_session()).timeout.read is None:
        seconds = os.environ.get("CURATE_HUB_TIMEOUT", str(SILENT_SECONDS))
        if not seconds.isdecimal() or not int(seconds):
            raise UsageError(f"CURATE_HUB_TIMEOUT should be a whole number of seconds; got {seconds!r}.")
        hooks = session.event_hooks
        set_client_factory(
            lambda: httpx.Client(event_hooks=hooks, follow_redirects=True, timeout=int(seconds))
        )
    return HfApi(library_name="curate", library_version=__version__)


def require_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except errors.HFValidationError as error:
        raise UsageError(f"{repo_id!r} cannot name a repository; give OWNER/NAME. {error}") from None
    if "/" not in repo_id:
        raise UsageError(f"{repo_id!r} lacks its owner. Give OWNER/NAME, such as your-username/{repo_id}.")


def download(hub: HfApi, repo_id: str, path: str, revision: str | None) -> bytes:
    """Read a small file afresh. From its shared cache, the client would serve an old copy when offline."""
    with tempfile.TemporaryDirectory() as cache:
        copy = hub.hf_hub_download(repo_id, path, repo_type="dataset", revision=revision, cache_dir=cache)
        return Path(str(copy)).read_bytes()


def fetch_snapshot(repo_id: str, revision: str | None) -> Path:
    download_all = partial(open_hub().snapshot_download, repo_id, repo_type="dataset", revision=revision)
    return Path(str(_fetch(download_all, repo_id, revision)))


def fetch_published_manifest(repo_id: str, revision: str | None) -> bytes:
    require_repo_id(repo_id)
    return _fetch(partial(download, open_hub(), repo_id, MANIFEST, revision), repo_id, revision)


def _fetch(work: Callable[[], Result], repo_id: str, revision: str | None) -> Result:
    def attempt() -> Result:
        try:
            return work()
        except errors.GatedRepoError:
            raise
        except errors.RepositoryNotFoundError:
            raise UsageError(
                f"{repo_id} is neither a path here nor a Hub repository that you can see. Check the name; "
                "for a private repository, log in with `hf auth login`."
            ) from None
        except errors.RevisionNotFoundError:
            raise UsageError(f"{repo_id} has no revision {revision}. Give a commit, tag or branch.") from None
        except errors.RemoteEntryNotFoundError:
            raise DataError(
                f"{repo_id} has no {MANIFEST}, so it was not published with `curate push` and cannot be "
                "rebuilt. Ask its owner for the dataset's manifest."
            ) from None

    return persist(attempt, repo_id)


def persist(work: Callable[[], Result], repo_id: str) -> Result:
    """Repeat `work` through passing failures, and turn those that last into errors that users can act on."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=_seconds_to_wait,
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        before_sleep=_announce_retry,
        reraise=True,
    )
    try:
        return retrying(work)
    except CurateError:
        raise
    except Exception as error:
        if explained := _explain(error, repo_id):
            raise explained from error
        raise


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The client wraps what goes wrong during an upload or a download in errors of other types."""
    while error is not None:
        yield error
        error = error.__cause__


def _has_cause(error: BaseException | None, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(cause, kinds) for cause in _causes(error))


@dataclass(frozen=True)
class _Refusal:
    error: BaseException
    status: int
    message: str | None
    wait: int = 0


def _refusal(error: BaseException | None) -> _Refusal | None:
    for cause in _causes(error):
        if isinstance(cause, errors.HfHubHTTPError):
            return _Refusal(cause, cause.response.status_code, cause.server_message, _requested_wait(cause))
        if isinstance(cause, ConnectionError) and (stated := _XET_STATUS.search(str(cause))):
            return _Refusal(cause, int(stated[1]), stated[2])
    return None


def _requested_wait(error: errors.HfHubHTTPError) -> int:
    limit = parse_ratelimit_headers(error.response.headers)
    if limit and limit.remaining == 0:
        return limit.reset_in_seconds
    seconds = error.response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 0


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, CurateError | KeyboardInterrupt) or _has_cause(error, errors.OfflineModeIsEnabled):
        return False
    if refusal := _refusal(error):
        return refusal.status in _PASSING_STATUSES and refusal.wait <= LONGEST_WAIT_SECONDS
    return _has_cause(error, _BROKEN_CONNECTION)


def _last_refusal(state: tenacity.RetryCallState) -> _Refusal | None:
    return _refusal(state.outcome.exception() if state.outcome else None)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    return max(2**state.attempt_number, refusal.wait if (refusal := _last_refusal(state)) else 0)


def _announce_retry(state: tenacity.RetryCallState) -> None:
    refusal = _last_refusal(state)
    trouble = f"The Hub answered {refusal.status}" if refusal else "The connection failed"
    remark(f"{trouble}; trying again in {state.upcoming_sleep:.0f} s.")


def _explain(error: Exception, repo_id: str) -> CurateError | None:
    again = "run the same command again; finished work is kept"
    if _has_cause(error, errors.OfflineModeIsEnabled):
        return UsageError(f"HF_HUB_OFFLINE is set, so {repo_id} cannot be reached. Unset it and {again}.")
    if (refusal := _refusal(error)) is None:
        if not _has_cause(error, _BROKEN_CONNECTION):
            return None
        return CurateError(
            f"The Hub at {constants.ENDPOINT} could not be reached in {ATTEMPTS} attempts ({error}). "
            f"Check the connection and {again}."
        )
    status = refusal.status
    answer = f"{status}: {refusal.message}" if refusal.message else str(status)
    if isinstance(refusal.error, errors.GatedRepoError):
        return UsageError(
            f"{repo_id} is gated. Ask for access at {constants.ENDPOINT}/datasets/{repo_id}, and log in "
            "with `hf auth login`."
        )
    if status == 401:
        return UsageError(
            f"The Hub did not accept your token for {repo_id} ({answer}). Log in again with "
            "`hf auth login`; if HF_TOKEN is set, it takes precedence."
        )
    if status == 403:
        return UsageError(
            f"The Hub denied access to {repo_id} ({answer}). Check the owner's name, and that your token "
            "has the right to this repository: a push needs a write token."
        )
    if status == 429:
        wait = f"{-(-refusal.wait // 60)} minutes" if refusal.wait > 60 else "a while"
        return CurateError(f"The Hub is limiting your requests ({answer}). Wait {wait} and {again}.")
    if status in _PASSING_STATUSES:
        return CurateError(f"The Hub failed {ATTEMPTS} times in a row ({answer}). Later, {again}.")
    # The outer error names the file that was being uploaded, or lists the faults of a card's header.
    detail = answer if error is refusal.error else f"{' '.join(str(error).split())} {answer}"
    return CurateError(f"The Hub refused a request for {repo_id} ({detail}). Put that right and {again}.")
