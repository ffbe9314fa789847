"""Corrections and pruning, laid over the rows as they were built.

Balancing never sees these decisions, so a few of them cannot reshuffle it.
"""

import pandas as pd

from curate.cohort.rules import Cohort, any_is
from curate.errors import DataError
from curate.evidence.build import Corrections
from curate.schema import ESTIMATED, IN_DATASET, Status


def apply_corrections(
    ledger: pd.DataFrame, corrections: pd.DataFrame, cohort: Cohort
) -> tuple[pd.DataFrame, Corrections]:
    """Return the dataset's rows, corrected, and counts of the corrections whose image and finding it has."""
    schema, original = cohort.schema, ledger[ledger["status"].isin(IN_DATASET)]
    corrections = corrections[corrections["finding"].isin(schema.names)]
    positions = pd.Index(original["image_id"]).get_indexer(corrections["image_id"])
    present = corrections[positions >= 0].set_axis(original.index[positions[positions >= 0]])
    rows, simulated = original.copy(), present["simulated"].to_numpy(bool)
    estimated = (present["sample"] == ESTIMATED).to_numpy(bool)
    if len(present):
        for finding, changes in present.groupby("finding"):
            rows.loc[changes.index, finding] = changes["value"].to_numpy("int8")
        rows.loc[present.index, "label_source"] = "reviewed"
        rows.loc[present.index[simulated], "label_source"] = "simulated review"
        rows.loc[present.index[estimated], "label_source"] = ESTIMATED
        if schema.normal:
            rows.loc[any_is(rows, schema.diseases, 1) & any_is(rows, (schema.normal,), 1), schema.normal] = 0
        rows["labels"] = cohort.labels(rows)
        # Balancing set such a row aside as normal, which it is not.
        diseases = list(schema.diseases)
        newly_ill = (rows[diseases].eq(1) & original[diseases].ne(1).fillna(True)).any(axis=1)
        rows.loc[newly_ill, "status"] = ledger.loc[rows.index[newly_ill], "status"] = Status.KEPT.value
    return rows, Corrections(applied=int((~estimated).sum()), simulated=int(simulated.sum()))


def apply_pruning(ledger: pd.DataFrame, pruned: pd.DataFrame) -> dict[str, int]:
    """Mark the rows in `ledger`, and count them by kind. One that is out for another reason stays so."""
    pruned = pruned.drop_duplicates("image_id").set_index("image_id")
    going = ledger["status"].isin([*IN_DATASET, Status.PRUNED]) & ledger["image_id"].isin(pruned.index)
    if not (ledger["status"][~going] == Status.KEPT).any():
        raise DataError("Pruning would leave no row. Prune fewer, or undo it with `curate prune --revert`.")
    found = pruned.loc[ledger["image_id"][going]]
    ledger.loc[going, "status"] = Status.PRUNED.value
    ledger.loc[going, "detail"] = found["reason"].to_numpy()
    return {str(kind): int(count) for kind, count in found["kind"].value_counts().sort_index().items()}
