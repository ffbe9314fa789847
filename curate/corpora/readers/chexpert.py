"""CheXpert: the training, validation and test tables, whose paths hold the only patient and study IDs."""

from pathlib import Path

import pandas as pd

from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids, refuse_rows
from curate.corpora.labels import devices_column, label_columns
from curate.corpora.listings.rows import images_in_folders
from curate.corpora.locating import CorpusFiles
from curate.corpora.recipe import Recipe
from curate.corpora.tables import ColumnNames
from curate.images.source import Source, SourceFile

BUNDLED = "chexpert_train.csv.gz"
# CheXlocalize has a row for each image of the test set, and its authors' repository one for each study.
_TEST_TABLES = ("test_labels", "groundtruth")
# In order of preference; Stanford's batches offer the last two beside the first.
_TRAINING_LABELLERS = {
    "train": "chexpert-labeller",
    "chexpert_train": "chexpert-labeller",
    "train_cheXbert": "chexbert",
    "train_visualCheXbert": "visualchexbert",
}


def read(files: CorpusFiles) -> SourceRows:
    parts = {}
    if files.source is None:
        parts["train"] = _read_table(files, files.required(bundled=BUNDLED), "chexpert-labeller")
    for stem, labeller in _TRAINING_LABELLERS.items():
        if table := files.optional(stem):
            parts["train"] = _read_table(files, table, labeller)
            break
    if table := files.optional("valid") or (files.optional("val_labels") if files.official else None):
        parts["valid"] = _read_table(files, table, "radiologists")
    if files.official and (tables := files.tables(*_TEST_TABLES)):
        parts["test"] = _read_test_table(files, tables[0])
    if not parts:
        raise files.absent("train.csv or valid.csv", BUNDLED)
    if files.official:
        if not parts.keys() & {"valid", "test"}:
            raise files.no_official_split(
                "valid.csv", f"It is in the download's first batch. {files.recipe.download}"
            )
        parts = {split: rows.assign(split=split) for split, rows in parts.items()}
    return SourceRows(pd.concat(parts.values(), ignore_index=True))


def has_unstated_views(recipe: Recipe, source: Path, official: bool) -> bool:
    """The test set says that a film is frontal, but not whether it is PA or AP."""
    return official and bool(CorpusFiles(recipe, Source(source)).tables(*_TEST_TABLES))


def describe_images(rows: pd.DataFrame) -> pd.DataFrame:
    """Derive the IDs from `path`, and call a film lateral where `side` does: `AP/PA` is blank there."""
    images = image_ids(rows, "path", path_parts=3)
    refuse_rows(
        rows,
        ~images.str.fullmatch(r"patient\d+/study\d+/[^/]+"),
        "path",
        "does not end in patientN/studyN/FILE, so its patient is unknown. Use CheXpert's own paths.",
    )
    return rows.assign(
        image_id=images,
        patient_id=images.str.replace(r"/.*", "", regex=True),
        study_id=images.str.replace(r"/[^/]*$", "", regex=True),
        view=rows["view"].mask(rows["side"].str.lower() == "lateral", "lateral"),
    )


def _labelled(files: CorpusFiles, table: SourceFile, required: ColumnNames, **optional: str) -> pd.DataFrame:
    optional |= devices_column() | label_columns(files.recipe.other_terms)
    return files.read(table, {**required, **label_columns(files.recipe.finding_terms)}, optional)


def _read_table(files: CorpusFiles, table: SourceFile, labeller: str) -> pd.DataFrame:
    columns = {"path": "Path", "sex": "Sex", "age": "Age", "side": "Frontal/Lateral", "view": "AP/PA"}
    return describe_images(_labelled(files, table, columns)).assign(label_source=labeller)


def _read_test_table(files: CorpusFiles, table: SourceFile) -> pd.DataFrame:
    rows = _labelled(files, table, {"path": ["Path", "Study"]}, sex="Sex", age="Age", view="AP/PA")
    if rows["path"].str.contains(r"study\d+/?$").all():
        rows = images_in_folders(files, rows.assign(image_id=image_ids(rows, "path", path_parts=2)))
        rows["path"] = rows["image_id"]
    side = rows["path"].str.replace(r".*_|\.\w+$", "", regex=True)
    rows = rows.assign(side=side, view=rows.get("view", ""), label_source="radiologists")
    return describe_images(rows)
