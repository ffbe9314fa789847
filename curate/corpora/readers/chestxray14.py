"""NIH ChestX-ray14: the official table in any release, or the table of Kaggle's sample."""

import pandas as pd

from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids, numeric_ids, refuse_rows
from curate.corpora.locating import CorpusFiles
from curate.corpora.table_text import text_lines
from curate.corpora.tables import opened

BUNDLED = "Data_Entry_2017_v2020.csv.gz"
_LISTS = {"train": "train_val_list.txt", "test": "test_list.txt"}


def read(files: CorpusFiles) -> SourceRows:
    table = files.required("Data_Entry_2017_v2020", "Data_Entry*", "sample_labels", bundled=BUNDLED)
    rows = files.read(
        table,
        required={
            "image_id": "Image Index",
            "labels": "Finding Labels",
            "patient_id": "Patient ID",
            "view": "View Position",
            "age": "Patient Age",
            "sex": ["Patient Gender", "Patient Sex"],
        },
        # The official header leaves the comma of `OriginalImage[Width,Height]` unquoted.
        optional={
            "original_width": "OriginalImage[Width",
            "original_height": ["Height]", "OriginalImageHeight"],
        },
    )
    rows["image_id"] = image_ids(rows, "image_id", path_parts=1)
    rows["patient_id"] = numeric_ids(rows, "patient_id")
    if files.official:
        rows["split"] = _official_splits(files, rows)
    return SourceRows(rows, split_terms=lambda cell: cell.split("|"))


def _official_splits(files: CorpusFiles, rows: pd.DataFrame) -> pd.Series:
    found = {name: files.choose(files.find(name)) for name in _LISTS.values()}
    listed = {}
    for split, name in _LISTS.items():
        if (file := found[name]) is None:
            absent = " and ".join(name for name in found if found[name] is None)
            raise files.no_official_split(absent, f"It lies beside the table at {files.recipe.homepage}.")
        with opened(file) as (stream, _):
            lines = [line.strip().strip('"') for line in text_lines(stream, file.path)]
        files.record(file)
        names = pd.DataFrame({"name": lines, "file": file.path, "row": range(1, len(lines) + 1)}, dtype="str")
        listed[split] = rows["image_id"].isin(image_ids(names, "name", path_parts=1))
    remedy = f"Download them again from {files.recipe.homepage}, or build with --split hash."
    for faulty, place in (
        (listed["train"] & listed["test"], "both {} and {}"),
        (~listed["train"] & ~listed["test"], "neither {} nor {}"),
    ):
        refuse_rows(rows, faulty, "image_id", f"is in {place.format(*_LISTS.values())}. {remedy}")
    return listed["test"].map({True: "test", False: "train"}).astype("str")
