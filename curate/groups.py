"""Grouping a dataset's rows by an attribute, in a way that names nobody."""

from itertools import pairwise

import numpy as np
import pandas as pd

from curate.schema import Attribute

OTHER = "(other values)"
MOST_GROUPS = 8
# A value that fewer patients share could identify one of them.
FEWEST_PATIENTS = 5


def commonest_first(values: pd.Series) -> pd.Series:
    """Each value's count. Ties go by the value, so that the order of the rows does not matter."""
    return values.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def attribute_groups(rows: pd.DataFrame, attribute: Attribute) -> pd.Categorical:
    """Each row's group, or null. `rows` needs `patient_id`; a `text` attribute has no groups.

    Numbers fall into quartiles, in order. Categories come commonest first, with the rare ones pooled.
    """
    # A push leaves text attributes out of the rows.
    if attribute.kind == "text" or (values := rows[attribute.name]).isna().all():
        return pd.Categorical([None] * len(rows), categories=[])
    if attribute.kind == "number":
        return _quartiles(values.to_numpy("float64", na_value=np.nan))
    commonest = commonest_first(values).index
    patients = rows["patient_id"].groupby(values).nunique()
    shown = [value for value in commonest if patients[value] >= FEWEST_PATIENTS][:MOST_GROUPS]
    pooled = values.notna() & ~values.isin(shown)
    categories = list(dict.fromkeys([*shown, *[OTHER] * bool(pooled.any())]))
    return pd.Categorical(values.mask(pooled, OTHER), categories=categories)


def _quartiles(values: np.ndarray) -> pd.Categorical:
    # Rounded, so that an edge is no one patient's own value.
    edges = sorted({float(f"{edge:.3g}") for edge in np.nanpercentile(values, [25, 50, 75])})
    inner = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
    titles = [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} and over"]
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=titles).remove_unused_categories()
