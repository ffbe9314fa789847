"""Which of a source's tables name its images."""

import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from curate.corpora.drafting.draft import Draft
from curate.corpora.drafting.guessing import guess_recipe
from curate.corpora.identifiers import IMAGE_SUFFIXES, path_ends, stems
from curate.corpora.listings.folders import split_of_table
from curate.corpora.listings.paths import every_path
from curate.corpora.locating import Joins
from curate.corpora.readers.own_files import in_split_folder
from curate.corpora.table_text import text_lines
from curate.corpora.tables import TABLE_SUFFIXES, opened, read_table
from curate.errors import DataError
from curate.images.source import Source, SourceFile, tar_members

NO_HEADER = "it names the images, but has no header. Save it as CSV, with column names in its first row"
NO_PICTURE = r"(?i)\.(?:txt|md|csv|tsv|xlsx?|jsonl?|xml|ya?ml|db|ini)$"
_LISTS = (".txt", ".lst", ".list")
_MOST_TABLES = 30
_MOST_ROWS_FOR_AN_IMAGE = 20


def table_drafts(source: Source, joins: Joins) -> tuple[list[Draft], dict[str, str]]:
    """A draft for each table that names the images, and why each of the others is of no use."""
    paths = every_path(source)
    files = paths[~paths.str.contains(NO_PICTURE)]
    names = set(path_ends(stems(files), 1))
    folders = {part for path in paths for part in path.split("/")[-2:-1]}
    found, unread = [], {}
    for path, table in _tables(source, {file.resolve() for file in joins.tables}, names):
        name = path.rpartition("/")[2]
        file = name if paths.str.endswith(f"/{name}").sum() <= 1 and name not in set(paths) - {path} else path
        draft = Draft(file=file, label_reports=list(joins.reports))
        if isinstance(table, str):
            unread[file] = table
        elif table.empty:
            unread[file] = "it has a header but no rows"
        elif (column := _naming(table, names)) and column in names:
            unread[file] = NO_HEADER
        elif column:
            found.append((split_of_table(path), table, replace(draft, columns={"image": column})))
        elif column := _naming(table.loc[:, [table[c].str.contains(r"[\\/]").all() for c in table]], folders):
            found.append((None, table, replace(draft, columns={"image": column}, image_folders=True)))
        else:
            unread[file] = "no column of it names the images"
    splits = {draft.file: split for split, _, draft in found if split}
    columns = {draft.columns["image"] for _, _, draft in found}
    if 1 < len(found) == len(set(splits.values())) and len(columns) == 1:
        image = columns.pop()
        parts = [
            table.assign(**{image: in_split_folder(table[image], splits[draft.file], source)})
            for _, table, draft in found
        ]
        whole = pd.concat(parts, ignore_index=True).fillna("")
        return [guess_recipe(whole, replace(found[0][2], file="", files=splits), files)], unread
    return [guess_recipe(table, draft, files) for _, table, draft in found], unread


def _tables(
    source: Source, joined: Collection[Path], images: set[str]
) -> Iterator[tuple[str, pd.DataFrame | str]]:
    """Each table, or why it cannot be read. A text file counts only if it lists the images."""

    def is_table(path: str) -> bool:
        # A zip is also listed member by member.
        return path.lower().endswith((*TABLE_SUFFIXES, *_LISTS)) and not path.lower().endswith(".zip")

    with tempfile.TemporaryDirectory() as unpacked:
        paths, files = every_path(source), [file for file in source.files if is_table(file.path)]
        for tar in source.tars:
            if any(map(is_table, paths[paths.str.startswith(f"{tar.path}/")])):
                for member, content in tar_members(tar, is_table):
                    (copy := Path(unpacked, str(len(files)))).write_bytes(content)
                    files.append(SourceFile(f"{tar.path}/{member}", str(copy)))
        files = [file for file in files if Path(file.location).resolve() not in joined]
        lists = sorted((f for f in files if f.path.lower().endswith(_LISTS)), key=lambda f: -f.stat()[0])
        tables = [file for file in files if not file.path.lower().endswith(_LISTS)][:_MOST_TABLES]
        for file in [*tables, *(each for each in lists[:_MOST_TABLES] if _lists_images(each, images))]:
            try:
                table = read_table(file)
                yield file.path, NO_HEADER if file in lists and table.shape[1] == 1 else table
            except DataError as error:
                yield file.path, NO_HEADER if file in lists else str(error).rstrip(".")


def _lists_images(file: SourceFile, images: set[str]) -> bool:
    with suppress(DataError), opened(file) as (stream, _):
        lines = [re.split(r"[\s,;|]+", line) for line in islice(text_lines(stream, file.path), 50)]
        words = pd.Series(lines).explode().astype("str")
        # A number may be anything.
        named = path_ends(stems(words), 1).isin(images) & ~words.str.fullmatch(r"\d*")
        return 2 * words.index[named].nunique() > len(lines) > 1
    return False


def _naming(table: pd.DataFrame, names: set[str]) -> str | None:
    """The column whose cells most often end in one of the names, if half as many do as could."""

    def matches(column: str) -> tuple[int, bool]:
        cells = table[column].drop_duplicates()
        ends = cells.str.replace(IMAGE_SUFFIXES, "", regex=True).str.replace(r".*[\\/]", "", regex=True)
        # Row numbers can match too, and lose a tie.
        return int(ends.isin(names).sum()), not cells.str.fullmatch(r"\d*").all()

    best = max(table.columns, key=matches, default=None)
    # A column of a few codes may match files that are numbered.
    if best is None or _MOST_ROWS_FOR_AN_IMAGE * table[best].nunique() < len(table):
        return None
    return best if 2 * matches(best)[0] >= min(table[best].nunique(), len(names)) else None
