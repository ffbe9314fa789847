"""The decisions that are laid over a dataset's rows: corrected labels, and pruned rows.

No build can make them again, so a file that is lost or changed stops the build instead of being dropped.
"""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.files import hash_file
from curate.store.checksums import Damaged
from curate.store.dataset import CuratedDataset
from curate.store.identity import HASHES, with_hashes
from curate.store.layout import Layout
from curate.store.shards import to_frame


@dataclass(frozen=True, eq=False)
class Decisions:
    name: str
    """Of its path in `Layout`, and with `_sha256` of its checksum in `Manifest`."""
    columns: dict[str, pa.DataType]
    required: tuple[str, ...]
    remedy: str

    def path(self, layout: Layout) -> Path:
        return getattr(layout, self.name)

    def stored(self, layout: Layout) -> pd.DataFrame:
        """The decisions under the IDs that their pictures had when the file was written."""
        try:
            path = self.path(layout)
            table = pq.read_table(path).to_pandas() if path.exists() else pd.DataFrame(columns=self.required)
            if table[list(self.required)].isna().any(axis=None):
                raise ValueError("a required cell is empty")
            return to_frame(self.as_table(table))
        except (OSError, KeyError, ValueError, pa.ArrowException) as error:
            raise self.damaged(layout) from error

    def read(self, dataset: CuratedDataset) -> pd.DataFrame:
        """The decisions under the IDs that their pictures have in the dataset."""
        stored = self.stored(dataset.layout)
        return dataset.pictures.place(stored) if len(stored) else stored

    def as_table(self, decisions: pd.DataFrame) -> pa.Table:
        rows, types = with_hashes(decisions), self.columns | dict.fromkeys(HASHES, pa.string())
        return pa.table(
            {
                name: pa.array(rows[name]).cast(kind) if name in rows else pa.nulls(len(rows), kind)
                for name, kind in types.items()
            }
        )

    def checksum(self, layout: Layout) -> str | None:
        return hash_file(self.path(layout)) if self.path(layout).exists() else None

    def is_built_in(self, dataset: CuratedDataset) -> bool:
        """Whether the dataset was written with the file as it now is, or rightly without one."""
        return getattr(dataset.manifest, f"{self.name}_sha256") == self.checksum(dataset.layout)

    def require_intact(self, dataset: CuratedDataset) -> None:
        if getattr(dataset.manifest, f"{self.name}_sha256") is not None and not self.is_built_in(dataset):
            raise self.damaged(dataset.layout)

    def damaged(self, layout: Layout) -> Damaged:
        return Damaged(
            f"{self.path(layout)} is missing or damaged. Restore it from a copy, or {self.remedy}."
        )


CORRECTIONS = Decisions(
    "corrections",
    {
        **dict.fromkeys(["image_id", "finding"], pa.string()),
        **dict.fromkeys(["value", "original"], pa.int8()),
        "readers": pa.int16(),
        "sample": pa.string(),
        "simulated": pa.bool_(),
    },
    ("image_id", "finding", "value", "simulated"),
    "delete it and run `curate review apply`, which writes it again from the verdicts; with --revert, that "
    "leaves the labels uncorrected",
)
# `kind` is one of curate's own words, for the card. `reason` may name another image or quote the user.
PRUNED = Decisions(
    "pruned",
    dict.fromkeys(["image_id", "kind", "reason"], pa.string()),
    ("image_id", "kind", "reason"),
    "run `curate prune --revert` and prune again; the ledger lists what was pruned",
)
DECISIONS = (CORRECTIONS, PRUNED)
