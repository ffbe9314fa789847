"""`curate prune`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DATASET, flag, option
from curate.cli.printing import Result, print_table, say, suggest, warn

_ROWS_SHOWN = 20


@command("prune", "curated/chestxray14 --images --dry-run")
def prune(
    result: Result,
    dataset: Path = DATASET,
    images: bool = flag(
        "--images",
        "Remove the images that the audit flagged, except possible laterals. Of copies, one stays.",
    ),
    labels: int | None = option("N", "Remove the N rows of train whose labels the audit doubts most."),
    list: Path | None = option("TABLE", "Remove the images in this table's image_id column."),
    dry_run: bool = flag("--dry-run", "Show what would be removed, and change nothing."),
    revert: bool = flag("--revert", "Bring back every pruned row."),
) -> None:
    """Remove copies, odd images, doubted labels or your own list from a dataset."""
    action = "restored" if revert else "pruned"
    say(f"Rows {'that would be ' * dry_run}{action}: {result[action]:,}", "bold")
    if counts := result["counts"]:
        rows = [[kind.replace("_", " "), *by_split.values()] for kind, by_split in counts.items()]
        print_table(["", *next(iter(counts.values()))], rows)
        rows = [[row["image_id"], row["split"], row["reason"]] for row in result["rows"][:_ROWS_SHOWN]]
        print_table(["Image", "Split", "Reason"], rows, text_columns=3)
        if result["pruned"] > _ROWS_SHOWN:
            say(f"These are the first {_ROWS_SHOWN}; --json lists them all.")
    warn(*result["warnings"])
    if not result["dry_run"]:
        say(f"Fingerprint: {result['fingerprint'][:16]}")
        if result["pruned"]:
            say("What was measured on the earlier rows is now out of date. --revert brings them back.")
            suggest("audit", result["dataset"])
