"""`curate compare`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, Result, print_table, say, show, suggest, warn


def register(app: typer.Typer) -> None:
    example = "Example: curate compare curated/padchest curated/chexpert --sex F --age 65+"
    app.command(epilog=example)(compare)


def compare(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Folders written by `curate build`.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page: .html or .md.")] = None,
    finding: Annotated[str | None, typer.Option(metavar="NAME", help="Rank for this finding.")] = None,
    sex: Annotated[str | None, typer.Option(metavar="F|M", help="Count only patients of this sex.")] = None,
    age: Annotated[
        str | None, typer.Option(metavar="RANGE", help="Count only these ages: 40-64, 65+ or '<18'.")
    ] = None,
    for_: Annotated[
        Path | None, typer.Option("--for", metavar="DATASET", help="Rank them for this dataset of your own.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Set datasets side by side, and rank them for the patients that you need."""
    result = curate.compare(*datasets, out=out, finding=finding, sex=sex, age=age, for_=for_)
    asked = {"--finding": finding, "--sex": sex, "--age": age, "--for": for_}
    words = [*datasets, *(word for flag, value in asked.items() if value for word in (flag, value))]
    show(result, as_json, partial(_describe, words))


def _describe(words: list[str | Path], result: Result) -> None:
    names = [dataset["name"] for dataset in result["datasets"]]
    # The table that explains a ranking goes next to it.
    for key, table in sorted(result["tables"].items(), key=lambda item: item[0] == "likeness"):
        if table["rows"]:
            print_table([table["title"], *(names[1:] if key == "likeness" else names)], table["rows"])
        if table["note"]:
            say(f"  {table['note']}" if table["rows"] else f"\n  {table['title']}: {table['note']}", "dim")
    for dataset in result["datasets"]:
        for warning in dataset["warnings"]:
            if warning["severity"] == "serious":
                warn(f"{dataset['name']}: {warning['text']}")
    for caution in result["cautions"]:
        warn(caution)
    if result["ranking"]:
        say(f"\nBest for {result['need']}", "bold")
        for each in result["ranking"]:
            place = f"{each['rank']}." if each["rank"] else "-"
            say(f"{place} {each['name']}: {each['reason']}")
        say(result["ranking_rule"], "dim")
    if result["cannot_know"]:
        say("\nWhat this ranking cannot know", "bold")
        for words in result["cannot_know"]:
            say(f"- {words}")
    if result["out"]:
        say(f"\nWrote {result['out']}.")
    else:
        suggest("curate", "compare", *words, "--out", "comparison.html")
