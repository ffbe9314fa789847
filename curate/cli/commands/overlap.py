"""`curate overlap`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, Result, say, show, warn
from curate.wording import counted


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate overlap curated/chestxray14 downloads/covid --out shared.csv")(
        overlap
    )


def overlap(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="DATASET|FOLDER...", help="Curated datasets, or folders of images."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="List the pairs here, and draw them beside it.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Threads.", show_default="every core")] = None,
    as_json: AsJson = False,
) -> None:
    """Find the films that datasets or folders share, even cropped, mirrored or marked."""
    show(curate.overlap(*sources, out=out, jobs=jobs), as_json, _describe)


def _describe(result: Result) -> None:
    sizes = {each["source"]: counted(each["images"], "image") for each in result["sources"]}
    for each in result["sources"]:
        if faults := each["unreadable"]:
            warn(f"{counted(len(faults), 'file')} of {each['source']} could not be read, such as {faults[0]}")
    for each in result["shared"]:
        one, other = each["source"], each["other_source"]
        if each["images"]:
            say(
                f"{one} and {other} share films: {each['images']:,} of the first's {sizes[one]}, and "
                f"{each['other_images']:,} of the second's {sizes[other]}."
            )
        else:
            say(f"No film was found in both {one} ({sizes[one]}) and {other} ({sizes[other]}).")
    if result["out"]:
        say(f"Wrote {counted(len(result['pairs']), 'pair')} to {result['out']}.")
    elif result["pairs"]:
        say("Add --out FILE.csv to list the pairs and draw them.")
    if result["sheet"]:
        say(f"{result['sheet']} draws them, the least sure first. It is as private as its sources.")
