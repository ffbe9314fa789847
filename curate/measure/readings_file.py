"""A table of radiologists' readings as people publish them: a row for each image or study, and reader."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curate.corpora.tables import read_table
from curate.corpora.words import MISSING, VALUE_WORDS, fold, map_distinct, meanings
from curate.errors import DataError
from curate.measure.image_names import find_names
from curate.readings.finding_words import same_as, signs_of
from curate.schema import Schema
from curate.store import CuratedDataset
from curate.vocabulary import word_key
from curate.wording import listed

_READER = r"(reader|radiologist|rad|rater|annotator|reviewer)(id|name)?"
_ANSWERS = dict.fromkeys(MISSING, "unknown") | meanings(VALUE_WORDS, {"uncertain": ["hedge", "unsure"]})


class NoReadings(DataError):
    """The table is about other findings than the dataset's."""


@dataclass(frozen=True)
class ReadingsFile:
    readings: pd.DataFrame
    """`image_id`, `reader`, `finding` and `present`. A study's reading stands for each of its images."""
    names_readers: bool
    unknown_rows: int
    """Those whose image or study the dataset lacks."""
    unused_columns: list[str]
    """Those that hold answers about findings that the dataset lacks."""


def read_readings(path: Path, dataset: CuratedDataset, table: pd.DataFrame | None = None) -> ReadingsFile:
    """A table that names no reader is taken as one, named after the file."""
    schema, rows = dataset.schema, dataset.rows(columns=["patient_id", "study_id"])
    if table is None:
        table = read_table(path, ["image_id", "Image Index", "Study", *same_as(schema)])
    if table.empty:
        raise DataError(f"{path} has a header but no rows. Get the table again.")
    answers, used = _answers(path, table, schema)
    named = find_names(path, table, rows, is_merged=dataset.manifest.merge is not None, folder=dataset.folder)
    if named.unit == "patient":
        raise DataError(f"{path} names patients, and a reading is of an image or a study. Add that column.")
    column = next((name for name in table if re.fullmatch(_READER, word_key(name))), None)
    readers = (
        table[column].str.strip().str.removesuffix(".0")
        if column
        else pd.Series(path.name.partition(".")[0], table.index)
    )
    if len(blank := readers.index[(readers == "") & answers.notna().any(axis=1)]):
        raise DataError(f"{path}, row {blank[0]}: {column} is blank. Name the reader of every row.")

    cells = answers.assign(key=named.of_row, reader=readers, row=table.index)[named.of_row >= 0]
    cells = cells.melt(["key", "reader", "row"], var_name="finding", value_name="present").dropna()
    cells = cells.drop_duplicates(["key", "reader", "finding", "present"])
    if len(again := cells[cells.duplicated(["key", "reader", "finding"])]):
        row, finding = again.iloc[0][["row", "finding"]]
        raise DataError(
            f"{path}, row {row}: {named.names[row]!r} has a second, different answer for "
            f"{schema.title(finding)}. Keep one row for each, or add a `reader` column."
        )
    images = pd.DataFrame({"image_id": rows["image_id"], "key": named.of_image})
    readings = images.merge(cells, on="key")[["image_id", "reader", "finding", "present"]]
    unused = [name for name in table if name not in used and _holds_answers(table[name])]
    readings = readings.astype({"reader": "str", "finding": "str", "present": "bool"})
    return ReadingsFile(readings, column is not None, int((named.of_row < 0).sum()), unused)


def _answers(path: Path, table: pd.DataFrame, schema: Schema) -> tuple[pd.DataFrame, set[str]]:
    """The rows by the dataset's findings as 1, 0 or NaN, and the columns that gave them."""
    exact, signs = same_as(schema), signs_of(schema)
    own: defaultdict[str, list[str]] = defaultdict(list)
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for column in table:
        words = [word_key(word) for word in re.split(r"(?i)[ _]or[ _]|/", column)]
        if word_key(column) in exact:
            own[exact[word_key(column)]].append(column)
        elif all(word in signs for word in words) and len({signs[word] for word in words}) == 1:
            parts[signs[words[0]]] += [column] * len(words)
    answers, used = {}, set()
    for name in schema.names:
        # One part of a finding, such as a mass, cannot rule out the whole.
        if columns := list(dict.fromkeys(own[name] or (parts[name] if len(parts[name]) > 1 else []))):
            values = pd.concat([_values(path, table, column) for column in columns], axis=1)
            answers[name] = values.max(axis=1).where(values.eq(1).any(axis=1) | values.notna().all(axis=1))
            used.update(columns)
    abnormal = next((column for column in table if word_key(column) == "abnormal"), None)
    if abnormal and abnormal not in used and schema.normal and schema.normal not in answers:
        answers[schema.normal] = 1 - _values(path, table, abnormal)
        used.add(abnormal)
    if not answers:
        raise NoReadings(
            f"{path} has a column for none of the dataset's findings ({listed(schema.names, 8)}). Give each "
            "finding a column of yes and no; or, for verdicts on labels, the columns finding and verdict."
        )
    return pd.DataFrame(answers), used


def _values(path: Path, table: pd.DataFrame, column: str) -> pd.Series:
    words = map_distinct(table[column], lambda cell: _ANSWERS.get(fold(cell)), "str")
    if len(bad := table[column][words.isna()]):
        raise DataError(
            f"{path}, row {bad.index[0]}: {column} is {bad.iloc[0][:60]!r}. Write yes or no, or leave "
            "the cell blank."
        )
    return pd.Series(np.select([words == "positive", words == "negative"], [1, 0], np.nan), table.index)


def _holds_answers(cells: pd.Series) -> bool:
    found = {_ANSWERS.get(fold(cell)) for cell in cells.unique()[:20]}
    return None not in found and "negative" in found
