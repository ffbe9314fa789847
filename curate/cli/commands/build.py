"""`curate build`."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from curate import sidecar
from curate.cli.commands.recipes import print_guesses
from curate.cli.declaring import Options, command
from curate.cli.options import JOBS, RAY, REPLACED, argument, flag, option
from curate.cli.printing import Result, print_table, say, suggest, warn

_ROWS, _BALANCING = "Which rows", "Balancing"
_columns, _rows, _splits, _balance = (
    partial(option, panel=panel) for panel in ("Which columns", _ROWS, "Splits", _BALANCING)
)
_MOST_FINDINGS_SHOWN = 15


def _with_sidecar(options: Options) -> AbstractContextManager[object]:
    return nullcontext() if options["jobs"] == 1 else sidecar.loading("great_expectations")


@command("build", "chestxray14 --source ~/downloads/nih", around=_with_sidecar)
def build(
    result: Result,
    recipe: str | None = argument(
        "RECIPE|PATH",
        "A name from `curate recipes` or a YAML file; or class folders, DICOM files, a folder with one "
        "table, a saved Hugging Face dataset or hf://datasets/OWNER/NAME.",
        None,
    ),
    source: Path | None = option(
        "PATH", "The download: a folder, with archives packed or not, or one archive."
    ),
    out: Path | None = option("DIR", "The dataset's folder.", shown="curated/RECIPE"),
    labels_only: bool = flag("--labels-only", "Cohort, splits and card from the label table alone."),
    size: int = option("N", "Shorter side in pixels. Images are never enlarged.", 512),
    findings: list[str] | None = _columns(
        "SET|a,b,c",
        "paper, nih14, chexpert5, chexpert14, all, or names from `curate recipes show`.",
        shown="paper, or the recipe's own",
    ),
    join: list[Path] | None = _columns(
        "TABLE",
        "Add a table's attributes or labels, by image_id, study_id, AccessionNumber or patient_id. "
        "Repeatable.",
    ),
    join_columns: list[str] | None = _columns(
        "a,b", "Join only these columns.", shown="all but names, dates, identifying numbers and free text"
    ),
    label_reports: list[str] | None = _columns(
        "COLUMN", "Take the labels from this column of English reports, by the rule labeller. Repeatable."
    ),
    views: list[str] | None = _rows("VIEW,...", "Some of PA,AP,LATERAL,OTHER,UNKNOWN.", shown="PA"),
    cohort: str | None = _rows(
        "targets|all",
        "Keep only the rows that have one of the findings, or keep all.",
        shown="targets for the paper's findings, else all",
    ),
    where: list[str] | None = _rows(
        "CONDITION",
        "Keep the rows that meet a condition such as 'age>=18', sex=F or manufacturer=A,B. Repeatable.",
    ),
    one_per_patient: bool = flag("--one-per-patient", "Keep one random image of each patient.", panel=_ROWS),
    uncertain: str = _rows(
        "POLICY", "Count uncertain labels as negative or positive, or drop their rows.", "negative"
    ),
    split: str | None = _splits(
        "hash|official",
        "Split by a hash of the patient's ID, or as the corpus was published.",
        shown="hash, unless the table has a split column",
    ),
    fractions: str | None = _splits("SHARES", "The shares of train, validation and test.", shown="80,10,10"),
    seed: int = _splits("N", "Decides each patient's split.", 34),
    balance: str = _balance(
        "METHOD",
        "oss (one-sided selection) thins No Finding; oss-all also thins common diseases; none keeps all.",
        "oss",
    ),
    majority_ratio: float = _balance("RATIO", "No Finding rows to aim for, per other row.", 1.0),
    balance_before_split: bool = flag(
        "--balance-before-split", "Thin validation and test too, as the paper does.", panel=_BALANCING
    ),
    like: str | None = option("REPO_ID|MANIFEST", "Rebuild a published dataset and confirm its fingerprint."),
    jobs: int | None = JOBS,
    ray: str | None = RAY,
    replaced: str | None = REPLACED,
) -> None:
    """Turn a raw corpus into a harmonised, balanced, validated dataset with its card."""
    describe_dataset(result)


def describe_dataset(result: Result) -> None:
    if draft := result.get("draft"):
        _describe_draft(draft)
    labels_only, folder = result["settings"]["labels_only"], result["dataset"]
    kind = "synthetic " * result["synthetic"] + "labels-only " * labels_only + "dataset"
    outcome = f"Built a {kind} in {folder}" if result["changed"] else f"The {kind} in {folder} is up to date"
    say(outcome, "bold")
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
        suggest("build", result["recipe"], "--source", "PATH", "--out", folder)
    else:
        suggest("validate" if labels_only else "audit", folder)


def _describe_draft(draft: Result) -> None:
    if title := draft.get("known_corpus"):
        say(f"These files have the layout of {title}, so the recipe `{draft['recipe']}` was used.\n")
    elif draft["edited"]:
        say(f"Followed {draft['recipe']}, which you have edited. Delete it to have curate guess again.\n")
    else:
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
