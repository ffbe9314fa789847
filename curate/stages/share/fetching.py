"""What a build takes from the Hub: a repository as its source, or the manifest that `--like` names.

The Hub's client is loaded only once a repository is named.
"""

import re
from pathlib import Path

from pydantic import ValidationError

from curate.errors import DataError, UsageError
from curate.stages.share.receipt import Pushed
from curate.store import CuratedDataset, Manifest
from curate.store.manifest import parse_manifest

_REPOSITORY = re.compile(r"(?P<repo_id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\S+?))?", re.ASCII)
# Only this form of a source reaches the network, so that a mistyped path never does. `Path` leaves one slash
# of the two.
_ADDRESS = re.compile(rf"hf:/+datasets/{_REPOSITORY.pattern}/?", re.ASCII)


def repository_in(place: str | Path) -> re.Match[str] | None:
    return _ADDRESS.fullmatch(str(place))


def local_copy(place: str | Path) -> Path:
    """A path as it is, or the folder in the Hub client's cache that holds `hf://datasets/OWNER/NAME`."""
    if (named := repository_in(place)) is None:
        return Path(place).expanduser()
    from curate.stages.share.connection import fetch_snapshot

    return fetch_snapshot(*named.groups())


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
            f"--like {like} is not a file or folder. Give a manifest.json, a curated folder, or a Hub "
            "repository as OWNER/NAME or OWNER/NAME@REVISION."
        )
    from curate.stages.share.connection import fetch_published_manifest

    return _rebuildable(fetch_published_manifest(*named.groups()), f"manifest.json of {like}")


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
