"""The paths of a source's files, those inside tars included."""

import re
from functools import lru_cache

import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES, path_ends, stems
from curate.images.source import Source, SourceFile, walk_tar
from curate.progress import track

MASK_FOLDER = re.compile(r"(?i).*masks?|segmentations?")
IN_MASK_FOLDER = (
    r"(?i)masks?/(?:(?:left|right|lungs?|heart|train|val|test)[^/]*/)?[^/]*$|(?:^|/)segmentations?/[^/]*$"
)


def is_mask(path: str) -> bool:
    return bool(re.search(IN_MASK_FOLDER, path))


def files_named(names: pd.Series, paths: pd.Series) -> pd.Series:
    """For each name, the first of the paths that ends with it, whatever the suffixes; null if none does."""
    paths = paths.sort_values(key=lambda each: each.map(is_mask), kind="stable")
    wanted, whole = stems(names), stems(paths)
    found: dict[str, str] = {}
    for depth in set(wanted.str.count("/") + 1):
        found |= zip(path_ends(whole, depth).tolist()[::-1], paths.tolist()[::-1], strict=True)
    return pd.Series([found.get(name) for name in wanted.tolist()], names.index, "str")


def every_path(source: Source) -> pd.Series:
    members = [path for tar in source.tars for path in _tar_paths(tar, tar.stat())]
    return pd.Series(sorted({*(file.path for file in source.files), *members}), dtype="str", name="path")


def image_paths(source: Source) -> pd.Series:
    """Those with an image's suffix."""
    paths = every_path(source)
    return paths[paths.str.contains(IMAGE_SUFFIXES)].reset_index(drop=True)


@lru_cache(maxsize=128)
def _tar_paths(tar: SourceFile, version: tuple[int, int]) -> list[str]:
    """Remembered, since a draft and then its build would each read the whole archive."""
    members = track(walk_tar(tar), f"Listing {tar.name}", None, "files")
    return [f"{tar.path}/{member}" for member, _, _ in members]
