"""`curate push`."""

from typing import Annotated

import typer
from rich.filesize import decimal

import curate
from curate.cli.commands.export import IncludeReports, Jobs, Keep, Permission, describe_account
from curate.cli.printing import AsJson, DatasetFolder, RayAddress, Result, print_table, say, show, suggest


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate push curated/chestxray14 your-name/chestxray14-pa --dry-run")(push)


def push(
    dataset: DatasetFolder,
    repo_id: Annotated[str, typer.Argument(metavar="REPO_ID", help="The Hub repository, as OWNER/NAME.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone see and download it.")] = False,
    gated: Annotated[
        bool, typer.Option("--gated", help="Let anyone see the card; you approve each downloader.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Prepare and list the files without contacting the Hub.")
    ] = False,
    keep: Keep = None,
    i_have_permission: Permission = False,
    include_reports: IncludeReports = False,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace a card edited on the Hub, or another corpus's dataset."),
    ] = False,
    jobs: Jobs = None,
    ray: RayAddress = None,
    as_json: AsJson = False,
) -> None:
    """Export a dataset and upload that to the Hugging Face Hub, privately by default.

    Where the licence forbids sharing, only the card and a manifest to rebuild from are pushed.
    """
    flags = {
        "public": public,
        "gated": gated,
        "i_have_permission": i_have_permission,
        "include_reports": include_reports,
        "overwrite": overwrite,
    }
    given = [f"--{name.replace('_', '-')}" for name, value in flags.items() if value]
    given += ["--keep", keep] if keep else []
    result = curate.push(dataset, repo_id, dry_run=dry_run, keep=keep or (), jobs=jobs, ray=ray, **flags)
    show(result, as_json, lambda result: _describe(result, given))


def _describe(result: Result, flags: list[str]) -> None:
    _describe_files(result)
    describe_account(result)
    repo_id = result["repo_id"]
    if result["dry_run"]:
        say(f"Read the card and manifest as they would be published: {result['preview']}")
        suggest("curate", "push", result["dataset"], repo_id, *flags)
    elif result["with_data"]:
        say(f'Next, in Python: datasets.load_dataset("{repo_id}")', "bold")
    elif result["rebuild_options"] is not None:
        source = [] if result["labels_only"] else ["--source", "PATH"]
        say("Anyone with their own copy of the corpus can rebuild the same dataset.")
        suggest("curate", "build", "--like", repo_id, *source, *result["rebuild_options"])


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
    return f"{len(files)} {'file' if len(files) == 1 else 'files'} ({_size(files)})"


def _size(files: list[Result]) -> str:
    return decimal(sum(file["bytes"] for file in files))
