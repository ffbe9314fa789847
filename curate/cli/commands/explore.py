"""`curate explore`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, DatasetFolder, Result, say, show, warn


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate explore curated/chestxray14")(explore)


def explore(
    dataset: DatasetFolder,
    port: Annotated[
        int,
        typer.Option(metavar="N", help="Port on 127.0.0.1.", show_default="the last one, or any free one"),
    ] = 0,
    predictions: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A model's probabilities, to order by its error. May be repeated."),
    ] = None,
    slice: Annotated[
        str | None,
        typer.Option(metavar="'COLUMN=VALUE & ...'", help="Open on a slice, as `curate evaluate` names one."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Look through a dataset in a browser: filter it, order it by doubt, and save a selection."""
    curate.explore(
        dataset,
        port=port,
        predictions=predictions or (),
        slice=slice,
        on_ready=lambda result: show(result, as_json, _describe),
    )


def _describe(result: Result) -> None:
    for warning in result["warnings"]:
        warn(warning)
    say(f"The page for {result['dataset']}:\n\n  {result['url']}\n", "bold")
    say("It changes nothing; give a selection that you save to `curate prune --list`. Stop with Ctrl-C.")
