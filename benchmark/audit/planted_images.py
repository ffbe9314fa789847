"""How many planted faults the image checks find among real radiographs.

    python -m benchmark.audit.planted_images DATASET

Each kind is planted by itself, in 5% of the images. `planted_copies` does the same for copies.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from curate.checks.copies import find_copies
from curate.checks.landmarks import RECORD, Landmarks
from curate.checks.thumbnails import Thumbnails
from curate.evidence.audit import ImageChecks
from curate.models.pixels import decode_grey
from curate.stages.audit.image_checks import check_images
from curate.store import CuratedDataset


@dataclass
class InMemory:
    """Stands in for the cache."""

    thumbnails: np.ndarray

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        yield np.arange(len(self.thumbnails)), self.thumbnails

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self.thumbnails[rows]


def check(rows: pd.DataFrame, images: list[np.ndarray]) -> tuple[pd.DataFrame, ImageChecks]:
    pngs = [cv2.imencode(".png", np.ascontiguousarray(image))[1].tobytes() for image in images]
    copies = find_copies(Landmarks().encode(pngs).view(RECORD)[:, 0])
    return check_images(rows, InMemory(Thumbnails().encode(pngs)), copies)


FAULTS = {
    "negative": ("negative", lambda image: 255 - image),
    "quarter turn": ("rotated", np.rot90),
    "half turn": ("rotated", lambda image: np.rot90(image, 2)),
}


def main(folder: str) -> None:
    dataset = CuratedDataset(folder)
    rows, pngs = dataset.rows(), dict(dataset.images())
    images = [decode_grey(pngs[image_id]) for image_id in rows["image_id"]]
    print("as stored:", check(rows, images)[1])
    chosen = rows.sample(frac=0.05, random_state=1)
    for name, (issue, spoil) in FAULTS.items():
        flags = check(
            rows, [spoil(image) if at in chosen.index else image for at, image in enumerate(images)]
        )[0]
        found = chosen["image_id"].isin(flags.loc[flags["issue"] == issue, "image_id"]).sum()
        print(f"{name}: {found} of {len(chosen)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
