"""Identifiers of images, patients and studies: taken from paths, and checked for a spreadsheet's damage."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curate.corpora.words import fold_whole, map_distinct
from curate.errors import DataError

IMAGE_SUFFIXES = r"(?i)(?:\.(?:png|jpe?g|dcm|dicom|tiff?|bmp|webp|jp2))+$"
_SCIENTIFIC = r"\d([.,]\d+)?[eE]\+\d+"
# A spreadsheet keeps 15 digits of a number and writes zeros for the rest.
_ROUNDED = r"[1-9]\d{14}0{6,}"


def place(row: pd.Series) -> str:
    """Row 0 stands for a file that is no table, such as an image that was listed."""
    return f"{row['file']}, row {row['row']}".removesuffix(", row 0")


def refuse_rows(rows: pd.DataFrame, faulty: pd.Series, column: str, problem: str) -> None:
    """Stop at the first faulty row. `problem` follows the cell's value in the message."""
    if count := int(faulty.sum()):
        first = rows[faulty].iloc[0]
        others = f" ({count:,} rows are like this.)" if count > 1 else ""
        raise DataError(f"{place(first)}: {first[column][:120]!r} {problem}{others}")


def stems(paths: pd.Series) -> pd.Series:
    """Paths with forward slashes and without image suffixes."""
    paths = paths.str.replace("\\", "/", regex=False).str.replace(r"/(?:\.?/)+", "/", regex=True)
    return paths.str.removeprefix("./").str.replace(IMAGE_SUFFIXES, "", regex=True)


def path_ends(paths: pd.Series, count: int) -> pd.Series:
    parts = pc.split_pattern(pa.array(paths, pa.string()), "/", max_splits=count, reverse=True)
    too_deep = pc.greater(pc.list_value_length(parts), count)
    ends = pc.binary_join(pc.if_else(too_deep, pc.list_slice(parts, 1), parts), "/")
    return pd.Series(pd.array(ends, dtype="str"), index=paths.index)


def image_ids(rows: pd.DataFrame, column: str, path_parts: int | None, *, apart: bool = False) -> pd.Series:
    """Turn file names or paths into IDs: the last `path_parts` components, or all, less image suffixes.

    With `apart`, different paths that end alike take as many more components as tell them apart. No other
    ID changes, so a new file renames nothing but its namesake.
    """
    whole = stems(rows[column])
    paths = path_ends(whole, path_parts) if path_parts else whole
    if apart and path_parts and paths.duplicated().any():
        whole = whole.str.removeprefix("/")
        while (alike := whole.groupby(paths).transform("nunique") > 1).any():
            path_parts += 1
            paths = paths.mask(alike, path_ends(whole, path_parts))
    refuse_rows(
        rows,
        paths.str.contains(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)"),
        column,
        "leads outside the source. Write paths relative to --source, or set `table.path_parts` in the "
        "recipe to use only the last components of each.",
    )
    return paths


def from_paths(paths: pd.Series, pattern: str) -> pd.Series:
    """What a pattern, or its first named group, first matches in each path; "" where it does not.

    Arrow's matcher takes linear time, which matters as `--like` runs a stranger's recipe.
    """
    try:
        groups = pc.extract_regex(
            pa.array(paths.str.replace("\\", "/", regex=False), pa.string()),
            pattern if "(?P<" in pattern else f"(?P<whole>{pattern})",
        )
    except pa.ArrowInvalid as error:
        raise DataError(
            f"The recipe's `table.from_path` has {pattern!r}, which cannot be used ({error}). Give a regular "
            "expression in which each group is (?:...) or (?P<name>...)."
        ) from None
    return pd.Series(pd.array(pc.struct_field(groups, 0).fill_null(""), dtype="str"), index=paths.index)


def checked_ids(rows: pd.DataFrame, column: str) -> pd.Series:
    """Return the column without the `.0` that whole numbers gain in a column of floats."""
    cells = rows[column]
    refuse_rows(
        rows,
        cells.str.fullmatch(f"{_SCIENTIFIC}|{_ROUNDED}"),
        column,
        f"is not a usable {column.replace('_id', ' ID')}: a spreadsheet took it for a number and rounded it, "
        "so different IDs can no longer be told apart. Use the original file, or import that column as text.",
    )
    if cells.str.endswith((".0", ",0")).any():
        return cells.str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)
    return cells


def numeric_ids(rows: pd.DataFrame, column: str) -> pd.Series:
    """`checked_ids` for a corpus that numbers them, where `01234` and `1,234` are 1234."""
    cells = checked_ids(rows, column)
    return cells if cells.str.fullmatch(r"[1-9]\d*").all() else map_distinct(cells, fold_whole, "str")
