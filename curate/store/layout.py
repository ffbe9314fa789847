"""Where things lie in a curated folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class _Inside:
    """An attribute of `Layout` that gives this path under the layout's root."""

    path: str

    def __get__(self, layout: "Layout", owner: type | None = None) -> Path:
        return layout.root / self.path


@dataclass(frozen=True)
class Layout:
    root: Path

    manifest = _Inside("manifest.json")
    ledger = _Inside("ledger.parquet")
    data = _Inside("data")
    evidence = _Inside("evidence")
    pruned = _Inside("pruned.parquet")
    pruned_pictures = _Inside("pruned")
    recipe = _Inside("recipe.yaml")
    """What `curate build PATH` drafted, for the user to edit."""

    readme = _Inside("README.md")
    card_page = _Inside("card.html")
    croissant = _Inside("croissant.json")
    figures = _Inside("figures")
    notes = _Inside("notes.md")
    """The user's own words for the card."""
    templates = _Inside("templates")
    """The user's own versions of card sections."""

    reviews = _Inside("reviews")
    corrections = _Inside("reviews/corrections.parquet")
    verdicts = _Inside("reviews/reviews.sqlite")
    verdicts_note = _Inside("reviews/README.txt")
    """Written with the first verdict, so that the loss of their file is noticed."""

    private = _Inside(".curate")
    """What belongs to this machine alone. Its presence also marks the folder as curate's."""
    lock = _Inside(".curate/lock")
    local = _Inside(".curate/local.json")
    drafted_recipe = _Inside(".curate/drafted.yaml")
    """The recipe as it was written, by which an edit is known."""
    staged = _Inside(".curate/staged")
    """The files of a commit, on their way into place."""
    card_record = _Inside(".curate/cache/card/files.txt")
    """The checksums of the card's files, as they were last written."""

    def cache(self, name: str) -> Path:
        """A folder of work that can be done again, so users may delete it."""
        return self.private / "cache" / name
