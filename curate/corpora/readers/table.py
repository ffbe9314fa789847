"""A user's own table, or a listing of their files, read as the recipe's `table` section describes it."""

import glob
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from curate.corpora.attributes import source_column
from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids
from curate.corpora.joined_tables import ACCESSION, lend_columns
from curate.corpora.joining import gather_labels, masks_as_flags
from curate.corpora.labels import SET_ASIDE, TRIAGE, label_column, label_columns
from curate.corpora.listings.dicom import holds_dicom
from curate.corpora.listings.rows import images_in_folders, listed_rows
from curate.corpora.locating import CorpusFiles, checksum
from curate.corpora.readers.own_files import (
    in_split_folder,
    with_dicom_tags,
    with_parts_of_paths,
    with_stand_in_patients,
)
from curate.corpora.recipe import Recipe, TableLayout
from curate.corpora.tables import find_column
from curate.errors import DataError, UsageError
from curate.images.source import Source, SourceFile
from curate.vocabulary import column_name, name_of

_KEYS = {"image": "image_id", "patient": "patient_id", "study": "study_id"}


def read(files: CorpusFiles) -> SourceRows:
    recipe = files.recipe
    layout = recipe.table
    assert layout is not None  # The recipe's own validation sees to that.
    if files.official and not layout.gives("split"):
        raise UsageError(
            f"--split official needs the column of {layout.file or 'the source'} that gives each image's "
            "split. Name it under `table.columns.split` in the recipe, or build with --split hash."
        )
    unread = {"attributes"} if files.official else {"attributes", "split"}
    named = layout.columns.model_dump(exclude_none=True, exclude=unread)
    columns = {_KEYS.get(key, key): name for key, name in named.items()}
    columns |= {source_column(name): column for name, column in layout.columns.attributes.items()}
    terms = [*recipe.finding_terms, *recipe.other_terms, *recipe.exclude_terms]
    reports = {f"report:{name}": name for name in layout.label_reports}
    optional = dict(reports)
    if not layout.columns.labels and not reports:
        columns |= label_columns(terms)
        optional = {SET_ASIDE: SET_ASIDE, TRIAGE: TRIAGE}
    if layout.listing:
        rows = listed_rows(files, columns | reports, optional)
    elif layout.files:
        rows = _read_splits(files, layout.files, columns, optional)
    else:
        rows = files.read(_find(files, layout.file), columns, optional)
    rows = _identified(files, layout, rows)
    if layout.listing:
        rows = with_stand_in_patients(files, rows)
    if layout.listing != "huggingface":
        rows = with_dicom_tags(files, rows, listed=bool(layout.listing))
    if reports:
        rows = _labelled_from_reports(files, rows, reports, terms)
    paths = dict(zip(rows["image_id"].tolist(), rows.pop("path").tolist(), strict=True))
    if SET_ASIDE not in rows:
        rows = rows.drop(columns=TRIAGE, errors="ignore")
    if masks := [label_column(column) for column in layout.masks if label_column(column) in rows]:
        rows = masks_as_flags(rows, masks)
    if not layout.columns.labels:
        return SourceRows(rows, paths=paths)
    if layout.row_per_label:
        rows = gather_labels(rows, layout.separator)
    return SourceRows(rows, split_terms=partial(split_list, separator=layout.separator), paths=paths)


def has_unstated_views(recipe: Recipe, source: Path, official: bool) -> bool:
    """Whether neither the recipe nor any file could give a view."""
    assert recipe.table is not None
    if recipe.table.columns.view or recipe.default_view:
        return False
    files = Source(source)
    return not files.tars and not holds_dicom(files)


def split_list(cell: str, separator: str) -> list[str]:
    """Take apart `a|b`, and also `['a', 'b']`, which is how pandas saves a list."""
    if cell.startswith("[") and cell.endswith("]"):
        quoted = re.findall(r"""'([^']*)'|"([^"]*)\"""", cell)
        return ["".join(groups) for groups in quoted] or cell[1:-1].split(",")
    return cell.split(separator)


def _read_splits(
    files: CorpusFiles, splits: Mapping[str, str], columns: dict[str, str], optional: dict[str, str]
) -> pd.DataFrame:
    """A table may lack some columns, as one of test images may lack the labels."""
    parts = []
    for name, split in splits.items():
        rows = files.read(_find(files, name), {"image_id": columns["image_id"]}, columns | optional)
        rows["image_id"] = in_split_folder(rows["image_id"], split, files.source)
        parts.append(rows.assign(split=split) if files.official and "split" not in rows else rows)
    rows = pd.concat(parts, ignore_index=True)
    if absent := [name for key, name in columns.items() if key not in rows]:
        raise DataError(f"None of {', '.join(splits)} has a column {absent[0]!r}. Correct the recipe.")
    return rows.fillna({key: "" for key in columns if not key.startswith(label_column(""))})


def _identified(files: CorpusFiles, layout: TableLayout, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn the cells of `image_id` into IDs, and keep them as `path`."""
    ids = image_ids(rows, "image_id", layout.path_parts, apart=True)
    rows = rows.assign(path=rows["image_id"], image_id=ids)
    if layout.image_folders:
        rows = images_in_folders(files, rows)
        rows["path"] += "/" + rows["image_id"].str.replace(r".*/", "", regex=True)
    patterns = {key: each for key, each in layout.from_path.items() if files.official or key != "split"}
    return with_parts_of_paths(files, rows, {_KEYS.get(key, key): each for key, each in patterns.items()})


def _labelled_from_reports(
    files: CorpusFiles, rows: pd.DataFrame, reports: dict[str, str], terms: list[str]
) -> pd.DataFrame:
    """The text is read and let go: `--join-columns` or `table.columns.report` keeps it."""
    if lacking := {key: name for key, name in reports.items() if key not in rows}:
        keys = rows[[key for key in (*_KEYS.values(), ACCESSION) if key in rows]]
        lent = lend_columns(files.joins, keys, set(map(column_name, lacking.values())), files.notices)
        if lent.columns.empty:
            raise UsageError(
                f"--label-reports: no table, joined or not, has a column {min(lacking.values())!r}."
            )
        rows = rows.assign(**{key: lent[find_column(lent, name, "--join")] for key, name in lacking.items()})
    read = set(map(column_name, reports.values()))
    files.joins.lent = {(file, name) for file, name in files.joins.lent if column_name(name) not in read}
    texts, rows = rows[list(reports)].rename(columns=reports), rows.drop(columns=list(reports))
    if files.labeller is None:
        return rows
    found = files.labeller(texts)
    labels = {label_column(term): found[name_of(term)] for term in terms if name_of(term) in found}
    return rows.assign(**labels, **found[[SET_ASIDE, TRIAGE]])


def _find(files: CorpusFiles, name: str) -> SourceFile:
    """Look under the source, where a build's data is expected, and then beside the recipe."""
    named = files.find(glob.escape(PurePosixPath(name).name))
    matches = [file for file in named if f"/{file.path}".lower().endswith(f"/{name}".lower())]
    if exact := [file for file in matches if file.path == name]:
        return exact[0]
    if len(set(map(checksum, matches))) > 1:
        raise DataError(
            f"The source holds different tables named {name}: {', '.join(f.path for f in matches[:5])}. "
            "Set the recipe's `table.file` to the path of the one that you mean."
        )
    if matches:
        return matches[0]
    if files.recipe.folder and (beside := files.recipe.folder / name).is_file():
        return SourceFile(name, str(beside))
    raise files.absent(name)
