"""The files of a corpus, whether they lie in folders or inside archives. Nothing is ever unpacked."""

import fnmatch
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from curate.errors import DataError
from curate.images import archive_advice
from curate.images.limits import MAX_FILE_BYTES, Unreadable, check_file_size

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# zipfile raises RuntimeError for a password or an unknown compression method.
ARCHIVE_FAULTS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
# What Python puts in place of a byte that is not UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]")


class FileNotInSource(DataError):
    """A file that a recipe needs is not among those in sight; a tar archive may still hold it."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    """`path` is relative to the source and runs through an archive as through a folder."""

    path: str
    location: str
    zip_member: str | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def stat(self) -> tuple[int, int]:
        """The size, and a number that changes when the content does."""
        if self.zip_member is None:
            status = os.stat(self.location)  # noqa: PTH116 (called for every image)
            # Unpacked files often share size and time, and only the second stamp shows that two were swapped.
            return status.st_size, status.st_mtime_ns + status.st_ctime_ns
        member = _open_zip(self.location).getinfo(self.zip_member)
        return member.file_size, member.CRC

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            if self.zip_member is None:
                stream: IO[bytes] = Path(self.location).open("rb")  # noqa: SIM115 (closed below)
            else:
                check_file_size(self.path, self.stat()[0])
                stream = _open_zip(self.location).open(self.zip_member)
            with stream:
                yield stream
        except (OSError, *ARCHIVE_FAULTS) as error:
            cause = getattr(error, "strerror", None) or error
            raise Unreadable(f"{self.path} cannot be read ({cause}). Download or copy it again.") from error

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


class Source:
    """Everything under a folder, or in one archive. Tars are only listed here: reading one takes long."""

    def __init__(self, path: str | Path) -> None:
        self.root = Path(path)
        if not self.root.exists():
            raise DataError(f"{self.root} does not exist. Give --source the folder that holds the download.")
        self.files: list[SourceFile] = []
        self.tars: list[SourceFile] = []
        self.damaged: list[str] = []
        self.unreadable_archives: dict[str, str] = {}
        """Archives whose files are out of sight, each with a sentence on the cause and the remedy."""
        top = self.root.absolute()
        loose = [SourceFile(_readable(top.name), str(top))] if top.is_file() else list(_walk(str(top)))
        self.files += loose
        for file in loose:
            if file.name.lower().endswith(".zip"):
                self.add_zip(file.path, file.location)
            elif file.name.lower().endswith(TAR_SUFFIXES):
                self.tars.append(file)
            elif why := archive_advice.by_name(file.path):
                self.unreadable_archives[file.path] = why

    def add_zip(self, path: str, location: str) -> None:
        if any(Path(location).with_suffix(suffix).exists() for suffix in (".z01", ".Z01")):
            self.unreadable_archives[path] = archive_advice.in_parts(path)
            return
        try:
            members = _open_zip(location).infolist()
        except (*ARCHIVE_FAULTS, OSError, ValueError):
            self.damaged.append(path)
            return
        if any(member.volume for member in members):
            self.unreadable_archives[path] = archive_advice.in_parts(path)
            return
        files = []
        for member in sorted(members, key=lambda member: member.filename):
            if why := archive_advice.by_member(path, member):
                self.unreadable_archives[path] = why
            elif inner := member_path(member.filename):
                files.append(SourceFile(f"{path}/{inner}", location, member.filename))
        self.files += files
        self.note_nested(path, [file.path.removeprefix(f"{path}/") for file in files])

    def note_nested(self, path: str, members: list[str]) -> None:
        if why := archive_advice.nested(path, members):
            self.unreadable_archives.setdefault(path, why)

    def why_unseen(self) -> str:
        """Sentences to follow a message that a file was not found; empty if every archive could be opened."""
        damaged = f" These archives are damaged: {', '.join(self.damaged)}." if self.damaged else ""
        return damaged + "".join(f" {why}" for why in list(self.unreadable_archives.values())[:3])

    def find(self, *patterns: str) -> list[SourceFile]:
        """Files whose name matches one of the globs, in any case; loose files come before archive members."""
        matches = re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE).match
        return [file for file in self.files if matches(file.name)]


def member_path(name: str) -> str | None:
    """An archive member's tidy path; None for folders, hidden files and names that lead outside."""
    name = _readable(name).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or name.endswith("/") or name.startswith("/") or _is_clutter(parts[-1]):
        return None
    return None if ".." in parts or "__MACOSX" in parts else "/".join(parts)


def walk_tar(file: SourceFile) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Yield each regular member's path, size and reader, in one forward pass. Links are never followed."""
    try:
        with (
            Path(file.location).open("rb") if file.zip_member is None else io.BytesIO(file.read()) as stream,
            tarfile.open(fileobj=stream, mode="r|*", bufsize=2**16) as tar,
        ):
            for member in tar:
                if member.isfile() and (path := member_path(member.name)):
                    yield path, member.size, lambda member=member: _read_member(file, tar, member)  # type: ignore[misc]
    except ARCHIVE_FAULTS as error:
        raise _damaged(file, error) from error


def tar_members(file: SourceFile, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of the members whose path is `wanted`, in the archive's order."""
    return ((path, read()) for path, _, read in walk_tar(file) if wanted(path))


def locate(root: Path, source_path: str) -> SourceFile | None:
    """The file at a ledger's `source_path`, unless it is gone or lies in a tar, which has no index."""
    if member_path(source_path) != source_path:
        return None
    parts = source_path.split("/")
    location = root.parent if root.is_file() else root
    for depth, part in enumerate(parts, 1):
        folder, location = location, location / part
        if not part.isascii() and not location.exists() and folder.is_dir():
            location = next((each for each in folder.iterdir() if _readable(each.name) == part), location)
        if location.is_file():
            if depth == len(parts):
                return SourceFile(source_path, str(location))
            if location.suffix.lower() == ".zip":
                inner = "/".join(parts[depth - 1 :])
                return next((file for file in Source(location).files if file.path == inner), None)
    return None


def _read_member(file: SourceFile, tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    check_file_size(f"{file.path}/{member.name}", member.size)
    try:
        return tar.extractfile(member).read(MAX_FILE_BYTES)  # type: ignore[union-attr]
    except ARCHIVE_FAULTS as error:
        raise _damaged(file, error) from error


def _damaged(file: SourceFile, error: Exception) -> Unreadable:
    return Unreadable(f"{file.path} is cut short or damaged ({error}). Download it again.")


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _readable(name: str) -> str:
    """A name whose bytes are not UTF-8 is read as Latin-1, which gives every byte a letter."""
    return name if name.isascii() or not _UNDECODED.search(name) else os.fsencode(name).decode("latin-1")


def _walk(top: str) -> Iterator[SourceFile]:
    """Depth first and by name, with a stack of its own, since folders may nest deeper than Python calls."""
    visited: set[tuple[int, int]] = set()
    pending = [("", iter(_entries(top, "", visited)))]
    while pending:
        prefix, entries = pending[-1]
        if (entry := next(entries, None)) is None:
            pending.pop()
        elif entry.is_dir():
            inner = f"{prefix}{_readable(entry.name)}/"
            pending.append((inner, iter(_entries(entry.path, inner, visited))))
        elif entry.is_file():
            yield SourceFile(prefix + _readable(entry.name), entry.path)


def _entries(folder: str, prefix: str, visited: set[tuple[int, int]]) -> list[os.DirEntry[str]]:
    try:
        # Links that the user made are followed, since large corpora are often linked in from another disk.
        status = Path(folder).stat()
        if status.st_ino and (status.st_dev, status.st_ino) in visited:
            return []
        visited.add((status.st_dev, status.st_ino))
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if prefix and isinstance(error, PermissionError):
            return []  # Such as lost+found. Any images in it are reported as missing.
        raise DataError(
            f"The folder {_readable(folder)[:200]} cannot be listed ({error.strerror}). Check its "
            "permissions or, if it lies very deep, move it nearer to the top of the source."
        ) from None
    if prefix and any(entry.name == ".curate" for entry in entries):
        return []
    return [entry for entry in entries if not _is_clutter(entry.name)]


def _open_zip(location: str) -> zipfile.ZipFile:
    status = Path(location).stat()
    return _open_zip_version(location, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=128)
def _open_zip_version(location: str, size: int, modified: int) -> zipfile.ZipFile:
    # Kept open because reading a large zip's directory takes a second; threads may share the object.
    return zipfile.ZipFile(location)
