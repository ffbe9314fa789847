"""Hashing, and writing files so that neither a crash nor a power cut leaves half of one."""

import hashlib
import json
import os
import re
import shutil
import socket
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

PARTIAL_SUFFIX = ".partial"
_HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"
_OWNER = re.compile(r"\.(?P<host>[0-9a-f]{8})-(?P<process>\d+)-[0-9a-f]{8}\.")


def partial_path(path: Path) -> Path:
    """A name beside `path` for unfinished work. It says whose, so that a killed run's can be removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _tidy_once(path.parent)
    return path.with_name(f".{path.name[:50]}.{_HOST}-{os.getpid()}-{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path, for a file or a folder, that replaces `path` if the block ends well."""
    temporary = partial_path(path)
    try:
        yield temporary
        move_durably(temporary, path)
    finally:
        remove(temporary)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def move_durably(path: Path, target: Path) -> None:
    """Rename a file or a folder once all of it is on the disk, and see that the new name is too."""
    for each in (*path.rglob("*"), path):
        sync(each)
    path.replace(target)
    sync(target.parent)


def sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remove_abandoned(partials: Iterable[Path]) -> None:
    """Delete the unfinished work of this machine's processes that have ended."""
    for path in list(partials):
        import psutil

        owner = _OWNER.search(path.name)
        if owner and owner["host"] == _HOST and not psutil.pid_exists(int(owner["process"])):
            with suppress(OSError):
                remove(path)


@cache
def _tidy_once(folder: Path) -> None:
    remove_abandoned(folder.glob(f".*{PARTIAL_SUFFIX}"))


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_values(*values: Any) -> str:
    """SHA-256 of JSON-like values, the same on every machine and for any order of dictionary keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
