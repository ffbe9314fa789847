"""The rows that `curate prune` took out, which every later build leaves out too."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.errors import DataError
from curate.schema import IN_DATASET, Status
from curate.store.decisions import PRUNED
from curate.store.layout import Layout

# `kind` is one of curate's own words, for the card. `reason` may name another image or quote the user.
PRUNED_COLUMNS = pa.schema(dict.fromkeys(["image_id", "kind", "reason"], pa.string()))


def read_pruned(layout: Layout) -> pd.DataFrame:
    if not layout.pruned.exists():
        return PRUNED_COLUMNS.empty_table().to_pandas()
    try:
        return pq.read_table(layout.pruned, columns=PRUNED_COLUMNS.names).to_pandas()
    except (OSError, pa.ArrowException) as error:
        raise PRUNED.damaged(layout) from error


def apply_pruning(ledger: pd.DataFrame, pruned: pd.DataFrame) -> dict[str, int]:
    """Mark the rows in `ledger`, and count them by kind. One that is out for another reason stays so."""
    if pruned.empty:
        return {}
    pruned = pruned.set_index("image_id")
    going = ledger["status"].isin(IN_DATASET) & ledger["image_id"].isin(pruned.index)
    if not (ledger["status"][~going] == Status.KEPT).any():
        raise DataError("Pruning would leave no row. Prune fewer, or undo it with `curate prune --revert`.")
    found = pruned.loc[ledger["image_id"][going]]
    ledger.loc[going, "status"] = Status.PRUNED.value
    ledger.loc[going, "detail"] = found["reason"].to_numpy()
    return {str(kind): int(count) for kind, count in found["kind"].value_counts().sort_index().items()}
