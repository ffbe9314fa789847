"""The one reader of users' tables: CSV, TSV, Parquet, xlsx and JSON Lines, as people save them.

Every cell comes back as text, blanks as "". The index is the row's number as a spreadsheet would show it.
"""

import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from curate.corpora.grids import Grid, delimited_grid, json_lines_grid, workbook_grid
from curate.corpora.rows import Rows
from curate.corpora.table_text import OPENERS, unpacked
from curate.errors import DataError, UsageError
from curate.execution import Threads
from curate.images.source import SourceFile
from curate.vocabulary import word_key

TableFile = str | Path | SourceFile
ColumnNames = Mapping[str, str | Sequence[str]]
TABLE_SUFFIXES = tuple(
    kind + compression
    for kind in (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl")
    for compression in ("", ".zip", *OPENERS)
)
_GRIDS = {"xlsx": workbook_grid, "xlsm": workbook_grid, "jsonl": json_lines_grid, "json": json_lines_grid}
_Chooser = Callable[[list[str]], dict[str, int]]


def read_table(file: TableFile, expect: Collection[str] = ()) -> pd.DataFrame:
    """Read every column, under its own name. Names in `expect` help to tell the header from titles."""
    label = label_of(file)
    table = _read(file, expect, lambda header: _every_column(header, label))
    padding = [name for name in table if name.startswith("Unnamed: ") and not (table[name] != "").any()]
    return table.drop(columns=padding)


def read_columns(file: TableFile, required: ColumnNames, optional: ColumnNames | None = None) -> pd.DataFrame:
    """Read only some columns. Each key names a column of the result, and its value the file's names for it.

    Names match whatever their case, spacing and punctuation. An absent optional column is left out.
    """
    wanted = {
        key: [names] if isinstance(names, str) else list(names)
        for key, names in {**required, **(optional or {})}.items()
    }
    label = label_of(file)

    def choose(header: list[str]) -> dict[str, int]:
        found = {key: _position(header, names, label) for key, names in wanted.items()}
        if absent := [wanted[key][0] for key in required if found[key] is None]:
            raise DataError(_lacks(label, absent, header))
        return {key: position for key, position in found.items() if position is not None}

    return _read(file, [name for names in wanted.values() for name in names], choose)


def find_column(table: pd.DataFrame, name: str, file: TableFile) -> str:
    """Return the table's own spelling of a column's name, or stop and list the columns that it has."""
    position = _position(list(table.columns), [name], label_of(file))
    if position is None:
        raise DataError(_lacks(label_of(file), [name], list(table.columns)))
    return table.columns[position]


def label_of(file: TableFile) -> str:
    return str(file) if isinstance(file, str | Path) else str(file.path)


def stored_bytes(file: TableFile) -> IO[bytes]:
    """Open a file as it is stored. One on disk is not loaded whole, since a table can run to gigabytes."""
    if isinstance(file, SourceFile) and file.zip_member is not None:
        return io.BytesIO(file.read())
    path = Path(file.location if isinstance(file, SourceFile) else file)
    if not path.is_file():
        raise UsageError(
            f"{label_of(file)} is not a file. Give the path of a CSV, TSV, Parquet or xlsx table."
        )
    try:
        return path.open("rb")
    except OSError as error:
        raise DataError(
            f"{label_of(file)} cannot be opened ({error.strerror}). Check its permissions, and close it in "
            "any spreadsheet."
        ) from None


@contextmanager
def opened(file: TableFile) -> Iterator[tuple[IO[bytes], str]]:
    """Yield a file's decompressed stream and name, and turn what goes wrong in reading it into advice."""
    label = label_of(file)
    try:
        with stored_bytes(file) as stream:
            yield unpacked(stream, label)
    except UnicodeDecodeError:
        raise DataError(f"{label} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.") from None
    except (
        *(OSError, EOFError, KeyError, ParseError, NotImplementedError),
        *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException),
    ) as error:
        raise DataError(
            f"{label} is damaged, or is not what its name says ({error}). Download or save it again."
        ) from None


def _read(file: TableFile, expected: Collection[str], choose: _Chooser) -> pd.DataFrame:
    label = label_of(file)
    with opened(file) as (stream, name):
        if name.endswith((".xls", ".ods", ".numbers")):
            raise DataError(f"{label} is in a format that curate does not read. Save it as .xlsx or .csv.")
        if name.endswith((".parquet", ".pq")):
            return _read_parquet(stream, choose)
        read_grid = _GRIDS.get(name.rpartition(".")[2], delimited_grid)
        grid = read_grid(stream, label, expected)
        return _collect(grid, choose(grid.header), label)


def _collect(grid: Grid, positions: dict[str, int], label: str) -> pd.DataFrame:
    numbers = [np.empty(0, int)]
    chunks: dict[str, list[pa.Array]] = {key: [] for key in positions}
    for rows in grid.rows:
        rows = _data_rows(rows, grid.header, label)
        numbers.append(rows.numbers)
        for key, position in positions.items():
            chunks[key].append(rows.columns[position])
    columns = {key: pa.chunked_array(chunks.pop(key), pa.large_string()) for key in positions}
    return _frame(columns, np.concatenate(numbers)).sort_index()


def _data_rows(rows: Rows, header: list[str], label: str) -> Rows:
    rows = rows.without(rows.reading(repeat("")))
    named = max(position for position, name in enumerate(header, 1) if name)
    beyond = Rows(rows.numbers, rows.columns[len(header) :])
    ragged = (
        rows.numbers if len(rows.columns) < named else np.delete(rows.numbers, beyond.reading(repeat("")))
    )
    if len(ragged):
        raise DataError(
            f"{label}, row {ragged[0]}: the header has {named} cells and this row has {len(rows.columns)}. "
            "Correct the row, or delete it if it is a note or a total. If it is the last, the file may be "
            "cut short."
        )
    rows = rows.padded(len(header))
    # Tables that were joined end to end repeat their header.
    return rows.without(rows.reading(header)) if len(header) > 1 else rows


def _read_parquet(stream: IO[bytes], choose: _Chooser) -> pd.DataFrame:
    file = pq.ParquetFile(io.BytesIO(stream.read()))
    names = [field.name for field in file.schema_arrow if _is_text_like(field.type)]
    positions = choose([name.strip() for name in names])
    table = file.read(list({names[position] for position in positions.values()}))
    columns = {key: _as_text(table[names[position]]) for key, position in positions.items()}
    return _frame(columns, np.arange(1, table.num_rows + 1))


def _is_text_like(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = kind.value_type
    return not (pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
    elif pa.types.is_floating(column.type):
        # Arrow writes 1e+10 for whole numbers that are still exact.
        cells = column.to_pylist()
        column = pa.chunked_array([[_number_text(cell) for cell in cells]], pa.string())
    return column.cast(pa.large_string()).fill_null("")


def _number_text(number: float | None) -> str:
    return "" if number is None or number != number else f"{number:.15g}"


def _frame(columns: dict[str, pa.ChunkedArray], numbers: np.ndarray) -> pd.DataFrame:
    """Empties `columns` as it goes, so that only two columns are ever held twice."""
    keys = list(columns)
    cells = Threads(2).map(lambda key: pc.utf8_trim_whitespace(columns.pop(key).combine_chunks()), keys)
    trimmed = {key: pd.array(column, dtype="str") for key, column in zip(keys, cells, strict=True)}
    return pd.DataFrame(trimmed, index=pd.Index(numbers, dtype="int64"))


def _every_column(header: list[str], label: str) -> dict[str, int]:
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise DataError(f"{label} has more than one column named {repeated[0]!r}. Rename all but one.")
    return {name: position for position, name in enumerate(names)}


def _position(header: list[str], names: list[str], label: str) -> int | None:
    for name in names:
        exact = [position for position, found in enumerate(header) if found == name]
        loose = [position for position, found in enumerate(header) if word_key(found) == word_key(name)]
        if len(exact or loose) > 1:
            raise DataError(f"{label} has more than one column named {name!r}. Rename all but one.")
        if loose:
            return (exact or loose)[0]
    return None


def _lacks(label: str, absent: list[str], header: list[str]) -> str:
    found = ", ".join(repr(name[:40]) for name in header[:40] if name)
    return (
        f"{label} has no column {' or '.join(map(repr, absent))}. Its columns are {found}. "
        "Check that this is the right table, and restore the column or correct its name. If those are the "
        "first row's values, the table has no header: add one above it."
    )
