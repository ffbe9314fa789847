"""`curate card`."""

from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, DatasetFolder, Result, say, show, suggest, warn


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate card curated/padchest")(card)


def card(
    dataset: DatasetFolder,
    template: Annotated[
        str | None,
        typer.Option(metavar="SECTION", help="Copy this section's template into DATASET/templates, to edit."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a dataset's card again, from its evidence and your notes.md."""
    show(curate.card(dataset, template=template), as_json, _describe)


def _describe(result: Result) -> None:
    say(f"Wrote {result['card']}, with README.md, croissant.json and figures/ beside it.")
    for heading, key in (("Fit for", "fit_for"), ("Not fit for", "not_fit_for"), ("Not shown", "not_shown")):
        if uses := result[key]:
            say(f"{heading}: {'; '.join(uses)}.")
    for number, (warning, remedy) in enumerate(zip(result["warnings"], result["remedies"], strict=True), 1):
        warn(f"{number}. {warning} {remedy}")
    for gap in result["missing"]:
        say(f"{gap['what']}: {gap['state']}{' (needs images)' * gap['needs_images']}.")
    folder = result["dataset"]
    commands = [gap["command"] for gap in result["missing"] if not gap["needs_images"]]
    if result["template"]:
        say(f"Edit {result['template']}, then write the card again.")
        suggest("curate", "card", folder)
    elif commands:
        # Brackets mark a command's optional arguments.
        suggest(*(folder if word == "DATASET" else word for word in commands[0].split() if "[" not in word))
    else:
        suggest("curate", "push", folder, "OWNER/NAME", "--dry-run")
