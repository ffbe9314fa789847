"""`curate export`, and what it shares with `curate push`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, DatasetFolder, RayAddress, Result, say, show, warn
from curate.wording import counted, listed

Keep = Annotated[
    str | None, typer.Option(metavar="COLUMN,...", help="Let these columns leave too, as they are.")
]
IncludeReports = Annotated[bool, typer.Option("--include-reports", help="Let report text leave, as it is.")]
Permission = Annotated[
    bool,
    typer.Option(
        "--i-have-permission", help="Share a restricted dataset's splits: you hold written permission."
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(metavar="N", help="Cores to search for text with.", show_default="all"),
]
_HEADINGS = {"left": "What leaves", "changed": "What was changed", "held_back": "What was held back"}


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate export curated/clinic --out for-the-other-lab --keep site")(export)


def export(
    dataset: DatasetFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier export to replace.")],
    keep: Keep = None,
    include_reports: IncludeReports = False,
    i_have_permission: Permission = False,
    jobs: Jobs = None,
    ray: RayAddress = None,
    as_json: AsJson = False,
) -> None:
    """Write a folder that may be handed to another lab.

    Your own data gets pseudonyms, loses its unlisted columns, and has text painted out of its pictures.
    """
    result = curate.export(
        dataset,
        out=out,
        keep=keep or (),
        include_reports=include_reports,
        i_have_permission=i_have_permission,
        jobs=jobs,
        ray=ray,
    )
    show(result, as_json, _describe)


def _describe(result: Result) -> None:
    say(f"Exported {counted(len(result['files']), 'file')} to {result['out']}.")
    describe_account(result)


def describe_account(result: Result) -> None:
    for part, heading in _HEADINGS.items():
        say(heading, "bold")
        for line in result["account"][part]:
            say(f"  {line}")
    if result["withheld_films"]:
        say(f"The withheld films are {listed(result['withheld_films'], 5)}.")
    if not result["with_data"]:
        say(
            f"Only the card and the manifest, no rows or images: the licence ({result['licence']['name']}) "
            "does not allow sharing. If you hold written permission, add --i-have-permission."
        )
    elif result["reports_withheld"]:
        say("Report text stays on this machine; --include-reports would send it.")
    for warning in result["warnings"]:
        warn(warning)
    if sheets := result["contact_sheets"]:
        more = f" and {len(sheets) - 1:,} more beside it" * (len(sheets) > 1)
        say(f"Look over what was painted, on the contact sheet {sheets[0]}{more}.")
    if result["account_file"]:
        say(f"This account is saved as {result['account_file']}")
    say(result["account"]["limits"][0])
