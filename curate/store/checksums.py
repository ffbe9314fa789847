"""Checking what a curated folder stores against its checksums, at little cost. Caches use `cache_files`."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from curate.errors import DataError
from curate.files import hash_file, hash_values
from curate.store.layout import Layout

_SEAL = "checksum"
# A smaller file is hashed sooner than it is remembered.
_WORTH_REMEMBERING = 2**20
# A file written again within one tick of the clock keeps its times.
_SETTLED_NS = 10**8


class Damaged(DataError):
    """A stored file is missing, or is not what was written."""


def is_intact(path: Path, sha256: str, layout: Layout) -> bool:
    """A large file that passed is not read again until the system says that it was touched."""
    if not path.is_file():
        return False
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return hash_file(path) == sha256
    stamp = hash_values(sha256, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    passed = layout.cache("intact") / stamp[:32]
    if passed.exists():
        return True
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    if hash_file(path) != sha256:
        return False
    if settled and layout.private.is_dir():
        with suppress(OSError):  # A read-only folder is checked each time.
            passed.parent.mkdir(parents=True, exist_ok=True)
            passed.touch()
    return True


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
