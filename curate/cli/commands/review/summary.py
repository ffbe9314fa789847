"""`curate review summary`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from curate.cli.declaring import command
from curate.cli.options import DATASET, option
from curate.cli.printing import Result, decimal, print_table, say, suggest, warn
from curate.wording import listed


@command("review summary", "curated/chestxray14 --csv all-verdicts.csv")
def summary(
    result: Result,
    dataset: Path = DATASET,
    csv: Path | None = option("FILE", "Also write every verdict to a CSV file."),
) -> None:
    """Report agreement, error rates and the queues' hit rates, and put them on the card."""
    if not result["verdicts"]:
        say("There are no verdicts yet.")
        _print_remarks(result)
        suggest("review serve", result["dataset"], "--reader", "NAME")
        return
    say_if_simulated(result)
    readers = ", ".join(f"{row['reader']} ({row['images']:,})" for row in result["readers"])
    say(f"The sample has {result['images_drawn']:,} images. Read so far: {readers}.")
    _print_agreement(result, "agreement", "Agreement with the labels in the random sample (95% intervals)")
    _print_rates(result)
    _print_agreement(
        result, "agreement_outside_sample", "Agreement outside the sample, which is no error rate"
    )
    _print_pairs([row for row in result["between_readers"] if row["finding"] == "all"])
    if result["fleiss_kappa"] is not None:
        say(f"Fleiss' kappa of all readers on the random sample: {decimal(result['fleiss_kappa'])}\n")
    _print_changes(result)
    _print_remarks(result)
    suggest("review apply", result["dataset"], "--dry-run")


def _print_titled(title: str, header: list[str], rows: Sequence[list[Any]], text_columns: int = 1) -> None:
    if rows:
        say(title, "bold")
        print_table(header, rows, text_columns)


def _print_agreement(result: Result, key: str, title: str) -> None:
    rows = []
    for reader, own in groupby(result[key], lambda row: row["reader"]):
        for place, row in enumerate(own):
            figures = [f"{row['agreed']}/{row['judged']}", _interval(row), row["unsure"] + row["unreadable"]]
            rows.append(["" if place else reader, title_of(result, row["finding"]), *figures])
    _print_titled(f"\n{title}", ["Reader", "Finding", "Agreed", "Share", "No verdict"], rows, 2)


def _print_pairs(pairs: list[Result]) -> None:
    rows = []
    for row in pairs:
        figures = [f"{row['differed']}/{row['judged']}", _interval(row), decimal(row["kappa"])]
        rows.append([f"{row['reader']} and {row['other_reader']}", row["sample"], *figures])
    _print_titled("Between readers", ["Readers", "Sample", "Differed", "Share", "Kappa"], rows, 2)


def _print_rates(result: Result) -> None:
    rates = result["error_rates"]
    _print_titled(
        "Error rate of positive labels, from the random sample; All is weighted by stratum",
        ["Finding", "Positives", "Judged", "Error rate"],
        [
            [title_of(result, row["finding"]), row["positives"], row["judged"], _interval(row)]
            for row in rates
        ],
    )
    errors = {
        row["finding"]: f"{row['rate']:.0%}"
        for row in rates
        if row["finding"] != "all" and row["rate"] is not None
    }
    sides = ("doubtful_positive", "possibly_missed")
    for queue in dict.fromkeys(row["queue"] for row in result["queues"]):
        rows = [row for row in result["queues"] if row["queue"] == queue]
        hits = {(row["finding"], row["direction"]): f"{_interval(row)} n={row['judged']}" for row in rows}
        names = sorted(dict.fromkeys(row["finding"] for row in rows), key=lambda name: name == "all")
        _print_titled(
            f"Hit rate of the {queue} queue (doubts that readers upheld), beside the random error rate",
            ["Finding", "Random", "Doubtful positive", "Possibly missed"],
            [
                [title_of(result, name), errors.get(name), *(hits.get((name, side)) for side in sides)]
                for name in names
            ],
        )


def _print_changes(result: Result) -> None:
    targets: dict[str | None, list[str]] = {}
    for row in result["changes"]:
        new = title_of(result, row["to"] or "(just removed)")
        targets.setdefault(row["from"], []).append(f"{new} {row['count']}")
    rows = [[title_of(result, old or "(just added)"), ", ".join(new)] for old, new in targets.items()]
    _print_titled("What labels were changed to, in all verdicts", ["Label", "Changed to"], rows, 2)


def _print_remarks(result: Result) -> None:
    disagreed, agreed = result["reports"]["after_disagreeing"], result["reports"]["after_agreeing"]
    if any(disagreed.values()):
        say(
            f"Where a reader disagreed, the report supported the reader in {disagreed['reader']} cases, "
            f"the dataset in {disagreed['dataset']} and neither in {disagreed['neither']}."
        )
    if any(agreed.values()):
        say(f"Where they agreed, it supported both in {agreed['both']} and neither in {agreed['neither']}.")
    if late := result["reports"]["given_after_report"]:
        warn(f"Verdicts changed after the reader had seen the report: {late:,}.")
    if reduced := sum(row["reduced_images"] for row in result["readers"]):
        warn(f"Verdicts given on a reduced copy of the image: {reduced:,}.")
    if result["dataset_changed"]:
        warn("The dataset has changed since the sample was drawn; the rates describe it as it was.")
    if former := result["former_findings"]:
        warn(f"Verdicts on {listed(former, 5)}, which the dataset no longer has, are kept but not counted.")
    if result["simulated_left_out"]:
        say(f"Simulated verdicts left out, since there are real ones: {result['simulated_left_out']:,}.")
    if not result["corrections"]["built_in"]:
        warn("The last `curate review apply` did not finish. Run it again.")
    elif result["corrections"]["labels"]:
        marking = " on SIMULATED verdicts" if result["corrections"]["simulated"] else ""
        say(f"Labels corrected in the dataset{marking}: {result['corrections']['labels']:,}.")
    if result["csv"]:
        say(f"Wrote {result['csv']}.")


def say_if_simulated(result: Result) -> None:
    if result["simulated"]:
        say("SIMULATED: these verdicts were made up, and say nothing about the labels.", "bold yellow")


def title_of(result: Result, name: str) -> str:
    return result["titles"].get(name) or (name if name.startswith("(") else name.replace("_", " ").title())


def _interval(row: Result) -> str:
    return "–" if row["rate"] is None else f"{row['rate']:.0%} ({row['low']:.0%}-{row['high']:.0%})"
