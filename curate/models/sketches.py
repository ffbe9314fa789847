"""A short vector for each picture, by which it is known again under another name, size or encoding."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from curate.models.pixels import decode_grey, squeeze

# A resized, re-encoded copy stays above this, and two radiographs of one patient far below it.
SAME_PICTURE = 0.95
_SIDE, _MARGIN, _LENGTH, _BLOCK = 64, 6, 256, 512


class Sketch:
    """The encoder that caches the sketches of a dataset."""

    key = "sketch-1"

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray:
        return np.stack([sketch(decode_grey(png)) for png in pngs])


def sketch(pixels: np.ndarray) -> np.ndarray:
    """The product of two sketches is about the correlation of the pictures' fine detail."""
    small = squeeze(pixels, _SIDE, "area").astype(np.float32)
    fine = (small - cv2.GaussianBlur(small, (0, 0), 2))[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    # Without the margin and with square roots, a shared marker or frame cannot outweigh ribs and vessels.
    fine = np.copysign(np.sqrt(np.abs(fine)), fine) * (np.abs(fine) > 0.01)
    vector = (fine - fine.mean()).ravel() @ _signs()
    # A blank image has no detail, so it is a copy of nothing.
    return (vector / max(float(np.linalg.norm(vector)), 1)).astype(np.float16)


def find_copies(queries: np.ndarray, pool: np.ndarray, least: float = SAME_PICTURE) -> np.ndarray:
    """For each of the sketches in `queries`, the place in `pool` of the same picture, or -1."""
    pool, found = pool.astype(np.float32), np.full(len(queries), -1)
    for start in range(0, len(queries) if len(pool) else 0, _BLOCK):
        likeness = queries[start : start + _BLOCK].astype(np.float32) @ pool.T
        is_copy = likeness.max(axis=1) >= least
        found[start : start + _BLOCK] = np.where(is_copy, likeness.argmax(axis=1), -1)
    return found


@cache
def _signs() -> np.ndarray:
    # Drawn from a bit stream, which NumPy keeps the same in every release.
    shape = (_SIDE - 2 * _MARGIN) ** 2, _LENGTH
    return (np.random.PCG64(0).random_raw(shape) & 1).astype(np.float32) * 2 - 1
