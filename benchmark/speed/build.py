"""Building 5,000 PNGs of 1024 px, beside `datasets.map` with Pillow and beside decoding alone."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmark.speed import _corpora
from benchmark.speed.harness import CURATE, Measurement, run, scratch_folder, seconds
from curate.execution import Threads, available_cores
from curate.images.source import Source
from curate.stages.build.image_files import ImageFiles
from curate.stages.build.matching import Wanted
from curate.stages.build.transcode import prepare_to_decode
from curate.store import CuratedDataset
from curate.store.layout import Layout

IMAGES = 5_000
WORKERS = available_cores()


def measure() -> list[Measurement]:
    with scratch_folder() as scratch:
        floor, ours, peer, whole_peer = image_stage(scratch, IMAGES, _corpora.png_8_bit)
        command = (CURATE, "build", "chestxray14", "--source", scratch / "raw", "--out", scratch / "out")
        whole = run(*command)
        dataset = CuratedDataset(scratch / "out")
        written = sum(1 for _ in dataset.images())
        packs = sorted(dataset.layout.cache("pixels").rglob("*"))
        before = [(path, path.stat().st_mtime_ns) for path in packs]
        again = run(*command)
        after = [
            (path, path.stat().st_mtime_ns) for path in sorted(dataset.layout.cache("pixels").rglob("*"))
        ]
    return [
        Measurement("Images written", written, "images", at_least=IMAGES),
        Measurement("Decoding alone", floor, "s"),
        Measurement("Image stage, curate", ours, "s"),
        Measurement("Image stage, peer", peer, "s"),
        Measurement("Image stage, times as fast as the peer", peer / ours, "x", at_least=4),
        Measurement("Image stage, times OpenCV's decoding", ours / floor, "x", at_most=1.7),
        Measurement("Whole command, curate", whole.seconds, "s"),
        Measurement("Whole script, peer", whole_peer, "s"),
        Measurement(
            "Whole command, times as fast as the peer", whole_peer / whole.seconds, "x", at_least=4.2
        ),
        Measurement("Unchanged rebuild", again.seconds, "s", at_most=5),
        Measurement(
            "Unchanged rebuild, cache files written", len(set(after) - set(before)), "files", at_most=0
        ),
    ]


def image_stage(scratch: Path, count: int, encode: _corpora.Encoder) -> tuple[float, float, float, float]:
    """Seconds for decoding alone, our image stage, the peer's, and the peer's whole script."""
    paths = _corpora.write_corpus(scratch / "raw", count, encode)
    prepare_to_decode()  # so that the floor has every advantage that we have

    def decode(path: Path) -> None:
        cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)

    def gather() -> None:
        image_files = ImageFiles(Source(scratch / "raw"), Layout(scratch / "stage"), 512, Threads(WORKERS))
        image_files.read(Wanted({path.stem for path in paths}, ()))

    with ThreadPoolExecutor(WORKERS) as pool:
        floor = seconds(lambda: list(pool.map(decode, paths)))
    ours = seconds(gather)
    script = Path(__file__).with_name("_peer.py")
    whole_peer = run(sys.executable, "-P", script, scratch / "raw" / "images", scratch / "peer", WORKERS)
    return floor, ours, float((scratch / "peer" / "seconds").read_text()), whole_peer.seconds
