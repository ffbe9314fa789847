"""Bringing together what a corpus spreads over several tables or rows."""

import pandas as pd

from curate.corpora.identifiers import refuse_rows
from curate.corpora.locating import CorpusFiles
from curate.corpora.notices import count_rows

MASK = r"\d+(?: +\d+)+"
_PLACE = ("file", "row")


def left_join(rows: pd.DataFrame, other: pd.DataFrame, key: str, supplies: str | None = None) -> pd.DataFrame:
    """Add `other`'s columns to `rows`, null where it has no match. Rows that disagree are refused.

    `supplies` names what `other` is the source of, such as `labels`, so that warnings can point into it.
    """
    values = [column for column in other if column not in _PLACE]
    distinct = other.drop_duplicates(values)
    problem = "is listed twice with different values. Delete the row that is wrong."
    refuse_rows(distinct, distinct.duplicated(key), key, problem)
    added = distinct[values]
    if supplies:
        added = added.assign(**{f"{supplies}:{part}": distinct[part].astype("str") for part in _PLACE})
    return rows.merge(added, on=key, how="left")


def join_labels(files: CorpusFiles, rows: pd.DataFrame, labels: pd.DataFrame, key: str) -> pd.DataFrame:
    """`left_join` for a table of labels, with a warning about the rows that it lacks."""
    message = "no row in the table of labels. The findings there are unknown, not negative."
    files.notices += count_rows("no_labels", rows, ~rows[key].isin(labels[key]), message)
    return left_join(rows, labels, key, supplies="labels")


def placed_at(rows: pd.DataFrame, supplied: str) -> pd.DataFrame:
    """`rows` with the file and row of the table that supplied something, where that was joined on."""
    if f"{supplied}:file" not in rows:
        return rows
    return rows.assign(
        **{part: rows[f"{supplied}:{part}"].fillna(rows[part].astype("str")) for part in _PLACE}
    )


def gather_labels(rows: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Fold a row for each label or box into a row for each image, or for each of its readers."""
    others = [column for column in rows if column not in ("labels", *_PLACE)]
    rows = rows.assign(labels=rows["labels"].astype(object) + separator)
    lists = rows.groupby(others, sort=False)["labels"].transform("sum")
    return rows.assign(labels=lists.astype("str")).drop_duplicates(others)


def mask_as_flag(cells: pd.Series) -> pd.Series:
    """1 for a run-length mask, and 0 for the `-1` of an image that has none."""
    return cells.mask(cells.str.fullmatch(MASK), "1").replace(r"^-1([.,]0)?$", "0", regex=True)


def masks_as_flags(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Fold a row for each run-length mask into a row for each image."""
    flags = {name: mask_as_flag(rows[name]) for name in columns}
    return rows.assign(**flags).drop_duplicates([column for column in rows if column not in _PLACE])
