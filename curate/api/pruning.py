"""`curate.prune`."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from curate.api.building import rebuild
from curate.errors import UsageError
from curate.schema import SPLITS, Status
from curate.stages.edit.prune_choices import Chooser
from curate.store import CuratedDataset
from curate.store.decisions import PRUNED
from curate.writer.pruning import PRUNED_COLUMNS, read_pruned


def prune(
    dataset: str | Path,
    *,
    images: bool = False,
    labels: int | None = None,
    list: str | Path | None = None,
    dry_run: bool = False,
    revert: bool = False,
    source: str | Path | None = None,
) -> dict[str, Any]:
    """Rebuild a dataset without some rows, which later builds leave out too.

    `images` takes those that the audit's image checks flagged, and of a group of copies keeps the one in
    test, then validation. `labels` takes so many of train's most doubted rows, and `list` those in a table's
    `image_id` column. `revert` brings back every pruned row. `source` is the corpus, if it has moved.
    """
    if revert == (images or labels is not None or list is not None):
        raise UsageError(
            "Give --images, --labels N or --list TABLE to prune, or --revert alone to undo that."
        )
    if labels is not None and labels < 1:
        raise UsageError(f"--labels must be at least 1; got {labels}.")
    with CuratedDataset(dataset).writing():
        curated = CuratedDataset(dataset)
        chooser = Chooser(curated)
        if list is not None:
            chooser.listed_in(Path(list).expanduser())
        if images:
            chooser.flagged_images()
        if labels is not None:
            chooser.doubted_labels(labels)
        going = stored = chooser.table()
        if not revert:
            PRUNED.require_intact(curated)
            stored = pd.concat([read_pruned(curated.layout), going]).drop_duplicates("image_id")
        before = int((curated.ledger(["status"])["status"] == Status.PRUNED).sum())
        if not dry_run:
            table = pa.table({name: stored[name].tolist() for name in PRUNED_COLUMNS.names}, PRUNED_COLUMNS)
            with PRUNED.replacing(curated, table):
                if not PRUNED.is_built_in(curated):
                    rebuild(curated.folder, source=source)
    return {
        "dataset": str(dataset),
        "dry_run": dry_run,
        "reverted": revert,
        "pruned": len(going),
        "restored": before if revert else 0,
        "pruned_in_all": 0 if revert else before + len(going),
        "counts": {
            kind: {split: int((rows["split"] == split).sum()) for split in SPLITS}
            for kind, rows in going.groupby("kind", sort=False)
        },
        "rows": going.to_dict("records"),
        "warnings": chooser.warnings,
        "fingerprint": CuratedDataset(dataset).manifest.fingerprint,
    }
