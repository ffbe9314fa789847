"""A made-up export from a hospital's archive, with names in its paths, columns, tags and pixels."""

import io
import json
import zipfile

import cv2
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import yaml
from PIL import Image, ImageDraw, ImageFont

from tests.images.dicom_files import dicom

SURNAMES = ["Abernathy", "Brannigan", "Castellano", "Delacroix", "Esterhazy", "Fairweather"]
SURNAMES += ["Gallagher", "Hallorann", "Ishikawa", "Jablonski", "Kowalczyk", "Lindqvist"]
DOCTORS = ["Thistlewood", "Quarrington"]
FOLDER, RECIPE, TABLE = "Pemberton_2023-11-05", "wickersham", "Ollivander.csv"
SIDE = 160
# By patient: names are burnt into the first two films, and the next says that one is, though none is.
NAMED, WITHHELD = (0, 1), 2
WHERE_NAMED = np.s_[118:142, 4:156]


def film(number, name=None):
    coarse = np.random.default_rng(number).integers(40, 140, (4, 4), dtype=np.uint8)
    picture = Image.fromarray(cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(17)
    pen.text((8, 6), "L  PORTABLE", 255, font)
    if name:
        pen.text((8, 120), name.upper(), 255 * (number % 2), font)
    return np.asarray(picture)


def image_id(number):
    return f"{SURNAMES[number]}_77{number:02}413_20230914"


def write_hospital(root, licence=None):
    """Return the recipe, which lies in the source."""
    folder, rows = root / FOLDER, []
    folder.mkdir(parents=True)
    for number, surname in enumerate(SURNAMES):
        tags = {"PatientName": surname, "PatientID": f"77{number:02}413", "StudyDate": "20230914"}
        tags["BurnedInAnnotation"] = "YES" if number in (NAMED[0], WITHHELD) else "NO"
        pixels = film(number, surname if number in NAMED else None)
        (folder / f"{image_id(number)}.dcm").write_bytes(dicom(pixels, bits=8, **tags))
        rows.append(
            {
                "file": f"{image_id(number)}.dcm",
                "mrn": tags["PatientID"],
                "accession": f"ACC55{number:02}908",
                "age": [102, 90, 45, 60][number % 4],
                "sex": "FM"[number % 2],
                "finding": ["normal", "pneumonia"][number % 2],
                "on_call": DOCTORS[number % 2],
                "site": ["North", "South"][number // 6],
                "born": f"1931-07-{number + 10}",
                "report": f"{surname} has no pneumonia.",
            }
        )
    pd.DataFrame(rows).to_csv(folder / TABLE, index=False)
    columns = {"image": "file", "patient": "mrn", "study": "accession", "labels": "finding"}
    columns |= {name: name for name in ("age", "sex", "report")} | {"attributes": ["on_call", "site", "born"]}
    recipe = {
        "name": RECIPE,
        "title": "The Wickersham films",
        "description": "Collected by Sister Nightingale.",
        "label_source": "Dr Marchbanks",
        "licence": licence or {"name": "CC BY 4.0", "terms": "Ask Prof. Underhill.", "shareable": True},
        "default_view": "PA",
        "table": {"file": TABLE, "columns": columns},
        "findings": {
            "no_finding": "normal",
            "pneumonia": {"terms": "pneumonia", "caution": "By Marchbanks."},
        },
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "recipe.yaml"


OF_PATIENTS = [*SURNAMES, *DOCTORS, "20230914", "1931-07", "Pemberton", "Ollivander"]
OF_PATIENTS += [*(f"77{number:02}413" for number in range(len(SURNAMES))), "ACC55"]
OF_THE_RECIPE = ["Wickersham", "Nightingale", "Marchbanks", "Underhill"]


def readable(path):
    """A file's bytes, and what they hold once unpacked."""
    content = path.read_bytes()
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return content + str([table.to_pylist(), table.schema.metadata]).encode()
    if path.suffix == ".json":
        return json.dumps(json.loads(content), ensure_ascii=False).encode()
    if path.suffix == ".zip":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return content + b"".join(map(archive.read, archive.namelist()))
    return content


def found_in(root, words, paths=None):
    files = [path for path in paths or root.rglob("*") if path.is_file()]
    assert files
    texts = {path: (str(path.relative_to(root)).encode() + readable(path)).lower() for path in files}
    return {
        (path.name, word) for path, text in texts.items() for word in words if word.lower().encode() in text
    }


def exported_rows(folder):
    parts = [
        pq.read_table(path).to_pandas().assign(split=path.name.split("-")[0].removesuffix("_balanced_out"))
        for path in sorted((folder / "data").glob("*.parquet"))
    ]
    return pd.concat(parts, ignore_index=True)


def pixels_of(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
