"""How many planted faults the image checks find among real radiographs.

    python -m benchmark.audit.planted_images DATASET

Each kind is planted by itself, in 5% of the images. Copies are added beside their originals, and
any other pair that the checks then report is counted as false.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import pandas as pd

from curate.checks.thumbnails import Thumbnails
from curate.stages.audit.image_checks import check_images
from curate.store import CuratedDataset


@dataclass
class InMemory:
    """Stands in for the cache of thumbnails."""

    thumbnails: np.ndarray

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        yield np.arange(len(self.thumbnails)), self.thumbnails

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self.thumbnails[rows]


def recompressed(image: np.ndarray) -> np.ndarray:
    smaller = cv2.resize(image, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", smaller, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0)


def cropped(image: np.ndarray, shares: float | np.ndarray) -> np.ndarray:
    """Take one share off every edge, or four off the top, bottom, left and right."""
    height, width = image.shape
    top, bottom, left, right = np.round(np.repeat(image.shape, 2) * shares).astype(int)
    return image[top : height - bottom, left : width - right]


_RANDOM = np.random.default_rng(1)
FAULTS = {
    "copy, 70% size, JPEG quality 75": ("near_duplicate", recompressed),
    "copy, gamma 1.5": (
        "near_duplicate",
        lambda image: (255 * (image / 255) ** 1.5).round().astype(np.uint8),
    ),
    **{
        f"copy, {share:.0%} off each edge": ("near_duplicate", partial(cropped, shares=share))
        for share in (0.02, 0.04, 0.07, 0.1, 0.13)
    },
    "copy, 4% off each edge, in JPEG": ("near_duplicate", lambda image: recompressed(cropped(image, 0.04))),
    "copy, 0 to 4% off each": ("near_duplicate", lambda image: cropped(image, _RANDOM.uniform(0, 0.04, 4))),
    "copy, 0 to 8% off each": ("near_duplicate", lambda image: cropped(image, _RANDOM.uniform(0, 0.08, 4))),
    "negative": ("negative", lambda image: 255 - image),
    "quarter turn": ("rotated", np.rot90),
    "half turn": ("rotated", lambda image: np.rot90(image, 2)),
}


def main(folder: str) -> None:
    dataset = CuratedDataset(folder)
    rows, pngs = dataset.rows(), dict(dataset.images())
    thumbnails = Thumbnails().encode([pngs[image_id] for image_id in rows["image_id"]])
    print("as stored:", check_images(rows, InMemory(thumbnails))[1])
    chosen = rows.sample(frac=0.05, random_state=1)
    originals = [cv2.imdecode(np.frombuffer(pngs[image_id], np.uint8), 0) for image_id in chosen["image_id"]]
    planted = chosen.assign(image_id="planted " + chosen["image_id"])
    for name, (issue, spoil) in FAULTS.items():
        spoilt = Thumbnails().encode([cv2.imencode(".png", spoil(image))[1].tobytes() for image in originals])
        kept = rows if issue == "near_duplicate" else rows.drop(chosen.index)
        flags = check_images(
            pd.concat([kept, planted]), InMemory(np.concatenate([thumbnails[kept.index], spoilt]))
        )[0]
        found = planted["image_id"].isin(flags.loc[flags["issue"] == issue, "image_id"]).sum()
        copies = flags[flags["issue"] == "near_duplicate"]
        one, other = (copies[side].str.removeprefix("planted ") for side in ("image_id", "other_image_id"))
        print(f"{name}: {found} of {len(planted)}; {(one != other).sum()} images in false pairs")


if __name__ == "__main__":
    main(*sys.argv[1:])
