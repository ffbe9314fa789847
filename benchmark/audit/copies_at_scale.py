"""`curate overlap` on 100,000 synthetic films against 100,000, with 900 copies planted.

    python -m benchmark.audit.copies_at_scale SAMPLE_DATA WORK_FOLDER [--films N]

Each film is a blend of two of the sample's real films, both bent at random. So it shares part of its detail
with dozens of others, as a patient's films do. The folders take 3 GB, and are kept for another run.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np
import pandas as pd

from benchmark.audit.planted_copies import CHANGES
from benchmark.speed.harness import CURATE, run
from curate.execution import available_cores
from curate.models.pixels import decode_square

SIDE, EACH = 256, 100
KINDS = list(CHANGES)
_GRID = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2))


def real_films(data: Path) -> list[np.ndarray]:
    with ZipFile(data / "kermany" / "chest_xray.zip") as archive:
        files = [archive.read(name) for name in archive.namelist() if not name.endswith("/")]
    files += [path.read_bytes() for path in sorted((data / "nih-256").rglob("*.jpg"))]
    return [decode_square(file, SIDE) for file in files]


def blend(real: list[np.ndarray], number: int) -> np.ndarray:
    random = np.random.default_rng([0, number])
    bends = random.normal(0, 6, (2, 5, 5, 2)).astype(np.float32)
    one, other = (
        cv2.remap(
            real[at], _GRID + cv2.resize(bend, (SIDE, SIDE)), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )
        for at, bend in zip(random.choice(len(real), 2), bends, strict=True)
    )
    return cv2.addWeighted(one, 0.5, other, 0.5, 0)


def write_folders(real: list[np.ndarray], work: Path, films: int) -> None:
    """The first films of `b` are changed copies of their namesakes in `a`."""

    def write(number: int) -> None:
        other = blend(real, number if number < EACH * len(KINDS) else films + number)
        if number < EACH * len(KINDS):
            other = CHANGES[KINDS[number // EACH]](other, np.random.default_rng([1, number]))
        for side, film in {"a": blend(real, number), "b": other}.items():
            path = work / side / str(number // 1000) / f"{number}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), film, [cv2.IMWRITE_JPEG_QUALITY, 92])

    with ThreadPoolExecutor(available_cores()) as pool:
        list(pool.map(write, range(films)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--films", type=int, default=100_000)
    options = parser.parse_args()
    work = options.work / str(options.films)
    if not (work / "written").exists():
        cv2.setNumThreads(1)
        write_folders(real_films(options.data), work, options.films)
        (work / "written").write_text(time.ctime())
    cost = run(CURATE, "overlap", work / "a", work / "b", "--out", work / "pairs.csv")
    print(f"With decoding: {cost.seconds / 60:.1f} minutes, and {cost.peak_gb:.1f} GB at the peak")
    pairs = pd.read_csv(work / "pairs.csv")
    is_planted = (pairs["image_id"] == pairs["other_image_id"]) & (pairs["image_id"] < EACH * len(KINDS))
    for number, kind in enumerate(KINDS):
        print(f"{kind}: {(pairs['image_id'][is_planted] // EACH == number).sum()} of {EACH}")
    print(f"In all: {is_planted.sum()} of {EACH * len(KINDS)}. Other pairs: {(~is_planted).sum()}")


if __name__ == "__main__":
    main()
