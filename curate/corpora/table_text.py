"""A table's file as text: unpacked, known to be UTF-8, and within the limits on its size."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from typing import IO

from curate.errors import DataError
from curate.images import archive_advice

LARGEST_TABLE_BYTES = 4 * 1024**3
LONGEST_LINE = 1024**2
OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 2**19
# Files that were joined end to end bring their byte-order marks with them.
_MARK = re.compile("(?<![^\r\n])\ufeff")


def unpacked(stream: IO[bytes], label: str) -> tuple[IO[bytes], str]:
    """Return a stream of a table that may be compressed, and the table's name without the compression."""
    stem, dot, suffix = label.lower().rpartition(".")
    if dot + suffix in OPENERS:
        return OPENERS[dot + suffix](stream), stem  # type: ignore[operator]
    if suffix != "zip":
        return stream, label.lower()
    archive = zipfile.ZipFile(stream)
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise DataError(f"{label} holds {len(members)} files, not one table. Unpack the table from it.")
    if why := archive_advice.by_member(label, members[0]):
        raise DataError(why)
    refuse_oversize(members[0].file_size, label)
    return archive.open(members[0]), members[0].filename.lower()


def text_lines(stream: IO[bytes], label: str) -> Iterator[str]:
    return (line.decode() for block in text_blocks(stream, label) for line in block.splitlines(keepends=True))


def text_blocks(stream: IO[bytes], label: str) -> Iterator[bytes]:
    """Runs of whole lines. A step in Python for each line would cost more than parsing it."""
    size = lines = 0
    with io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape", newline="") as file:
        while text := file.read(_BLOCK) + file.readline(LONGEST_LINE):
            text = _MARK.sub("", text) if "\ufeff" in text else text
            try:
                block = text.encode()
            except UnicodeEncodeError as error:
                raise DataError(
                    f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx. The first character in "
                    f"another encoding is in line {lines + _line_ends(text[: error.start].encode()) + 1}."
                ) from None
            if len(text) - max(text.rfind(end, 0, -2) for end in "\r\n") > LONGEST_LINE:
                raise DataError(f"{label} has a line of over {LONGEST_LINE:,} characters; it is no table.")
            size, lines = size + len(block), lines + _line_ends(block)
            refuse_oversize(size, label)
            yield block


def refuse_oversize(size: int, label: str) -> None:
    if size > LARGEST_TABLE_BYTES:
        raise DataError(
            f"{label} unpacks to more than the limit of {LARGEST_TABLE_BYTES / 1024**3:g} GiB for a table. "
            "Save it with only the columns that you need, or as Parquet."
        )


def _line_ends(block: bytes) -> int:
    return block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)
