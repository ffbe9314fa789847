"""`curate reports train`, `label`, `evaluate` and `check`."""

from pathlib import Path

from curate.cli.declaring import command, group
from curate.cli.options import DATASET, REQUIRED, argument, option
from curate.cli.printing import Result, decimal, print_table, say, suggest, warn
from curate.wording import listed

TABLE = argument("TABLE", "A CSV, TSV, Parquet or xlsx file, or a curated dataset.")
TEXT = option("COLUMN", "The column that holds the reports. Repeat it to read several as one.", ["report"])
LABEL = option(
    "COLUMN", "The column of normal, abnormal or uncertain (or 0, 1, -1). For a dataset: its normal class."
)
LABELLER = option("DIR", "A folder written by `train`, or rules.", "rules")
_MODELS = (
    "knn, logistic-regression, naive-bayes, random-forest, svm; bilstm-fasttext, bilstm-random, "
    "bilstm-attention-fasttext, bilstm-attention-random; bert, distilbert, roberta, xlnet; "
    "or, needing no labels, fasttext-gmm, ivis-2d-gmm, ivis-10d-gmm."
)
_MOST_ROWS = 20


group(
    "reports",
    "label reports.csv --text report --out labelled.csv",
    "Label radiology reports, and find labels that their own report contradicts.",
)


@command("reports label", "reports.csv --text report --out labelled.csv")
def label(
    result: Result,
    table: Path = TABLE,
    out: Path = option("FILE", "The .csv or .parquet file to write.", REQUIRED),
    text: list[str] = TEXT,
    model: str = LABELLER,
) -> None:
    """Give each report a triage class and its findings, with the sentence behind each."""
    triage = ", ".join(f"{count:,} {name}" for name, count in result["triage"].items())
    say(f"Labelled with {result['model']}: {triage}.")
    _say_set_aside(result)
    if any(any(counts.values()) for counts in result["findings"].values()):
        rows = [[_title(name), *counts.values()] for name, counts in result["findings"].items()]
        print_table(["Finding", "Present", "Absent", "Uncertain"], rows)
    if renamed := result["renamed_columns"]:
        say(f"Kept from the input, with input_ before the name: {', '.join(renamed)}.")
    say(f"Wrote {result['rows']:,} rows to {result['out']}. To score them against labels of your own:")
    suggest("reports evaluate", table, *_text_options(text), "--label", "COLUMN", "--model", model)


@command("reports train", "reports.csv --text report --label triage --model svm --out triage-model")
def train(
    result: Result,
    table: Path = TABLE,
    out: Path = option("DIR", "The folder to save the model in.", REQUIRED),
    text: list[str] = TEXT,
    label: str | None = LABEL,
    model: str = option("NAME", _MODELS, "svm"),
    language: str | None = option("CODE", "The language of lemmas, or none. By default en for English text."),
    epochs: int | None = option("N", "The most epochs of a network. By default 20; ivis 100."),
    pretrained: str | None = option("NAME|DIR", "Other weights for a transformer to start from."),
    test_share: float = option("SHARE", "The share of reports held out for the score.", 0.2),
    seed: int = 34,
) -> None:
    """Train a classifier of Normal, Abnormal and Uncertain reports, and score it on a held-out part."""
    say(f"Trained {result['model']} on {result['trained_on']:,} reports in {result['seconds']:,.0f} s.")
    _say_set_aside(result)
    if result["language"] == "none" and language is None:
        warn("The reports are not in English, so words were not reduced to lemmas. See --language.")
    if result["validation"]:
        say(f"Validation part, for choosing between models: F1 {result['validation']['f1']:.3f}.")
    if result["test"]:
        say("Test part, which shares no text with the rest:")
        _print_scores(result["test"])
    say(f"Saved in {result['out']}." + f" The clusters are in {result['plot']}." * bool(result["plot"]))
    suggest("reports label", table, *_text_options(text), "--model", out, "--out", "labelled.csv")


@command("reports evaluate", "other.csv --text report --label triage --model triage-model")
def evaluate(
    result: Result,
    table: Path = TABLE,
    text: list[str] = TEXT,
    label: str | None = LABEL,
    model: str = LABELLER,
) -> None:
    """Score the rules or a trained model against labels of your own."""
    say(f"Scored {result['model']} on {result['reports']:,} reports, for {_title(result['target'])}.")
    _say_set_aside(result)
    if result["unlabelled"]:
        say(f"Left out {result['unlabelled']:,} with no label.")
    if result["seen_in_training"]:
        say(f"Left out {result['seen_in_training']:,} whose text the model was trained on.")
    if merged := result["uncertain_answers"]:
        say(f"With two classes, {merged['count']:,} uncertain answers count as {merged['scored_as']}.")
    _print_scores(result)
    suggest("reports label", table, *_text_options(text), "--model", model, "--out", "labelled.csv")


@command("reports check", "curated/padchest")
def check(result: Result, dataset: Path = DATASET) -> None:
    """Find labels that their own report contradicts, for the card and the review queue."""
    by_rules, findings = result["method"] == "rules", result["findings"]
    unchecked = listed(map(_title, result["not_checked"]), 8)
    if not findings:
        from curate.stages.reports.rules import readable_findings

        warn(
            f"No label was checked. The rules read only {listed(map(_title, readable_findings()))}, and "
            f"this dataset labels {unchecked or 'nothing for certain'}."
        )
        return
    commonest = sorted(findings, key=lambda name: -findings[name]["positives"])[:_MOST_ROWS]
    reader = "The rules" if by_rules else "A classifier trained on the physicians' labels"
    say(
        f"{reader} read the reports of {result['checked_images']:,} images, and differed from a label on "
        f"{result['contradicted_images']:,}."
    )
    _say_set_aside(result)
    print_table(
        ["Finding", "Labelled present", "Read as absent", "Labelled absent", "Read as present"],
        [
            [_title(name), n["positives"], n["denied"], n["checked"] - n["positives"], n["missed"]]
            for name, n in findings.items()
            if name in commonest
        ],
    )
    if rarer := len(findings) - len(commonest):
        say(f"The card has {rarer:,} more, which are rarer.")
    if unchecked:
        cause = "Not checked, since the rules do not read them:" if by_rules else "Too few labels to check"
        warn(f"{cause} {unchecked}.")
    say(f"Either side may be wrong. The card is {dataset / 'card.html'}.")
    if not result["labels_only"]:
        suggest("review serve", dataset, "--reader", "NAME")


def _text_options(columns: list[str]) -> list[str]:
    return [word for column in columns for word in ("--text", column)]


def _title(name: str) -> str:
    return name.replace("_", " ").title()


def _say_set_aside(result: Result) -> None:
    from curate.evidence.reports import SET_ASIDE

    if reasons := [f"{count:,} {SET_ASIDE[reason]}" for reason, count in result["set_aside"].items()]:
        warn(f"Reports set aside: {', '.join(reasons)}.")


def _print_scores(scores: Result) -> None:
    rows = [
        [
            name.title(),
            row["reports"],
            *(decimal(row[key], 3) for key in ("precision", "recall", "f1", "auroc")),
        ]
        for name, row in {**scores["classes"], "weighted": scores}.items()
    ]
    print_table(["Class", "Reports", "Precision", "Recall", "F1", "AUROC"], rows)
