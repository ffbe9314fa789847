"""`curate compare`."""

from pathlib import Path

import typer

from curate.cli.declaring import command
from curate.cli.options import DATASETS, option
from curate.cli.printing import Result, as_typed, print_table, say, suggest, warn


@command("compare", "curated/padchest curated/chexpert --sex F --age 65+")
def compare(
    result: Result,
    datasets: list[Path] = DATASETS,
    out: Path | None = option("FILE", "Also write a page: .html or .md."),
    finding: str | None = option("NAME", "Rank for this finding."),
    sex: str | None = option("F|M", "Count only patients of this sex."),
    age: str | None = option("RANGE", "Count only these ages: 40-64, 65+ or '<18'."),
    for_: Path | None = typer.Option(
        None, "--for", metavar="DATASET", help="Rank the datasets by how well they suit this one of your own."
    ),
) -> None:
    """Set datasets side by side, and rank them for the patients that you need."""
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
    warn(*result["cautions"])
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
        asked = {"--finding": finding, "--sex": sex, "--age": age, "--for": for_}
        suggest("compare", *datasets, *as_typed(asked), "--out", "comparison.html")
