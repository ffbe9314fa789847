"""What the audit made of every label without seeing it, stored so that new readings need no new audit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from curate.errors import DataError
from curate.evidence.audit import AuditSummary
from curate.schema import IN_DATASET, Schema
from curate.store import CuratedDataset

TABLE = "second_opinions"
# As many of the image's principal components as a few hundred readings can make use of.
COMPONENTS = 64


@dataclass(frozen=True)
class SecondOpinions:
    """The arrays have a row for each of `rows`; the first three have a column for each finding, or NaN."""

    schema: Schema
    rows: pd.DataFrame
    """`image_id`, `patient_id`, `split` and `fold`."""
    labels: np.ndarray
    """The corpus's own, whatever has been corrected since."""
    logits: np.ndarray
    from_images: np.ndarray
    components: np.ndarray
    with_panel: bool = True
    """Whether the readings that were published for the corpus are to be learnt from."""
    weak: tuple[str, ...] = ()
    """The findings on which the audit's model is too weak to choose films by."""

    def as_table(self) -> pd.DataFrame:
        arrays = {"label": self.labels, "logit": self.logits, "image": self.from_images}
        judged = np.flatnonzero(~np.isnan(self.logits).all(axis=0))
        columns = {f"{kind}:{self.schema.names[at]}": arrays[kind][:, at] for kind in arrays for at in judged}
        columns |= {f"component:{at}": values for at, values in enumerate(self.components.T)}
        return pd.DataFrame(columns, self.rows.index, dtype="float32").assign(
            **self.rows[["image_id", "fold"]]
        )

    @classmethod
    def of_last_audit(cls, dataset: CuratedDataset, purpose: str) -> Self:
        """Pruning and corrections leave them as they are; other rows or labels do not."""
        audit, schema = dataset.evidence(AuditSummary), dataset.schema
        stale = DataError(
            f"{purpose} needs an audit of the dataset as it is. Run `curate audit {dataset.folder}` first."
        )
        if audit is None or not audit.has_table(TABLE):
            raise stale
        rows = original_rows(dataset)
        table, labels = (
            audit.table(TABLE).set_index("image_id").reindex(rows["image_id"]),
            dataset.targets(rows),
        )

        def array(kind: str) -> np.ndarray:
            return table.reindex(columns=[f"{kind}:{name}" for name in schema.names]).to_numpy(float)

        judged = [f"label:{name}" in table for name in schema.names]
        pixels = {each and each.pixels for each in (dataset.manifest.hashes, dataset.manifest.unpruned)}
        if (
            table["fold"].isna().any()
            or audit.inputs["pixels"] not in pixels
            or not np.array_equal(array("label")[:, judged], labels[:, judged], equal_nan=True)
        ):
            raise stale
        rows = rows[["image_id", "patient_id", "split"]].assign(fold=table["fold"].to_numpy(int))
        components, with_panel = (
            table.filter(like="component:").to_numpy(),
            audit.settings["published_readings"],
        )
        weak = tuple(name for name, found in audit.summary.findings.items() if found.trust == "weak")
        return cls(schema, rows, labels, array("logit"), array("image"), components, with_panel, weak)


def original_rows(dataset: CuratedDataset) -> pd.DataFrame:
    """The dataset's rows with the corpus's labels, in the order of `rows()`."""
    ledger = dataset.ledger(["image_id", "patient_id", "split", "status", *dataset.schema.names])
    return ledger[ledger["status"].isin(IN_DATASET)].sort_values("image_id", ignore_index=True)
