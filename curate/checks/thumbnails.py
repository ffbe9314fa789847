"""The small copies that every image check works on, so that the checks need no neural network."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from curate.models.pixels import decode_square

SIDE = 64


@dataclass(frozen=True)
class Thumbnails:
    """An encoder for the embedding cache."""

    key: str = f"thumbnails-{SIDE}"

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray:
        return np.stack([decode_square(png, SIDE, "area") for png in pngs])


def shrink(thumbnails: np.ndarray, side: int) -> np.ndarray:
    """Average a stack of squares down to a `side` that divides theirs."""
    tall = thumbnails.reshape(-1, thumbnails.shape[2]).astype(np.float32, copy=False)
    small = cv2.resize(tall, (side, side * len(thumbnails)), interpolation=cv2.INTER_AREA)
    return small.reshape(-1, side, side)


def unit_rows(images: np.ndarray) -> np.ndarray:
    """Flatten each image and take out its brightness and contrast, so that dot products are correlations."""
    rows = images.reshape(len(images), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def grey_range(thumbnails: np.ndarray) -> np.ndarray:
    """The grey levels spanned by the middle 96% of each image, which ignores grain and a lone marker."""
    cells = np.sort(shrink(thumbnails, 16).reshape(len(thumbnails), -1), axis=1)
    return cells[:, -6] - cells[:, 5]
