"""Whether the shortcut test catches sets with one source to a class, and leaves honest labels alone.

    python -m benchmark.shortcuts SAMPLE_DATA WORK [traps] [relabellings] [cost]

The class folders are made up: their films are real, and their class is only where each came from.
"""

import sys
import time
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

import curate
from benchmark.speed._corpora import write_corpus
from curate.evidence.shortcuts import ShortcutsSummary
from curate.images.making import border_statistics
from curate.models.pixels import decode_grey
from curate.stages.shortcuts import measure_shortcuts
from curate.stages.shortcuts.pipeline import Cues
from curate.store import CuratedDataset

EACH = 100
CLASSES = {"hannover": "COVID-19", "kermany": "Pneumonia", "nih": "Normal"}


def films_by_source(data: Path) -> dict[str, list[bytes]]:
    with ZipFile(data / "kermany" / "chest_xray.zip") as archive:
        names = sorted(name for name in archive.namelist() if "/PNEUMONIA/" in name and "." in name)
        found = {"kermany": [archive.read(name) for name in names[::30]]}
    for source, folder, step in (("hannover", "hannover", 1), ("nih", "nih-256", 13)):
        paths = sorted(path for path in (data / folder).rglob("*") if path.suffix in (".jpg", ".png"))
        found[source] = [path.read_bytes() for path in paths[::step]]
    return found


def saved_alike(content: bytes) -> bytes:
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    return cv2.imencode(".jpg", cv2.resize(pixels, (224, 224), interpolation=cv2.INTER_AREA))[1].tobytes()


def traps(data: Path, work: Path) -> None:
    films = films_by_source(data)
    pure = {name: films[source][:EACH] for source, name in CLASSES.items()}
    mixed = {
        "COVID-19": pure["COVID-19"][: EACH * 4 // 5] + films["nih"][-EACH // 5 :],
        "Normal": pure["Normal"],
    }
    for title, classes, save in (
        ("one-source-a-class", pure, bytes),
        ("saved-alike", pure, saved_alike),
        ("four-fifths", mixed, bytes),
        ("four-fifths-saved-alike", mixed, saved_alike),
    ):
        for name, contents in classes.items():
            (work / title / name).mkdir(parents=True, exist_ok=True)
            for number, content in enumerate(contents):
                (work / title / name / f"{name}-{number}.jpg").write_bytes(save(content))
        out = curate.build(work / title, out=work / f"{title}-built")["dataset"]
        print(title)
        for each in curate.card(out)["verdicts"][::2]:
            print(f"  {each['finding']}: {each['verdict']}. {each['reason']}", flush=True)


def relabellings(data: Path, work: Path) -> None:
    """Half are shuffles. The rest shift the labels along the rows, which keeps a patient's labels alike."""
    curate.build("chestxray14", source=data / "nih-256", out=work / "sample")
    dataset = CuratedDataset(work / "sample")
    for each in dataset.evidence(ShortcutsSummary).summary.shortcuts:
        print(f"{each.finding}, {each.cue}: {each.auroc:.2f}, lower limit {each.low:.2f}, rule {each.rule}")
    cues, random, alarms, highest = Cues(dataset), np.random.default_rng(0), 0, 0.0
    masks = {name: dataset.schema.masks(cues.rows, name, "negative") for name in dataset.schema.names}
    for trial in range(100):
        rows = np.arange(len(cues.rows))
        order = random.permutation(rows) if trial % 2 else np.roll(rows, random.integers(50, len(rows) - 50))
        found = [
            each for name, (ill, known) in masks.items() for each in cues.test(name, ill[order], known[order])
        ]
        alarms, highest = (
            alarms + any(each.rule for each in found),
            max(highest, *(each.low for each in found)),
        )
    print(f"{alarms} of 100 relabellings got a shortcut verdict; the highest lower limit was {highest:.2f}.")


def cost(data: Path, work: Path) -> None:
    """The share of a build's CPU time. These PNGs decode faster than real ones, which can only raise it."""
    write_corpus(work / "cost", 5000, lambda pixels: (".png", cv2.imencode(".png", pixels)[1].tobytes()))
    started = time.process_time()
    curate.build("chestxray14", source=work / "cost", out=work / "cost-built")
    whole, dataset = time.process_time() - started, CuratedDataset(work / "cost-built")
    pixels = decode_grey(next(dataset.images())[1])
    started = time.process_time()
    measure_shortcuts(dataset)
    for _ in range(5000):
        border_statistics(pixels)
    own = time.process_time() - started
    print(f"Of a build's {whole:.1f} CPU s, the test took {own:.2f}, which adds {own / (whole - own):.1%}.")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (traps, relabellings, cost)}
    for part in sys.argv[3:] or parts:
        parts[part](Path(sys.argv[1]), Path(sys.argv[2]))
