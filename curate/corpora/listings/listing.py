"""The table that a recipe's `table.listing` asks for."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from curate.corpora.listings import huggingface
from curate.corpora.listings.dicom import INTERNAL, list_dicom
from curate.corpora.listings.folders import describe_paths
from curate.corpora.listings.paths import image_paths
from curate.corpora.recipe import Listing
from curate.images.source import Source

WANTED = {"folders": "images", "dicom": "DICOM images", "huggingface": "Hugging Face dataset of images"}


def list_source(
    kind: Listing, source: Source, skip: Sequence[str], cache: Path | None = None
) -> pd.DataFrame:
    """A row of text for each image, whose `path` names it.

    With `cache`, images that lie inside a dataset's files become files of the source.
    """

    def kept(path: str) -> bool:
        return not any(fnmatchcase(each, glob) for glob in skip for each in (path, f"/{path}"))

    if kind == "huggingface":
        shards = [shard for shard in huggingface.find_shards(source) if kept(shard.path)]
        table = huggingface.list_shards(shards)
        if cache is not None and shards:
            huggingface.uncover_images(shards, table["path"], source, cache)
        return table
    table = (
        list_dicom(source).drop(columns=INTERNAL) if kind == "dicom" else image_paths(source).to_frame("path")
    )
    table = table[table["path"].map(kept).astype(bool)].reset_index(drop=True)
    return describe_paths(table.pop("path")).join(table)
