"""Counted warnings about the cells of a table. Each message reads on from its count."""

import pandas as pd

from curate.corpora.identifiers import place
from curate.groups import commonest_first
from curate.schema import Notice

_EXAMPLES = 5


def count_rows(code: str, rows: pd.DataFrame, affected: pd.Series, message: str) -> list[Notice]:
    if not (count := int(affected.sum())):
        return []
    examples = tuple(place(row) for _, row in rows[affected].head(_EXAMPLES).iterrows())
    return [Notice(code, count, f"[row has|rows have] {message}", examples)]


def count_words(code: str, rows: pd.DataFrame, words: pd.Series, message: str) -> list[Notice]:
    """Report the commonest `words`, which are indexed as `rows` is, each with the first row that has it.

    The words go among the examples, not in the message: a misplaced cell may hold a name or a report.
    """
    if words.empty:
        return []
    commonest = commonest_first(words).head(_EXAMPLES)
    examples = tuple(
        f"{word[:60]!r} x{count:,} ({place(rows.loc[words.index[words == word][0]])})"
        for word, count in commonest.items()
    )
    count = words.index.nunique()
    return [Notice(code, count, f"[row has|rows have] {message}", examples)]
