"""Cached files, each beside its checksum. One that is not whole counts as missing, so is made again."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any, BinaryIO

from xxhash import xxh3_64

from curate.files import atomic_path, write_atomically


@contextmanager
def writing_cached(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` once the block ends without an error."""
    with atomic_path(path) as temporary:
        with temporary.open("wb") as file:
            yield file
        write_atomically(_checksum_path(path), checksum(temporary))


def write_cached(path: Path, content: bytes) -> None:
    with writing_cached(path) as file:
        file.write(content)


def remove_cached(path: Path) -> None:
    path.unlink(missing_ok=True)
    _checksum_path(path).unlink(missing_ok=True)


def is_whole(path: Path) -> bool:
    """Whether `path` is there as it was written. A process reads each version of a file once for this."""
    try:
        status, expected = path.stat(), _checksum_path(path).read_bytes()
    except FileNotFoundError:
        return False
    return _matches(path, expected, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=2**16)
def _matches(path: Path, expected: bytes, version: tuple[int, ...]) -> bool:
    return checksum(path).encode() == expected


def checksum(path: Path) -> str:
    # Ten times as fast as SHA-256, which counts over gigabytes of squares.
    algorithm: Any = xxh3_64
    with path.open("rb") as file:
        return file_digest(file, algorithm).hexdigest()


def _checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.xxh3")
