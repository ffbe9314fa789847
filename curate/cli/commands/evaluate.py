"""`curate evaluate`."""

from itertools import groupby
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from curate.cli.declaring import command
from curate.cli.options import BY, DATASET, REQUIRED, option
from curate.cli.printing import Result, print_table, say, suggest, warn, with_interval
from curate.wording import counted, listed

_SHOWN = ("auroc", "sensitivity", "specificity")
_MOST_SLICES = 3


class _Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        """The metrics take a second to import, so only this command's own help waits for them."""
        from curate.measure.metrics import METRICS

        self.epilog = f"The metrics in results.csv are {listed(METRICS)}.\n\n{self.epilog}"
        super().format_help(ctx, formatter)


@command("evaluate", "curated/padchest --predictions mine.csv --threshold sensitivity=0.9", cls=_Command)
def evaluate(
    result: Result,
    dataset: Path = DATASET,
    predictions: list[Path] = option(
        "FILE",
        "A table of image_id and a probability for each finding. Repeat it to compare models.",
        REQUIRED,
    ),
    split: str = option("test|validation|train|all", "The images to score.", "test"),
    by: list[str] | None = BY,
    reference: str | None = option(
        "TABLE|reviews", "Score the models, and each reader, against radiologists' readings."
    ),
    unit: str | None = option("image|study|patient", "What counts as one case.", shown="the file's"),
    threshold: str | None = option(
        "RULE|NUMBER",
        "A number, or a rule for the validation split: f1, youden, sensitivity=S or specificity=S.",
        shown="the file's, or else f1",
    ),
    prevalence: float | None = option("P", "Give the predictive values at this prevalence too."),
    precision: float = option("WIDTH", "Count the patients needed for an AUROC interval this wide.", 0.1),
    out: Path | None = option("DIR", "Folder for the report and tables.", shown="evaluation-results/DATASET"),
) -> None:
    """Validate your own model's predictions: its figures, where it fails, and a report for a journal."""
    from curate.measure.metrics import METRICS

    models = result["models"]
    findings = {finding for model in models for finding in model["findings"]}
    measured = next(iter(findings)) if len(findings) == 1 else "macro figures"
    say(f"{result['dataset']}, split {split}: {measured} by {result['unit']}, with 95% intervals", "bold")
    if result["synthetic"]:
        say("The dataset is synthetic, so the figures say nothing of real radiographs.")
    rows = (
        [each["model"], each["images"], *(with_interval(each["macro"].get(name)) for name in _SHOWN)]
        for each in models
    )
    print_table(["Model", "Images", *(METRICS[metric].title for metric in _SHOWN)], rows)
    for row in (row for row in result["against_corpus_labels"] if row["metric"] == "auroc"):
        say(f"Against the dataset's own labels, {row['model']} has an AUROC of {with_interval(row)}.")
    for model in (model for model in models if model["thresholds"] != "none"):
        values = listed((f"{name} {value:.3g}" for name, value in model["threshold_values"].items()), most=3)
        say(f"{model['model']}: each threshold was {model['threshold_source']}{values and ': '}{values}.")
    if any(set(model["findings"]) != findings for model in models):
        say("The models predict different findings, so compare them by the differences.")
    for (first, second), gains in groupby(result["differences"], lambda row: (row["model"], row["against"])):
        gain = next(row for row in gains if row["metric"] == "auroc")
        value, low, high = (f"{gain[key]:+.3f}" for key in ("value", "low", "high"))
        say(f"AUROC of {first} minus {second}: {value} ({low} to {high}).")
    warn(*result["notes"], *(f"{model['model']}: {note}" for model in models for note in model["notes"]))
    warn(*(warning["message"] for warning in result["warnings"]))
    if result["comparisons"] and not result["warnings"]:
        say(f"No subgroup gap was significant in {counted(result['comparisons'], 'adjusted comparison')}.")
    slices = result["slices"]
    for each in slices[:_MOST_SLICES]:
        figures = f"AUROC {each['auroc']:.2f}, against {each['overall']:.2f} overall"
        warn(f"{each['model']} is weak on {each['finding']} where {each['slice']}: {figures}.")
    say(f"Of {counted(result['slices_searched'], 'slice')} searched, {len(slices) or 'none'} stood out.")
    say(f"The report is {result['report']}, beside its tables and plots.", "bold")
    if slices:
        scored = "" if result["split"] == "all" else f" & split={result['split']}"
        suggest("explore", result["folder"], "--slice", slices[0]["slice"] + scored)
    else:
        suggest("card", result["folder"])
