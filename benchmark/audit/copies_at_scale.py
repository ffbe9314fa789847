"""The CPU time of the copy search at three sizes, and a projection to 100,000 films against 100,000.

    python -m benchmark.audit.copies_at_scale SAMPLE_DATA

The sample's real films are dealt at random into two sides, so that a patient's films lie on both, which is
the most work. Decoding is not counted.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from benchmark.audit.planted_copies import records_of
from curate.checks.copies import find_copies
from curate.checks.lookalikes import Codes, propose_pairs
from curate.models.pixels import decode_grey

TARGET = 200_000


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    with ZipFile(data / "kermany" / "chest_xray.zip") as archive:
        files = [archive.read(name) for name in archive.namelist() if not name.endswith("/")]
    files += [path.read_bytes() for path in sorted((data / "nih-256").rglob("*.jpg"))]
    order = np.random.default_rng(0).permutation(len(files))[:8000]
    landmarks, records = timed(records_of, [decode_grey(files[at]) for at in order])
    print(f"Landmarks: {1000 * landmarks / len(order):.1f} CPU ms a film")
    for count in (2000, 4000, 8000):
        some, sides = records[:count], np.arange(count) % 2
        coding, codes = timed(Codes.of, some)
        proposing, pairs = timed(propose_pairs, codes, sides)
        whole, copies = timed(find_copies, some, sides)
        # Proposing grows with the power 1.5. The rest is linear, since each film has few candidates.
        times = TARGET / count
        projected = landmarks * TARGET / len(order) + proposing * times**1.5 + (whole - proposing) * times
        print(
            f"{count // 2:,} against {count // 2:,}: coding {coding:.1f} CPU s, proposing {proposing:.1f}, "
            f"in all {whole:.1f}; {len(pairs):,} pairs tried, {len(copies):,} copies. Projected: "
            f"{projected / 120:.0f} minutes on two cores.",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
