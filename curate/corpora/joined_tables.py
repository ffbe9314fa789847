"""`--join`: columns of the user's other tables, laid beside the corpus's rows, adding and losing none."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from curate.corpora import attributes, demographics
from curate.corpora.harmonising import FROM_TAG
from curate.corpora.identifiers import IMAGE_SUFFIXES, checked_ids, image_ids, path_ends, place, stems
from curate.corpora.locating import CorpusFiles, LocalIds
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
_TRANSLATED = {"view": demographics.views, "age": demographics.ages, "sex": demographics.sexes}
# The columns of a dataset that a joined table fills, and that are no attributes.
_FILLED = (*_TRANSLATED, "manufacturer", "report")
# Names that a dataset keeps for itself, and that a hospital's table often has with no bearing on the study.
_BOOKKEEPING = ("status", "detail", "reader", "images", "age_group", "label_source")


def join_tables(
    files: CorpusFiles, table: pd.DataFrame, only: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with the new attributes, and their names.

    `only` names the columns to take. Without it, all are taken but those that could identify someone.
    """
    wanted, before = set(map(column_name, only)), set(table)
    tables = {file: _read(file, table, files.local_ids) for file in files.joined}
    offered = {file: _columns_of(other, file) for file, (other, _, _) in tables.items()}
    known = [
        each for columns in offered.values() for pair in columns.items() for each in map(column_name, pair)
    ]
    if unknown := sorted(wanted - set(known)):
        raise UsageError(
            f"--join-columns: no joined table has a column {unknown[0]!r}.{did_you_mean(unknown[0], known)}"
        )
    left_out: list[str] = []
    for file, (other, key, places) in tables.items():
        # By its name alone, since a manifest holds no local path.
        files.checksums[f"{file.name} (joined)"] = hash_file(file)
        columns = {
            name: column
            for name, column in offered[file].items()
            if (not wanted or wanted & {name, column_name(column)}) and (file, column) not in files.borrowed
        }
        if not columns and any(lender == file for lender, _ in files.borrowed):
            continue
        values = pd.DataFrame({name: _tidy(name, other[column]) for name, column in columns.items()})
        private = [] if wanted else _identifying(files, values, places["key"])
        private += [name for name in values if not wanted and name in _BOOKKEEPING and name not in private]
        if not columns or len(private) < len(columns):
            _require_usable({name: columns[name] for name in columns if name not in private}, table, file)
        table = _join(files, table, file, key, places, values.drop(columns=private))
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
    joined: Sequence[Path],
    keys: pd.DataFrame,
    wanted: Collection[str] | None,
    notices: list[Notice],
    lent: set[tuple[Path, str]],
    local_ids: LocalIds | None,
) -> pd.DataFrame:
    """The tables' `wanted` columns, or all, as they are written, for a listing that has no labels of its own.

    `keys` holds the listing's IDs. A cell is null where its table has no row. `lent` gains what was given.
    """
    columns: dict[str, ExtensionArray] = {}
    for file in joined:
        other, key, places = _read(file, keys, local_ids)
        chosen = [name for name in other if wanted is None or column_name(name) in wanted]
        if key in keys and (chosen := [name for name in chosen if name not in columns and name != key]):
            distinct, positions = _match(keys, file, key, places, other[chosen], notices)
            columns |= {name: distinct[name].array.take(positions, allow_fill=True) for name in chosen}
            lent.update((file, name) for name in chosen)
    return pd.DataFrame(columns, index=keys.index)


def give_views(joined: Sequence[Path]) -> bool:
    return any("view" in _columns_of(_read(file, pd.DataFrame())[0], file) for file in joined)


def _read(
    file: Path, corpus: pd.DataFrame, local_ids: LocalIds | None = None
) -> tuple[pd.DataFrame, str, pd.DataFrame]:
    """The table without its key, the corpus's column that the key matches, and the key's cells and places."""
    other = read_table(file, [spelling for spellings in _KEYS.values() for spelling in spellings])
    key, column = _key_of(other, file, ACCESSION in corpus and bool(corpus[ACCESSION].notna().any()))
    ids = local_ids(other.pop(column)) if local_ids else other.pop(column)
    return other, key, pd.DataFrame({"key": ids, "file": str(file), "row": other.index})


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


def _columns_of(other: pd.DataFrame, file: Path) -> dict[str, str]:
    """The table's column for each of the dataset's. What a draft would take for sex or age fills that."""
    # A column without a name is the row numbers that pandas saves.
    other = other[[c for c in other if word_key(c) not in _KEY_OF and not c.startswith("Unnamed: ")]]
    roles = {
        found[0]: role
        for role in (*_TRANSLATED, "manufacturer")
        if (
            found := [c for c in other if column_name(c) == role]
            or named_as(role, other)
            or filled_as(role, other)
        )
    }
    columns: dict[str, str] = {}
    for column in other:
        if (earlier := columns.setdefault(roles.get(column) or column_name(column), column)) != column:
            raise DataError(f"{file} has both {earlier!r} and {column!r}, which are one name. Rename one.")
    return columns


def _require_usable(columns: dict[str, str], table: pd.DataFrame, file: Path) -> None:
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise DataError(
            f"{file} has {len(columns):,} columns to add, and a join takes from 1 to {MOST_COLUMNS}. "
            "Check the table, and name those that you want with --join-columns."
        )
    for name, column in columns.items():
        if name not in _FILLED and (name in table or not is_free(name)):
            raise DataError(
                f"{file} has a column {column!r}, and the dataset has its own use for that name. Rename "
                "the column, or name those that you want with --join-columns."
            )


def _match(
    table: pd.DataFrame,
    file: Path,
    key: str,
    places: pd.DataFrame,
    values: pd.DataFrame,
    notices: list[Notice],
) -> tuple[pd.DataFrame, np.ndarray]:
    """The file's distinct rows, and the position among them of each of `table`'s, or -1."""
    places = places[~places["key"].str.lower().isin(MISSING)]
    ids = _as_the_corpus_writes(places, key, table[key])
    distinct = values.loc[places.index].assign(**{key: ids}).drop_duplicates()
    _refuse_conflicts(distinct, key, places)
    positions = pd.Index(distinct[key]).get_indexer(table[key])
    if (positions < 0).all():
        theirs = f"begin {places['key'].iloc[0][:60]!r}" if len(ids) else "are all blank"
        ours = "are in the DICOM files' tags" if key == ACCESSION else f"begin {table[key].iloc[0]!r}"
        raise DataError(
            f"No {_spoken(key)} of {file} is in the corpus: the table's {theirs}, and the corpus's {ours}. "
            "Check that the table is this corpus's, with its IDs written alike."
        )
    lacking = table["image_id" if key == ACCESSION else key][positions < 0]
    found = _count("join_unmatched", lacking, f"no row in {file.name}. Its columns are null there.")
    if len(spare := places["key"][distinct.index[~distinct[key].isin(table[key])]]):
        message = f"row[|s] of {file.name} matched no image of the corpus."
        found.append(Notice("join_unused", len(spare), message, tuple(spare[:3])))
    # A table that gives both labels and attributes is matched twice.
    notices += [new for new in found if all(new.message != old.message for old in notices)]
    return distinct, positions


def _join(
    files: CorpusFiles, table: pd.DataFrame, file: Path, key: str, places: pd.DataFrame, values: pd.DataFrame
) -> pd.DataFrame:
    distinct, positions = _match(table, file, key, places, values, files.notices)
    added = {}
    for column in values:
        cells = distinct[column]
        if column in _TRANSLATED:
            cells, notices = _TRANSLATED[column](
                files.recipe, places.loc[cells.index].assign(**{column: cells})
            )
            cells = cells.mask(distinct[column].isna())
            files.notices += notices
        added[column] = pd.Series(cells.array.take(positions, allow_fill=True), index=table.index)
        if column in table:
            differs = table[column].ne(added[column]) & table[column].notna() & added[column].notna()
            problem = f"another {column} in {file.name} than in the corpus, whose own stands."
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
