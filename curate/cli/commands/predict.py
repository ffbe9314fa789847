"""`curate predict`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, OnDevice, Result, say, show, suggest, warn


def register(app: typer.Typer) -> None:
    app.command(
        epilog="Example: curate predict benchmark-results/quick/models/resnet50/padchest scans --out p.csv"
    )(predict)


def predict(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL_FOLDER", help="models/MODEL/TRAIN under the benchmark's --out.")
    ],
    images: Annotated[
        Path,
        typer.Argument(
            metavar="DATASET|IMAGE_FOLDER", help="A folder written by `curate build`, or one of images."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table of probabilities to write.")],
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this split of a dataset.", show_default="all")
    ] = None,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Run a model that the benchmark saved on a dataset or a folder of images."""
    show(curate.predict(model, images, out=out, split=split, device=device), as_json, _describe)


def _describe(result: Result) -> None:
    say(f"Wrote the probabilities of {result['images']:,} images to {result['out']}, on {result['device']}.")
    if seen := result["in_training"]:
        say(f"The model learnt from {seen:,} of them or their patients. `curate evaluate` leaves those out.")
    for warning in result["warnings"]:
        warn(warning)
    if result["dataset"]:
        suggest("curate", "evaluate", result["dataset"], "--predictions", result["out"])
