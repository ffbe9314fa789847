"""Pairs of images that may be copies: hash tables over short codes find them in almost linear time."""

from functools import cache

import numpy as np

from curate.checks.thumbnails import shrink
from curate.execution import map_arithmetic

CODE_BITS = 256
CODE_AXES = 128
MOST_DIFFERING_BITS = 56
NEIGHBOURS = 3
TABLES = 64
# The shares taken off the top, bottom, left and right. Each image is coded under each crop, the first being
# none, and a code also stands for crops within about 2% of its own.
CROPS = np.array([*([share] * 4 for share in (0, 0.03, 0.06, 0.09)), *(0.05 * np.eye(4))])
_SIDE = 32
# Without the margin, where two copies may carry different markers or frames.
_GRID = np.linspace(0.11, 0.89, 20)


class Coder:
    """Signs of whitened principal components. Whitening takes out what all chest films have in common."""

    def __init__(self, sample: np.ndarray) -> None:
        rows = _outline(_by_pixel(sample), CROPS[0]).T
        mean = rows.mean(axis=0)
        variances, axes = np.linalg.eigh((rows - mean).T @ (rows - mean))
        # The sample's last axes describe single images, and would tell a copy from its original.
        count = int(np.clip(len(rows) // 4, 1, CODE_AXES))
        whitening = axes[:, -count:] / np.sqrt(np.maximum(variances[-count:], 1e-9))
        mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(CODE_BITS, count)))[0].T
        self.matrix = (whitening @ mixing).astype(np.float32)
        self.centre = mean @ self.matrix

    def encode(self, thumbnails: np.ndarray) -> np.ndarray:
        """Bytes by crop and image."""
        small = _by_pixel(thumbnails)
        return np.packbits([_outline(small, crop).T @ self.matrix > self.centre for crop in CROPS], axis=2)


def _by_pixel(thumbnails: np.ndarray) -> np.ndarray:
    """With the images along the last axis, resampling is a few large products and not one for each."""
    return np.ascontiguousarray(shrink(thumbnails, _SIDE).transpose(1, 2, 0))


def _outline(small: np.ndarray, crop: np.ndarray) -> np.ndarray:
    """A column for each image, without its brightness and contrast."""
    down = (_resampler(*crop[:2]) @ small.reshape(_SIDE, -1)).reshape(len(_GRID), _SIDE, -1)
    columns = (_resampler(*crop[2:]) @ down).reshape(len(_GRID) ** 2, -1)
    columns -= columns.mean(axis=0)
    columns /= np.maximum(np.sqrt(np.einsum("ij,ij->j", columns, columns)), 1e-6)
    return columns


@cache
def _resampler(before: float, after: float) -> np.ndarray:
    """Gaussian weights, which blur alike whether a point falls on a pixel or between two."""
    points = (before + (1 - before - after) * _GRID) * _SIDE - 0.5
    weights = np.exp(-((points[:, None] - np.arange(_SIDE)) ** 2))
    # Rounded, since the tails' subnormal numbers are many times slower to multiply.
    return (weights / weights.sum(axis=1, keepdims=True)).round(6).astype(np.float32)


def propose_pairs(codes: np.ndarray) -> np.ndarray:
    """Rows of `(whole, part, crop)`: that crop of one image is coded like all of another. Few for each."""
    count = codes.shape[1]
    # Keys lengthen with the number of images, so that most buckets are empty.
    mask = 2 ** min(count.bit_length() + 3, 24) - 1
    random = np.random.default_rng(0)

    def search(columns: np.ndarray) -> list[np.ndarray]:
        found = []
        # A bucket keeps one image, so a thousand copies make a thousand pairs and not a million.
        buckets = np.full(mask + 1, -1, np.int32)
        for crop, cropped in enumerate(codes):
            low, middle, high = (cropped[:, column].astype(np.int32) for column in columns)
            keys = (low | middle << 8 | high << 16) & mask
            if crop == 0:
                np.maximum.at(buckets, keys, np.arange(count, dtype=np.int32))
            holders = buckets[keys]
            wholes = np.flatnonzero((holders >= 0) & (holders != np.arange(count)))
            parts = holders[wholes]
            differing = np.bitwise_count(_words(cropped, wholes) ^ _words(codes[0], parts)).sum(axis=1)
            near = np.column_stack([wholes, parts, np.full_like(parts, crop), differing.astype(np.int32)])
            found.append(near[differing <= MOST_DIFFERING_BITS])
        return found

    nearest: list[np.ndarray] = []
    for found in map_arithmetic(search, (random.choice(codes.shape[2], 3, False) for _ in range(TABLES))):
        nearest = [_nearest(np.concatenate([*nearest, *found]))]
    return nearest[0][:, :3]


def _words(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return codes.take(rows, axis=0).view(np.uint64)


def _nearest(near: np.ndarray) -> np.ndarray:
    """Each pair once, under its best crop, and then each whole image's closest few."""
    near = near[np.argsort(near[:, 3], kind="stable")]
    pairs = np.sort(near[:, :2], axis=1)
    near = near[np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_index=True)[1]]
    near = near[np.lexsort((near[:, 3], near[:, 0]))]
    return near[np.arange(len(near)) - np.searchsorted(near[:, 0], near[:, 0]) < NEIGHBOURS]
