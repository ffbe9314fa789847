"""The share of planted names that the search removes, without an export around it.

CURATE_SAMPLE_DATA=SAMPLE python -m benchmark.privacy.names SEED
"""

import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from benchmark.privacy.planting import plant
from curate.execution import Threads, available_cores
from curate.models.pixels import decode_grey
from curate.privacy.lettering import find_text, paint

NAMES = 500


def main(seed: int) -> None:
    cv2.setNumThreads(1)
    files = sorted(Path(os.environ["CURATE_SAMPLE_DATA"], "nih-originals").glob("*.png"))
    films = [decode_grey(file.read_bytes()) for file in files]

    def outcome(number: int) -> tuple[bool, bool]:
        """Whether 99% of the ink is gone, and whether paint fell on the chest far from the name."""
        burnt, planted = plant(films[number % len(films)], np.random.default_rng([seed, number]))
        left = paint(burnt, find_text(burnt, 1024))
        flat = cv2.morphologyEx(left, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0
        if (share := ((left == burnt) & ~flat)[planted.ink].mean()) > 0.01:
            print(f"  {share:.0%} is left of {planted.text!r}: {planted.font}, {planted.size} px")
        far = cv2.dilate(planted.ink.astype(np.uint8), np.ones((301, 301), np.uint8)) == 0
        return bool(share <= 0.01), bool(((left != burnt) & far)[256:768, 256:768].any())

    totals = np.zeros(2, int)
    for done, each in enumerate(Threads(available_cores()).map(outcome, range(NAMES)), 1):
        totals += each
        if done % 25 == 0:
            cost = f"{time.process_time() / done:.2f} CPU s a film"
            print(f"{totals[0]} of {done} removed; {totals[1]} with stray paint; {cost}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
