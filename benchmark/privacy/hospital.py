"""Export 1,000 real films of 1024 px as a hospital's own, 500 of them with a made-up name burnt in.

    CURATE_SAMPLE_DATA=SAMPLE python -m benchmark.privacy.hospital WORK_FOLDER

The names are in the paths, the table and the DICOM tags too. The films are shifted copies of the last 18 of
the sample's 30 originals; the search's thresholds were chosen on the first 12. The published figures were
measured with Debian's `fonts-liberation` 1.07 installed; other fonts give other names.
"""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import yaml
from rapidfuzz import fuzz

import curate
from benchmark.privacy.planting import GIVEN_NAMES, SURNAMES, Planted, fonts, plant
from curate.models.pixels import decode_grey
from curate.store import CuratedDataset
from tests.images.dicom_files import dicom

FILMS, PLANTED, CONTROLS, TUNED_ON = 1000, 500, 50, 12
# The search was tuned on names and places from other seeds.
SEED = 3
# A shorter word turns up by chance among the bytes of a picture.
NAMES = [name for name in f"{SURNAMES} {GIVEN_NAMES}".split() if len(name) > 6]
DOCTOR, DATE = "Thistlewood", "20230914"
FONTS = fonts(Path("/usr/share/fonts/truetype/liberation"))


def film(
    originals: list[np.ndarray], number: int, seed: int = SEED
) -> tuple[np.ndarray, np.ndarray, Planted | None]:
    """The film without a name and with it."""
    random = np.random.default_rng([seed, number])
    shift = np.float32([[1, 0, number // len(originals) - 28], [0, 1, random.integers(-20, 21)]])
    clean = cv2.warpAffine(originals[number % len(originals)], shift, (1024, 1024))
    return (clean, *plant(clean, random, FONTS)) if number < PLANTED else (clean, clean, None)


def image_id(number: int) -> str:
    return f"{NAMES[number % len(NAMES)]}_{hospital_number(number)}_{DATE}"


def hospital_number(number: int) -> str:
    return f"88{number:04}517"


def write_source(folder: Path, originals: list[np.ndarray]) -> Path:
    folder.mkdir(parents=True)
    rows = []
    for number in range(FILMS):
        tags = {"PatientName": NAMES[number % len(NAMES)], "PatientID": hospital_number(number)}
        content = dicom(film(originals, number)[1], bits=8, StudyDate=DATE, ViewPosition="PA", **tags)
        (folder / f"{image_id(number)}.dcm").write_bytes(content)
        label = ["normal", "pneumonia", "effusion"][number % 3]
        rows.append([f"{image_id(number)}.dcm", *tags.values(), 20 + number % 85, label, f"Dr {DOCTOR}"])
    pd.DataFrame(rows, columns=["file", "name", "mrn", "age", "label", "referrer"]).to_csv(folder / "t.csv")
    columns = {"image": "file", "patient": "mrn", "age": "age", "labels": "label"}
    recipe = {
        "name": "hospital",
        "licence": {"shareable": True},
        "table": {"file": "t.csv", "columns": columns | {"attributes": ["name", "referrer"]}},
        "findings": {"no_finding": "normal", "pneumonia": "pneumonia", "pleural_effusion": "effusion"},
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "recipe.yaml"


def timed(title: str, work: Callable[[], Any]) -> Any:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{title}: {time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} CPU s", flush=True)
    return result


def exported_rows(dataset: Path, export: Path) -> pd.DataFrame:
    parts = [
        pq.read_table(path).to_pandas().assign(split=path.name.split("-")[0])
        for path in (export / "data").iterdir()
    ]
    names = pd.read_csv(dataset / "private" / "names.csv", dtype=str).set_index("pseudonym")["id"]
    rows = pd.concat(parts)
    return rows.set_index(rows["image_id"].map(names)).sort_index()


def words_in(files: list[Path]) -> set[bytes]:
    words, found = [word.lower().encode() for word in (*NAMES, DOCTOR, DATE)], set()
    for path in files:
        text = path.name.encode() + path.read_bytes()
        if path.suffix == ".parquet":
            text += str(pq.read_table(path).drop_columns("image").to_pylist()).encode()
        text = text.lower()
        found |= {word for word in words if word in text} | set(re.findall(rb"88\d{4}517", text))
    return found


def reads_any(read: Any, picture: np.ndarray, texts: list[str]) -> bool:
    """Whether rapidocr, with its own thresholds, reads something like four characters of one of the texts."""
    lines = [
        re.sub(r"\W", "", line).upper() for line in read(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)).txts or ()
    ]
    planted = [re.sub(r"\W", "", text).upper() for text in texts]
    return any(len(line) >= 4 and fuzz.partial_ratio(line, text) >= 85 for line in lines for text in planted)


def run(work: Path, originals: list[np.ndarray]) -> None:
    recipe, dataset = write_source(work / "source", originals), work / "dataset"
    timed("Build", lambda: curate.build(recipe, out=dataset, size=1024, balance="none"))
    timed("First export", lambda: curate.export(dataset, out=work / "export"))
    timed("Second export", lambda: curate.export(dataset, out=work / "export"))
    timed("Pack", lambda: curate.review_export(dataset, out=work / "pack"))


def around(picture: np.ndarray, planted: Planted) -> np.ndarray:
    """Where the name was, enlarged, so that the second pass has every chance."""
    left, top, width, height = cv2.boundingRect(planted.ink.astype(np.uint8))
    part = picture[max(0, top - 32) : top + height + 32, max(0, left - 32) : left + width + 32]
    return cv2.resize(part, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)


def check(work: Path, originals: list[np.ndarray]) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    dataset, export, pack = work / "dataset", work / "export", work / "pack"
    rows, local = exported_rows(dataset, export), CuratedDataset(dataset).rows().set_index("image_id")
    same = ["split", "no_finding", "pneumonia", "pleural_effusion"]
    print("Labels and splits are equal:", rows[same].to_numpy().tolist() == local[same].to_numpy().tolist())
    card = [
        dataset / "README.md",
        dataset / "card.html",
        dataset / "croissant.json",
        *dataset.glob("figures/*"),
    ]
    for title, paths in {"export": export.rglob("*"), "pack": pack.rglob("*"), "card": card}.items():
        print(
            f"Names, numbers and dates in the {title}:", words_in([p for p in paths if p.is_file()]) or "none"
        )

    settings = {"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Det.limit_side_len": 32}
    read = RapidOCR(params={"Global.log_level": "error", **settings})
    removed = touched = before = after = 0
    texts = []
    for number in range(FILMS):
        _, burnt, planted = film(originals, number)
        left = decode_grey(rows.at[image_id(number), "image"]["bytes"])
        if planted is None:
            touched += bool((left != burnt)[256:768, 256:768].any())
            continue
        texts.append(planted.text)
        # Paint may happen to have a letter's own grey, but then so has all around it.
        flat = cv2.morphologyEx(left, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0
        if (share := ((left == burnt) & ~flat)[planted.ink].mean()) > 0.01:
            print(f"  {share:.0%} is left of {planted.text!r}: {planted.font}, {planted.size} px", flush=True)
        removed += share <= 0.01
        before += number < CONTROLS and reads_any(read, around(burnt, planted), [planted.text])
        if reads_any(read, around(left, planted), [planted.text]):
            after += 1
            print(f"  A second pass reads {planted.text!r}, in film {number}", flush=True)
    print(f"Planted names removed (99% of the ink): {removed} of {PLANTED}")
    print(f"Clean films whose central half was touched: {touched} of {FILMS - PLANTED}")
    print(
        f"A second pass reads {after} of the {PLANTED} names, and {before} of {CONTROLS} unpainted",
        flush=True,
    )
    pictures = [*pack.glob("images/*"), *dataset.glob("figures/*.jpg"), *export.glob("figures/*.jpg")]
    legible = sum(reads_any(read, decode_grey(path.read_bytes()), texts) for path in pictures)
    print(f"It reads a name in {legible} of the {len(pictures)} pictures of the pack and the cards")


if __name__ == "__main__":
    files = sorted(Path(os.environ["CURATE_SAMPLE_DATA"], "nih-originals").glob("*.png"))[TUNED_ON:]
    films, folder = [decode_grey(file.read_bytes()) for file in files], Path(sys.argv[1])
    if not (folder / "pack").exists():
        run(folder, films)
    check(folder, films)
