"""`curate review serve|export|import|summary|apply`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.commands.review.print_corrections import describe_apply
from curate.cli.commands.review.print_handover import describe_import, describe_pack, describe_server
from curate.cli.commands.review.print_summary import describe_summary
from curate.cli.printing import AsJson, DatasetFolder, Port, say, show, suggest

PerFinding = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Positives of each finding (of 15 at most) to draw at random.",
        show_default="20, or as last given",
    ),
]
PerQueue = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Doubts to take from the top of each queue (one per finding and direction).",
        show_default="5, fewer with many findings, or as last given",
    ),
]
Next = Annotated[
    int | None,
    typer.Option(
        "--next",
        metavar="N",
        help="Add the N films from which the most is expected, a tenth of them drawn at random.",
    ),
]
Simulated = Annotated[
    bool,
    typer.Option(
        "--simulated", help="Mark the verdicts as made up, for a trial. They never mix with real ones."
    ),
]

review = typer.Typer(
    help="Have radiologists check a sample of the labels, and apply their corrections.",
    epilog='Example: curate review serve curated/chestxray14 --reader "Reader A"',
    no_args_is_help=True,
)


def register(app: typer.Typer) -> None:
    app.add_typer(review, name="review")


@review.command(epilog='Example: curate review serve curated/chestxray14 --reader "Reader A"')
def serve(
    dataset: DatasetFolder,
    reader: Annotated[str, typer.Option(metavar="NAME", help="Who is reading. The same name resumes.")],
    port: Port = 0,
    per_finding: PerFinding = None,
    per_queue: PerQueue = None,
    next_films: Next = None,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Serve the review page to one reader. Run it once for each; they can read at the same time."""
    curate.review_serve(
        dataset,
        reader=reader,
        port=port,
        per_finding=per_finding,
        per_queue=per_queue,
        next=next_films,
        simulated=simulated,
        on_ready=lambda result: show(result, as_json, describe_server),
    )
    if not as_json:
        say("\nStopped. The same command, without --next, resumes where the reader left off.")
        suggest("curate", "review", "summary", dataset)


@review.command(epilog="Example: curate review export curated/chestxray14 --out pack.zip")
def export(
    dataset: DatasetFolder,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A new folder or .zip file.", show_default="NAME-review"),
    ] = None,
    reader: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who it is for.", show_default="the page asks")
    ] = None,
    per_finding: PerFinding = None,
    per_queue: PerQueue = None,
    next_films: Next = None,
    reports: Annotated[
        bool | None,
        typer.Option(
            "--include-reports/--no-reports",
            "--reports",
            help="Include the reports, shown after each verdict.",
            show_default="for a built-in corpus",
        ),
    ] = None,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Write the page and its images as an offline pack, for a reader who has only a browser."""
    result = curate.review_export(
        dataset,
        out=out,
        reader=reader,
        per_finding=per_finding,
        per_queue=per_queue,
        next=next_films,
        reports=reports,
        simulated=simulated,
    )
    show(result, as_json, describe_pack)


@review.command("import", epilog="Example: curate review import curated/chestxray14 verdicts.csv")
def import_(
    dataset: DatasetFolder,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A pack's saved .json; a table with the image or study and a column for each finding; "
            "or a table with image_id, reader, finding and verdict.",
        ),
    ],
    reader: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The reader of rows that name none, or of one person's .json files."
        ),
    ] = None,
    simulated: Simulated = False,
    as_json: AsJson = False,
) -> None:
    """Add verdicts from packs or tables. Importing a file again changes nothing."""
    show(
        curate.review_import(dataset, files, reader=reader, simulated=simulated),
        as_json,
        describe_import,
    )


@review.command(epilog="Example: curate review summary curated/chestxray14 --csv all-verdicts.csv")
def summary(
    dataset: DatasetFolder,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write every verdict to a CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report agreement, error rates and the queues' hit rates, and put them on the card."""
    show(curate.review_summary(dataset, csv=csv), as_json, describe_summary)


@review.command(epilog="Example: curate review apply curated/chestxray14 --dry-run")
def apply(
    dataset: DatasetFolder,
    min_readers: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Readers who must make a correction, with none against.",
            show_default="2, or 1 if there is only one",
        ),
    ] = None,
    estimate: Annotated[
        bool,
        typer.Option(
            "--estimate",
            help="Also relabel the unread films of train, where cross-validation shows that it helps.",
        ),
    ] = False,
    all_splits: Annotated[
        bool,
        typer.Option(
            "--all-splits",
            help="Let estimates, and what a queue found, reach validation and test.",
        ),
    ] = False,
    revert: Annotated[
        bool, typer.Option("--revert", help="Go back to the corpus's labels. Verdicts are kept.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Apply the corrections that readers agree on. The ledger keeps the original labels."""
    result = curate.review_apply(
        dataset,
        min_readers=min_readers,
        estimate=estimate,
        all_splits=all_splits,
        revert=revert,
        dry_run=dry_run,
    )
    show(result, as_json, describe_apply)
