"""`curate review apply`."""

from pathlib import Path

from curate.cli.commands.review.summary import say_if_simulated, title_of
from curate.cli.declaring import command
from curate.cli.options import DATASET, flag, option
from curate.cli.printing import Result, print_table, say, suggest, warn

_ROWS_LISTED = 15


@command("review apply", "curated/chestxray14 --dry-run")
def apply(
    result: Result,
    dataset: Path = DATASET,
    min_readers: int | None = option(
        "N", "Readers who must make a correction, with none against.", shown="2, or 1 if there is only one"
    ),
    estimate: bool = flag(
        "--estimate", "Also relabel the unread films of train, where cross-validation shows that it helps."
    ),
    all_splits: bool = flag(
        "--all-splits", "Apply estimates, and corrections to doubted labels, to validation and test too."
    ),
    revert: bool = flag("--revert", "Go back to the corpus's labels. Verdicts are kept."),
    dry_run: bool = flag("--dry-run", "Say what would change, and change nothing."),
) -> None:
    """Apply the corrections that readers agree on. The ledger keeps the original labels."""
    applied = result["applied"]
    if result["reverted"]:
        say(f"Corrections {'to withdraw' if dry_run else 'withdrawn'}: {result['withdrawn']:,}.")
    else:
        say_if_simulated(result)
        say(
            f"Labels {'to correct' if dry_run else 'corrected'}: {applied['labels']:,} on "
            f"{applied['images']:,} images, each by {result['min_readers']} or more readers, unopposed.",
            "bold",
        )
        if applied["by_finding"]:
            counts = ("added", "removed", "train", "validation", "test")
            rows = (
                [title_of(result, row["finding"]), *(row[count] for count in counts)]
                for row in applied["by_finding"]
            )
            print_table(["Finding", *map(str.title, counts)], rows)
        _print_leftovers(result)
        if result["cross_validation"] is not None:
            _print_estimates(result)
    if dry_run:
        say("Nothing was changed. Run it again without --dry-run to apply them.", "bold")
        return
    say("The dataset now has these labels." if result["rebuilt"] else "The dataset already had these labels.")
    suggest("validate", result["dataset"])


def _print_estimates(result: Result) -> None:
    changes = {row["finding"]: row for row in result["applied"]["estimated"]}
    rows = [
        [
            title_of(result, name),
            *(check[count] for count in ("read", "wrong", "wrong_if_estimated")),
            f"{check['seen_and_labelled']:,} to {check['seen_and_estimated']:,} of {check['seen']:,}",
            "+{added:,} -{removed:,}".format(**changes[name]) if name in changes else "none",
        ]
        for name, check in result["cross_validation"].items()
    ]
    say("Estimated labels, checked on read films whose patients the fit did not see:", "bold")
    print_table(["Finding", "Read", "Wrong now", "Wrong if estimated", "Cases found", "Changes"], rows)
    say("A finding is relabelled only if that leaves fewer errors and no lower F1.")
    say("Estimated labels are never used to score a model.")


def _print_leftovers(result: Result) -> None:
    if conflicts := result["conflicts"]:
        say(f"Conflicts, left as they were: {len(conflicts):,}", "bold")
        rows = []
        for row in conflicts[:_ROWS_LISTED]:
            label = f"{title_of(result, row['finding'])} {'present' if row['original'] else 'absent'}"
            keeping = ", ".join(row["keep"]) or "(a disease remains)"
            rows.append([row["image_id"], label, ", ".join(row["change"]), keeping])
        print_table(["Image", "Label", "Would change it", "Would keep it"], rows, text_columns=4)
        if len(conflicts) > _ROWS_LISTED:
            say(f"The first {_ROWS_LISTED} are shown; --json lists them all.")
        say("Each reader finds theirs under Conflicts on the page, or in a new pack exported with --reader.")
    if result["too_few_readers"]:
        say(f"Changes waiting for another reader (see --min-readers): {len(result['too_few_readers']):,}.")
    if result["held_back"]:
        say(
            f"Agreed changes held back from validation and test: {len(result['held_back']):,}. A model's "
            "doubts led to them, so they would inflate similar models' scores. --all-splits applies them."
        )
    if result["withdrawn"]:
        warn(f"Earlier corrections withdrawn, since they no longer qualify: {result['withdrawn']:,}.")
