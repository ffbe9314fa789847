"""`curate recipes`, `curate recipes show` and `curate recipes new`."""

from pathlib import Path

from curate.cli.declaring import command, group
from curate.cli.options import argument, option
from curate.cli.printing import Result, print_table, say, suggest, warn
from curate.wording import counted, listed

_LANGUAGES = {"en": "English", "es": "Spanish", None: "none"}


group("recipes", "new labels.xlsx")


@command("recipes show", "padchest")
def show(
    result: Result,
    recipe: str = argument("RECIPE", "A name from `curate recipes`, or a YAML file."),
    source: Path | None = option("PATH", "Count the findings in the table of this download."),
) -> None:
    """List every finding that a recipe can give, with its counts."""
    say(f"{result['title']}: findings for --findings", "bold")
    counts = [
        key for key in ("images", "patients", "uncertain") if any(each[key] for each in result["findings"])
    ]
    rows = [
        [each["name"], ", ".join(each["terms"]), *(each[key] for key in counts)]
        for each in result["findings"]
    ]
    print_table(["Finding", "The corpus's terms", *map(str.title, counts)], rows, text_columns=2)
    if result["images"] is None:
        say("To count them, give the folder of the corpus's table as --source.")
    else:
        say(f"Counted among all {result['images']:,} images of the table, of every view.")
    sets = dict.fromkeys(name for each in result["findings"] for name in each["sets"])
    say(f"Sets that hold some of them: {', '.join(sets)}.")
    say(f"The default is --findings {','.join(result['default_findings'])}.")
    suggest("build", recipe, "--findings", "all")


@command("recipes")
def recipes(result: Result) -> None:
    """List the corpora that curate can build, or draft a recipe for your own."""
    header = ["Recipe", "Corpus", "Reports", "Shareable", "Label table"]
    rows = [
        [
            recipe["name"],
            recipe["title"],
            _LANGUAGES[recipe["report_language"]],
            "yes" if recipe["licence"]["shareable"] else "no",
            "download" if recipe["needs_source"] else "installed",
        ]
        for recipe in result["recipes"]
    ]
    print_table(header, rows, text_columns=len(header))
    say("Where the label table is installed, a build without --source gives the labels and a card.")
    say(
        f"To change a label map, build from a copy of its file in {Path(result['recipes'][0]['file']).parent}"
    )
    say("For a corpus's findings: curate recipes show NAME")
    say("For your own data: curate build FOLDER, or curate recipes new TABLE")
    suggest("build", "padchest")


def print_guesses(result: Result) -> None:
    say(f"Drafted {result['recipe']} from {result['origin']}: {counted(result['rows'], 'row')}", "bold")
    findings = [(finding, ", ".join(terms)) for finding, terms in result["findings"].items()]
    print_table(["Meaning", "In your source"], [*result["columns"].items(), *findings], text_columns=2)
    if result["skipped"]:
        say(f"Left out, as masks, previews or copies: {listed(result['skipped'], 4)}")
    if "report" in result["columns"]:
        say("The report column is left out until you remove its # in the recipe: reports can name people.")
    warn(*result["to_check"])


@command("recipes new", "export/labels.xlsx --out my-hospital.yaml")
def new(
    result: Result,
    table: str = argument("TABLE|PATH", "CSV, TSV, Parquet or xlsx, or a PATH as for `curate build`."),
    out: Path | None = option("FILE", "The YAML file to write.", shown="NAME.yaml, here"),
    join: list[Path] | None = option("TABLE", "A table with the labels of PATH. Repeatable."),
) -> None:
    """Draft a commented recipe from your own table or folder."""
    print_guesses(result)
    say("These are guesses. Read the recipe through and correct it first.")
    suggest("build", result["recipe"], "--source", result["source"], *result["build_options"])
