"""Reading a table of a model's probabilities: a column for each finding, or a row for each."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.tables import read_columns
from curate.errors import DataError
from curate.schema import Schema
from curate.vocabulary import name_of, vocabulary, word_key
from curate.wording import listed

ID_COLUMNS = ("image_id", "Image Index", "image", "path", "file", "filename")
MISSING = ("", "na", "n/a", "nan", "null", "none")
MOST_NAMED = 8
# Under keys that no finding can have as its name.
_LONG = {":finding": "finding", ":probability": "probability"}
_BENCHMARK = {f":{name}": name for name in ("model", "train", "test", "threshold")}


@dataclass(frozen=True)
class Predicted:
    """The arrays are the dataset's rows by its findings, with NaN where the file has nothing."""

    probabilities: np.ndarray
    # Only a benchmark's own file gives any.
    thresholds: np.ndarray
    # How many the file has that the dataset lacks.
    unknown_images: int
    unknown_findings: int


def read_predictions(path: Path, image_ids: pd.Series, schema: Schema) -> Predicted:
    """One model's predictions. A row may be repeated if it says the same."""
    return _arrange(path, _read(path, schema), image_ids, schema, refuse_repeats=False)


def read_models(
    path: Path, image_ids: pd.Series, schema: Schema, dataset: str
) -> list[tuple[str, Predicted]]:
    """The file's model under its stem, or each of the models in a benchmark's `predictions.parquet`."""
    table, stem = _read(path, schema), Path(path.name.removesuffix(".gz").removesuffix(".zip")).stem
    parts = [(stem, table)]
    if _is_a_benchmarks(table):
        tested = list(table[":test"].unique())
        if dataset not in tested and len(tested) > 1:
            raise DataError(
                f"{path} holds predictions for {listed(tested, MOST_NAMED)}, and none for {dataset}. Give "
                "one of those datasets, under the folder name that it had in the benchmark."
            )
        table = table[table[":test"] == (dataset if dataset in tested else tested[0])]
        varying = [key for key in (":model", ":train") if table[key].nunique() > 1]
        parts = [
            # A model may be named by its folder, and a card holds no path.
            ("-".join([stem, *(PureWindowsPath(part[key].iloc[0]).name for key in varying)]), part)
            for _, part in table.groupby([":model", ":train"], sort=False)
        ]
    return [(name, _arrange(path, part, image_ids, schema, refuse_repeats=True)) for name, part in parts]


def _read(path: Path, schema: Schema) -> pd.DataFrame:
    table = read_columns(path, {"image_id": ID_COLUMNS}, {**_spellings(schema), **_LONG, **_BENCHMARK})
    if table.empty:
        raise DataError(f"{path} has a header but no rows. Export the predictions again.")
    return table


def _is_a_benchmarks(table: pd.DataFrame) -> bool:
    return {*_LONG, *_BENCHMARK} <= set(table)


def _arrange(
    path: Path, table: pd.DataFrame, image_ids: pd.Series, schema: Schema, *, refuse_repeats: bool
) -> Predicted:
    texts, unknown_findings = _cells_by_finding(path, table, schema)
    given = {finding: _as_probabilities(path, text) for finding, text in texts.items()}
    if all(values.isin([0, 1]).all() for values in given.values()):
        raise DataError(
            f"{path} holds no value between 0 and 1, so it cannot rank anything. Give the model's "
            "probabilities, not its thresholded labels."
        )
    names = table["image_id"]
    rows = pd.Series(_match(names, pd.Index(image_ids)), names.index)
    probabilities, thresholds = np.full((2, len(image_ids), len(schema.names)), np.nan)
    unknown = pd.Index([], int)
    for finding, values in given.items():
        cells = pd.DataFrame({"row": rows[values.index], "probability": values})
        unknown = unknown.union(cells.index[cells["row"] < 0])
        cells = cells[cells["row"] >= 0]
        cells = cells if refuse_repeats else cells.drop_duplicates()
        if len(repeats := cells.index[cells.duplicated("row")]):
            fault = "is given twice, with a second" if refuse_repeats else "has a second, different"
            raise DataError(
                f"{path}, row {repeats[0]}: {names[repeats[0]]!r} {fault} probability of {finding}. Keep "
                "one row for each image: one model's, or the average."
            )
        where = cells["row"], schema.names.index(finding)
        probabilities[where] = cells["probability"]
        if _is_a_benchmarks(table):
            thresholds[where] = _as_probabilities(path, table[":threshold"][cells.index]).reindex(cells.index)
    if np.isnan(probabilities).all():
        raise DataError(
            f"None of the images in {path} is in this dataset: the file has IDs such as "
            f"{names[unknown[0]]!r}, and the dataset such as {image_ids.iloc[0]!r}. Check that they belong "
            "together."
        )
    return Predicted(probabilities, thresholds, names[unknown].nunique(), unknown_findings)


def _as_probabilities(path: Path, text: pd.Series) -> pd.Series:
    text = text[~text.str.lower().isin(MISSING)]
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    if len(bad := text[~values.between(0, 1)]):
        if bad.iloc[0].endswith("%") or (values.between(0, 100).all() and values.max() > 10):
            remedy = "These look like percentages: divide them by 100"
        elif values.min() < 0:
            remedy = "These look like logits: apply a sigmoid"
        else:
            remedy = "Apply a sigmoid to logits, divide percentages by 100, or leave the cell blank"
        raise DataError(
            f"{path}, row {bad.index[0]}: {bad.iloc[0]!r} is not a probability from 0 to 1. {remedy}."
        )
    return values


def _cells_by_finding(path: Path, table: pd.DataFrame, schema: Schema) -> tuple[dict[str, pd.Series], int]:
    """Each finding's cells by the file's row numbers, and how many other findings the file names."""
    texts, ignored = {finding: table[finding] for finding in schema.names if finding in table}, 0
    if set(_LONG) <= set(table):
        finding_of = {word_key(word): name for name, words in _spellings(schema).items() for word in words}
        meanings = {word: finding_of.get(word_key(word)) for word in table[":finding"].unique()}
        texts = dict(list(table[":probability"].groupby(table[":finding"].map(meanings))))
        ignored = list(meanings.values()).count(None)
    if not texts:
        raise DataError(
            f"{path} names none of the findings {listed(schema.names, MOST_NAMED)}. Give each a column of "
            "probabilities, or use the three columns image_id, finding and probability."
        )
    return texts, ignored


def _spellings(schema: Schema) -> dict[str, list[str]]:
    """What a file may call each finding. Another finding's own name is never borrowed."""
    spellings, own = {}, set(map(word_key, schema.names))
    for finding in schema.findings:
        words = [finding.title, name_of(finding.name)]
        if entry := vocabulary().findings.get(name_of(finding.name)):
            words += [*entry.synonyms, *entry.predicted_as]
        spellings[finding.name] = [finding.name, *(word for word in words if word_key(word) not in own)]
    return spellings


def _match(names: pd.Series, image_ids: pd.Index) -> np.ndarray:
    """The row of each name, which may be an ID, a file name or a path; -1 if there is none."""
    codes, distinct = pd.factorize(names)
    rows = image_ids.get_indexer(distinct)
    tails = distinct.str.replace("\\", "/").str.replace(IMAGE_SUFFIXES, "", regex=True)
    while (unmatched := (rows < 0) & (tails != "")).any():
        rows[unmatched] = image_ids.get_indexer(tails[unmatched])
        tails = tails.str.replace(r"(?s)^[^/]*(?:/|$)(.*)", r"\1", regex=True)
    return rows[codes]
