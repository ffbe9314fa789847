"""A dataset repository as a source for a build."""

import re
from pathlib import Path

from curate.errors import UsageError

# Only this form reaches the network, so that a mistyped path never does. `Path` leaves one slash of the two.
_ADDRESS = re.compile(r"hf:/+datasets/(?P<repo_id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\S+?))?/?", re.ASCII)


def repository_in(place: str | Path) -> re.Match[str] | None:
    return _ADDRESS.fullmatch(str(place))


def local_copy(place: str | Path) -> Path:
    """A path as it is, or the folder in the Hub client's cache that holds `hf://datasets/OWNER/NAME`."""
    if (named := repository_in(place)) is None:
        return Path(place).expanduser()

    from huggingface_hub import errors

    from curate.stages.share.connection import open_hub, persist

    def attempt() -> Path:
        try:
            folder = open_hub().snapshot_download(
                named["repo_id"], repo_type="dataset", revision=named["revision"]
            )
        except errors.GatedRepoError:
            raise
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            raise UsageError(
                f"{place} is no dataset or revision on the Hub that you can see. Check the name; for a "
                "private repository, log in with `hf auth login`."
            ) from None
        return Path(str(folder))

    return persist(attempt, named["repo_id"])
