"""CSV, TSV, xlsx and JSON Lines files as rows of text, and the search for the header among those rows."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.roles import COLUMN_NAMES, named_as
from curate.errors import DataError
from curate.images import archive_advice
from curate.images.source import UNDECODED
from curate.vocabulary import word_key

LARGEST_TABLE_BYTES = 4 * 1024**3
LONGEST_LINE = 1024**2
_BLOCK = 2**15
HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Beyond this a spreadsheet's number has lost digits.
_LARGEST_EXACT_NUMBER = 1e15

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


@dataclass
class Grid:
    header: list[str]
    rows: Iterator[tuple[int, list[str]]]
    """The rows below the header, each with the number that a spreadsheet would show beside it."""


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
    _refuse_oversize(members[0].file_size, label)
    return archive.open(members[0]), members[0].filename.lower()


def text_lines(stream: IO[bytes], label: str) -> Iterator[str]:
    return chain.from_iterable(_blocks_of_lines(stream, label))


def _blocks_of_lines(stream: IO[bytes], label: str) -> Iterator[list[str]]:
    """Checked a block at a time, since a step in Python for each line would cost as much as parsing it."""
    size = count = 0
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape", newline="") as text:
        while block := text.read(_BLOCK) + text.readline(LONGEST_LINE):
            lines = io.StringIO(block, newline="").readlines()
            try:
                block.encode()
            except UnicodeEncodeError:
                number = next(n for n, line in enumerate(lines, count + 1) if UNDECODED.search(line))
                raise DataError(
                    f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx. The first character "
                    f"in another encoding is in line {number}."
                ) from None
            if len(lines[-1]) >= LONGEST_LINE:
                raise DataError(f"{label} has a line of over {LONGEST_LINE:,} characters; it is no table.")
            size, count = size + len(block), count + len(lines)
            _refuse_oversize(size, label)
            # Files that were joined end to end bring their byte-order marks with them.
            yield [line.removeprefix("\ufeff") for line in lines] if "\ufeff" in block else lines


def delimited_grid(stream: IO[bytes], label: str, expected: Collection[str]) -> Grid:
    lines = text_lines(stream, label)
    head = list(islice(lines, 4 * HEADER_SEARCH_ROWS))
    if any("\0" in line for line in head):
        raise DataError(f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")

    def fit(delimiter: str) -> tuple[int, bool, int, int]:
        rows = list(islice(csv.reader(head, delimiter=delimiter), HEADER_SEARCH_ROWS))
        position, matched = _find_header(rows, expected)
        widths = [len(row) for row in rows[position:] if _filled(row)] or [0]
        tabular = sum(width > 1 for width in widths) > 0.8 * len(widths)
        return matched, tabular, widths[0] if tabular else 0, -position

    try:
        delimiter = max(DELIMITERS, key=fit)
    except csv.Error as error:
        raise DataError(f"{label} is not a table ({error}). Save it as 'CSV UTF-8' or as .xlsx.") from None
    return _below_header(_records(chain(head, lines), delimiter, label), label, expected)


def workbook_grid(stream: IO[bytes], label: str, expected: Collection[str]) -> Grid:
    """Read the sheet that has most of the expected columns; among equals, the first that looks a table."""
    import openpyxl

    _refuse_oversize(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()), label)
    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)

    def rows_of(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()
        return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())

    def fit(sheet: Any) -> tuple[int, bool, bool, bool]:
        rows = list(islice(rows_of(sheet), HEADER_SEARCH_ROWS))
        filled = [_filled(row) for row in rows]
        tabular = sum(count > 1 for count in filled) > 1
        return _find_header(rows, expected)[1], sheet.sheet_state == "visible", tabular, any(filled)

    grid = _below_header(enumerate(rows_of(max(workbook.worksheets, key=fit)), 1), label, expected)
    # A workbook stores no trailing empty cells.
    grid.rows = ((number, row + [""] * (len(grid.header) - len(row))) for number, row in grid.rows)
    return grid


def json_lines_grid(stream: IO[bytes], label: str, expected: Collection[str]) -> Grid:
    """An object on each line. A key that an object lacks is a blank cell."""
    records = {}
    for number, line in enumerate(text_lines(stream, label), 1):
        try:
            if line.strip():
                records[number] = {key: _json_text(value) for key, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            raise DataError(
                f"{label}, line {number} is not one whole JSON object. Get the file again or, if it is not "
                "JSON Lines, save it as .xlsx or .csv."
            ) from None
    if not (header := list(dict.fromkeys(chain.from_iterable(records.values())))):
        raise DataError(f"{label} is empty. It needs a JSON object on each line.")
    if bare := [number for number, record in records.items() if not record]:
        raise DataError(
            f"{label}, line {bare[0]} has no {header[0]!r}, nor any other key. Get the file again."
        )
    return Grid(header, ((n, [record.get(key, "") for key in header]) for n, record in records.items()))


def _json_text(value: object) -> str:
    return (
        "|".join(map(_json_text, value)) if isinstance(value, list) else "" if value is None else str(value)
    )


def _records(lines: Iterator[str], delimiter: str, label: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=delimiter, strict=True), 1):
            yield number, row
    except csv.Error as error:
        raise DataError(
            f"{label}, row {number + 1}: a quotation mark is unmatched, or the file is cut short ({error}). "
            "Correct the row, or get the file again."
        ) from None


def _below_header(rows: Iterator[tuple[int, list[str]]], label: str, expected: Collection[str]) -> Grid:
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    if not any(_filled(row) for _, row in head):
        raise DataError(f"{label} is empty. It needs a header and at least one row.")
    position, matched = _find_header([row for _, row in head], expected)
    (number, header), below = head[position], [row for _, row in head[position + 1 :]]
    if not matched and _holds_values(header, below):
        raise DataError(
            f"{label} has no header: row {number} holds values, such as {header[0][:40]!r}, where the names "
            "of its columns should be. Add a row of names above it."
        )
    return Grid([name.strip() for name in header], chain(head[position + 1 :], rows))


def _holds_values(header: list[str], below: list[list[str]]) -> bool:
    """Whether the first row looks like those below it, and would be lost if taken for their names."""
    if any(re.search(IMAGE_SUFFIXES, word) for cell in header for word in cell.split()):
        return True
    if any(named_as(role, header) for role in COLUMN_NAMES):
        return False
    for position, cell in enumerate(header):
        column = [row[position] for row in below if len(row) == len(header) and row != header]
        shapes = {re.sub(r"\d+", "0", each.strip()) for each in (cell, *column)}
        if column and len(shapes) == 1 and "0" in shapes.pop():
            return True
    return False


def _find_header(rows: list[list[str]], expected: Collection[str]) -> tuple[int, int]:
    """Return the header's position and how many expected columns it has. Titles and notes may precede it."""
    keys = {word_key(name) for name in expected}
    matches = [len(keys & {word_key(cell) for cell in row}) for row in rows] if keys else []
    if any(matches):
        return matches.index(max(matches)), max(matches)
    filled = [_filled(row) for row in rows]
    return next((position for position, count in enumerate(filled) if count > max(filled) / 2), 0), 0


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float) or value != int(value):
        return str(value)
    if abs(value) >= _LARGEST_EXACT_NUMBER:
        return f"{value:.2E}"
    # The format 00000 shows the leading zeros that are part of an identifier.
    return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)


def _refuse_oversize(size: int, label: str) -> None:
    if size > LARGEST_TABLE_BYTES:
        raise DataError(
            f"{label} unpacks to more than the limit of {LARGEST_TABLE_BYTES / 1024**3:g} GiB for a table. "
            "Save it with only the columns that you need, or as Parquet."
        )
