"""Arguments that may be given as one value or as several."""

from collections.abc import Sequence
from pathlib import Path

Paths = str | Path | Sequence[str | Path]


def as_paths(*given: Paths) -> list[Path]:
    several = ([item] if isinstance(item, str | Path) else item for item in given)
    return [Path(path).expanduser() for paths in several for path in paths]


def as_words(given: str | Sequence[str]) -> list[str]:
    """Each item may itself be a list with commas."""
    items = [given] if isinstance(given, str) else given
    return [word.strip() for item in items for word in item.split(",") if word.strip()]
