"""How many planted copies the search finds among real radiographs, and how many pairs are false.

    python -m benchmark.audit.planted_copies SAMPLE_DATA [--films N] [--each N] [--seed N]

Copies of nih-256's films are set against all of them, as `curate overlap` would. Then the films are searched
among themselves, as the audit would; the one picture that the sample holds twice is no false pair.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from curate.checks.copies import find_copies
from curate.checks.landmarks import RECORD, landmarks_of

KNOWN_PAIR = {"00002658_001", "00002658_002"}


def recompressed(image: np.ndarray) -> np.ndarray:
    smaller = cv2.resize(image, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", smaller, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 0)


def cropped(image: np.ndarray, shares: float | np.ndarray) -> np.ndarray:
    """Take one share off every edge, or four off the top, bottom, left and right."""
    height, width = image.shape
    top, bottom, left, right = np.round(np.repeat(image.shape, 2) * shares).astype(int)
    return image[top : height - bottom, left : width - right]


def marked(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With three arrows and a figure's letter."""
    image, size = image.copy(), np.array(image.shape[::-1])
    for _ in range(3):
        tip = random.uniform(0.25, 0.75, 2) * size
        tail = tip + random.choice([-1, 1], 2) * 0.1 * size
        cv2.arrowedLine(
            image, tail.astype(int), tip.astype(int), int(random.choice([0, 255])), 3, tipLength=0.35
        )
    return cv2.putText(image, "A", (8, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 255, 2)


def regraded(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    curve = 255 * (np.arange(256) / 255) ** np.exp(random.uniform(-0.5, 0.5))
    return np.clip((curve - 128) * random.uniform(0.7, 1.3) + 128, 0, 255).astype(np.uint8)[image]


def uneven(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return cropped(image, random.uniform(0, 0.25, 4))


def spoilt(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return recompressed(marked(regraded(uneven(image, random), random)[:, :: random.choice([-1, 1])], random))


CHANGES = {
    "70% size, JPEG quality 75": lambda image, _: recompressed(image),
    "other contrast": regraded,
    "mirrored": lambda image, _: image[:, ::-1].copy(),
    "arrows and a letter": marked,
    "25% off one side": lambda image, random: cropped(image, 0.25 * np.eye(4)[random.integers(4)]),
    "0 to 25% off each side": uneven,
    "0 to 25% off each side, squeezed square": lambda image, random: cv2.resize(
        uneven(image, random), (224, 224)
    ),
    "25% off every side": lambda image, _: cropped(image, 0.25),
    "cropped, regraded, marked, recompressed, half mirrored": spoilt,
}


def records_of(images: list[np.ndarray]) -> np.ndarray:
    return np.stack([landmarks_of(image) for image in images]).view(RECORD)[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--films", type=int)
    parser.add_argument("--each", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    paths = sorted((options.data / "nih-256").rglob("*.jpg"))[: options.films]
    random, films = np.random.default_rng(options.seed), [cv2.imread(str(path), 0) for path in paths]
    started = time.process_time()
    originals = records_of(films)
    print(f"Landmarks: {1000 * (time.process_time() - started) / len(films):.1f} CPU ms a film")
    chosen = random.choice(len(films), (len(CHANGES), options.each), replace=False)
    copies = [
        change(films[at], random)
        for change, some in zip(CHANGES.values(), chosen, strict=True)
        for at in some
    ]
    records = np.concatenate([originals, records_of(copies)])
    pairs = find_copies(records, np.arange(len(records)) >= len(films))
    pairs["source"] = chosen.ravel()[pairs["other"] - len(films)]
    true = pairs[pairs["one"] == pairs["source"]]
    for name, some in zip(CHANGES, chosen, strict=True):
        scores = true["score"][true["one"].isin(some)]
        print(f"{name}: {len(scores)} of {len(some)}; lowest score {scores.min():.2f}")
    print(f"In all: {len(true)} of {len(copies)}")
    for title, found in (
        ("with a copy", pairs[["one", "source"]]),
        (f"among the {len(films):,} films", find_copies(originals)[["one", "other"]]),
    ):
        named = [{paths[one].stem, paths[other].stem} for one, other in found.to_numpy() if one != other]
        print(f"False pairs {title}:", [pair for pair in named if pair != KNOWN_PAIR])


if __name__ == "__main__":
    main()
