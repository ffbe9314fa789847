"""Images that are the same picture: their labels, and which of them the dataset holds."""

from collections.abc import Collection

import pandas as pd

from curate.corpora import Recipe
from curate.corpora.words import denied_by
from curate.schema import SPLITS, UNCERTAIN, Status

CONTRADICTED = "the same picture is given both as ill and as not: "


def pool_labels(table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Give every copy of a picture in a user's own data what all its copies say.

    In a list of labels or a class folder, each copy adds its findings. Columns that disagree become null.
    A picture that is both normal and ill is excluded.
    """
    if recipe.table is None:
        return table
    names = list(recipe.findings)
    labelled = table[table["pixel_sha256"].notna() & ~table["excluded"] & table[names].notna().any(axis=1)]
    distinct = labelled.drop_duplicates(["pixel_sha256", *names])["pixel_sha256"]
    everywhere = table["pixel_sha256"][table["pixel_sha256"].isin(distinct)]
    # A copy without labels takes those of the others.
    unlabelled = everywhere.drop(labelled.index)
    rows = labelled[labelled["pixel_sha256"].isin({*distinct[distinct.duplicated()], *unlabelled})]
    if rows.empty:
        return table
    values, pictures = rows[names].astype("float64"), rows["pixel_sha256"]

    def some(are: pd.DataFrame | pd.Series) -> pd.DataFrame:
        return are.groupby(pictures).any()

    pooled, ill = values.groupby(pictures).first(), some(values[recipe.diseases].eq(1).any(axis=1))
    if recipe.table.columns.labels:
        pooled = pooled.mask(some(values.isna()))
        pooled = pooled.mask(some(values == UNCERTAIN), UNCERTAIN).mask(some(values == 1), 1)
    else:
        pooled = pooled.mask(values.groupby(pictures).nunique() > 1)
    contradicted = pd.Series(False, pooled.index)
    if normal := recipe.normal:
        contradicted |= some(values[normal] == 1) & (ill | some(values[normal] == 0))
    if any(map(denied_by, recipe.other_terms)):  # Such as COVID+ and COVID-.
        contradicted |= some(values.eq(0).all(axis=1)) & ill

    table, copies = table.copy(), everywhere[everywhere.isin(pooled.index)]
    left_out, agreed = copies[copies.map(contradicted)], copies[~copies.map(contradicted)]
    table.loc[agreed.index, names] = pooled.loc[agreed].set_axis(agreed.index).astype("Int8")
    paths = table.loc[left_out.index, "source_path"].groupby(left_out).transform(" and ".join)
    table.loc[left_out.index, "excluded"] = True
    table.loc[left_out.index, "detail"] = CONTRADICTED + paths.astype("str")
    return table


def mark_copies(table: pd.DataFrame, official: bool, held: Collection[str]) -> pd.DataFrame:
    """Of each picture, keep the copy that an earlier build `held`, or else the first."""
    kept = table[table["status"] == Status.KEPT]
    kept = kept.sort_values("image_id", key=lambda ids: ~ids.isin(held), kind="stable")
    if official:
        # A published test split stays whole, so its copy is the one kept.
        kept = kept.sort_values("split", key=lambda splits: splits.map(SPLITS[::-1].index), kind="stable")
    first = kept.groupby("pixel_sha256")["image_id"].transform("first")
    copies = first.index[first != kept["image_id"]]
    table.loc[copies, "status"] = Status.DUPLICATE.value
    table.loc[copies, "detail"] = "the same picture as " + first[copies]
    return table
