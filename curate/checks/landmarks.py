"""What a film is known by, even cropped, mirrored or marked: local patterns, and a small copy."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from curate.models.pixels import decode_grey

COUNT = 96
SMALL = 128
# Every film is searched at the area of a square with this side, in its own shape.
SIDE = 96
_LONGEST = 2 * SIDE
# Collimator edges and side markers lie in the margin, and a crop takes it first.
_MARGIN = 0.08
RECORD = np.dtype(
    [
        ("patterns", np.uint8, (COUNT, 128)),  # Upright SIFT descriptors. Unused rows are zero.
        ("places", np.uint8, (COUNT, 2)),  # Across and down, in 255ths of the film.
        ("small", np.uint8, (SMALL, SMALL)),
    ]
)
# Where each value of a descriptor lies in that of the mirrored film: columns and directions are reversed.
MIRRORED = np.arange(128).reshape(4, 4, 8)[:, ::-1][:, :, (4 - np.arange(8)) % 8].ravel()


@dataclass(frozen=True)
class Landmarks:
    """An encoder for the embedding cache. Each row holds the bytes of a `RECORD`."""

    key: str = "landmarks-1"

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray:
        return np.stack([landmarks_of(decode_grey(png)) for png in pngs])


def landmarks_of(pixels: np.ndarray) -> np.ndarray:
    record = np.zeros(1, RECORD)
    record["small"] = cv2.resize(pixels, (SMALL, SMALL), interpolation=cv2.INTER_AREA)
    shape = np.array(pixels.shape[::-1])
    width, height = np.clip(shape * SIDE / np.sqrt(shape.prod()), SIDE / 2, _LONGEST).round().astype(int)
    film = _evened(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
    sift = cv2.SIFT.create(contrastThreshold=0.05, edgeThreshold=12)
    # SIFT repeats a point for each of its directions. Films are upright, so one will do.
    points = list({point.pt: point for point in sift.detect(film)}.values())
    places = (np.reshape([point.pt for point in points], (-1, 2)) + 0.25) / (width, height)
    offsets = np.abs(places - 0.5).max(axis=1)
    order = np.argsort(-np.array([point.response for point in points]) * (0.75 - offsets), kind="stable")
    if len(chosen := order[offsets[order] < 0.5 - _MARGIN][:COUNT]):
        upright = [_upright(points[at]) for at in chosen]
        record["patterns"][0, : len(chosen)] = cv2.SIFT.create(sigma=0.8).compute(film, upright)[1]
        record["places"][0, : len(chosen)] = (255 * places[chosen]).round()
    return record.view(np.uint8)


def _upright(point: cv2.KeyPoint) -> cv2.KeyPoint:
    """SIFT finds points on the film doubled. Describing them an octave up is four times as quick."""
    octave, layer = (point.octave + 1) & 0xFF, point.octave & 0xFF00
    return cv2.KeyPoint(point.pt[0] - 0.25, point.pt[1] - 0.25, point.size, 0, 0, octave | layer)


def _evened(film: np.ndarray) -> np.ndarray:
    """Give faint detail the contrast of strong detail, so that no curve of grey levels changes the points."""
    levels = film.astype(np.float32)
    detail = levels - cv2.GaussianBlur(levels, (0, 0), 3)
    strength = cv2.GaussianBlur(np.abs(detail), (0, 0), 4) + 1
    return cv2.convertScaleAbs(np.clip(detail / strength, -3.1, 3.1), alpha=40, beta=128)
