"""`curate merge`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.commands.build import describe
from curate.cli.printing import AsJson, Replaced, show


def register(app: typer.Typer) -> None:
    example = (
        "Example: curate merge curated/chestxray14 curated/kermany --out curated/pooled --test-on kermany"
    )
    app.command(epilog=example)(merge)


def merge(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Folders written by `curate build`.")
    ],
    out: Annotated[Path, typer.Option(help="The merged dataset's folder.")],
    test_on: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Hold out the dataset of this folder name as the test split."),
    ] = None,
    replaced: Replaced = None,
    as_json: AsJson = False,
) -> None:
    """Pool several datasets into one, without decoding an image again."""
    show(curate.merge(*datasets, out=out, test_on=test_on, replaced=replaced), as_json, describe)
