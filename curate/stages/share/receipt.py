"""The `published` entry of a pushed manifest: what the push held, and what it left out."""

from pydantic import BaseModel

MANIFEST = "manifest.json"


class Receipt(BaseModel):
    data: bool = False
    reports: bool = False
    own: bool = False
    """Whether it is its owner's own data, under pseudonyms and without its recipe."""
    files: dict[str, str] = {}
    """Each file's SHA-256, which tells the next push which are curate's and whether they were edited."""
    kept: tuple[str, ...] = ()
    """The columns that left because `--keep` named them."""
    withheld_attributes: tuple[str, ...] = ()
    """Columns that the fingerprint covers and the pushed shards lack."""
    withheld_conditions: tuple[str, ...] = ()
    """The conditions that the settings' `where` lacks, without their values."""


class Pushed(BaseModel):
    """A manifest of any format, as far as its receipt goes."""

    published: Receipt = Receipt()
