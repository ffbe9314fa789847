"""The recipe of `curate build PATH`: drafted from the source, and kept in the dataset's folder."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from curate.api.arguments import Paths, as_paths
from curate.corpora import Recipe, load_recipe, recipe_names
from curate.corpora.drafting import Draft, Joins, guess_source, write_recipe
from curate.corpora.listings.folders import split_of_folder, without_archive_suffix
from curate.corpora.listings.paths import image_paths
from curate.corpora.recipe_files import as_name, parse_recipe
from curate.corpora.recognising import known_corpus
from curate.errors import DataError, UsageError
from curate.files import write_atomically
from curate.images.source import Source
from curate.privacy import local_ids
from curate.stages.share.fetching import local_copy, repository_in
from curate.store.layout import Layout

_BLAND_NAMES = {"data", "labels", "metadata", "annotations", "table", "index", "export", "train", "test"}
_ARCHIVES = (".7z", ".rar")


@dataclass(frozen=True)
class Drafted:
    recipe: Recipe
    source: Path
    layout: Layout
    guesses: Draft | None
    """None where the user has edited the dataset's recipe, which then stands, and for a public corpus."""
    text: str = ""

    def keep(self) -> dict[str, Any]:
        """Write the recipe into the folder of the finished dataset, and describe it."""
        if self.guesses is None and self.recipe.folder is None:
            return {"recipe": self.recipe.name, "known_corpus": self.recipe.title, "edited": False}
        if self.guesses is None:
            return {"recipe": str(self.layout.recipe), "edited": True}
        # An edit made while the build ran stands too.
        if not _is_edited(self.layout):
            write_atomically(self.layout.recipe, self.text)
            write_atomically(self.layout.drafted_recipe, self.text)
        return describe_draft(self.guesses, self.layout.recipe, self.recipe.name, self.source) | {
            "edited": False
        }


def is_source(place: str | Path) -> bool:
    """Whether this is a folder, an archive, a DICOMDIR or a Hub repository, and so no recipe or table."""
    if repository_in(place):
        return True
    path = Path(place).expanduser()
    packed = without_archive_suffix(path.name) != path.name or path.suffix.lower() in _ARCHIVES
    table = ".csv." in path.name.lower() or ".tsv." in path.name.lower()
    return path.is_dir() or (path.is_file() and ((packed and not table) or _is_dicomdir(path)))


def draft_source(place: str | Path, joins: Joins) -> tuple[Draft, Path]:
    """The guesses, and what to give a build as its source."""
    source = source_of(place)
    return guess_source(Source(source), joins, dicom=_is_dicomdir(Path(place))), source


def draft_for_build(
    place: str | Path,
    out: str | Path | None,
    joined: Sequence[Path],
    only: Sequence[str],
    reports: Sequence[str] = (),
) -> Drafted:
    name = name_for(place)
    layout = Layout(Path("curated", name) if out is None else Path(out).expanduser())
    if Layout(Path(place)).private.is_dir() and (
        out is None or layout.root.resolve() == Path(place).resolve()
    ):
        raise UsageError(
            f"{place} is a dataset that curate built, and cannot be built onto itself. Repeat its own "
            "command, or give --out another folder."
        )
    if _is_edited(layout):
        return Drafted(load_recipe(layout.recipe), source_of(place), layout, None)
    source = source_of(place)
    if not reports and (known := known_corpus(Source(source))):
        folder = Layout(Path("curated", known)) if out is None else layout
        return Drafted(_suited(load_recipe(known), source), source, folder, None)
    joins = Joins(joined, only, reports, partial(local_ids, layout.root))
    draft, source = draft_source(source if repository_in(place) else place, joins)
    if layout.drafted_recipe.is_file() and draft.path_parts:
        # However many files have come since, those that were there keep their names.
        earlier = parse_recipe(layout.drafted_recipe.read_bytes(), layout.recipe).table
        draft.path_parts = (earlier and earlier.path_parts) or draft.path_parts
    if draft.doubts:
        command = ["curate", "recipes", "new", str(place), *(w for t in joined for w in ("--join", str(t)))]
        raise DataError(
            f"{place} was not built, because a guess could mislabel it. {' '.join(draft.doubts)} "
            f"`{shlex.join(command)}` writes the recipe in which to do so."
        )
    text = write_recipe(draft, name)
    return Drafted(parse_recipe(text.encode(), layout.recipe), source, layout, draft, text)


def _suited(recipe: Recipe, source: Path) -> Recipe:
    """A copy of a corpus that has lost its split folders is split by the hash."""
    if recipe.defaults.split and not image_paths(Source(source)).map(split_of_folder).any():
        recipe.defaults.split = None
    return recipe


def joined_tables(join: Paths) -> list[Path]:
    paths = as_paths(join)
    if absent := [path for path in paths if not path.is_file()]:
        raise UsageError(f"--join {absent[0]} is not a file. Give a CSV, TSV, Parquet or xlsx table.")
    if len({path.name for path in paths}) < len(paths):
        raise UsageError("--join names two tables alike. Give each once, and each under a name of its own.")
    return paths


def source_of(place: str | Path) -> Path:
    path = local_copy(place)
    return path.parent if _is_dicomdir(path) else path


def name_for(place: str | Path) -> str:
    """After the file or folder or, if that is called something like `data`, after the folder above."""
    path = Path(str(place).partition("@")[0] if repository_in(place) else place).expanduser().resolve()
    own = as_name(path.name if path.is_dir() else path.name.partition(".")[0])
    name = as_name(path.parent.name) if own in _BLAND_NAMES or _is_dicomdir(path) else own
    # Cards and the audit know a public corpus by its recipe's name.
    return f"my-{name}" if name in recipe_names() and is_source(place) else name


def describe_draft(draft: Draft, path: Path, name: str, source: Path) -> dict[str, Any]:
    return {
        "recipe": str(path),
        "name": name,
        "source": str(source),
        "origin": draft.origin,
        "rows": draft.rows,
        "columns": draft.columns | dict.fromkeys(draft.from_path, "part of the path"),
        "findings": draft.built,
        "skipped": draft.skip,
        "to_check": [*draft.doubts, *draft.questions],
        "build_options": draft.build_options,
    }


def _is_edited(layout: Layout) -> bool:
    drafted = layout.drafted_recipe.read_bytes() if layout.drafted_recipe.is_file() else None
    return layout.recipe.is_file() and layout.recipe.read_bytes() != drafted


def _is_dicomdir(path: Path) -> bool:
    return path.name.upper() == "DICOMDIR" and not path.is_dir()
