"""Where things lie in a curated folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def manifest(self) -> Path:
        return self.root / "manifest.json"

    @property
    def ledger(self) -> Path:
        return self.root / "ledger.parquet"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def readme(self) -> Path:
        return self.root / "README.md"

    @property
    def card_page(self) -> Path:
        return self.root / "card.html"

    @property
    def croissant(self) -> Path:
        return self.root / "croissant.json"

    @property
    def figures(self) -> Path:
        return self.root / "figures"

    @property
    def notes(self) -> Path:
        """The user's own words for the card."""
        return self.root / "notes.md"

    @property
    def recipe(self) -> Path:
        """What `curate build PATH` drafted, for the user to edit."""
        return self.root / "recipe.yaml"

    @property
    def drafted_recipe(self) -> Path:
        """The same as it was written, by which an edit is known."""
        return self.private / "drafted.yaml"

    @property
    def templates(self) -> Path:
        """The user's own versions of card sections."""
        return self.root / "templates"

    @property
    def evidence(self) -> Path:
        return self.root / "evidence"

    @property
    def reviews(self) -> Path:
        return self.root / "reviews"

    @property
    def verdicts(self) -> Path:
        return self.reviews / "reviews.sqlite"

    @property
    def verdicts_note(self) -> Path:
        """Written with the first verdict, so that the loss of their file is noticed."""
        return self.reviews / "README.txt"

    @property
    def corrections(self) -> Path:
        return self.reviews / "corrections.parquet"

    @property
    def pruned(self) -> Path:
        return self.root / "pruned.parquet"

    @property
    def pruned_pictures(self) -> Path:
        return self.root / "pruned"

    @property
    def private(self) -> Path:
        """What belongs to this machine alone. Its presence also marks the folder as curate's."""
        return self.root / ".curate"

    @property
    def lock(self) -> Path:
        return self.private / "lock"

    @property
    def local(self) -> Path:
        return self.private / "local.json"

    @property
    def card_record(self) -> Path:
        """The checksums of the card's files, as they were last written."""
        return self.cache("card") / "files.txt"

    @property
    def staged(self) -> Path:
        """The files of a commit, on their way into place."""
        return self.private / "staged"

    def cache(self, name: str) -> Path:
        """A folder of work that can be done again, so users may delete it."""
        return self.private / "cache" / name
