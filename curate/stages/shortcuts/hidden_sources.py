"""Groups of films that were plainly made in different ways."""

import pandas as pd

from curate.evidence.shortcuts import HiddenSource
from curate.stages.shortcuts.traits import common_values

MOST_SOURCES = 6
LEAST_SHARE = 0.03
# One machine gives many sizes, and one archive many forms of name, so only a far commoner one marks a source.
_LEAST_SHARES = {"size": 0.2, "form of name": 0.1}
_REST = "other sources"


def find_sources(traits: pd.DataFrame, patients: pd.Series) -> tuple[list[HiddenSource], pd.Series]:
    """The sources, largest first, and each film's. There are none if the films were all made alike."""
    marks = pd.Series("", traits.index, "str")
    for trait, values in traits.items():
        common = common_values(values, patients, _LEAST_SHARES.get(str(trait), LEAST_SHARE))
        marks += values.where(values.isin(common)).fillna("").astype("str") + "|"
    found = common_values(marks, patients, LEAST_SHARE)[:MOST_SOURCES]
    if len(found) < 2:
        return [], marks[:0]
    names = {mark: f"source {number}" for number, mark in enumerate(found, 1)}
    values = pd.DataFrame([mark.split("|")[:-1] for mark in found], list(names.values()), traits.columns)
    sources = [
        HiddenSource(name=name, traits=[value or f"no common {trait}" for trait, value in row.items()])
        for name, row in values.loc[:, values.nunique() > 1].iterrows()
    ]
    if not marks.isin(found).all():
        sources.append(HiddenSource(name=_REST, traits=["rarer traits"]))
    return sources, marks.map(names).fillna(_REST)
