"""`curate review serve`, `export` and `import`: cases go out to readers, and verdicts come back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from curate.cli.declaring import Options, command
from curate.cli.options import DATASET, REQUIRED, argument, flag, option
from curate.cli.printing import Result, print_table, say, suggest, warn

PER_FINDING = option(
    "N", "Positives to draw at random for each finding, of up to 15 findings.", shown="20, or as last given"
)
PER_QUEUE = option(
    "N",
    "Doubted labels to take from the top of each queue (one per finding and direction).",
    shown="5, fewer with many findings, or as last given",
)
NEXT = option("N", "Add the N films whose reading would help most. A tenth of them are drawn at random.")
SIMULATED = flag("--simulated", "Mark the verdicts as made up, for a trial. They never mix with real ones.")


def _describe_sample(result: Result) -> None:
    warn(*result["warnings"])
    if result["simulated"]:
        say("SIMULATED: these verdicts will be marked as made up.", "yellow")
    sample = result["sample"]
    say(f"{sample['images']:,} images: {sample['random']:,} at random and {sample['queued']:,} from queues.")


@contextmanager
def _until_stopped(options: Options) -> Iterator[None]:
    yield
    if not options["as_json"]:
        say("\nStopped. The same command, without --next, resumes where the reader left off.")
        suggest("review summary", options["dataset"])


@command("review serve", 'curated/chestxray14 --reader "Reader A"', around=_until_stopped)
def serve(
    result: Result,
    dataset: Path = DATASET,
    reader: str = option("NAME", "Who is reading. Give the same name again to resume.", REQUIRED),
    port: int = option("N", "Port on 127.0.0.1.", 0, shown="any free one"),
    per_finding: int | None = PER_FINDING,
    per_queue: int | None = PER_QUEUE,
    next: int | None = NEXT,
    simulated: bool = SIMULATED,
) -> None:
    """Serve the review page to one reader. Run it once for each; they can read at the same time."""
    _describe_sample(result)
    say(f"The page for {result['reader']}:\n\n  {result['url']}\n", "bold")
    say("Each verdict is saved as it is given. Stop with Ctrl-C.")


@command("review export", "curated/chestxray14 --out pack.zip")
def export(
    result: Result,
    dataset: Path = DATASET,
    out: Path | None = option("PATH", "A new folder or .zip file.", shown="NAME-review"),
    reader: str | None = option("NAME", "The reader whom the pack is for.", shown="the page asks"),
    per_finding: int | None = PER_FINDING,
    per_queue: int | None = PER_QUEUE,
    next: int | None = NEXT,
    reports: bool | None = typer.Option(
        None,
        "--include-reports/--no-reports",
        "--reports",
        help="Include the reports, shown after each verdict.",
        show_default="for a built-in corpus",
    ),
    simulated: bool = SIMULATED,
) -> None:
    """Write the page and its images as an offline pack, for a reader who has only a browser."""
    _describe_sample(result)
    say(f"Wrote {result['pack']}: {result['originals']:,} originals and {result['reports']:,} reports.")
    if result["painted"]:
        say(f"Text was painted out of {result['painted']:,} of its films. No tool can certify anonymity.")
    say("The reader opens index.html in it, and sends back the file that Save verdicts gives them.")
    suggest("review import", result["dataset"], "FILE")


@command("review import", "curated/chestxray14 verdicts.csv")
def import_(
    result: Result,
    dataset: Path = DATASET,
    files: list[Path] = argument(
        "FILE...",
        "A pack's saved .json; a table with the image or study and a column for each finding; or a table "
        "with image_id, reader, finding and verdict.",
    ),
    reader: str | None = option("NAME", "The reader of rows that name none, or of one person's .json files."),
    simulated: bool = SIMULATED,
) -> None:
    """Add verdicts from packs or tables. Importing a file again changes nothing."""
    rows = []
    for file in result["files"]:
        readers = ", ".join(file["readers"]) + " (simulated)" * file["simulated"]
        rows.append(
            [file["file"], readers, *(file[key] for key in ("added", "already_present", "undone", "blank"))]
        )
    print_table(["File", "Readers", "Cases\nadded", "Already here", "Undone", "Blank rows"], rows, 2)
    warn(*result["warnings"])
    suggest("review summary", result["dataset"])
