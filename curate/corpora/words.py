"""The words that tables use for views, sexes, label values and nothing at all. Recipes add their own."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

import pandas as pd

MISSING = frozenset({"", "nan", "none", "null", "na", "n/a", "#n/a", "<na>", "-"})

VIEW_WORDS = {
    "PA": ["PA", "P-A", "P/A", "P.A.", "posteroanterior", "postero-anterior", "posterior-anterior"],
    "AP": ["AP", "A-P", "A/P", "A.P.", "anteroposterior", "antero-posterior", "anterior-posterior"],
    "LATERAL": ["lateral", "lat", "L", "LL", "RL"],
    "OTHER": ["other"],
    "unknown": ["unknown", "unk", "frontal"],
}
SEX_WORDS = {
    "F": ["F", "female", "woman"],
    "M": ["M", "male", "man"],
    "unknown": ["O", "U", "other", "unknown"],
}
SPLIT_WORDS = {
    "train": ["train", "training", "train_val", "trainval"],
    "validation": ["validation", "validate", "valid", "val", "dev"],
    "test": ["test", "testing"],
}
VALUE_WORDS = {
    "positive": ["1", "yes", "y", "true", "positive", "present"],
    "negative": ["0", "no", "n", "false", "negative", "absent"],
    "uncertain": ["-1", "uncertain"],
    "unknown": ["unknown"],
}

_DENIAL = re.compile(
    r"(?i)(?:non?|not|without|negative[ _]for)[ _-]+(?:evidence[ _]of[ _])?(.+)|non(.+)"
    r"|(.+?)[ _-]+\(?(?:negative|neg|absent|free)\)?"
    r"|(.*?\w)[ _]*\(?[-\N{MINUS SIGN}\N{EN DASH}](?:ve)?\)?"
)
# Not 1,000, which may be a thousand.
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d+|,\d{1,2})?(e[+-]\d\d?)?", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([,.' ])\d{3}(?:\1\d{3})*(?=(?:[.,]0+)?$)", re.ASCII)


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    """The form in which words are compared: case, spacing and a number's spelling do not count."""
    word = unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-").casefold()
    word = " ".join(word.split()).removesuffix(".")
    return f"{float(word.replace(',', '.')) + 0:.15g}" if _NUMBER.fullmatch(word) else word


def fold_term(term: str) -> str:
    """`fold` for a label word, in which `_` is a space."""
    return fold(term.replace("_", " "))


def fold_whole(number: str) -> str:
    """`fold` for a cell that can only hold a whole number, so that `2,048` and `2.048` are both 2048."""
    match = _GROUPED.match(" ".join(number.split()))
    return match[0].replace(match[1], "") if match else fold(number)


def meanings(*vocabularies: Mapping[Any, Iterable[str]]) -> dict[str, str]:
    """Map each folded word to its meaning. A later vocabulary overrules an earlier one."""
    return {
        fold(word): meaning
        for vocabulary in vocabularies
        for meaning, words in vocabulary.items()
        for word in words
    }


def map_distinct(cells: pd.Series, function: Callable[[str], Any], dtype: str) -> pd.Series:
    """Apply `function` once to each distinct cell, which in a million rows may be a few dozen calls."""
    codes, distinct = pd.factorize(cells)
    results = pd.array([function(cell) for cell in distinct.tolist()], dtype=dtype)
    return pd.Series(results.take(codes, allow_fill=True), index=cells.index)


def share(cells: pd.Series, words: Collection[str]) -> float:
    """The share of a column's filled cells that are among the folded words."""
    filled = [word for word in map(fold, cells.head(500)) if word not in MISSING]
    return sum(word in words for word in filled) / max(len(filled), 1)


def denied_by(term: str) -> str | None:
    """What a label such as `non-covid`, `TB negative` or `COVID-` says is absent."""
    denial = _DENIAL.fullmatch(term.strip())
    return denial[denial.lastindex or 0] if denial else None
