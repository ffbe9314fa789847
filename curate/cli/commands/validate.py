"""`curate validate`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DATASET
from curate.cli.printing import Result, print_table, say, suggest


@command("validate", "curated/padchest")
def validate(result: Result, dataset: Path = DATASET) -> None:
    """Check a dataset's files against their checksums, and its rows against every rule."""
    checks = result["checks"]
    rows = [[check["table"], check["rule"], check["rows"]] for check in checks]
    print_table(["Of", "Rule", "Checked"], rows, text_columns=2)
    say(f"{dataset} passes all {len(checks)} checks. Fingerprint: {result['fingerprint'][:16]}", "green")
    suggest("push", result["dataset"], "OWNER/NAME", "--dry-run")
