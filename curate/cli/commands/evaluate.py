"""`curate evaluate`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import curate
from curate.cli.printing import (
    AsJson,
    ByColumns,
    DatasetFolder,
    Result,
    print_table,
    say,
    show,
    suggest,
    warn,
    with_interval,
)
from curate.wording import counted, listed

_SHOWN = ("auroc", "sensitivity", "specificity")
_MOST_SLICES = 3


class _Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """The metrics take a second to import, so only this command's own help waits for them."""
        from curate.measure.metrics import METRICS

        self.epilog = f"The metrics in results.csv are {listed(METRICS)}.\n\n{self.epilog}"
        super().format_help(ctx, formatter)


def register(app: typer.Typer) -> None:
    example = "Example: curate evaluate curated/padchest --predictions mine.csv --threshold sensitivity=0.9"
    app.command(cls=_Command, epilog=example)(evaluate)


def evaluate(
    dataset: DatasetFolder,
    predictions: Annotated[
        list[Path],
        typer.Option(
            metavar="FILE",
            help="A table of image_id and a probability for each finding. Repeat it to compare models.",
        ),
    ],
    split: Annotated[
        str, typer.Option(metavar="test|validation|train|all", help="The images to score.")
    ] = "test",
    by: ByColumns = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="TABLE|reviews", help="Score against radiologists' readings, and each reader too."
        ),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            metavar="image|study|patient", help="What counts as one case.", show_default="the file's"
        ),
    ] = None,
    threshold: Annotated[
        str | None,
        typer.Option(
            metavar="RULE|NUMBER",
            help="A number, or a rule for the validation split: f1, youden, sensitivity=S or specificity=S.",
            show_default="the file's, or else f1",
        ),
    ] = None,
    prevalence: Annotated[
        float | None, typer.Option(metavar="P", help="Give the predictive values at this prevalence too.")
    ] = None,
    precision: Annotated[
        float,
        typer.Option(metavar="WIDTH", help="Count the patients needed for an AUROC interval this wide."),
    ] = 0.1,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Folder for the report and tables.", show_default="evaluation-results/DATASET"
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Validate your own model's predictions: its figures, where it fails, and a report for a journal."""
    result = curate.evaluate(
        dataset,
        predictions,
        split=split,
        by=by,
        out=out,
        reference=reference,
        unit=unit,
        threshold=threshold,
        prevalence=prevalence,
        precision=precision,
    )
    show(result, as_json, _describe)


def _describe(result: Result) -> None:
    from curate.measure.metrics import METRICS

    models = result["models"]
    findings = {finding for model in models for finding in model["findings"]}
    measured = next(iter(findings)) if len(findings) == 1 else "macro figures"
    say(
        f"{result['dataset']}, split {result['split']}: {measured} by {result['unit']}, with 95% intervals",
        "bold",
    )
    if result["synthetic"]:
        say("The dataset is synthetic, so the figures say nothing of real radiographs.")
    print_table(
        ["Model", "Images", *(METRICS[metric].title for metric in _SHOWN)],
        [
            [model["model"], model["images"], *(_cell(model["macro"].get(metric)) for metric in _SHOWN)]
            for model in models
        ],
    )
    for row in (row for row in result["against_corpus_labels"] if row["metric"] == "auroc"):
        say(f"Against the dataset's labels in place of the readers', {row['model']} has AUROC {_cell(row)}.")
    for model in (model for model in models if model["thresholds"] != "none"):
        values = listed((f"{name} {value:.3g}" for name, value in model["threshold_values"].items()), most=3)
        say(f"{model['model']}: each threshold was {model['threshold_source']}{values and ': '}{values}.")
    if any(set(model["findings"]) != findings for model in models):
        say("The models predict different findings, so compare them by the differences.")
    for (first, second), rows in groupby(result["differences"], lambda row: (row["model"], row["against"])):
        gain = next(row for row in rows if row["metric"] == "auroc")
        value, low, high = (f"{gain[key]:+.3f}" for key in ("value", "low", "high"))
        say(f"AUROC of {first} minus {second}: {value} ({low} to {high}).")
    for note in result["notes"]:
        warn(note)
    for model in models:
        for note in model["notes"]:
            warn(f"{model['model']}: {note}")
    for warning in result["warnings"]:
        warn(warning["message"])
    if result["comparisons"] and not result["warnings"]:
        say(f"No subgroup gap stood out among {counted(result['comparisons'], 'adjusted comparison')}.")
    slices = result["slices"]
    for each in slices[:_MOST_SLICES]:
        figures = f"AUROC {each['auroc']:.2f}, against {each['overall']:.2f} overall"
        warn(f"{each['model']} is weak on {each['finding']} where {each['slice']}: {figures}.")
    say(f"Of {counted(result['slices_searched'], 'slice')} searched, {len(slices) or 'none'} stood out.")
    say(f"The report is {result['report']}, beside its tables and plots.", "bold")
    if slices:
        scored = "" if result["split"] == "all" else f" & split={result['split']}"
        suggest("curate", "explore", result["folder"], "--slice", slices[0]["slice"] + scored)
    else:
        suggest("curate", "card", result["folder"])


def _cell(figure: Result | None) -> str | None:
    return with_interval(figure) if figure else None
