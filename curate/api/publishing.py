"""`curate export` and `curate push`, which is an export and an upload."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import curate
from curate.api.arguments import as_words
from curate.execution import open_executor
from curate.files import remove
from curate.stages.cards import render_card
from curate.stages.share.account import NO_CERTAINTY, give_account, save_account
from curate.stages.share.destination import replacing
from curate.stages.share.release import Release, ReleaseFile
from curate.store import CuratedDataset
from curate.store.publishing import require_loadable_path


def export(
    dataset: str | Path,
    *,
    out: str | Path,
    keep: str | Sequence[str] = (),
    include_reports: bool = False,
    i_have_permission: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
) -> dict[str, Any]:
    """Write to `out` a folder that may be handed to another lab, and give an account of it.

    The user's own data leaves under pseudonyms, with text painted out of its pictures, and with only the
    listed columns and those of `keep`. A built-in corpus passes unchanged. Report text stays unless
    `include_reports`. Where the licence forbids sharing, the folder holds only the card and the manifest,
    unless `i_have_permission`. An earlier export in `out` is replaced.
    """
    folder = Path(out).expanduser()
    require_loadable_path(folder)
    with CuratedDataset(dataset).writing():
        with replacing(folder) as draft:
            release = _release(dataset, draft, keep, include_reports, i_have_permission)
            files = _write(release, jobs, ray)
        return {"out": str(out), **_result(release, files, str(folder.absolute()))}


def push(
    dataset: str | Path,
    repo_id: str,
    *,
    public: bool = False,
    gated: bool = False,
    dry_run: bool = False,
    keep: str | Sequence[str] = (),
    i_have_permission: bool = False,
    include_reports: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    ray: str | None = None,
) -> dict[str, Any]:
    """Export a dataset, as `export` does, and upload that to the Hub repository `OWNER/NAME` in one commit.

    The repository is private unless `public` or `gated`. Files that curate did not write are never removed,
    and are replaced only with `overwrite`. `dry_run` prepares the files without contacting the Hub.
    """
    from curate.stages.share.connection import require_repo_id
    from curate.stages.share.repository import Visibility
    from curate.stages.share.upload import Upload, require_token

    require_repo_id(repo_id)
    visibility: Visibility = "gated" if gated else "public" if public else "private"
    opened = CuratedDataset(dataset)
    with opened.writing():
        if not dry_run:
            require_token()
        remove(staging := opened.layout.cache("push"))
        release = _release(dataset, staging, keep, include_reports, i_have_permission)
        try:
            files = _write(release, jobs, ray, repo_id)
            sent = None if dry_run else Upload(release, files, repo_id, visibility, overwrite=overwrite).run()
        finally:
            remove(staging / "data")  # The card stays to be read.
        result = _result(release, files, f"the {visibility} repository {sent.url}" if sent else None)
        return result | {
            "repo_id": repo_id,
            "visibility": visibility,
            "dry_run": dry_run,
            "preview": str(staging),
            "url": sent.url if sent else None,
            "revision": sent.revision if sent else None,
            "created": bool(sent and sent.created),
            "uploaded": sent.added if sent else [],
            "removed": sent.removed if sent else [],
            "warnings": [*result["warnings"], *(sent.warnings if sent else [])],
        }


def _release(
    dataset: str | Path, staging: Path, keep: str | Sequence[str], reports: bool, permission: bool
) -> Release:
    """The dataset is opened under its lock, in case a build finished in between."""
    curate.validate(dataset)
    opened = CuratedDataset(dataset)
    return Release(opened, staging, keep=as_words(keep), permission=permission, include_reports=reports)


def _write(
    release: Release, jobs: int | None, ray: str | None, repo_id: str | None = None
) -> list[ReleaseFile]:
    with open_executor(jobs, ray) as executor:
        release.write_data(executor)
    card = render_card(
        release,
        with_data=release.with_data,
        with_reports=release.with_reports,
        # Others rebuild a public corpus from its repository, which its card therefore names.
        repo_id=None if release.own else repo_id,
        omissions=tuple(release.omissions()),
    )
    return release.stage(card)


def _result(release: Release, files: list[ReleaseFile], destination: str | None) -> dict[str, Any]:
    """Nothing is saved of a dry run, which has no `destination`."""
    account = give_account(release)
    columns = release.columns if release.settings.labels_only else ["image", *release.columns]
    joins = [word for name in release.settings.join for word in ("--join", name)]
    return {
        "dataset": str(release.folder),
        "own": release.own,
        "fingerprint": release.manifest.fingerprint,
        "labels_only": release.settings.labels_only,
        "licence": release.licence.model_dump(),
        "with_data": release.with_data,
        "with_reports": release.with_reports,
        "reports_withheld": "report" in release.withheld_columns,
        "columns": columns if release.with_data else [],
        "withheld_columns": release.withheld_columns,
        "painted": len(release.painted_films),
        "withheld_films": release.withheld_films,
        "contact_sheets": list(map(str, release.contact_sheets)),
        # What `build --like` needs besides the source, if the manifest is enough for it.
        "rebuild_options": None if release.own or release.withheld_conditions else joins,
        "files": [{"path": file.path, "bytes": file.bytes, "sha256": file.sha256} for file in files],
        "account": account | {"limits": [NO_CERTAINTY]},
        "account_file": str(save_account(release, account, destination)) if destination else None,
        "warnings": _cautions(release),
    }


def _cautions(release: Release) -> list[str]:
    cautions = []
    if release.with_data and not release.licence.shareable:
        cautions.append(
            f"The licence ({release.licence.name}) does not allow sharing. The splits are included on your "
            "word that you hold written permission, which must cover everyone who can get them."
        )
    if release.with_reports:
        cautions.append("Report text is included as it is: curate does not de-identify it.")
    return cautions + ([] if release.own else release.omissions())
