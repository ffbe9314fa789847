"""`--join`: columns of the user's other tables, laid beside the corpus's rows, adding and losing none."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curate.corpora import attributes
from curate.corpora.demographics import TRANSLATORS
from curate.corpora.harmonising import FROM_TAG
from curate.corpora.identifiers import IMAGE_SUFFIXES, checked_ids, image_ids, path_ends, place, stems
from curate.corpora.locating import CorpusFiles, Joins
from curate.corpora.recipe import is_free
from curate.corpora.roles import filled_as, named_as
from curate.corpora.tables import read_table
from curate.corpora.words import MISSING, fold_whole, map_distinct
from curate.errors import DataError, UsageError
from curate.files import hash_file
from curate.images.dicom_headers import accession_pseudonym, pseudonym
from curate.schema import Notice
from curate.vocabulary import column_name, did_you_mean, word_key

MOST_COLUMNS = 100
ACCESSION = f"{FROM_TAG}accession"
# The finest first, each with the names that the public corpora give it.
_KEYS = {
    "image_id": ("image_id", "Image Index", "dicom_id", "SOPInstanceUID"),
    "study_id": ("study_id", "StudyInstanceUID"),
    ACCESSION: ("AccessionNumber", "accession", "accession_no", "accession_num", "accession_id", "acc_no"),
    "patient_id": ("patient_id", "subject_id"),
}
_KEY_OF = {word_key(spelling): key for key, spellings in _KEYS.items() for spelling in spellings}
_FILE_NAMES = ("file", "filename", "path", "filepath", "image", "imagepath")
# The columns of a dataset that a joined table fills, and that are no attributes.
_FILLED = (*TRANSLATORS, "manufacturer", "report")
# Names that a dataset keeps for itself, and that a hospital's table often has with no bearing on the study.
_BOOKKEEPING = ("status", "detail", "reader", "images", "age_group", "label_source")


class _Joined:
    """A table without its key, the corpus's column that the key matches, and the key's cells and places."""

    def __init__(self, file: Path, corpus: pd.DataFrame, joins: Joins) -> None:
        self.file = file
        self.cells = read_table(file, [spelling for spellings in _KEYS.values() for spelling in spellings])
        tagged = ACCESSION in corpus and bool(corpus[ACCESSION].notna().any())
        self.key, column = _key_of(self.cells, file, tagged)
        ids = joins.local_ids(self.cells.pop(column)) if joins.local_ids else self.cells.pop(column)
        self.places = pd.DataFrame({"key": ids, "file": str(file), "row": self.cells.index})

    @cached_property
    def columns(self) -> dict[str, str]:
        """The table's column for each of the dataset's. What a draft would take for sex or age fills that."""
        # A column without a name is the row numbers that pandas saves.
        names = [c for c in self.cells if word_key(c) not in _KEY_OF and not c.startswith("Unnamed: ")]
        roles, columns = {}, dict[str, str]()
        for role in (*TRANSLATORS, "manufacturer"):
            exact = [name for name in names if column_name(name) == role]
            if found := exact or named_as(role, names) or filled_as(role, self.cells[names]):
                roles[found[0]] = role
        for name in names:
            if (earlier := columns.setdefault(roles.get(name) or column_name(name), name)) != name:
                raise DataError(
                    f"{self.file} has the columns {earlier!r} and {name!r}, which would get the same name in "
                    "the dataset. Rename one."
                )
        return columns

    def match(
        self, corpus: pd.DataFrame, values: pd.DataFrame, notices: list[Notice]
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The distinct rows of `values`, and the position among them of each of the corpus's, or -1."""
        file, key, places = self.file, self.key, self.places[~self.places["key"].str.lower().isin(MISSING)]
        ids = _as_the_corpus_writes(places, key, corpus[key])
        distinct = values.loc[places.index].assign(**{key: ids}).drop_duplicates()
        _refuse_conflicts(distinct, key, places)
        positions = pd.Index(distinct[key]).get_indexer(corpus[key])
        if (positions < 0).all():
            theirs = f"begin {places['key'].iloc[0][:60]!r}" if len(ids) else "are all blank"
            ours = "are in the DICOM files' tags" if key == ACCESSION else f"begin {corpus[key].iloc[0]!r}"
            raise DataError(
                f"No {_spoken(key)} of {file} is in the corpus: the table's {theirs}, and the corpus's "
                f"{ours}. Check that the table is this corpus's, with its IDs written alike."
            )
        lacking = corpus["image_id" if key == ACCESSION else key][positions < 0]
        spare = places["key"][distinct.index[~distinct[key].isin(corpus[key])]]
        found = _count("join_unmatched", lacking, f"no row in {file.name}. Its columns are null there.")
        found += Notice.of("join_unused", spare, f"row[|s] of {file.name} matched no image of the corpus.")
        # A table that gives both labels and attributes is matched twice.
        notices += [new for new in found if all(new.message != old.message for old in notices)]
        return distinct, positions


def join_tables(files: CorpusFiles, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with the new attributes, and their names.

    Without `--join-columns`, all are taken but those that could identify someone.
    """
    joins = files.joins
    wanted, before = set(map(column_name, joins.columns)), set(table)
    others = [_Joined(file, table, joins) for file in joins.tables]
    known = [column_name(each) for other in others for pair in other.columns.items() for each in pair]
    if unknown := sorted(wanted - set(known)):
        raise UsageError(
            f"--join-columns: no joined table has a column {unknown[0]!r}.{did_you_mean(unknown[0], known)}"
        )
    left_out: list[str] = []
    for other in others:
        # By its name alone, since a manifest holds no local path.
        files.checksums[f"{other.file.name} (joined)"] = hash_file(other.file)
        lent = {column for file, column in joins.lent if file == other.file}
        columns = {
            name: column
            for name, column in other.columns.items()
            if (not wanted or wanted & {name, column_name(column)}) and column not in lent
        }
        if lent and not columns:
            continue
        values = pd.DataFrame({name: _tidy(name, other.cells[column]) for name, column in columns.items()})
        private = [] if wanted else _identifying(files, values, other.places["key"])
        private += [name for name in values if not wanted and name in _BOOKKEEPING and name not in private]
        if not columns or len(private) < len(columns):
            _require_usable({n: columns[n] for n in columns if n not in private}, table, other.file)
        table = _join(files, table, other, values.drop(columns=private))
        # A patient's many rows can hide that a value is theirs alone.
        added = [name for name in values if name not in private and name not in _FILLED]
        personal = [] if wanted else _identifying(files, table[added], table["patient_id"])
        table = table.drop(columns=personal)
        left_out += [columns[name] for name in (*private, *personal)]
    if left_out:
        message = (
            "joined [column was|columns were] left out, as free text, as what could identify someone, "
            "or for a name that curate uses. To keep one, name the columns that you want with "
            "--join-columns."
        )
        files.notices.append(Notice("join_left_out", len(left_out), message, (", ".join(left_out),)))
    return table, [name for name in table if name not in before and name not in _FILLED]


def _tidy(name: str, cells: pd.Series) -> pd.Series:
    return cells.replace("", None) if name == "report" else attributes.tidy(cells)


def _identifying(files: CorpusFiles, values: pd.DataFrame, patients: pd.Series) -> list[str]:
    reports = {"report", *map(column_name, files.recipe.table.label_reports if files.recipe.table else ())}
    return [
        name
        for name in values
        if name in reports or (name not in _FILLED and attributes.is_text(name, values[name], patients))
    ]


def lend_columns(
    joins: Joins, keys: pd.DataFrame, wanted: Collection[str] | None, notices: list[Notice]
) -> pd.DataFrame:
    """The tables' `wanted` columns, or all, as they are written, for a listing that has no labels of its own.

    `keys` holds the listing's IDs. A cell is null where its table has no row.
    """
    columns = pd.DataFrame(index=keys.index)
    for other in (_Joined(file, keys, joins) for file in joins.tables):
        chosen = [name for name in other.cells if wanted is None or column_name(name) in wanted]
        if other.key in keys and (chosen := [name for name in chosen if name not in (*columns, other.key)]):
            distinct, positions = other.match(keys, other.cells[chosen], notices)
            found = distinct[chosen].reset_index(drop=True).reindex(positions)
            columns = pd.concat([columns, found.set_axis(keys.index)], axis=1)
            joins.lent.update((other.file, name) for name in chosen)
    return columns


def give_views(joined: Sequence[Path]) -> bool:
    return any("view" in _Joined(file, pd.DataFrame(), Joins()).columns for file in joined)


def _key_of(other: pd.DataFrame, file: Path, tagged: bool) -> tuple[str, str]:
    """`tagged` says whether DICOM files give the corpus accession numbers."""
    found = {_KEY_OF[word_key(name)]: name for name in reversed(other.columns) if word_key(name) in _KEY_OF}
    if ACCESSION in found and not tagged:
        found.setdefault("study_id", found.pop(ACCESSION))
    elif ACCESSION in found and not word_key(found.get("study_id", "")).endswith("uid"):
        # An information system's own study ID is in no DICOM file.
        found.pop("study_id", None)
    named = [name for name in other if word_key(name) in _FILE_NAMES]
    # On the patient, one film's label would spread to their other films.
    if "image_id" not in found and (files := [name for name in named if _names_images(other[name])]):
        return "image_id", files[0]
    if named and not found:
        return "image_id", named[0]
    if not found:
        raise DataError(
            f"{file} has no column image_id, study_id or patient_id to join on, nor AccessionNumber. Its "
            f"columns are {', '.join(repr(name[:40]) for name in other.columns[:40])}. Rename the one that "
            "holds the IDs or, if those are the first row's values, add a header above it."
        )
    return next((key, found[key]) for key in _KEYS if key in found)


def _names_images(cells: pd.Series) -> bool:
    return bool(cells.str.contains(IMAGE_SUFFIXES).mean() > 0.5)


def _require_usable(columns: dict[str, str], table: pd.DataFrame, file: Path) -> None:
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise DataError(
            f"{file} has {len(columns):,} columns to add, and a join takes from 1 to {MOST_COLUMNS}. "
            "Check the table, and name those that you want with --join-columns."
        )
    for name, column in columns.items():
        if name not in _FILLED and (name in table or not is_free(name)):
            raise DataError(
                f"{file} has a column {column!r}, but the dataset already uses that name. Rename "
                "the column, or name those that you want with --join-columns."
            )


def _join(files: CorpusFiles, table: pd.DataFrame, other: _Joined, values: pd.DataFrame) -> pd.DataFrame:
    distinct, positions = other.match(table, values, files.notices)
    added = {}
    for column in values:
        cells = distinct[column]
        if column in TRANSLATORS:
            rows = other.places.loc[cells.index].assign(**{column: cells})
            cells = TRANSLATORS[column](files.recipe, rows, files.notices).mask(cells.isna())
        added[column] = pd.Series(cells.array.take(positions, allow_fill=True), index=table.index)
        if column in table:
            differs = table[column].ne(added[column]) & table[column].notna() & added[column].notna()
            problem = f"another {column} in {other.file.name} than in the corpus, whose own stands."
            files.notices += _count("join_differs", table["image_id"][differs.fillna(False)], problem)
            added[column] = table[column].fillna(added[column])
    return table.assign(**added)


def _as_the_corpus_writes(places: pd.DataFrame, key: str, own: pd.Series) -> pd.Series:
    if key == ACCESSION:
        numbers = checked_ids(places.rename(columns={"key": "accession_id"}), "accession_id")
        return map_distinct(numbers, lambda cell: accession_pseudonym(cell) or cell, "str")
    named = places.rename(columns={"key": key})
    if key == "image_id":
        named[key] = _longest_known_ends(named, own)
    ids = checked_ids(named, key)
    # The corpus holds pseudonyms of a DICOM file's IDs, and the table the hospital's own.
    kind = key.removesuffix("_id")
    if own.str.fullmatch(rf"{kind}-[0-9a-f]{{16}}").any():
        return ids.where(ids.isin(own), map_distinct(ids, lambda cell: pseudonym(kind, cell) or cell, "str"))
    # Where the corpus numbers them, a spreadsheet's 42 is its 00000042, unless it tells those two apart.
    spellings = own.drop_duplicates()
    if spellings.str.fullmatch(r"\d{1,15}").all():
        by_number = {fold_whole(spelling): spelling for spelling in spellings}
        if len(by_number) == len(spellings):
            return map_distinct(ids, lambda cell: by_number.get(fold_whole(cell), cell), "str")
    return ids


def _longest_known_ends(named: pd.DataFrame, own: pd.Series) -> pd.Series:
    """The corpus's IDs may be of several depths, where some of its files share a name."""
    shortest, *longer = sorted(set(own.str.count("/") + 1))
    ids = image_ids(named, "image_id", shortest)
    for depth in longer:
        ends = path_ends(stems(named["image_id"]), depth)
        ids = ids.mask(ends.isin(own), ends)
    return ids


def _spoken(key: str) -> str:
    return "accession number" if key == ACCESSION else key


def _refuse_conflicts(distinct: pd.DataFrame, key: str, places: pd.DataFrame) -> None:
    conflicting = distinct[distinct.duplicated(key, keep=False)]
    if conflicting.empty:
        return
    pair = conflicting[conflicting[key] == conflicting[key].iloc[0]].head(2)
    differing = [column for column in pair if pair[column].nunique(dropna=False) > 1]
    first = places.loc[pair.index[0]]
    raise DataError(
        f"{place(first)} and row {pair.index[1]}: the {_spoken(key)} {first['key']!r} is "
        f"given twice with different values ({', '.join(differing)}). Delete the row that is wrong, or leave "
        f"those columns out with --join-columns. IDs given like this: {conflicting[key].nunique():,}."
    )


def _count(code: str, ids: pd.Series, problem: str) -> list[Notice]:
    examples = tuple(ids.drop_duplicates()[:3])
    return [Notice(code, len(ids), f"[image has|images have] {problem}", examples)] if len(ids) else []
