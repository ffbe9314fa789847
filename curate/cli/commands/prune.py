"""`curate prune`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, DatasetFolder, Result, print_table, say, show, suggest, warn

_ROWS_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate prune curated/chestxray14 --images --dry-run")(prune)


def prune(
    dataset: DatasetFolder,
    images: Annotated[
        bool,
        typer.Option("--images", help="What the image checks flagged. Of copies, the one in test stays."),
    ] = False,
    labels: Annotated[
        int | None, typer.Option(metavar="N", help="The N rows of train whose labels the audit doubts most.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--list", metavar="TABLE", help="The images in its image_id column.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would go, and change nothing.")
    ] = False,
    revert: Annotated[bool, typer.Option("--revert", help="Bring back every pruned row.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove copies, odd images, doubted labels or your own list from a dataset."""
    result = curate.prune(dataset, images=images, labels=labels, list=table, dry_run=dry_run, revert=revert)
    show(result, as_json, _describe)


def _describe(result: Result) -> None:
    if result["reverted"]:
        say(f"Rows {'that would be ' * result['dry_run']}restored: {result['restored']:,}", "bold")
    else:
        say(f"Rows {'that would be ' * result['dry_run']}pruned: {result['pruned']:,}", "bold")
    if counts := result["counts"]:
        splits = next(iter(counts.values()))
        print_table(
            ["", *splits], [[kind.replace("_", " "), *each.values()] for kind, each in counts.items()]
        )
        rows = [[row["image_id"], row["split"], row["reason"]] for row in result["rows"][:_ROWS_SHOWN]]
        print_table(["Image", "Split", "Reason"], rows, text_columns=3)
        if result["pruned"] > _ROWS_SHOWN:
            say(f"These are the first {_ROWS_SHOWN}; --json lists them all.")
    for warning in result["warnings"]:
        warn(warning)
    if not result["dry_run"]:
        say(f"Fingerprint: {result['fingerprint'][:16]}")
        if result["pruned"]:
            say("What was measured on the earlier rows is now out of date. --revert brings them back.")
            suggest("curate", "audit", result["dataset"])
