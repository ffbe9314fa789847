"""Reading a table of a model's probabilities: a column for each finding, or a row for each."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from curate.corpora.tables import read_table
from curate.errors import DataError
from curate.measure.image_names import Named, Unit, find_names
from curate.schema import SOURCE, Schema
from curate.vocabulary import name_of, vocabulary, word_key
from curate.wording import listed

MISSING = ("", "na", "n/a", "nan", "null", "none", "<na>")
MOST_NAMED = 8
_ANSWERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_PROBABILITY = (
    *("probability", "prob", "probs", "proba", "prediction", "pred", "preds", "predicted", "ypred", "yprob"),
    *("predprob", "score", "yscore", "confidence", "output", "sigmoid", "p"),
)
_FINDING = ("finding", "pathology", "disease", "class")
# Fewer values than this can be equal by chance.
_FEWEST_FOR_CONSTANT = 5


@dataclass(frozen=True)
class Predicted:
    """The arrays are the dataset's rows by its findings, with NaN where the file has nothing."""

    probabilities: np.ndarray
    thresholds: np.ndarray
    # By row: 1 if the model saw the picture or its patient, 0 if not, NaN if the file does not say.
    in_training: np.ndarray
    # What each row of the file speaks of, and by the dataset's row a number for that.
    unit: Unit
    groups: np.ndarray
    # How many the file has that the dataset lacks.
    unknown_images: int
    unknown_findings: int
    # Sentences on the columns that were left out.
    notes: list[str]


def read_predictions(
    path: Path, image_ids: pd.Series, schema: Schema, folder: Path | None = None
) -> Predicted:
    """One model's predictions. A row may be repeated if it says the same."""
    return _arrange(path, _read(path, schema), image_ids.to_frame("image_id"), schema, folder)


def read_models(
    path: Path, rows: pd.DataFrame, schema: Schema, dataset: str, folder: Path | None = None
) -> list[tuple[str, Predicted]]:
    """The file's model under its stem, or each of the models in a benchmark's `predictions.parquet`."""
    table, stem = _read(path, schema), Path(path.name.removesuffix(".gz").removesuffix(".zip")).stem
    parts = [(stem, table)]
    if {"model", "train", "test", "finding", "probability"} <= set(table):
        tested = list(table["test"].unique())
        if dataset not in tested and len(tested) > 1:
            raise DataError(
                f"{path} holds predictions for {listed(tested, MOST_NAMED)}, and none for {dataset}. Give "
                "one of those datasets, under the folder name that it had in the benchmark."
            )
        table = table[table["test"] == (dataset if dataset in tested else tested[0])]
        varying = [key for key in ("model", "train") if table[key].nunique() > 1]
        parts = [
            # A model may be named by its folder, and a card holds no path.
            ("-".join([stem, *(PureWindowsPath(part[key].iloc[0]).name for key in varying)]), part)
            for _, part in table.groupby(["model", "train"], sort=False)
        ]
    return [(name, _arrange(path, part, rows, schema, folder)) for name, part in parts]


def _read(path: Path, schema: Schema) -> pd.DataFrame:
    expected = ["image_id", "Image Index", "image", "path", "file", "filename", "finding", "probability"]
    table = read_table(path, [*expected, *_spellings(schema)[0]])
    if table.empty:
        raise DataError(f"{path} has a header but no rows. Export the predictions again.")
    return table


def _arrange(
    path: Path, table: pd.DataFrame, rows: pd.DataFrame, schema: Schema, folder: Path | None
) -> Predicted:
    outputs, unknown_findings = _outputs(path, table, schema)
    given, notes = _choose_outputs(path, outputs)
    is_merged = any(each.name == SOURCE for each in schema.attributes)
    named = find_names(path, table, rows, is_merged=is_merged, folder=folder)
    probabilities, thresholds = np.full((2, len(rows), len(schema.names)), np.nan)
    meanings = _spellings(schema)[0]
    own_threshold = {_finding_in(column, ("threshold",), meanings, bare=False): column for column in table}
    for finding, values in given.items():
        place = schema.names.index(finding)
        probabilities[:, place] = _by_image(path, named, values, f"probability of {finding}")
        if column := own_threshold.get(finding) or _column(table, ["threshold"]):
            stated = _as_probabilities(path, _filled(table[column][values.index]))
            # It may be stated just once, at the top of its column.
            thresholds[:, place] = (
                stated.iloc[0] if stated.nunique() == 1 else _by_image(path, named, stated, "threshold")
            )
    in_training = np.full(len(rows), np.nan)
    if column := _column(table, ["intraining"]):
        marks = _as_numbers(text := _filled(table[column]))
        if len(bad := text[~marks.isin([0, 1])]):
            raise DataError(
                f"{path}, row {bad.index[0]}: in_training is {bad.iloc[0]!r}. Write 1, 0 or nothing."
            )
        in_training = _by_image(path, named, marks.groupby(named.of_row).transform("max"), "in_training")
    unknown = named.names[named.of_row < 0].nunique()
    return Predicted(
        probabilities, thresholds, in_training, named.unit, named.of_image, unknown, unknown_findings, notes
    )


def _by_image(path: Path, named: Named, values: pd.Series, what: str) -> np.ndarray:
    cells = pd.DataFrame({"key": named.of_row[values.index], "value": values})
    # A distributed sampler repeats rows to fill its last batch, where the arithmetic may round otherwise.
    cells = cells[cells["key"] >= 0]
    first = cells.groupby("key")["value"].transform("first")
    if len(repeats := cells.index[~np.isclose(cells["value"], first, rtol=1e-5, atol=0)]):
        raise DataError(
            f"{path}, row {repeats[0]}: {named.names[repeats[0]]!r} has a second, different {what}. Keep one "
            f"row for each {named.unit}: one model's, or the average."
        )
    return cells.groupby("key")["value"].first().reindex(named.of_image).to_numpy(float)


def _outputs(path: Path, table: pd.DataFrame, schema: Schema) -> tuple[dict[str, dict[str, pd.Series]], int]:
    """By finding, the cells under each name that may mean it; and how many other findings the file names."""
    finding, probability = _column(table, _FINDING), _column(table, _PROBABILITY)
    is_long = finding and probability
    cells = dict(list(table[probability].groupby(table[finding], sort=False))) if is_long else dict(table)
    outputs: dict[str, dict[str, pd.Series]] = {}
    for meanings in _spellings(schema):
        found: dict[str, dict[str, pd.Series]] = defaultdict(dict)
        for word in cells:
            if name := _finding_in(word, _PROBABILITY, meanings):
                found[name][word] = _filled(cells[word])
        outputs = found | outputs
    if not outputs and probability and not is_long and len(schema.diseases) == 1:
        outputs = {schema.diseases[0]: {probability: _filled(table[probability])}}
    if not outputs:
        raise DataError(
            f"{path} names none of the findings {listed(schema.names, MOST_NAMED)}. Give each a column of "
            "probabilities, or use the three columns image_id, finding and probability."
        )
    return outputs, len(cells) - sum(map(len, outputs.values())) if is_long else 0


def _choose_outputs(
    path: Path, outputs: dict[str, dict[str, pd.Series]]
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each finding's one column of probabilities, and sentences that name the columns left out."""
    chosen, left_out = {}, defaultdict(list)
    for finding, columns in outputs.items():
        usable = {}
        for word, text in columns.items():
            numbers = _as_numbers(text)
            # CheXpert writes -1 for an uncertain label, and its users often make that 0.5.
            if numbers.isin([-1, 0, 0.5, 1]).all() and (numbers != 0.5).any():
                left_out["labels or thresholded labels, not probabilities"].append(word)
            elif len(text) >= _FEWEST_FOR_CONSTANT and np.allclose(numbers, numbers.iloc[0], 1e-6, 0):
                left_out["the same value for every image, as from an untrained output"].append(word)
            elif len(text):
                usable[word] = _as_probabilities(path, text)
        if not usable:
            continue
        (word, chosen[finding]), *others = usable.items()
        for other, values in others:
            if not values.equals(chosen[finding]):
                if values.index.intersection(chosen[finding].index).size:
                    raise DataError(
                        f"{path} has different probabilities of {finding} under {word!r} and {other!r}. "
                        "Delete one, or give each model a file of its own."
                    )
                chosen[finding] = pd.concat([chosen[finding], values]).sort_index()
    notes = [f"Left out for holding {why}: {listed(words, MOST_NAMED)}." for why, words in left_out.items()]
    if not chosen:
        said = [f"{path} holds nothing that ranks the images.", *notes, "Give the model's probabilities."]
        raise DataError(" ".join(said))
    return chosen, notes


def _filled(text: pd.Series) -> pd.Series:
    return text[~text.str.lower().isin(MISSING)]


def _as_numbers(text: pd.Series) -> pd.Series:
    plain = text.str.lower().replace(_ANSWERS).str.replace(",", ".")
    return pd.to_numeric(plain, errors="coerce").astype(float)


def _as_probabilities(path: Path, text: pd.Series) -> pd.Series:
    values = _as_numbers(text)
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


def _column(table: pd.DataFrame, words: Collection[str]) -> str | None:
    return next((column for word in words for column in table if word_key(column) == word), None)


def _finding_in(
    heading: str, affixes: Collection[str], meanings: dict[str, str], *, bare: bool = True
) -> str | None:
    """The finding of a heading such as `Pneumonia`, `prob_Pneumonia` or `Pneumonia (pred)`."""
    key = word_key(heading)
    # pandas tells a merge's two columns of one name apart as `_x` and `_y`, and a file's as `.1`.
    keys = [key, word_key(re.sub(r"(_[xy]|\.\d)$", "", heading))] * bare
    stripped = (rest for affix in affixes for rest in (key.removeprefix(affix), key.removesuffix(affix)))
    keys += [rest for rest in stripped if rest != key]
    return next((meanings[each] for each in keys if each in meanings), None)


def _spellings(schema: Schema) -> tuple[dict[str, str], dict[str, str]]:
    """The finding that each word means; and that for which it stands, if the file has nothing better."""
    words: dict[str, str] = {}
    stand_ins: dict[str, str] = {}
    for finding in schema.findings:
        entry = vocabulary().findings.get(name_of(finding.name))
        spellings = [finding.title, name_of(finding.name), *(entry.synonyms if entry else ())]
        words |= dict.fromkeys(map(word_key, spellings), finding.name)
        stand_ins |= dict.fromkeys(map(word_key, entry.predicted_as if entry else ()), finding.name)
    # Another finding's own name is never borrowed.
    words |= {word_key(name): name for name in schema.names}
    return words, {word: name for word, name in stand_ins.items() if word not in words}
