"""Views, sexes and ages, from the words of a table."""

import math
import re
from collections.abc import Callable

import pandas as pd

from curate.corpora.notices import count_rows, count_words
from curate.corpora.recipe import Recipe
from curate.corpora.words import MISSING, SEX_WORDS, VIEW_WORDS, fold, fold_whole, map_distinct, meanings
from curate.images.views import view_of
from curate.schema import OLDEST_AGE, Notice

_AGE = re.compile(r"(-?\d{1,6}(?:[.,]\d+)?) ?(y|yo|yrs?|years?|m|mo|months?|w|weeks?|d|days?)?")
# 000Y is what anonymisers leave in DICOM's PatientAge.
_NO_AGE = MISSING | {"unknown", "000y"}
_UNITS_IN_A_YEAR = {"y": 1, "m": 12, "w": 52.18, "d": 365.25}


def views(recipe: Recipe, rows: pd.DataFrame, notices: list[Notice]) -> pd.Series:
    words = dict.fromkeys(MISSING, recipe.default_view or "unknown") | meanings(VIEW_WORDS, recipe.views)
    return _translate(rows, "view", lambda cell: words.get(fold(cell)) or view_of(cell), "views", notices)


def sexes(recipe: Recipe, rows: pd.DataFrame, notices: list[Notice]) -> pd.Series:
    words = dict.fromkeys(MISSING, "unknown") | meanings(SEX_WORDS, recipe.sexes)
    return _translate(rows, "sex", lambda cell: words.get(fold(cell)), "sexes", notices)


def ages(recipe: Recipe, rows: pd.DataFrame, notices: list[Notice]) -> pd.Series:
    cells = _cells(rows, "age")
    parsed = map_distinct(cells, parse_age, "float64")
    blank = map_distinct(cells, lambda cell: fold(cell) in _NO_AGE, "boolean")
    message = "an age that is not a number of years, months, weeks or days. The age there is unknown."
    notices += count_words("unknown_age", rows, cells[parsed.isna() & ~blank], message)
    impossible = (parsed < recipe.youngest_age) | (parsed > OLDEST_AGE)
    message = f"an age outside {recipe.youngest_age} to {OLDEST_AGE} years. The age there is unknown."
    notices += count_rows("impossible_age", rows, impossible, message)
    return parsed.mask(impossible).astype("Int16")


TRANSLATORS = {"view": views, "age": ages, "sex": sexes}


def parse_age(cell: str) -> float:
    """Completed years, from `58`, `58,5`, `058Y` or `7 months`; NaN from anything else."""
    match = _AGE.fullmatch(fold(cell))
    if match is None or fold(cell) in _NO_AGE:
        return math.nan
    return math.floor(float(match[1].replace(",", ".")) / _UNITS_IN_A_YEAR[(match[2] or "y")[0]])


def ages_from_dates(imaged: pd.Series, earlier: pd.Series, age_then: pd.Series | None = None) -> pd.Series:
    """Ages as text: the years between two dates, plus the age at the earlier one if that is not a birth.

    A cell that cannot be read comes through in place of the age, so that `ages` reports it.
    """
    parts: list[tuple[pd.Series, Callable[[str], float], int]] = [(imaged, _year, 1), (earlier, _year, -1)]
    if age_then is not None:
        parts.append((age_then, parse_age, 1))
    total, unreadable = pd.Series(0.0, index=imaged.index), pd.Series("", index=imaged.index, dtype="str")
    for cells, parse, sign in parts:
        values = map_distinct(cells, parse, "float64")
        total += sign * values
        filled = map_distinct(cells.fillna(""), lambda cell: fold(cell) not in MISSING, "bool")
        unreadable = unreadable.mask(values.isna() & filled, "from " + cells)
    return total.astype("Int32").astype("str").fillna(unreadable)


def _year(date: str) -> float:
    """The year of `20140915`, `2014-09-15`, `15/09/2014` or `2014.0`. MIMIC shifts dates past 2100."""
    match = re.search(r"(?<!\d)(1[89]|2[0-3])\d\d", fold_whole(date))
    return int(match[0]) if match else math.nan


def _translate(
    rows: pd.DataFrame, column: str, meaning: Callable[[str], str | None], key: str, notices: list[Notice]
) -> pd.Series:
    cells = _cells(rows, column)
    values = map_distinct(cells, meaning, "str")
    problem = f"a {column} word that the recipe does not list. The {column} there is unknown."
    remedy = f"Add the word to `{key}`."
    notices += count_words(f"unknown_{column}", rows, cells[values.isna()], f"{problem} {remedy}")
    return values.mask(values == "unknown")


def _cells(rows: pd.DataFrame, column: str) -> pd.Series:
    return rows[column].fillna("") if column in rows else pd.Series("", index=rows.index, dtype="str")
