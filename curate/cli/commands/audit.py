"""`curate audit`."""

from pathlib import Path

import typer

from curate.cli.declaring import command
from curate.cli.options import DATASET, DEVICE, JOBS, PRETRAINED, RAY, option
from curate.cli.printing import Result, print_table, say, suggest, warn
from curate.wording import listed

_MOST_ROWS = 20
_MOST_NAMED = 6


@command("audit", "curated/chestxray14")
def audit(
    result: Result,
    dataset: Path = DATASET,
    model: str | None = option(
        "NAME",
        "The probe's network: a timm name, facebook/dinov2-base or -large, or 'pixels' for none.",
        shown="facebook/dinov2-small",
    ),
    pretrained: bool = PRETRAINED,
    predictions: Path | None = option(
        "FILE", "Your own model's held-out probabilities: a table with image_id and a column per finding."
    ),
    other_studies: bool = typer.Option(
        True, help="Use each patient's other studies and each film's other labels."
    ),
    published_readings: bool = typer.Option(
        True, help="Learn from the readings that radiologists published for ChestX-ray14."
    ),
    jobs: int | None = JOBS,
    ray: str | None = RAY,
    device: str = DEVICE,
) -> None:
    """Rank doubtful labels and find copied, lateral, negative, rotated or blank images."""
    judge = result["settings"]["model"] or "your predictions"
    how = f"against {judge}" if result["saw_images"] else "by their other labels alone. No image was seen"
    say(f"Audited {result['rows']:,} images {how}.", "bold")
    _describe_findings(result)
    _describe_readings(result)
    say("A flag is a model's doubt, not an error. No label was changed.\n")
    if result["images"]:
        _describe_images(result["images"], result["contact_sheet"])
    warn(*result["warnings"])
    say(f"Tables: {result['evidence']}")
    if result["images"]:
        suggest("review serve", result["dataset"], "--reader", "NAME", "--next", "100")


def _describe_findings(result: Result) -> None:
    from curate.evidence.audit import AuditSummary

    summary = AuditSummary.model_validate(result)
    audited = {name: found for name, found in summary.findings.items() if found.auroc is not None}
    commonest = sorted(audited, key=lambda name: -audited[name].positives)[:_MOST_ROWS]
    rows = [
        [
            name,
            found.trust,
            f"{found.auroc:.2f}",
            f"{found.flagged_positives:,} of {found.positives:,}",
            f"{found.flagged_negatives:,} of {found.negatives:,}",
        ]
        for name, found in audited.items()
        if name in commonest
    ]
    if rows:
        print_table(["Finding", "Trust", "AUROC", "Positives flagged", "Negatives flagged"], rows, 2)
    if rarer := len(audited) - len(rows):
        say(f"The card has {rarer:,} more, which are rarer.")
    if weak := [name for name, found in audited.items() if found.trust == "weak"]:
        say(f"The audit's model is weak on {listed(weak, _MOST_NAMED)}, so those flags say little.")
    for reason, names in summary.left_out().items():
        say(f"Not audited ({reason}): {listed(names, _MOST_NAMED)}.")


def _describe_readings(result: Result) -> None:
    rows = [
        [
            name,
            read["read"],
            "{expected_wrong:,.0f} ({expected_low:,.0f} to {expected_high:,.0f})".format(**read),
            "yes" if read["estimate_helps"] else "no",
        ]
        for name, found in result["findings"].items()
        if (read := found["readers"])
    ]
    if rows:
        kind = "SIMULATED readings" if result["simulated_readings"] else "readings"
        say(f"The audit learnt from {kind} of {result['films_read']:,} films.")
        print_table(
            ["Finding", "Films read", "Expected wrong labels (95%)", "--estimate helps"], rows[:_MOST_ROWS]
        )


def _describe_images(images: Result, sheet: str | None) -> None:
    counts = [f"{count:,} {issue.replace('_', '-')}" for issue, count in images["issues"].items() if count]
    kinds = ", ".join(counts) or "nothing odd"
    say(f"Image checks flagged {images['flagged']:,} of {images['checked']:,}: {kinds}.")
    if dropped := images["dropped_as_exact_copies"]:
        say(f"Exact copies, which the build had already left out: {dropped:,}.")
    if None in images["issues"].values():
        say("There are too few frontal images to look for laterals, negatives and rotations.")
    for boundary in ("patients", "splits"):
        if count := images[f"copies_across_{boundary}"]:
            warn(f"{count:,} images have a copy that belongs to another {boundary[:-1]}.")
    if sheet:
        say(f"Look at them: {sheet}")
