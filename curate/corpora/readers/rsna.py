"""RSNA's pneumonia challenge: a row for each box, with the classes and NIH's patients in other files."""

import pandas as pd
from pydantic import BaseModel, TypeAdapter, ValidationError

from curate.corpora.bundled import bundled_table
from curate.corpora.harmonising import SourceRows, each_its_own_patient
from curate.corpora.identifiers import image_ids, refuse_rows
from curate.corpora.joining import left_join
from curate.corpora.labels import label_column
from curate.corpora.locating import CorpusFiles
from curate.errors import DataError

BUNDLED = "kaggle_stage_2_train_labels.csv.zip"
_HEADERS = "kaggle_stage_2_train_images_dicom_headers.csv.gz"
_CLASSES = "stage_2_detailed_class_info"
_NORMAL = "Normal"


class _Origin(BaseModel):
    subset_img_id: str
    img_id: str


def read(files: CorpusFiles) -> SourceRows:
    table = files.required("stage_2_train_labels", "kaggle_stage_2_train_labels", bundled=BUNDLED)
    target = label_column("Target")
    rows = files.read(table, {"image_id": "patientId", target: "Target"})
    rows["image_id"] = image_ids(rows, "image_id", path_parts=1)
    rows = rows.drop_duplicates(["image_id", target])
    # These serve a labels-only build, and copies of the images that have lost their tags.
    tags = {"image_id": "PatientID", "view": "ViewPosition", "age": "PatientAge", "sex": "PatientSex"}
    rows = left_join(rows, files.read(bundled_table(_HEADERS), tags), "image_id")
    rows = _with_patients(files, rows)
    if classes := files.optional(_CLASSES):
        rows = left_join(rows, files.read(classes, {"image_id": "patientId", "class": "class"}), "image_id")
        normal = rows["class"].str.lower().eq(_NORMAL.lower()).map({True: "1", False: "0"}).astype("str")
        return SourceRows(rows.assign(**{label_column(_NORMAL): normal.mask(rows["class"].isna())}))
    reason = f"only {_CLASSES}.csv says which images are normal"
    return SourceRows(rows, unlabelled=dict.fromkeys(filter(None, [files.recipe.normal]), reason))


def _with_patients(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    """`patientId` names an image. Only RSNA's mapping to ChestX-ray14 says whose it is."""
    mapping = files.choose(files.find("pneumonia-challenge-dataset-mappings*.json"))
    if mapping is None:
        return each_its_own_patient(rows, files.notices)
    remedy = f"Download it again from {files.recipe.homepage}, or move it out of the source."
    try:
        origins = TypeAdapter(list[_Origin]).validate_json(mapping.read())
    except ValidationError:
        raise DataError(f"{mapping.path} is not RSNA's mapping to ChestX-ray14. {remedy}") from None
    files.record(mapping)
    # As ChestX-ray14's table writes them, so that a seed puts a patient in the same split of both.
    patients = {each.subset_img_id: each.img_id.partition("_")[0].lstrip("0") for each in origins}
    rows = rows.assign(patient_id=rows["image_id"].map(patients).astype("str"))
    refuse_rows(rows, rows["patient_id"].isna(), "image_id", f"is not in {mapping.name}. {remedy}")
    return rows
