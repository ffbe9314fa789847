"""A table's rows, held by column in Arrow, and the one parser that makes them from CSV text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from curate.corpora.table_text import LONGEST_LINE
from curate.errors import DataError
from curate.execution import Threads

Row = tuple[int, list[str]]
"""The number that a spreadsheet would show beside a row, and its cells."""

_OPEN_CELL = rb'"(?:[^"]++|"")*+'


@dataclass(frozen=True)
class Rows:
    """Rows that have the same number of cells. A stretch of a ragged table is a list of these."""

    numbers: np.ndarray
    columns: list[pa.Array]

    def without(self, positions: np.ndarray) -> "Rows":
        if not len(positions):
            return self
        kept = np.delete(np.arange(len(self.numbers)), positions)
        return Rows(self.numbers[kept], [column.take(kept) for column in self.columns])

    def padded(self, width: int) -> "Rows":
        blank = pa.repeat(pa.scalar("", pa.large_string()), len(self.numbers))
        return Rows(self.numbers, self.columns + [blank] * (width - len(self.columns)))

    def reading(self, cells: Iterable[str]) -> np.ndarray:
        """The positions of the rows that begin with these cells, spaces aside."""
        positions = np.arange(len(self.numbers))
        for column, cell in zip(self.columns, cells, strict=False):
            same = pc.equal(pc.utf8_trim_whitespace(column.take(positions)), cell)
            if not len(positions := positions[np.asarray(same)]):
                break
        return positions


def from_lists(rows: Iterable[Row]) -> list[Rows]:
    by_width: dict[int, list[Row]] = defaultdict(list)
    for number, cells in rows:
        by_width[len(cells)].append((number, cells))
    return [
        Rows(np.array(numbers), [pa.array(column, pa.large_string()) for column in zip(*cells, strict=True)])
        for numbers, cells in (zip(*alike, strict=True) for alike in by_width.values())
    ]


def as_lists(stretch: list[Rows], last: int) -> list[Row]:
    """The rows up to number `last`, in order."""
    listed: list[Row] = []
    for rows in stretch:
        numbers = rows.numbers[rows.numbers <= last].tolist()
        columns = [column[: len(numbers)].to_pylist() for column in rows.columns]
        listed += [(number, [column[at] for column in columns]) for at, number in enumerate(numbers)]
    return sorted(listed)


def parse(text: bytes, delimiter: str, width: int = 1) -> list[Rows]:
    """Rows that are not `width` cells wide are set aside by Arrow, and parsed again with their like."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def columns_of(text: bytes, width: int) -> list[pa.Array]:
        names = [*map(str, range(width))]
        table = csv.read_csv(
            pa.py_buffer(text or b"\n"),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
        return [column.chunk(0) for column in table.combine_chunks().columns] if len(table) else []

    usual = columns_of(text, width)
    stretch = [
        Rows(1 + np.array([*lines]), columns_of("\n".join([*lines.values(), ""]).encode(), other))
        for other, lines in others.items()
    ]
    if usual:
        aside = [position for lines in others.values() for position in lines]
        stretch.append(Rows(1 + np.delete(np.arange(len(usual[0]) + len(aside)), aside), usual))
    return stretch


def parse_strictly(blocks: Iterator[bytes], delimiter: str, width: int, label: str) -> Iterator[list[Rows]]:
    """Arrow parses one block on a second thread, while this one checks the next."""
    texts, before = _paired_texts(blocks, delimiter), 0
    for stretch, is_paired in Threads().map(lambda text: (parse(text[0], delimiter, width), text[1]), texts):
        if not is_paired:
            raise DataError(
                f"{label}, row {before + count(stretch)}: a quotation mark is unmatched, or the file is cut "
                "short. Correct the row, or get the file again."
            )
        yield [Rows(before + rows.numbers, rows.columns) for rows in stretch]
        before += count(stretch)


def _paired_texts(blocks: Iterator[bytes], delimiter: str) -> Iterator[tuple[bytes, bool]]:
    """Arrow forgives a stray quotation mark by merging rows, so the text ends at one, marked False."""
    # A mark opens a cell that another closes, or stands inside a cell as it does in `5" nodule`.
    inside = rb"[^%b\r\n]" % delimiter.encode()
    paired = re.compile(rb'(?:[^"]++|(?<=%b)"|%b"(?!%b))*+' % (inside, _OPEN_CELL, inside))
    text, sound = b"", 0
    for block in blocks:
        text += block
        sound = paired.match(text, sound).end()  # type: ignore[union-attr]
        if sound == len(text):
            yield text, True
            text, sound = b"", 0
        elif len(text) - sound > LONGEST_LINE or not re.fullmatch(_OPEN_CELL, text[sound:]):
            break
    if text:
        yield text[:sound] + b"x", False


def count(stretch: list[Rows]) -> int:
    return sum(len(rows.numbers) for rows in stretch)
