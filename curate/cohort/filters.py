"""`--where` and `--one-per-patient`: which rows the user's study leaves out."""

import operator
import re

import numpy as np
import pandas as pd

from curate.cohort.splits import draw
from curate.conditions import NULL, Condition
from curate.corpora.words import SEX_WORDS, SPLIT_WORDS, VALUE_WORDS, VIEW_WORDS, fold, map_distinct, meanings
from curate.errors import UsageError
from curate.schema import UNCERTAIN, Notice, Schema, age_groups
from curate.vocabulary import did_you_mean, name_of

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {"sex": SEX_WORDS, "view": VIEW_WORDS, "split": SPLIT_WORDS}
_LABEL_CODES = {"positive": "1", "negative": "0", "uncertain": str(UNCERTAIN), "unknown": NULL}
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d+)?")
_NOT_FILTERABLE = ("excluded", "status", "detail")
# A build with images learns these from the files, where the table lacks them.
FROM_FILES = ("view", "age", "sex", "original_width", "original_height")


def meets(table: pd.DataFrame, condition: Condition) -> pd.Series:
    """True or false for each row; null where its value is unknown and the condition does not name null."""
    cells = _cells(table, condition)
    if condition.operator in _ORDERS:
        met = _ORDERS[condition.operator](_numbers(cells, condition), float(condition.values[0]))
        return met.astype("boolean").mask(cells.isna())
    matches = _matches(cells, condition)
    listed = pd.concat(matches.values(), axis=1).any(axis=1)
    met = (listed if condition.operator == "=" else ~listed).astype("boolean")
    return met.mask(cells.isna() & ~listed)


def failed_condition(table: pd.DataFrame, conditions: list[Condition], *, hopeful: bool = False) -> pd.Series:
    """The first condition that each row fails, or null. If `hopeful`, a file may yet supply the value."""
    failed = pd.Series(index=table.index, dtype="str")
    for condition in reversed(conditions):
        may_come = hopeful and condition.column in (*FROM_FILES, "age_group")
        if not may_come or condition.column in table or condition.column == "age_group":
            undecided = _cells(table, condition).isna() & may_come
            failed[~(meets(table, condition).fillna(False) | undecided)] = str(condition)
    return failed


def surplus_images(kept: pd.DataFrame, seed: int) -> pd.Index:
    """All but one image of each patient. The one is drawn blind to its labels, and from test if it can be."""
    lots = pd.Series(draw(("one:" + kept["image_id"]).tolist(), seed), index=kept.index)
    lots += kept["split"].map({"test": 0, "validation": 1, "train": 2}).astype("float64")
    in_order = kept.loc[lots.sort_values(kind="stable").index, "patient_id"]
    return in_order.index[in_order.duplicated()]


def filter_notices(table: pd.DataFrame, conditions: list[Condition], schema: Schema) -> list[Notice]:
    """Of the two ways in which a filter drops more, or less, than its author meant."""
    notices = []
    for condition in conditions:
        shown = condition.without_identifiers(schema)
        cells = _cells(table, condition)
        if unknown := int(((table["detail"] == str(condition)) & cells.isna()).sum()):
            message = f"[row was|rows were] left out by {shown} for having no {condition.column}."
            notices.append(Notice("filter_unknown", unknown, message))
        if condition.operator not in _ORDERS:
            matches = _matches(cells, condition)
            absent = [value for value, rows in matches.items() if not rows.any() and value.lower() != NULL]
            message = f"value[|s] of {shown} matched no row. Check the spelling."
            notices += Notice.of("filter_unmatched", absent, message)
    return notices


def commonest_values(table: pd.DataFrame, condition: Condition) -> str:
    values = _cells(table, condition).value_counts().index[:8]
    return ", ".join(str(value)[:40] for value in values) or "all unknown"


def _cells(table: pd.DataFrame, condition: Condition) -> pd.Series:
    if condition.column == "age_group":
        return age_groups(table["age"])
    columns = [name for name in table if name not in _NOT_FILTERABLE]
    for name in (condition.column, name_of(condition.column)):
        if name in columns:
            return table[name]
    known = ", ".join(name for name in columns if table[name].dtype != "Int8")
    raise UsageError(
        f"--where {str(condition)[:80]!r}: there is no column {condition.column}."
        f"{did_you_mean(condition.column, columns)} The columns are {known}, and the corpus's findings. "
        "Add another with --join, or under `table.columns.attributes` in the recipe."
    )


def _numbers(cells: pd.Series, condition: Condition) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype("float64")
    if words := [cell for cell in cells.dropna().unique() if not _NUMBER.fullmatch(fold(cell))]:
        raise UsageError(
            f"--where {str(condition)!r} compares numbers, and {condition.column} holds words, such as "
            f"{words[0][:40]!r}. List the values instead, as in {condition.column}=A,B."
        )
    return map_distinct(cells, lambda cell: float(fold(cell)), "float64")


def _matches(cells: pd.Series, condition: Condition) -> dict[str, pd.Series]:
    """The rows that have each of the condition's values, whatever its case."""
    if cells.dtype == "Int8":
        spellings = {word: _LABEL_CODES[meaning] for word, meaning in meanings(VALUE_WORDS).items()}
    else:
        spellings = meanings(_SPELLINGS.get(condition.column, {}))
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    comparable = cells.astype("float64") if is_numeric else map_distinct(cells, _plain, "str")
    matches = {}
    for value in condition.values:
        meant = spellings.get(fold(value), value).casefold()
        if meant == NULL or (meant == "unknown" and spellings):
            matches[value] = cells.isna()
        elif is_numeric and not _NUMBER.fullmatch(meant):
            raise UsageError(
                f"--where {str(condition)[:80]!r}: {condition.column} holds numbers; got {value!r}."
            )
        else:
            same = comparable == (float(meant) if is_numeric else _plain(meant))
            matches[value] = pd.Series(np.asarray(same, bool), index=cells.index)
    return matches


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
