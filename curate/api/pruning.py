"""`curate.prune`."""

from pathlib import Path
from typing import Any

import pandas as pd

from curate.api.after_commit import complete_card
from curate.api.building import store_pruned_pictures
from curate.errors import UsageError
from curate.schema import SPLITS, Status
from curate.stages.edit.editing import lacks_pruned_rows, replace_decisions
from curate.stages.edit.prune_choices import Chooser
from curate.store import CuratedDataset
from curate.store.decisions import PRUNED


def prune(
    dataset: str | Path,
    *,
    images: bool = False,
    labels: int | None = None,
    list: str | Path | None = None,
    dry_run: bool = False,
    revert: bool = False,
) -> dict[str, Any]:
    """Take rows out of a dataset, which later builds leave out too.

    `images` takes those that the audit's image checks flagged, except possible laterals. Of a group of
    copies it keeps the one in test, then the one of which most is known. `labels` takes so many of train's
    most doubted rows, and `list` those in a table's `image_id` column. `revert` brings back every pruned row.
    The corpus is not needed.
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
            stored = pd.concat([PRUNED.read(curated), going])
        before = int((curated.ledger(["status"])["status"] == Status.PRUNED).sum())
        if not dry_run:
            if revert and lacks_pruned_rows(curated):
                store_pruned_pictures(curated)
            replace_decisions(CuratedDataset(dataset), PRUNED, stored)
            complete_card(dataset)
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
