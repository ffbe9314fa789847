"""Pairs of films that may be copies, proposed without comparing every film with every other.

Patterns are sorted into cells of similar ones. Within its cell, each votes for the films that hold its
nearest neighbours, and only the few films with most votes are looked at further.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from curate.checks.landmarks import COUNT, MIRRORED
from curate.execution import map_arithmetic

AXES = 48
NEIGHBOURS = 2
CANDIDATES = 3
FEWEST_VOTES = 2
_SAMPLE = 400
_FILMS_AT_ONCE = 256
_ROWS_AT_ONCE = 512
_SMALLEST_CELL = 1000
_FARTHEST = 0.36 * 255


@dataclass(frozen=True)
class Codes:
    """Every film's patterns, shortened, and each turned so that a pattern and its mirror image are alike."""

    vectors: np.ndarray
    turned: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, records: np.ndarray) -> Self:
        mean, axes = _axes(records[:: len(records) // _SAMPLE + 1]["patterns"].reshape(-1, 128))
        # Mirroring negates some axes and leaves the others. The strongest that it negates decides the turn.
        negated = (axes * axes[MIRRORED]).sum(axis=0) < 0
        vectors = np.zeros((len(records), COUNT, AXES), np.int8)
        turned = np.zeros((len(records), COUNT), bool)

        def shorten(start: int) -> None:
            part = slice(start, start + _FILMS_AT_ONCE)
            patterns = records[part]["patterns"]
            short = (np.sqrt(patterns, dtype=np.float32) - mean) @ axes
            turned[part] = short[..., negated.argmax()] < 0
            short *= np.where(turned[part][..., None] & negated, np.float32(-1), np.float32(1))
            short *= (
                127
                * patterns.any(axis=2, keepdims=True)
                / (np.linalg.norm(short, axis=2, keepdims=True) + 1e-6)
            )
            vectors[part] = short.round()

        list(map_arithmetic(shorten, range(0, len(records), _FILMS_AT_ONCE)))
        return cls(vectors, turned, np.array(records["places"]))


def _axes(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Principal axes of the patterns and their mirror images, strongest first and half whitened."""
    rows = np.sqrt(patterns[patterns.any(axis=1)], dtype=np.float64)
    rows = np.concatenate([rows, rows[:, MIRRORED], np.zeros((1, 128))])
    variances, axes = np.linalg.eigh((rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0)) / len(rows))
    scaled = axes / (np.abs(variances) + 0.01) ** 0.25
    return rows.mean(axis=0).astype(np.float32), scaled[:, : -AXES - 1 : -1].astype(np.float32)


def propose_pairs(codes: Codes, sides: np.ndarray | None = None) -> np.ndarray:
    """Rows of `(film, other film, whether mirrored)`. With `sides`, only of films on different ones."""
    films, vectors = len(codes.vectors), codes.vectors.reshape(-1, AXES)
    used = np.flatnonzero(vectors.any(axis=1)).astype(np.int32)
    if not len(used):
        return np.empty((0, 3), int)
    cells = _cells(vectors, used)
    members = np.split(used[np.argsort(cells, kind="stable")], np.cumsum(np.bincount(cells))[:-1])
    turned, places = codes.turned.ravel(), codes.places.reshape(-1, 2)

    def vote(cell: np.ndarray) -> np.ndarray:
        one, other = (cell[at] for at in _neighbours(vectors[cell], cell // COUNT, sides))
        mirrored = turned[one] != turned[other]
        here, there = places[one].astype(np.int16), places[other].astype(np.int16)
        there[mirrored, 0] = 255 - there[mirrored, 0]
        # No crop that leaves most of the chest moves a point further than this.
        near = np.abs(here - there).max(axis=1, initial=0) < _FARTHEST
        return (((one // COUNT).astype(np.int64) * films + other // COUNT) * 2 + mirrored)[near]

    keys, votes = np.unique_counts(np.concatenate(list(map_arithmetic(vote, members))))
    keys, votes = keys[votes >= FEWEST_VOTES], votes[votes >= FEWEST_VOTES]
    one, other = np.divmod(keys // 2, films)
    # A film has its candidates on each of the other sides.
    asking = one if sides is None else one * (int(sides.max()) + 1) + sides[other]
    order = np.lexsort((-votes, asking))
    best = order[np.arange(len(order)) - np.searchsorted(asking[order], asking[order]) < CANDIDATES]
    pairs = np.column_stack([np.minimum(one, other), np.maximum(one, other), keys % 2])
    return np.unique(pairs[best], axis=0)


def _cells(vectors: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Spherical k-means. The cells grow with the square root, at which sorting and searching cost alike."""
    random, count = np.random.default_rng(0), min(int(np.sqrt(len(used))), len(used) // _SMALLEST_CELL + 1)
    sample = vectors[random.choice(used, min(len(used), 40 * count), replace=False)].astype(np.float32)
    centres = sample[:count].copy()

    def nearest(rows: np.ndarray) -> np.ndarray:
        return (rows.astype(np.float32) @ centres.T).argmax(axis=1).astype(np.int32)

    for _ in range(6):
        found = np.concatenate(list(map_arithmetic(nearest, np.array_split(sample, count // 16 + 1))))
        np.add.at(centres, found, sample)
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    parts = (vectors[used[start : start + _ROWS_AT_ONCE]] for start in range(0, len(used), _ROWS_AT_ONCE))
    return np.concatenate(list(map_arithmetic(nearest, parts)))


def _neighbours(vectors: np.ndarray, films: np.ndarray, sides: np.ndarray | None) -> np.ndarray:
    """Two rows: each vector's place, and that of one of its nearest in another film, on another side."""
    rows, found = vectors.astype(np.float32), [np.empty((2, 0), int)]
    side = np.zeros(len(films), int) if sides is None else sides[films]
    for here, there in [(0, 0)] if sides is None else permutations(np.unique(side), 2):
        asking, pool = np.flatnonzero(side == here), np.flatnonzero(side == there)
        others = rows[pool].T
        for start in range(0, len(asking), _ROWS_AT_ONCE):
            part = asking[start : start + _ROWS_AT_ONCE]
            likeness, lines = rows[part] @ others, np.arange(len(part))
            if sides is None:
                likeness[lines, part] = -np.inf
            for _ in range(NEIGHBOURS):
                best = likeness.argmax(axis=1)
                is_other = np.isfinite(likeness[lines, best]) & (films[part] != films[pool[best]])
                found.append(np.array([part, pool[best]])[:, is_other])
                likeness[lines, best] = -np.inf
    return np.concatenate(found, axis=1)
