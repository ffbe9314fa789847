"""Strips of a dataset's own images. Their captions are in the card's text, where a phone can read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from curate.privacy import Gated

ACROSS = 4
FULL_SCALE = 40  # Grey levels of difference that take the strongest colour.
_TILE, _GAP, _MEAN_SIDE = 192, 4, 64
_DARKER, _SAME, _BRIGHTER = (0, 84, 140), (245, 245, 245), (190, 70, 0)


@dataclass(frozen=True)
class Strip:
    """Images side by side; then the mean of `mean_of`, less that of `less`, where those are given."""

    path: str
    shown: tuple[str, ...]
    mean_of: tuple[str, ...] = ()
    less: tuple[str, ...] = ()


def render_strips(dataset: Gated, strips: Sequence[Strip]) -> dict[str, bytes]:
    """A JPEG for each path. A film that the gate withholds leaves its place empty."""
    shown = {name for strip in strips for name in strip.shown}
    averaged = {name for strip in strips for name in (*strip.mean_of, *strip.less)}
    tiles = dict.fromkeys(shown, Image.new("L", (_TILE, _TILE), "white"))
    for name, png in dataset.images(shown):
        tiles[name] = ImageOps.pad(Image.open(BytesIO(png)), (_TILE, _TILE), Image.Resampling.LANCZOS)
    # No letter outlasts a mean of 20 patients or more at this size, so these are not searched.
    small = {
        name: np.asarray(Image.open(BytesIO(png)).resize((_MEAN_SIDE, _MEAN_SIDE), Image.Resampling.BOX))
        for name, png in (dataset.stored.images(averaged) if averaged else ())
    }
    return {
        strip.path: _side_by_side([*(tiles[name] for name in strip.shown), *_mean_tile(strip, small)])
        for strip in strips
    }


def _mean_tile(strip: Strip, small: Mapping[str, np.ndarray]) -> list[Image.Image]:
    if not strip.mean_of:
        return []
    pixels = np.mean([small[name] for name in strip.mean_of], axis=0)
    if strip.less:
        difference = pixels - np.mean([small[name] for name in strip.less], axis=0)
        channels = zip(_DARKER, _SAME, _BRIGHTER, strict=True)
        pixels = np.dstack([np.interp(difference, [-FULL_SCALE, 0, FULL_SCALE], ends) for ends in channels])
    return [Image.fromarray(pixels.round().astype("uint8")).resize((_TILE, _TILE), Image.Resampling.BICUBIC)]


def _side_by_side(tiles: Sequence[Image.Image]) -> bytes:
    strip = Image.new("RGB", (ACROSS * (_TILE + _GAP) - _GAP, _TILE), "white")
    for place, tile in enumerate(tiles):
        strip.paste(tile, (place * (_TILE + _GAP), 0))
    file = BytesIO()
    strip.save(file, "JPEG", quality=80, optimize=True)
    return file.getvalue()
