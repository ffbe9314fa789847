"""`curate push`."""

from pathlib import Path

from rich.filesize import decimal

from curate.cli.commands.export import INCLUDE_REPORTS, KEEP, PERMISSION, describe_account
from curate.cli.declaring import command
from curate.cli.options import DATASET, JOBS, RAY, argument, flag
from curate.cli.printing import Result, as_typed, print_table, say, suggest
from curate.wording import counted


@command("push", "curated/chestxray14 your-name/chestxray14-pa --dry-run")
def push(
    result: Result,
    dataset: Path = DATASET,
    repo_id: str = argument("REPO_ID", "The Hub repository, as OWNER/NAME."),
    public: bool = flag("--public", "Let anyone see and download it."),
    gated: bool = flag("--gated", "Let anyone see the card; you approve each downloader."),
    dry_run: bool = flag("--dry-run", "Prepare and list the files without contacting the Hub."),
    keep: str | None = KEEP,
    i_have_permission: bool = PERMISSION,
    include_reports: bool = INCLUDE_REPORTS,
    overwrite: bool = flag("--overwrite", "Replace a card edited on the Hub, or another corpus's dataset."),
    jobs: int | None = JOBS,
    ray: str | None = RAY,
) -> None:
    """Export a dataset and upload that to the Hugging Face Hub, privately by default.

    Where the licence forbids sharing, only the card and a manifest to rebuild from are pushed.
    """
    _describe_files(result)
    describe_account(result)
    if result["dry_run"]:
        say(f"Read the card and manifest as they would be published: {result['preview']}")
        given = {"--public": public, "--gated": gated, "--i-have-permission": i_have_permission}
        sent = {"--include-reports": include_reports, "--overwrite": overwrite, "--keep": keep}
        suggest("push", dataset, repo_id, *as_typed(given | sent))
    elif result["with_data"]:
        say(f'Next, in Python: datasets.load_dataset("{repo_id}")', "bold")
    elif result["rebuild_options"] is not None:
        source = [] if result["labels_only"] else ["--source", "PATH"]
        say("Anyone with their own copy of the corpus can rebuild the same dataset.")
        suggest("build", "--like", repo_id, *source, *result["rebuild_options"])


def _describe_files(result: Result) -> None:
    target = f"{result['repo_id']} ({result['visibility']})"
    if result["dry_run"]:
        say(
            f"Dry run: the Hub was not contacted. A push to {target} would publish {_total(result['files'])}."
        )
        groups: dict[str, list[Result]] = {}
        for file in result["files"]:
            folder, slash, _ = file["path"].partition("/")
            groups.setdefault(folder + slash, []).append(file)
        rows = [(name, len(files), _size(files)) for name, files in groups.items()]
        print_table(["Path", "Files", "Size"], rows)
        return
    uploaded = [file for file in result["files"] if file["path"] in result["uploaded"]]
    if uploaded or result["removed"]:
        say(
            f"Pushed {_total(uploaded)} to {target} in commit {result['revision'][:8]}; "
            f"{len(result['files']) - len(uploaded)} unchanged, {len(result['removed'])} removed."
        )
    else:
        say(f"{target} is up to date, so no commit was made.")
    say(result["url"])


def _total(files: list[Result]) -> str:
    return f"{counted(len(files), 'file')} ({_size(files)})"


def _size(files: list[Result]) -> str:
    return decimal(sum(file["bytes"] for file in files))
