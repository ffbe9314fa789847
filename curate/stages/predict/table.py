"""The table of probabilities, with the model's thresholds and the images that it was trained on."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curate.errors import DataError, UsageError
from curate.execution import batches
from curate.files import write_atomically
from curate.images.dicom_headers import Header
from curate.models.embeddings import embed
from curate.models.saved import SavedModel
from curate.models.sketches import Sketch
from curate.models.training_record import patients_of
from curate.progress import progress_bar
from curate.stages.predict.pictures import from_dataset, from_files, list_images
from curate.store import CuratedDataset
from curate.store.layout import Layout
from curate.wording import listed

BATCH = 256


def write_predictions(model: SavedModel, images: Path, out: Path, split: str | None) -> dict[str, Any]:
    about = model.description
    _check_out(out, about.findings)
    warnings = [
        "The model was trained on synthetic images, so it says nothing of real ones."
    ] * about.synthetic
    unreadable: dict[str, str] = {}
    is_dataset = Layout(images).ledger.exists() or Layout(images).private.exists()
    if dataset := CuratedDataset(images) if is_dataset else None:
        total, pictures = from_dataset(dataset, split, about.preprocessing)
        if (stored := about.preprocessing.stored_size) != (size := dataset.settings.size):
            warnings.append(f"The model's dataset was built with --size {stored}, and this with {size}.")
    elif split is not None:
        raise UsageError(f"--split needs a folder written by `curate build`, and {images} is not one.")
    else:
        files, passed_over = list_images(images)
        total, pictures = len(files), from_files(files, about.preprocessing, unreadable)
        warnings += [f"Archives that were not read: {listed(passed_over, most=3)}."] if passed_over else []

    # Made now, so that a folder that cannot be written is found before the work.
    out.parent.mkdir(parents=True, exist_ok=True)
    probabilities, sketches = [], []
    headers: dict[str, Header] = {}
    with progress_bar("Predicting", total) as advance:
        for batch in batches(pictures, BATCH):
            probabilities.append(model.predict(np.stack([each.square for each in batch])))
            sketches += [each.sketch for each in batch]
            headers |= {each.name: each.header for each in batch}
            advance(len(batch))
    if unreadable:
        name, cause = next(iter(unreadable.items()))
        fault = f"{len(unreadable):,} of {total:,} images could not be read, such as {name}: {cause}"
        if len(unreadable) == total:
            raise DataError(f"{images}: {fault}. Nothing was written.")
        warnings.append(f"{fault}.")

    table = pd.DataFrame(np.concatenate(probabilities), list(headers), about.findings)
    table[[f"threshold_{finding}" for finding in about.findings]] = list(about.thresholds.values())
    table["in_training"], remarks = _in_training(model, dataset, headers, np.stack(sketches))
    text = table.rename(index=_as_text).to_csv(index_label="image_id", lineterminator="\n")
    write_atomically(out, text.encode(errors="replace"))
    return {
        "out": str(out),
        "dataset": str(images) if is_dataset else None,
        "images": len(table),
        "in_training": int(table["in_training"].sum()),
        "findings": about.findings,
        "thresholds": about.thresholds,
        "unreadable": unreadable,
        "device": str(model.device),
        "warnings": warnings + remarks,
    }


def _in_training(
    model: SavedModel, dataset: CuratedDataset | None, headers: dict[str, Header], sketches: np.ndarray
) -> tuple[pd.Series, list[str]]:
    """By image, whether the model saw it or its patient, or null if that cannot be told; and any warning."""
    names, about = list(headers), model.description
    if model.record is None:
        if dataset and dataset.manifest.fingerprint == about.fingerprint and not about.fold:
            rows = patients_of(dataset)
            seen = rows["patient_id"].isin(rows["patient_id"][rows["split"] != "test"])
            return seen[names].astype("Int8"), []
        return pd.Series(None, names, "Int8"), [
            "This model's folder has no record of its training images, so none could be marked. Run its "
            "`curate benchmark` again before scoring it on data that it may have seen."
        ]
    if dataset:
        # Its other splits count too, as a picture there may give a patient away.
        rows = patients_of(dataset)
        if len(names) < len(rows):
            sketches = embed(dataset, list(rows.index), Sketch(), description="Looking for training images")
        else:
            rows = rows.loc[names]
    else:
        facts = [(each.patient_id or name, each.patient_id, each.sex, "") for name, each in headers.items()]
        rows = pd.DataFrame(facts, names, ["patient_id", "own_id", "sex", "corpus"])
    marks, undecided = model.record.recognise(sketches, rows)
    warning = (
        f"The model was trained on patients with the IDs of {undecided:,} here, but under another recipe, "
        "and no picture or sex shows them to be the same people. If they are, set their in_training to 1."
    )
    return pd.Series(marks, rows.index, "Int8")[names], [warning] * bool(undecided)


def _check_out(out: Path, findings: list[str]) -> None:
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise UsageError(f"--out must be a file ending in .csv; got {out}.")
    if out.exists() and out.stat().st_size:
        with out.open(encoding="utf-8", errors="replace", newline="") as file:
            found, first = (file.readline().rstrip("\r\n").split(",") for _ in range(2))
        # A table of labels may have the very same header, but it has whole numbers under it.
        header, cells = ["image_id", *findings], first[1 - len(found) :][: len(findings)]
        if found[: len(header)] != header or all(re.fullmatch(r"(-?\d(\.0)?)?", cell) for cell in cells):
            raise UsageError(
                f"{out} holds something other than predictions of these findings, so it was left alone. "
                "Give --out another name."
            )


def _as_text(name: str) -> str:
    """A spreadsheet would run such a name as a formula. As a path, it is still matched to its image."""
    return f"./{name}" if name.startswith(tuple("=+-@\t\r")) else name
