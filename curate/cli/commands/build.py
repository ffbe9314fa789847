"""`curate build`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import curate
from curate import sidecar
from curate.cli.commands.recipes import print_guesses
from curate.cli.printing import AsJson, RayAddress, Replaced, Result, print_table, say, show, suggest, warn

_COLUMNS, _COHORT, _SPLIT, _BALANCE = "Which columns", "Which rows", "Splits", "Balancing"
_MOST_FINDINGS_SHOWN = 15


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate build chestxray14 --source ~/downloads/nih")(build)


def build(
    recipe: Annotated[
        str | None,
        typer.Argument(
            metavar="RECIPE|PATH",
            help="A name from `curate recipes` or a YAML file; or class folders, DICOM files, a folder "
            "with one table, a saved Hugging Face dataset or hf://datasets/OWNER/NAME.",
        ),
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="The download: a folder, with archives packed or not, or one archive.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The dataset's folder.", show_default="curated/RECIPE")
    ] = None,
    labels_only: Annotated[
        bool, typer.Option("--labels-only", help="Cohort, splits and card from the label table alone.")
    ] = False,
    size: Annotated[int, typer.Option(help="Shorter side in pixels. Images are never enlarged.")] = 512,
    findings: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET|a,b,c",
            help="paper, nih14, chexpert5, chexpert14, all, or names from `curate recipes show`.",
            show_default="paper, or the recipe's own",
            rich_help_panel=_COLUMNS,
        ),
    ] = None,
    join: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="TABLE",
            help="Add a table's attributes or labels, by image_id, study_id, AccessionNumber or patient_id. "
            "Repeatable.",
            rich_help_panel=_COLUMNS,
        ),
    ] = None,
    join_columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="a,b",
            help="Join only these columns.",
            show_default="all but names, dates, numbers that identify and free text",
            rich_help_panel=_COLUMNS,
        ),
    ] = None,
    label_reports: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Take the labels from this column of English reports, by the rule labeller. Repeatable.",
            rich_help_panel=_COLUMNS,
        ),
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option(help="Some of PA,AP,LATERAL,OTHER,UNKNOWN.", show_default="PA", rich_help_panel=_COHORT),
    ] = None,
    cohort: Annotated[
        str | None,
        typer.Option(
            help="targets: rows with one of the findings; or all.",
            show_default="targets for the paper's findings, else all",
            rich_help_panel=_COHORT,
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help="Keep rows that meet it, as in 'age>=18', sex=F or manufacturer=A,B. Repeatable.",
            rich_help_panel=_COHORT,
        ),
    ] = None,
    one_per_patient: Annotated[
        bool,
        typer.Option(
            "--one-per-patient", help="Keep one image of each, drawn by the seed.", rich_help_panel=_COHORT
        ),
    ] = False,
    uncertain: Annotated[
        str,
        typer.Option(
            help="Uncertain labels count as negative or positive; or drop.", rich_help_panel=_COHORT
        ),
    ] = "negative",
    split: Annotated[
        str | None,
        typer.Option(
            help="hash: by patient; or official: as the corpus published it.",
            show_default="hash, unless the table has a split column",
            rich_help_panel=_SPLIT,
        ),
    ] = None,
    fractions: Annotated[
        str | None,
        typer.Option(
            help="The hash's shares of train, validation and test.",
            show_default="80,10,10",
            rich_help_panel=_SPLIT,
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides each patient's split.", rich_help_panel=_SPLIT)] = 34,
    balance: Annotated[
        str,
        typer.Option(
            help="oss thins No Finding; oss-all common diseases too; or none.", rich_help_panel=_BALANCE
        ),
    ] = "oss",
    majority_ratio: Annotated[
        float, typer.Option(help="No Finding rows to aim for, per other row.", rich_help_panel=_BALANCE)
    ] = 1.0,
    balance_before_split: Annotated[
        bool,
        typer.Option(
            "--balance-before-split",
            help="Thin validation and test too, as the paper does.",
            rich_help_panel=_BALANCE,
        ),
    ] = False,
    like: Annotated[
        str | None,
        typer.Option(
            metavar="REPO_ID|MANIFEST", help="Rebuild a published dataset and confirm its fingerprint."
        ),
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Threads for images.", show_default="all cores")] = None,
    ray: RayAddress = None,
    replaced: Replaced = None,
    as_json: AsJson = False,
) -> None:
    """Turn a raw corpus into a harmonised, balanced, validated dataset with its card."""
    with nullcontext() if jobs == 1 else sidecar.loading("great_expectations"):
        result = curate.build(
            recipe,
            source=source,
            out=out,
            labels_only=labels_only,
            size=size,
            findings=findings or None,
            join=join or (),
            join_columns=join_columns or (),
            label_reports=label_reports or (),
            views=views or None,
            where=where or (),
            one_per_patient=one_per_patient,
            split=split,
            fractions=fractions,
            cohort=cohort,
            uncertain=uncertain,
            balance=balance,
            majority_ratio=majority_ratio,
            balance_before_split=balance_before_split,
            seed=seed,
            like=like,
            replaced=replaced,
            jobs=jobs,
            ray=ray,
        )
    show(result, as_json, describe)


def describe(result: Result) -> None:
    if draft := result.get("draft"):
        _describe_draft(draft)
    labels_only, folder = result["settings"]["labels_only"], result["dataset"]
    kind = ("synthetic " if result["synthetic"] else "") + (
        "labels-only dataset" if labels_only else "dataset"
    )
    say(
        f"Built a {kind} in {folder}" if result["changed"] else f"The {kind} in {folder} is up to date",
        "bold",
    )
    _print_counts(result["splits"], result["schema"])
    flow = result["flow"]
    fates = [f"{count:,} {status.replace('_', ' ')}" for status, count in flow.items() if count]
    say(f"Of {sum(flow.values()):,} rows: {', '.join(fates)}.")
    say(_balancing(result["balance"]))
    if applied := result["corrections"]["applied"]:
        say(f"Label corrections applied: {applied:,} ({result['corrections']['simulated']:,} simulated).")
    for notice in result["notices"]:
        examples = f" For example: {'; '.join(notice['examples'][:3])}" if notice["examples"] else ""
        warn(f"{notice['count']:,} {notice['message'].rstrip('.')}.{examples}")
    for shortcut in list(result["shortcuts"].values())[:_MOST_FINDINGS_SHOWN]:
        warn(f"{shortcut} It is not fit for training or testing.")
    if result["like"]:
        say(f"The fingerprint is the same as that of {result['like']}.", "green")
    if result["bundled_tables"]:
        say("\nWithout --source, the labels came from the table in the installed torchxrayvision package.")
        say(f"The corpus's own terms apply. {result['licence']['name']}: {result['licence']['terms']}")
        say(f"To add images: {result['download']}")
    say(f"\nFingerprint: {result['fingerprint'][:16]}\nCard: {result['card']}")
    if result["bundled_tables"]:
        suggest("curate", "build", result["recipe"], "--source", "PATH", "--out", folder)
    else:
        suggest("curate", "validate" if labels_only else "audit", folder)


def _describe_draft(draft: Result) -> None:
    if title := draft.get("known_corpus"):
        say(f"These files have the layout of {title}, so the recipe `{draft['recipe']}` was used.\n")
        return
    if draft["edited"]:
        say(f"Followed {draft['recipe']}, which you have edited. Delete it to have curate guess again.\n")
        return
    print_guesses(draft)
    say(f"To correct a guess, edit {draft['recipe']} and run this command again.\n")


def _print_counts(splits: Result, schema: Result) -> None:
    titles = {finding["name"]: finding["title"] for finding in schema["findings"]}
    commonest = sorted(titles, key=lambda name: -sum(counts[name] or 0 for counts in splits.values()))
    shown = list(titles) if len(titles) <= _MOST_FINDINGS_SHOWN else commonest[:_MOST_FINDINGS_SHOWN]
    rows = {"images": "Images", "patients": "Patients"} | {name: titles[name] for name in shown}
    print_table(
        ["", *splits], [[title, *(each[name] for each in splits.values())] for name, title in rows.items()]
    )
    if len(shown) < len(titles):
        say(f"These are the commonest of {len(titles)} findings; the card and --json have them all.")
    if attributes := [f"{each['name']} ({each['kind']})" for each in schema["attributes"]]:
        say(f"Attributes: {', '.join(attributes)}.")


def _balancing(balance: Result) -> str:
    if not balance["applied"]:
        return f"Not balanced. {balance['reason']}"
    if not balance["before"]:
        return f"Balancing removed {balance['other_rows_removed']:,} rows of the commoner findings."
    return (
        f"Balancing took No Finding from {balance['before']:,} to {balance['after']:,} rows: "
        f"{balance['reached_ratio']:.2f} per other row, aiming for {balance['majority_ratio']:g}."
    )
