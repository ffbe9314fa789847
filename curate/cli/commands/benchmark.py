"""`curate benchmark`."""

from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import BY, DATASETS, DEVICE, PRETRAINED, RAY, option
from curate.cli.printing import Result, print_table, say, suggest, warn, with_interval
from curate.wording import listed

# How many findings a line names before it counts the rest.
MOST_NAMED = 15


@command("benchmark", "curated/chestxray14 curated/padchest --models resnet50")
def benchmark(
    result: Result,
    datasets: list[Path] = DATASETS,
    protocol: str = option(
        "quick|paper|FILE",
        "quick: a linear head on a frozen backbone. paper: full training. Or your own YAML file.",
        "quick",
    ),
    models: str | None = option("A,B", "timm names.", shown="the paper's seven"),
    pretrained: bool = PRETRAINED,
    size: int | None = option("N", "Side of the square that models see.", shown="224"),
    folds: int | None = option("K", "Cross-validate by patient, if the test split is too small."),
    by: list[str] | None = BY,
    out: Path | None = option(
        "DIR", "Folder for tables, predictions and models.", shown="benchmark-results/RUN"
    ),
    ray: str | None = RAY,
    device: str = DEVICE,
) -> None:
    """Train on each dataset and test on every one, to measure domain shift and bias."""
    say("Protocol {protocol}, {initialisation} weights, {size} px, on {device}.".format(**result), "bold")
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
        by_dataset = groupby(source["metrics"], lambda figure: figure["dataset"])
        rows = ([dataset, *map(with_interval, figures)] for dataset, figures in by_dataset)
        print_table(["Dataset", "Sensitivity", "Specificity", "F1"], rows)
    if result["unshared"] and findings:
        say(f"The datasets share {_named(findings)}.")
    for dataset, names in result["unshared"].items():
        warn(f"Left out of {dataset}, as another dataset lacks them: {_named(names)}.")
    for line in [*result["notes"], *_left_out(result)]:
        say(line)
    warn(*_small_counts(result), *(warning["message"] for warning in result["warnings"]))
    if result["comparisons"] and not result["warnings"]:
        say(f"No shift or subgroup gap was significant in {result['comparisons']:,} adjusted comparisons.")
    say(f"Tables, predictions and models are in {result['out']}, and the cards are up to date.")
    suggest("compare" if len(result["folders"]) > 1 else "card", *result["folders"])


def _row(cell: Result) -> list[str | None]:
    auroc, auprc, f1 = (with_interval(cell.get(metric)) for metric in ("auroc", "auprc", "f1"))
    return [cell["test"], auroc, auprc, f"{cell['prevalence']['value']:.2f}", f1]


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
