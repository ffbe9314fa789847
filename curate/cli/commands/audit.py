"""`curate audit`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import (
    AsJson,
    DatasetFolder,
    OnDevice,
    RayAddress,
    Result,
    print_table,
    say,
    show,
    suggest,
    warn,
)
from curate.wording import listed

_MOST_ROWS = 20
_MOST_NAMED = 6


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate audit curated/chestxray14")(audit)


def audit(
    dataset: DatasetFolder,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The probe's network: a timm name, facebook/dinov2-base or -large, or 'pixels' for none.",
            show_default="facebook/dinov2-small",
        ),
    ] = None,
    pretrained: Annotated[
        bool, typer.Option(help="Download the network's weights, or use random ones.")
    ] = True,
    predictions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Your own model's held-out probabilities: a table with image_id and a column per finding.",
        ),
    ] = None,
    other_studies: Annotated[
        bool, typer.Option(help="Weigh each patient's history and each film's other labels.")
    ] = True,
    published_readings: Annotated[
        bool, typer.Option(help="Learn from the readings that radiologists published for ChestX-ray14.")
    ] = True,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Threads that read images.", show_default="all cores")
    ] = None,
    ray: RayAddress = None,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Rank doubtful labels and find copied, lateral, negative, rotated or blank images."""
    result = curate.audit(
        dataset,
        model=model,
        pretrained=pretrained,
        predictions=predictions,
        other_studies=other_studies,
        published_readings=published_readings,
        jobs=jobs,
        ray=ray,
        device=device,
    )
    show(result, as_json, _describe)


def _describe(result: Result) -> None:
    judge = result["settings"]["model"] or "your predictions"
    how = f"against {judge}" if result["saw_images"] else "by their other labels alone. No image was seen"
    say(f"Audited {result['rows']:,} images {how}.", "bold")
    _describe_findings(result)
    _describe_readings(result)
    say("A flag is a model's doubt, not an error. No label was changed.\n")
    if result["images"]:
        _describe_images(result["images"], result["contact_sheet"])
    for warning in result["warnings"]:
        warn(warning)
    say(f"Tables: {result['evidence']}")
    if result["images"]:
        suggest("curate", "review", "serve", result["dataset"], "--reader", "NAME", "--next", "100")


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
        say(f"Flags say little where trust is weak: {listed(weak, _MOST_NAMED)}.")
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
            warn(f"{count:,} images are copies that cross {boundary}.")
    if sheet:
        say(f"Look at them: {sheet}")
