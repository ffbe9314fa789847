"""`curate benchmark`."""

from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import (
    AsJson,
    ByColumns,
    OnDevice,
    RayAddress,
    Result,
    print_table,
    say,
    show,
    suggest,
    warn,
    with_interval,
)
from curate.wording import listed

# How many findings a line names before it counts the rest.
MOST_NAMED = 15


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate benchmark curated/chestxray14 curated/padchest --models resnet50")(
        benchmark
    )


def benchmark(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Folders written by `curate build`.")
    ],
    protocol: Annotated[
        str,
        typer.Option(
            metavar="quick|paper|FILE",
            help="quick: a linear head on a frozen backbone. paper: full training. Or your own YAML file.",
        ),
    ] = "quick",
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="timm names.", show_default="the paper's seven")
    ] = None,
    no_pretrained: Annotated[
        bool, typer.Option("--no-pretrained", help="Start from random weights.")
    ] = False,
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Side of the square that models see.", show_default="224")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="Cross-validate by patient, where a test split is too small to judge by."
        ),
    ] = None,
    by: ByColumns = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Folder for tables, predictions and models.",
            show_default="benchmark-results/RUN",
        ),
    ] = None,
    ray: RayAddress = None,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Train on each dataset and test on every one, to measure domain shift and bias."""
    result = curate.benchmark(
        *datasets,
        protocol=protocol,
        models=models,
        pretrained=not no_pretrained,
        size=size,
        folds=folds,
        by=by,
        out=out,
        ray=ray,
        device=device,
    )
    show(result, as_json, _describe)


def _describe(result: Result) -> None:
    say(
        f"Protocol {result['protocol']}, {result['initialisation']} weights, {result['size']} px, "
        f"on {result['device']}.",
        "bold",
    )
    if result["initialisation"] == "pretrained" and result["weights"]:
        say(f"The weights are {listed(result['weights'].values())}.")
    if synthetic := [dataset["name"] for dataset in result["datasets"] if dataset["synthetic"]]:
        say(f"Synthetic, so the figures say nothing of real radiographs: {', '.join(synthetic)}.")
    findings = result["findings"]
    measured = findings[0] if len(findings) == 1 else "macro figures"
    for (model, train), cells in groupby(result["macro"], lambda cell: (cell["model"], cell["train"])):
        say(f"{model} trained on {train}: {measured}, with 95% intervals")
        print_table(["Tested on", "AUROC", "AUPRC", "Prev.", "F1"], map(_row, cells))
    if source := result["source_classifier"]:
        views = "views matched" if source["views_matched"] else "views not matched"
        say(
            f"Source classifier ({source['model']}, {views}): "
            f"accuracy {with_interval(source['accuracy'])}, where chance is {source['chance']:.2f}."
        )
        print_table(
            ["Dataset", "Sensitivity", "Specificity", "F1"],
            [
                [dataset, *map(with_interval, figures)]
                for dataset, figures in groupby(source["metrics"], lambda figure: figure["dataset"])
            ],
        )
    if result["unshared"] and findings:
        say(f"The datasets share {_named(findings)}.")
    for dataset, names in result["unshared"].items():
        warn(f"Left out of {dataset}, as another dataset lacks them: {_named(names)}.")
    for line in [*result["notes"], *_left_out(result)]:
        say(line)
    for line in _small_counts(result):
        warn(line)
    for warning in result["warnings"]:
        warn(warning["message"])
    if result["comparisons"] and not result["warnings"]:
        say(f"No shift or subgroup gap stood out among {result['comparisons']:,} adjusted comparisons.")
    say(f"Tables, predictions and models are in {result['out']}, and the cards are up to date.")
    suggest("curate", "compare" if len(result["folders"]) > 1 else "card", *result["folders"])


def _row(cell: Result) -> list[str]:
    return [
        cell["test"],
        *(with_interval(cell[metric]) for metric in ("auroc", "auprc")),
        f"{cell['prevalence']['value']:.2f}",
        with_interval(cell["f1"]) if "f1" in cell else "-",
    ]


def _named(words: Collection[str]) -> str:
    return listed(words, most=3 if len(words) > MOST_NAMED else None)


def _left_out(result: Result) -> list[str]:
    from curate.evidence.benchmark import NOT_LABELLED

    rare = {item["finding"] for item in result["left_out"] if item["reason"] != NOT_LABELLED}
    findings: dict[str, dict[str, None]] = defaultdict(dict)
    for item in result["left_out"]:
        line = f"Left out of {item['from']} {item['where']}, as {item['reason']}"
        if len(rare) > MOST_NAMED and item["reason"] != NOT_LABELLED:
            line = "Too rare in some split to score in full (see left_out.csv)"
        findings[line][item["finding"]] = None
    return [f"{line}: {_named(names)}." for line, names in findings.items()]


def _small_counts(result: Result) -> list[str]:
    findings = defaultdict(list)
    for item in result["small_counts"]:
        if item["split"] == "test":
            findings[item["dataset"]].append(f"{item['finding']} ({item['patients']})")
    return [
        f"Few test patients of {dataset} have {_named(names)}, so those figures are rough."
        for dataset, names in findings.items()
    ]
