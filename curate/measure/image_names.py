"""Which of a dataset's images a table's row speaks of: by ID, file name or path, or by study or patient."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.errors import DataError
from curate.privacy import local_ids
from curate.vocabulary import word_key
from curate.wording import listed

Unit = Literal["image", "study", "patient"]
UNITS: tuple[Unit, ...] = ("image", "study", "patient")
# What a column's heading suggests that it names, the likeliest first. Its cells then decide.
_HEADINGS = (
    ("image", r"imageid|imageindex"),
    ("image", r".*(image|img|film|file|path|dicom|sop|xray|cxr).*"),
    ("image", r"u?id|name|index(level0)?|unnamed0"),
    ("study", r".*(study|exam|folder).*"),
    ("patient", r".*(patient|subject).*"),
)
_FIRST_PART = r"(?s)^[^/]*(?:/|$)(.*)"


@dataclass(frozen=True)
class Named:
    """The table's rows and the dataset's images, each numbered by what it belongs to; -1 for nothing."""

    names: pd.Series
    unit: Unit
    of_row: pd.Series
    of_image: np.ndarray


def find_names(
    path: Path, table: pd.DataFrame, rows: pd.DataFrame, *, is_merged: bool, folder: Path | None = None
) -> Named:
    """Take the first column that names any of `rows`, which have `image_id` and perhaps the other IDs.

    Given the dataset's `folder`, the pseudonyms of its exports serve as names too.
    """
    columns = dict(_likely_columns(table))
    if not columns:
        raise DataError(
            f"{path} has no column 'image_id'. Its columns are {listed(map(repr, table), 20)}. Give that "
            "name to the column of the images' IDs, file names or paths."
        )
    for column, suggested in columns.items():
        names = table[column] if folder is None else local_ids(folder, table[column])
        for unit, keys in _keys(rows, suggested):
            of_image, distinct = pd.factorize(keys)
            if (of_row := _match(path, names, distinct, is_merged=is_merged)).max() >= 0:
                return Named(table[column], unit, of_row, of_image)
    raise DataError(
        f"None of the images in {path} is in this dataset: the file has IDs such as "
        f"{table[next(iter(columns))].iloc[0]!r}, and the dataset such as {rows['image_id'].iloc[0]!r}. "
        "Check that they belong together."
    )


def _likely_columns(table: pd.DataFrame) -> Iterable[tuple[str, str]]:
    found: dict[str, str] = {}
    for unit, pattern in _HEADINGS:
        for column in (column for column in table if re.fullmatch(pattern, word_key(column))):
            # pandas numbers the rows of what it saves, and those numbers may be some images' IDs too.
            cells, is_unnamed = table[column], word_key(column).startswith(("unnamed", "index"))
            if not (is_unnamed and cells.str.fullmatch(r"0|[1-9]\d*").all() and (cells == "0").any()):
                found.setdefault(column, unit)
    # A file that names images is never scored by patient because those names match nothing.
    finest = "patient" if set(found.values()) == {"patient"} else None
    return [(column, unit) for column, unit in found.items() if unit != "patient" or finest]


def _keys(rows: pd.DataFrame, suggested: str) -> Iterator[tuple[Unit, pd.Series]]:
    """What such a column may hold for each image."""
    images = rows["image_id"]
    if suggested == "patient" and "patient_id" in rows:
        yield "patient", rows["patient_id"]
    if suggested == "study" and "study_id" in rows and not rows["study_id"].equals(images):
        # Where each patient's studies are numbered from 1, the number alone names nothing.
        is_shared = rows.groupby("study_id")["patient_id"].transform("nunique") > 1
        yield "study", rows["study_id"].mask(is_shared, rows["patient_id"] + "/" + rows["study_id"])
    yield "image", images
    folders = images.str.rpartition("/")[0]
    # A folder of many patients is a class or a split.
    is_study = "patient_id" not in rows or rows["patient_id"].groupby(folders).nunique().max() == 1
    if suggested == "study" or (suggested == "image" and is_study):
        yield "study", folders.mask(folders == "")


def _match(path: Path, names: pd.Series, keys: pd.Index, *, is_merged: bool) -> pd.Series:
    """For each name, the key that ends it, or else the one key that it ends."""
    codes, distinct = pd.factorize(names)
    paths = distinct.str.replace("\\", "/").str.replace(IMAGE_SUFFIXES, "", regex=True)
    paths = paths.str.replace(r"^(\./)+|/+$", "", regex=True)
    found = np.maximum(keys.get_indexer(distinct), -1)
    for tails in _tails(paths):
        found = np.where(found < 0, keys.get_indexer(tails), found)

    def look_among(endings: pd.Series, wanted: pd.Index) -> np.ndarray:
        if len(shared := endings[endings.duplicated(keep=False) & endings.isin(wanted[found < 0])]):
            both = keys[shared.index[shared == shared.iloc[0]]]
            raise DataError(
                f"{path}: {shared.iloc[0]!r} could be {' or '.join(both[:2])}. Give more of each image's "
                "path, or its image_id."
            )
        endings = endings.drop_duplicates()
        places = pd.Index(endings).get_indexer(wanted)
        return np.where((found < 0) & (places >= 0), endings.index[places], found)

    shorter = [pd.Series(tails) for tails in _tails(keys)][1:] if (found < 0).any() else []
    if shorter:
        found = look_among(pd.concat(shorter).loc[lambda endings: endings != ""], paths)
        # A merge puts a source's name before each ID, where a path has other folders.
        for tails in _tails(paths) if is_merged and (found < 0).all() else ():
            found = look_among(shorter[0].loc[lambda endings: endings != ""], tails)
    return pd.Series(found[codes], names.index)


def _tails(paths: pd.Index) -> Iterator[pd.Index]:
    """The paths whole, then less one folder, and so on."""
    while (paths != "").any():
        yield paths
        paths = paths.str.replace(_FIRST_PART, r"\1", regex=True)
