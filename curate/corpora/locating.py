"""Finding a corpus's tables: under the source, beside the recipe, or in the torchxrayvision package."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from curate.corpora.bundled import bundled_file, bundled_table
from curate.corpora.listings.paths import image_paths
from curate.corpora.recipe import Recipe
from curate.corpora.tables import TABLE_SUFFIXES, ColumnNames, read_columns, stored_bytes
from curate.errors import DataError, UsageError
from curate.files import hash_values
from curate.images.source import FileNotInSource, Source, SourceFile
from curate.schema import Notice

# What a manifest and the messages call a table that curate made from the files themselves.
LISTING = "the list of images"
# From columns of report text to what `curate reports label` writes for them, as text.
Labeller = Callable[[pd.DataFrame], pd.DataFrame]


def missing_archives(recipe: Recipe, source: Source) -> list[str]:
    """The official download's archives that the source lacks; none if it was unpacked or got elsewhere."""
    present = {file.name.lower() for file in source.files}
    absent = [names[0] for names in recipe.archives if not present & {name.lower() for name in names}]
    return absent if len(absent) < len(recipe.archives) else []


def checksum(file: SourceFile) -> str:
    with stored_bytes(file) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


@dataclass
class Joins:
    """The options of a build that bring in other tables: `--join`, `--join-columns` and `--label-reports`."""

    tables: Sequence[Path] = ()
    columns: Collection[str] = ()
    reports: Sequence[str] = ()
    local_ids: Callable[[pd.Series], pd.Series] | None = None
    """Turns back the pseudonyms of an export, which a joined table may have in place of the corpus's IDs."""
    lent: set[tuple[Path, str]] = field(default_factory=set)
    """The tables' columns that a reader has taken."""


@dataclass
class CorpusFiles:
    """What a reader reads through, so that every table's checksum and every warning is recorded."""

    recipe: Recipe
    source: Source | None
    official: bool = False  # Whether the reader should give each row's published `split`.
    joins: Joins = field(default_factory=Joins)
    cache: Path | None = None  # For images that lie inside a table's file. None if they are not wanted.
    labeller: Labeller | None = None
    checksums: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def find(self, *patterns: str) -> list[SourceFile]:
        return self.source.find(*patterns) if self.source else []

    def tables(self, *stems: str) -> list[SourceFile]:
        """Tables named after one of the globs, in any format: earlier globs first, then shallower paths."""
        return [
            file
            for stem in stems
            for file in sorted(self.find(*(stem + suffix for suffix in TABLE_SUFFIXES)), key=_rank)
            # A zip is also listed member by member, and Kaggle names whole downloads like tables.
            if not file.name.lower().endswith(".zip")
        ]

    def optional(self, *stems: str) -> SourceFile | None:
        return self.choose(self.tables(*stems))

    def required(self, *stems: str, bundled: str | None = None) -> SourceFile:
        if self.source is None and bundled:
            return bundled_table(bundled)
        found = self.optional(*stems)
        if found is None:
            raise self.absent(" or ".join(f"{stem}.csv" for stem in stems), bundled)
        return found

    def choose(self, candidates: Sequence[SourceFile]) -> SourceFile | None:
        """Take the first, and say so if another might have given a different dataset."""
        if not candidates:
            return None
        first, *others = candidates
        if unlike := [other.path for other in dict.fromkeys(others) if checksum(other) != checksum(first)]:
            message = (
                f"tables in the source could serve, and {first.name} was read. To use another, move this one "
                "out of the source."
            )
            self.notices.append(Notice("several_tables", len(unlike) + 1, message, (first.path, *unlike[:4])))
        return first

    def absent(self, wanted: str, bundled: str | None = None) -> Exception:
        recipe = self.recipe
        if self.source is None:
            return UsageError(
                f"{recipe.name} needs --source, the folder that holds {wanted}. {recipe.download}".strip()
            )
        copy = f" torchxrayvision has a copy to put there: {bundled_file(bundled)}." if bundled else ""
        return FileNotInSource(
            f"Found no {wanted} under {self.source.root}.{self.source.why_unseen()} "
            "Give --source the folder that holds the "
            f"{recipe.title} download, or put that file in it.{copy} {recipe.download}".strip()
        )

    def no_official_split(self, wanted: str, origin: str) -> Exception:
        """`origin` says where the file comes from."""
        where = "there is no --source" if self.source is None else f"it is not under {self.source.root}"
        return FileNotInSource(
            f"--split official needs {wanted}, and {where}. {origin} Put it in the folder that you give as "
            "--source, or build with --split hash."
        )

    def record(self, file: SourceFile) -> None:
        name = file.path if file.name in self.checksums else file.name
        self.checksums[name] = checksum(file)

    def record_listing(self, rows: pd.DataFrame) -> None:
        """By what it says, so that it does not matter where the files lie or how they are packed."""
        cells = rows.drop(columns=["file", "row"]).astype("str").fillna("")
        self.checksums[LISTING] = hash_values(sorted(cells.to_numpy().tolist()))

    def named_images(self, pattern: str, wanted: str, unless: str | None = None) -> pd.DataFrame:
        """A row for each image whose path matches, with a column for each named group. Copies count once."""
        if self.source is None:
            raise self.absent(wanted)
        paths = image_paths(self.source)
        paths = paths[~paths.str.contains(unless)] if unless else paths
        rows = paths.str.extract(pattern).dropna(subset="image_id").drop_duplicates()
        if rows.empty:
            raise self.absent(wanted)
        rows = rows.assign(file=paths, row=0)
        self.record_listing(rows)
        return rows

    def read(
        self, file: SourceFile, required: ColumnNames, optional: ColumnNames | None = None
    ) -> pd.DataFrame:
        """Read columns, with `file` and `row` beside them so that a later message can point at the cell."""
        table = read_columns(file, required, optional)
        if table.empty:
            raise DataError(f"{file.path} has a header but no rows. Check that it is the whole table.")
        self.record(file)
        return table.assign(file=pd.Categorical([file.path]).repeat(len(table)), row=table.index)


def _rank(file: SourceFile) -> tuple[int, str]:
    return file.path.count("/"), file.path
