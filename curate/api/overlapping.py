"""`curate.overlap`."""

from pathlib import Path
from typing import Any

from curate.execution import open_executor
from curate.stages.overlap import find_overlap


def overlap(*sources: str | Path, out: str | Path | None = None, jobs: int | None = None) -> dict[str, Any]:
    """List the films that curated datasets, folders of images or archives share.

    A copy may be resized, recompressed, cropped, mirrored, marked or changed in contrast. Another film of the
    same patient is no copy. `out` is a CSV file for the pairs, which are also drawn in NAME-pairs.jpg.
    """
    with open_executor(jobs) as executor:
        return find_overlap([Path(each) for each in sources], None if out is None else Path(out), executor)
