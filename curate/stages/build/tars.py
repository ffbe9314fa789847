"""A tar archive, read in one forward pass and remembered, so that later builds need not open it."""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from curate.cache_files import is_whole, writing_cached
from curate.files import hash_values
from curate.images.limits import MAX_FILE_BYTES, Unreadable
from curate.images.source import SourceFile, walk_tar
from curate.stages.build.transcode import Job

_DOCUMENT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".xml", ".parquet", ".xlsx", ".gz", ".tgz")
_LISTING = ".listing.json"


class Tar:
    """Its tables and reports are set aside in a zip in the cache, with a listing of its other members."""

    def __init__(self, file: SourceFile, cache: Path) -> None:
        self.file = file
        self._identity = hash_values(file.path, *file.stat())[:24]
        self.documents = cache / f"{self._identity}.zip"
        self.scanned = is_whole(self.documents)

    def key(self, member: str) -> str:
        return f"{self._identity}/{member}"

    def listing(self) -> tuple[list[str], bool]:
        """The members that may be images, and whether the archive broke off after them."""
        with zipfile.ZipFile(self.documents) as documents:
            listing = json.loads(documents.read(_LISTING))
        return listing["members"], listing["damaged"]

    def scan(self, wanted: Callable[[str], bool]) -> Iterator[Job]:
        """Read the archive from start to end, yielding a job for each `wanted` member."""
        members: dict[str, None] = {}
        seen: set[str] = set()
        damaged = False
        with writing_cached(self.documents) as file, zipfile.ZipFile(file, "w") as documents:
            try:
                for member, size, read in walk_tar(self.file):
                    if member in seen:
                        continue
                    seen.add(member)
                    if member.lower().endswith(_DOCUMENT_SUFFIXES):
                        if size <= MAX_FILE_BYTES:
                            documents.writestr(member, read())
                        continue
                    if wanted(member):
                        yield Job(self.key(member), _read_or_refuse(read, size))
                    members[member] = None
            except Unreadable:
                damaged = True
            documents.writestr(_LISTING, json.dumps({"members": list(members), "damaged": damaged}))
        self.scanned = True


def _read_or_refuse(read: Callable[[], bytes], size: int) -> bytes | Unreadable:
    try:
        return read()
    except Unreadable as error:
        if size > MAX_FILE_BYTES:  # Only this member is at fault, so the scan goes on.
            return error
        raise
