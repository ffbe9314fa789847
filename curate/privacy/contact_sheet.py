"""What was painted, for its owner to look over. The sheets show the text, so they stay in `private/`."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from curate.execution import batches
from curate.files import write_atomically
from curate.images.normalise import encode_png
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


def write_contact_sheets(folder: Path, tiles: Iterator[np.ndarray]) -> list[Path]:
    """Replace those of the last export, a sheet at a time."""
    for earlier in folder.glob("contact-sheet-*.png"):
        earlier.unlink()
    paths: list[Path] = []
    for page in batches(tiles, ACROSS * DOWN):
        across = min(ACROSS, len(page))
        sheet = Image.new("RGB", (across * TILE, -(-len(page) // across) * (TILE + CAPTION)), "white")
        for place, shown in enumerate(page):
            sheet.paste(Image.fromarray(shown), (place % across * TILE, place // across * (TILE + CAPTION)))
        paths.append(folder / f"contact-sheet-{len(paths) + 1:04}.png")
        write_atomically(paths[-1], encode_png(cv2.cvtColor(np.asarray(sheet), cv2.COLOR_RGB2BGR)))
    return paths
