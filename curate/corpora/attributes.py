"""Attributes, such as race or site: tidying their cells, and judging what kind of thing each column is."""

import re
import unicodedata

import numpy as np
import pandas as pd

from curate.corpora.words import MISSING, VALUE_WORDS, fold, map_distinct, meanings
from curate.groups import commonest_first
from curate.schema import Attribute, Notice

MOST_CATEGORIES = 100
# With no more values than this, numbers are codes or grades, and each is a group.
MOST_CODES = 12
_LONGEST_CATEGORY = 60
_PREFIX = "attribute:"
# "None" is an answer to a question such as insurance.
_BLANK = (MISSING - {"none"}) | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
# Under 10,000 however it is written, since a longer number may be an ID.
_NUMBER = r"[+-]?(?:(?:0|[1-9]\d{0,3})(?:[.,]\d+)?|\.\d+|\d(?:[.,]\d+)?[eE](?:-\d+|\+?0?[0-3]))"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_IDENTIFYING_CELL = "(?i)" + "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}",
        rf"\d[ -]?{_MONTH}[ -]?\d\d|\b{_MONTH} \d\d?,? \d{{4}}|^(?:19|20)\d\d[01]\d[0-3]\d$",
        r"^(?:dr|mr|mrs|ms|miss|prof)\.? \S|[a-z]\^[a-z]|\S@\S+\.\S",  # people
        r"^[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}$|^\d+ .*\b(?:street|st|road|rd|avenue|ave|lane)\b",  # places
        r"\w \w+ \w+\.$",  # prose
    ]
)
_IDENTIFYING_NAME = re.compile(
    r"(?:^|patient|subject|first|middle|last|given|family|full|maiden|pt|pat|kin|sur|fore|vor|nach)s?_?names?$"
    r"|birth(?!_?weight)|geburt|address|post_?code|postal|phone|e_?mail|accession|physician|doctor|radiologist"
    r"|referrer|consultant|clinician|report(?!ed)|impression|conclusion|date$|datetime|(?:report|sign|read)ed_?by"
    r"|(?:^|_)(?:initials|mrn|ssn|nhs|dob|dod|born|date|street|city|town|zip\w*|notes?|comments?|remarks?|text"
    r"|sentence|nom|prenom|nombre|apellidos?|nome)(?:_|$)"
)
_NAME_OF_AN_ID = re.compile(r"(?:^|_)(?:id|no|nr|num|name)$|(?:number|uid)$")
_FEWEST_NAMES = 6


def source_column(name: str) -> str:
    """The name under which a reader hands over an attribute."""
    return _PREFIX + name


def cells(rows: pd.DataFrame) -> pd.DataFrame:
    """The attributes among a reader's columns, tidied, under their own names."""
    columns = {name.removeprefix(_PREFIX): tidy(rows[name]) for name in rows if name.startswith(_PREFIX)}
    return pd.DataFrame(columns, index=rows.index)


def tidy(column: pd.Series) -> pd.Series:
    """Blanks become null, and spellings that differ only in case, spaces or the like become the commonest."""

    def plain(cell: str) -> str:
        return re.sub(r"^(\d+)[.,]0$", r"\1", " ".join(cell.split()))

    def key(cell: str) -> str:
        return unicodedata.normalize("NFKC", plain(cell)).casefold().removesuffix(".")

    spellings: dict[str, str | None] = dict.fromkeys(_BLANK)
    for cell in commonest_first(column).index:
        spellings.setdefault(key(cell), plain(cell))
    return map_distinct(column, lambda cell: spellings[key(cell)], "str")


def classify(name: str, column: pd.Series, patients: pd.Series) -> tuple[Attribute, pd.Series]:
    """The attribute, and its column as it is stored."""
    if is_text(name, column, patients):
        return Attribute(name=name, kind="text"), column
    if _are_numbers(pd.Series(column.dropna().unique(), dtype="str")):
        parsed = pd.to_numeric(column.str.replace(",", "."), errors="coerce").astype("float64")
        return Attribute(name=name, kind="number"), parsed.where(np.isfinite(parsed))
    return Attribute(name=name), column


def is_text(name: str, column: pd.Series, patients: pd.Series) -> bool:
    """Whether a column is free text, or might identify someone."""
    values = pd.Series(column.dropna().unique(), dtype="str")
    if len(values) and set(map(fold, values[:20])) <= meanings(VALUE_WORDS).keys():
        return False
    personal = len(values) > patients[column.notna()].nunique() / 2
    if _IDENTIFYING_NAME.search(name) or (personal and _NAME_OF_AN_ID.search(name)):
        return True
    if _are_numbers(values):
        return False
    return (
        (personal and (len(values) > MOST_CODES or _name_people(values, column.notna().sum())))
        or len(values) > MOST_CATEGORIES
        or bool((values.str.contains(_IDENTIFYING_CELL) | (values.str.len() > _LONGEST_CATEGORY)).any())
    )


def _are_numbers(values: pd.Series) -> bool:
    """A stray word, such as `about 30`, does not stop a column from being numbers."""
    numbers = int(values.str.fullmatch(_NUMBER).sum())
    return numbers > max(MOST_CODES, 4 * (len(values) - numbers))


def _name_people(values: pd.Series, rows: int) -> bool:
    """Whether the values of a few patients look like their long numbers or their names."""
    if values.str.contains(r"\d(?:[ -]?\d){4}").all():
        return True
    words = values.str.fullmatch(r"\D+").all() and len(values) > 2
    return bool(words and (values.str.contains(" ").all() or len(values) == rows >= _FEWEST_NAMES))


def not_numbers(name: str, cells: pd.Series, stored: pd.Series) -> list[Notice]:
    """Name the few cells that were lost in storing a column as numbers."""
    if (odd := cells[stored.isna()].dropna()).empty:
        return []
    message = f"[image has|images have] a value of {name} that is not a number, and is stored as null."
    return [Notice("attribute_not_number", len(odd), message, tuple(repr(c[:60]) for c in odd.unique()[:3]))]
