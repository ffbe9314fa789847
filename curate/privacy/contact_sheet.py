"""What was painted, for its owner to look over. The sheets show the text, so they stay in `private/`."""

from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from curate.files import atomic_path
from curate.privacy.lettering import Box

TILE, CAPTION, ACROSS, DOWN = 384, 18, 6, 5


def tile(film: np.ndarray, boxes: list[Box], caption: str) -> np.ndarray:
    """The film as it was, with each painted box outlined: any text outside one has left."""
    small = ImageOps.contain(Image.fromarray(film), (TILE - 4, TILE - 4), Image.Resampling.BOX)
    shown = Image.new("RGB", (TILE, TILE + CAPTION), "white")
    shown.paste(small)
    pen = ImageDraw.Draw(shown)
    for box in boxes:
        pen.polygon([(x * small.width, y * small.height) for x, y in np.clip(box, 0, 1)], outline="red")
    pen.text((2, TILE - 2), caption, "black", font_size=13)
    return np.asarray(shown)


class ContactSheets:
    """Replaces those of the last export, a sheet at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tiles: list[np.ndarray] = []
        self.paths: list[Path] = []

    def __enter__(self) -> Self:
        for earlier in self._folder.glob("contact-sheet-*.png"):
            earlier.unlink()
        return self

    def add(self, shown: np.ndarray) -> None:
        self._tiles.append(shown)
        if len(self._tiles) == ACROSS * DOWN:
            self._write()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._tiles and failure is None:
            self._write()

    def _write(self) -> None:
        across = min(ACROSS, len(self._tiles))
        sheet = Image.new("RGB", (across * TILE, -(-len(self._tiles) // across) * (TILE + CAPTION)), "white")
        for place, shown in enumerate(self._tiles):
            sheet.paste(Image.fromarray(shown), (place % across * TILE, place // across * (TILE + CAPTION)))
        self.paths.append(self._folder / f"contact-sheet-{len(self.paths) + 1:04}.png")
        with atomic_path(self.paths[-1]) as temporary:
            sheet.save(temporary, "PNG", compress_level=1)
        self._tiles = []
