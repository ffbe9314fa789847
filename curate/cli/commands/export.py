"""`curate export`, and what it shares with `curate push`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DATASET, JOBS, RAY, REQUIRED, flag, option
from curate.cli.printing import Result, say, warn
from curate.wording import counted, listed

KEEP = option("COLUMN,...", "Include these columns too, unchanged.")
INCLUDE_REPORTS = flag("--include-reports", "Include the text of the reports, unchanged.")
PERMISSION = flag("--i-have-permission", "Share a restricted dataset's splits: you hold written permission.")
_HEADINGS = {"left": "What leaves", "changed": "What was changed", "held_back": "What was held back"}


@command("export", "curated/clinic --out for-the-other-lab --keep site")
def export(
    result: Result,
    dataset: Path = DATASET,
    out: Path = option("DIR", "A new folder, or an earlier export to replace.", REQUIRED),
    keep: str | None = KEEP,
    include_reports: bool = INCLUDE_REPORTS,
    i_have_permission: bool = PERMISSION,
    jobs: int | None = JOBS,
    ray: str | None = RAY,
) -> None:
    """Write a folder that may be handed to another lab.

    Your own data gets pseudonyms, loses its unlisted columns, and has text painted out of its pictures.
    """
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
    warn(*result["warnings"])
    if sheets := result["contact_sheets"]:
        more = f" and {len(sheets) - 1:,} more beside it" * (len(sheets) > 1)
        say(f"Look over what was painted, on the contact sheet {sheets[0]}{more}.")
    if result["account_file"]:
        say(f"This account is saved as {result['account_file']}")
    say(result["account"]["limits"][0])
