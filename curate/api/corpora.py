"""Listing the recipes and their findings, and drafting a new one."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from curate.api.arguments import Paths
from curate.api.drafts import describe_draft, draft_source, is_source, joined_tables, name_for
from curate.corpora import load_recipe, recipe_names
from curate.corpora.catalogue import count_offers, list_offers
from curate.corpora.corpus import has_bundled_tables
from curate.corpora.drafting import Draft, Joins, guess_recipe, write_recipe
from curate.corpora.findings import default_findings
from curate.corpora.recipe_files import as_name, shipped_file
from curate.corpora.tables import read_table
from curate.errors import DataError, UsageError
from curate.files import write_atomically
from curate.images.source import Source

_LISTED = {"name", "title", "description", "homepage", "download", "licence", "limits", "report_language"}


def recipes() -> dict[str, Any]:
    """Describe the recipes that ship with curate: what each corpus is, its terms, and how to get it."""
    return {
        "recipes": [
            recipe.model_dump(mode="json", include=_LISTED)
            | {
                "findings": {offer.name: offer.terms for offer in list_offers(recipe)},
                "needs_source": not has_bundled_tables(recipe),
                "file": str(shipped_file(recipe.name)),
            }
            for recipe in map(load_recipe, recipe_names())
        ]
    }


def recipes_show(recipe: str | Path, *, source: str | Path | None = None) -> dict[str, Any]:
    """List every finding that a recipe can give, with its terms and the sets that hold it.

    The counts, over every view, are from the table under `source` or else the one that torchxrayvision
    carries. With neither they are None.
    """
    chosen = load_recipe(recipe)
    offers, images = list_offers(chosen), None
    if offers and (source is not None or has_bundled_tables(chosen)):
        offers, images = count_offers(
            chosen, offers, None if source is None else Source(Path(source).expanduser())
        )
    return chosen.model_dump(mode="json", include=_LISTED) | {
        "default_findings": list(default_findings(chosen)),
        "images": images,
        "findings": [asdict(offer) for offer in offers],
    }


def recipes_new(table: str | Path, *, out: str | Path | None = None, join: Paths = ()) -> dict[str, Any]:
    """Draft a commented recipe from a CSV, TSV, Parquet or xlsx table, or from a source as `build` takes it.

    It is written to `out`, by default a new file in the current folder, named after the table or, if that
    is called something like `data.csv`, after its folder. The result's `to_check` lists what
    could not be worked out. `join` names the tables that hold the labels of a source without any.
    """
    path = Path(f"{name_for(table)}.yaml") if out is None else Path(out).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"--out must name a .yaml file; got {str(out)!r}.")
    if path.exists():
        raise UsageError(f"{path} exists, and may hold your edits. Delete it, or give --out another name.")
    joined = joined_tables(join)
    draft, source = (
        draft_source(table, Joins(joined)) if is_source(table) else _draft_table(Path(table).expanduser())
    )
    draft.build_options += [word for file in joined for word in ("--join", str(file))]
    name = as_name(path.stem)
    write_atomically(path, write_recipe(draft, name))
    return describe_draft(draft, path, name, source)


def _draft_table(table: Path) -> tuple[Draft, Path]:
    rows = read_table(table)
    if rows.empty:
        raise DataError(f"{table} has a header but no rows, so there is nothing to draft a recipe from.")
    return guess_recipe(rows, Draft(file=table.name)), table.parent
