"""Finding the manifest that `curate build --like` names."""

import re
from pathlib import Path

from pydantic import ValidationError

from curate.errors import DataError, UsageError
from curate.stages.share.receipt import Pushed
from curate.store import CuratedDataset, Manifest
from curate.store.manifest import parse_manifest

_REPOSITORY = re.compile(r"(?P<repo_id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\S+))?", re.ASCII)


def fetch_manifest(like: str | Path) -> Manifest:
    """Read a curated folder's manifest, a manifest file, or that of the repository `OWNER/NAME[@REVISION]`.

    A path that exists is never taken for a repository.
    """
    path = Path(like).expanduser()
    if path.is_dir():
        return CuratedDataset(path).manifest
    if path.is_file():
        return _rebuildable(path.read_bytes(), str(path))
    named = _REPOSITORY.fullmatch(str(like))
    if named is None or path.suffix == ".json":
        raise UsageError(
            f"--like {like} is no file or folder here. Give a manifest.json, a curated folder, or a Hub "
            "repository as OWNER/NAME or OWNER/NAME@REVISION."
        )
    return _rebuildable(_download(named["repo_id"], named["revision"]), f"manifest.json of {like}")


def _rebuildable(content: bytes, origin: str) -> Manifest:
    manifest = parse_manifest(content, origin)
    try:
        receipt = Pushed.model_validate_json(content).published
    except ValidationError:
        raise DataError(f"{origin} has a damaged `published` entry. Ask its owner to push again.") from None
    if receipt.own:
        raise DataError(
            f"{origin} cannot be rebuilt: it is an export of its owner's own data, whose recipe and files "
            "stay with them. Load it with `datasets.load_dataset`, or build from it as a source."
        )
    if withheld := receipt.withheld_conditions:
        raise DataError(
            f"{origin} cannot be rebuilt: it was made with --where {withheld[0][:100]!r}, whose values could "
            "identify someone and were not pushed. Ask its owner for the manifest.json of their own folder."
        )
    return manifest


def _download(repo_id: str, revision: str | None) -> bytes:
    from huggingface_hub import errors

    from curate.stages.share.connection import download, open_hub, persist
    from curate.stages.share.release import MANIFEST
    from curate.stages.share.upload import require_repo_id

    def attempt() -> bytes:
        try:
            return download(open_hub(), repo_id, MANIFEST, revision)
        except errors.GatedRepoError:
            raise
        except errors.RepositoryNotFoundError:
            raise UsageError(
                f"--like {repo_id} is neither a path here nor a Hub repository that you can see. Check the "
                "name; for a private repository, log in with `hf auth login`."
            ) from None
        except errors.RevisionNotFoundError:
            raise UsageError(f"{repo_id} has no revision {revision}. Give a commit, tag or branch.") from None
        except errors.RemoteEntryNotFoundError:
            raise DataError(
                f"{repo_id} has no {MANIFEST}, so it was not published with `curate push` and cannot be "
                "rebuilt. Ask its owner for the dataset's manifest."
            ) from None

    require_repo_id(repo_id)
    return persist(attempt, repo_id)
