"""CSV, TSV, xlsx and JSON Lines files as rows of text, and the search for the header among those rows."""

import datetime
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode
from typing import IO, Any

import numpy as np

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.roles import COLUMN_NAMES, named_as
from curate.corpora.rows import Row, Rows, as_lists, count, from_lists, parse, parse_strictly
from curate.corpora.table_text import refuse_oversize, text_blocks, text_lines
from curate.errors import DataError
from curate.execution import batches
from curate.vocabulary import word_key

HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
# Rows are turned into Arrow's text this many at a time, so that memory never holds many Python strings.
_STRETCH_ROWS = 1024
# Beyond this a spreadsheet's number has lost digits.
_LARGEST_EXACT_NUMBER = 1e15


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: Iterable[Rows]
    """The rows below the header."""


def delimited_grid(stream: IO[bytes], label: str, expected: Collection[str]) -> Grid:
    blocks = text_blocks(stream, label)
    first = next(blocks, b"")
    head = b"".join(first.splitlines(keepends=True)[: 4 * HEADER_SEARCH_ROWS])
    if b"\0" in head:
        raise DataError(f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")

    def fit(delimiter: str) -> tuple[tuple[int, bool, int, int], int]:
        rows = [row for _, row in as_lists(parse(head, delimiter), HEADER_SEARCH_ROWS)]
        position, matched = _find_header(rows, expected)
        widths = [len(row) for row in rows[position:] if _filled(row)] or [1]
        tabular = sum(width > 1 for width in widths) > 0.8 * len(widths)
        return (matched, tabular, widths[0] if tabular else 0, -position), mode(widths)

    fits = {delimiter: fit(delimiter) for delimiter in DELIMITERS}
    delimiter = max(fits, key=lambda each: fits[each][0])
    stretches = parse_strictly(chain([first], blocks), delimiter, fits[delimiter][1], label)
    return _below_header(stretches, label, expected)


def workbook_grid(stream: IO[bytes], label: str, expected: Collection[str]) -> Grid:
    """Read the sheet that has most of the expected columns; among equals, the first that looks a table."""
    import openpyxl

    refuse_oversize(sum(member.file_size for member in zipfile.ZipFile(stream).infolist()), label)
    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)

    def rows_of(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()
        return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())

    def fit(sheet: Any) -> tuple[int, bool, bool, bool]:
        rows = list(islice(rows_of(sheet), HEADER_SEARCH_ROWS))
        filled = [_filled(row) for row in rows]
        tabular = sum(count > 1 for count in filled) > 1
        return _find_header(rows, expected)[1], sheet.sheet_state == "visible", tabular, any(filled)

    grid = _below_header(
        _stretches(enumerate(rows_of(max(workbook.worksheets, key=fit)), 1)), label, expected
    )
    # A workbook stores no trailing empty cells.
    return Grid(grid.header, (rows.padded(len(grid.header)) for rows in grid.rows))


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
    rows = ((number, [record.get(key, "") for key in header]) for number, record in records.items())
    return Grid(header, chain.from_iterable(_stretches(rows)))


def _json_text(value: object) -> str:
    return (
        "|".join(map(_json_text, value)) if isinstance(value, list) else "" if value is None else str(value)
    )


def _stretches(rows: Iterable[Row]) -> Iterator[list[Rows]]:
    return map(from_lists, batches(rows, _STRETCH_ROWS))


def _below_header(stretches: Iterator[list[Rows]], label: str, expected: Collection[str]) -> Grid:
    top: list[Rows] = []
    while count(top) < HEADER_SEARCH_ROWS and (stretch := next(stretches, None)):
        top += stretch
    head = as_lists(top, HEADER_SEARCH_ROWS)
    if not any(_filled(row) for _, row in head):
        raise DataError(f"{label} is empty. It needs a header and at least one row.")
    position, matched = _find_header([row for _, row in head], expected)
    (number, header), below = head[position], [row for _, row in head[position + 1 :]]
    if not matched and _holds_values(header, below):
        raise DataError(
            f"{label} has no header: row {number} holds values, such as {header[0][:40]!r}, where the names "
            "of its columns should be. Add a row of names above it."
        )
    top = [rows.without(np.flatnonzero(rows.numbers <= number)) for rows in top]
    return Grid([name.strip() for name in header], chain(top, chain.from_iterable(stretches)))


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
