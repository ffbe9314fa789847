"""`curate card`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DATASET, option
from curate.cli.printing import Result, say, suggest, warn


@command("card", "curated/padchest")
def card(
    result: Result,
    dataset: Path = DATASET,
    template: str | None = option("SECTION", "Copy this section's template into DATASET/templates, to edit."),
) -> None:
    """Write a dataset's card again, from its evidence and your notes.md."""
    say(f"Wrote {result['card']}, with README.md, croissant.json and figures/ beside it.")
    for heading, key in (("Fit for", "fit_for"), ("Not fit for", "not_fit_for"), ("Not shown", "not_shown")):
        if uses := result[key]:
            say(f"{heading}: {'; '.join(uses)}.")
    for number, (warning, remedy) in enumerate(zip(result["warnings"], result["remedies"], strict=True), 1):
        warn(f"{number}. {warning} {remedy}")
    for gap in result["missing"]:
        say(f"{gap['what']}: {gap['state']}{' (needs images)' * gap['needs_images']}.")
    commands = [gap["command"] for gap in result["missing"] if not gap["needs_images"]]
    if result["template"]:
        say(f"Edit {result['template']}, then write the card again.")
        suggest("card", dataset)
    elif commands:
        # Brackets mark a command's optional arguments.
        _, name, *words = (word for word in commands[0].split() if "[" not in word)
        suggest(name, *(dataset if word == "DATASET" else word for word in words))
    else:
        suggest("push", dataset, "OWNER/NAME", "--dry-run")
