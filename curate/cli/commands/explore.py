"""`curate explore`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DATASET, option
from curate.cli.printing import Result, say, warn


@command("explore", "curated/chestxray14")
def explore(
    result: Result,
    dataset: Path = DATASET,
    port: int = option("N", "Port on 127.0.0.1.", 0, shown="the last one, or any free one"),
    predictions: list[Path] | None = option(
        "FILE", "A model's probabilities, to order the images by its error. Repeatable."
    ),
    slice: str | None = option("'COLUMN=VALUE & ...'", "Open on a slice, as `curate evaluate` names one."),
) -> None:
    """Look through a dataset in a browser: filter it, order it by doubt, and save a selection."""
    warn(*result["warnings"])
    say(f"The page for {result['dataset']}:\n\n  {result['url']}\n", "bold")
    say("It changes nothing; give a selection that you save to `curate prune --list`. Stop with Ctrl-C.")
