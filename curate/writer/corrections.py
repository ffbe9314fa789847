"""Readers' agreed corrections, laid over the corpus's own labels."""

import pandas as pd
import pyarrow as pa

from curate.cohort.rules import any_is
from curate.errors import DataError
from curate.evidence.build import Corrections
from curate.schema import Schema
from curate.store.layout import Layout

_COLUMNS = ["image_id", "finding", "value", "simulated"]


def read_corrections(layout: Layout) -> pd.DataFrame:
    path = layout.corrections
    if not path.exists():
        return pd.DataFrame(columns=_COLUMNS)
    remedy = "Write it again with `curate review apply`; the verdicts are not affected."
    try:
        corrections = pd.read_parquet(path, columns=_COLUMNS)
    except (OSError, pa.ArrowException) as error:
        raise DataError(f"{path} is damaged or lacks one of {', '.join(_COLUMNS)}. {remedy}") from error
    if not corrections["value"].isin([0, 1]).all():
        raise DataError(f"{path} holds a value other than 0 or 1. {remedy}")
    return corrections


def apply_corrections(
    rows: pd.DataFrame, corrections: pd.DataFrame, schema: Schema
) -> tuple[pd.DataFrame, Corrections]:
    """Return corrected rows, and counts of the corrections whose image and finding the dataset has."""
    corrections = corrections[corrections["finding"].isin(schema.names)]
    positions = pd.Index(rows["image_id"]).get_indexer(corrections["image_id"])
    present = corrections[positions >= 0].set_axis(rows.index[positions[positions >= 0]])
    rows = rows.copy()
    for finding, changes in present.groupby("finding"):
        rows.loc[changes.index, finding] = changes["value"].to_numpy("int8")
    simulated = present["simulated"].astype(bool)
    rows.loc[present.index, "label_source"] = "reviewed"
    rows.loc[present.index[simulated], "label_source"] = "simulated review"
    if schema.normal:
        rows.loc[any_is(rows, schema.diseases, 1) & any_is(rows, (schema.normal,), 1), schema.normal] = 0
    return rows, Corrections(applied=len(present), simulated=int(simulated.sum()))
