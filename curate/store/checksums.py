"""Checking what a curated folder stores against its checksums, at little cost. Caches use `cache_files`."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from curate.errors import DataError
from curate.files import hash_file, hash_values
from curate.store.layout import Layout

_SEAL = "checksum"
# A smaller file is hashed sooner than it is remembered, or than its times settle.
_WORTH_REMEMBERING, _WORTH_WAITING = 2**20, 2**27
# A file written again within one tick of the clock keeps its times.
_SETTLED_NS = 10**8


class Damaged(DataError):
    """A stored file is missing, or is not what was written."""


def is_intact(path: Path, sha256: str, layout: Layout) -> bool:
    """A large file that passed is not read again until the system says that it was touched."""
    return path.is_file() and (
        _marker(path.stat(), sha256, layout).exists() or remembered_hash(path, layout) == sha256
    )


def remembered_hash(path: Path, layout: Layout) -> str:
    """A file's SHA-256, which `is_intact` then need not compute again."""
    status = path.stat()
    if status.st_size >= _WORTH_WAITING and time.time_ns() - status.st_ctime_ns <= _SETTLED_NS:
        time.sleep(_SETTLED_NS / 1e9)
    settled, sha256 = time.time_ns() - status.st_ctime_ns > _SETTLED_NS, hash_file(path)
    if settled and status.st_size >= _WORTH_REMEMBERING and layout.private.is_dir():
        with suppress(OSError):  # A read-only folder is checked each time.
            (marker := _marker(status, sha256, layout)).parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
    return sha256


def _marker(status: os.stat_result, sha256: str, layout: Layout) -> Path:
    stamp = hash_values(sha256, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return layout.cache("intact") / stamp[:32]


def seal(content: bytes) -> bytes:
    """Add to a JSON object the checksum of its own values, which its layout does not affect."""
    fields = json.loads(content)
    fields.pop(_SEAL, None)
    return json.dumps(fields | {_SEAL: hash_values(fields)}, indent=2, ensure_ascii=False).encode() + b"\n"


def unseal(content: bytes) -> dict[str, Any]:
    """The values that were sealed, or `ValueError`. What has no seal, as a published manifest, passes."""
    fields = json.loads(content)
    if not isinstance(fields, dict) or (_SEAL in fields and fields.pop(_SEAL) != hash_values(fields)):
        raise ValueError("its checksum does not match")
    return fields
