"""A reader's rows where the files, and no table, say which images there are."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES, image_ids, refuse_rows
from curate.corpora.joined_tables import ACCESSION, lend_columns
from curate.corpora.listings import huggingface
from curate.corpora.listings.dicom import INTERNAL, TAGS, list_dicom
from curate.corpora.listings.folders import describe_paths
from curate.corpora.listings.paths import image_paths
from curate.corpora.locating import LISTING, CorpusFiles
from curate.corpora.notices import count_rows
from curate.corpora.recipe import Listing
from curate.corpora.tables import find_column
from curate.errors import DataError
from curate.images.source import Source
from curate.vocabulary import column_name

_WANTED = {"folders": "images", "dicom": "DICOM images", "huggingface": "Hugging Face dataset of images"}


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
    table = list_dicom(source).drop(columns=INTERNAL) if kind == "dicom" else image_paths(source).to_frame()
    table = table[table["path"].map(kept).astype(bool)].reset_index(drop=True)
    return describe_paths(table.pop("path")).join(table)


def listed_rows(files: CorpusFiles, columns: Mapping[str, str], optional: Mapping[str, str]) -> pd.DataFrame:
    """As `CorpusFiles.read`. A column that the listing lacks comes from a joined table."""
    layout = files.recipe.table
    assert layout is not None and layout.listing is not None
    if files.source is None:
        raise files.absent(f"the {_WANTED[layout.listing]}")
    table = list_source(layout.listing, files.source, layout.skip, files.cache)
    if table.empty:
        raise DataError(f"Found no {_WANTED[layout.listing]} under {files.source.root}. Check --source.")
    places = pd.DataFrame({"file": table["path"], "row": 0})
    ids = {key: columns.get(key) for key in ("patient_id", "study_id")}
    keys = listing_keys(table, layout.path_parts, ids, files.source if layout.listing == "dicom" else None)
    wanted = set(map(column_name, [*columns.values(), *optional.values()])) - set(map(column_name, table))
    table = table.join(lend_columns(files.joins, keys, wanted, files.notices))
    label = f"{LISTING}, with {'what --join adds' if files.joins.tables else 'no --join'},"
    columns = {key: name for key, name in optional.items() if name in table} | dict(columns)
    rows = places.assign(**{key: table[find_column(table, name, label)] for key, name in columns.items()})
    # Files that differ only in their suffix are one image.
    rows = rows[~keys["image_id"].duplicated()]
    files.record_listing(rows.assign(image_id=keys["image_id"]))
    return rows


def listing_keys(
    table: pd.DataFrame, path_parts: int | None, ids: Mapping[str, str | None], dicom: Source | None
) -> pd.DataFrame:
    """What a joined table may be keyed on. `ids` gives the column of `patient_id` and of `study_id`."""
    places = table.assign(file=table["path"], row=0)
    keys = image_ids(places, "path", path_parts, apart=True).to_frame("image_id")
    named = {key: column or TAGS[key] for key, column in ids.items()}
    keys = keys.assign(**{key: table[column] for key, column in named.items() if column in table})
    if dicom is not None:
        accessions = list_dicom(dicom).set_index("path")["accession"]
        keys[ACCESSION] = table["path"].map(accessions).replace("", None)
    return keys


def images_in_folders(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    """Repeat each row, whose `image_id` names a folder, for each image in that folder."""
    if files.source is None:
        raise files.absent("the folders of images")
    depths = set(rows["image_id"].str.count("/") + 1)
    inside: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for path in image_paths(files.source).str.replace(IMAGE_SUFFIXES, "", regex=True):
        parts = path.split("/")
        for depth in depths:
            inside["/".join(parts[-depth - 1 : -1])]["/".join(parts[-depth - 1 :])] = None
    empty = ~rows["image_id"].isin(list(inside))
    if empty.all():
        remedy = "Check --source, and the recipe's `table.path_parts`."
        refuse_rows(rows, empty, "image_id", f"is not a folder of images in {files.source.root}. {remedy}")
    files.notices += count_rows(
        "folder_missing", rows, empty, "a folder that holds no image under the source."
    )
    found = rows[~empty].assign(image_id=[list(inside[folder]) for folder in rows["image_id"][~empty]])
    return found.explode("image_id", ignore_index=True).astype({"image_id": "str"})
