"""What the files that a user's table names add to its rows: their folders, and their DICOM tags."""

import pandas as pd

from curate.corpora.harmonising import FROM_TAG, no_patient_ids
from curate.corpora.identifiers import from_paths
from curate.corpora.joined_tables import ACCESSION
from curate.corpora.listings.dicom import TAGS, list_dicom, names_one_patient
from curate.corpora.listings.folders import split_of_folder
from curate.corpora.listings.paths import every_path, files_named
from curate.corpora.locating import CorpusFiles
from curate.corpora.words import MISSING
from curate.images.source import Source

_PLACELESS = "not under the source, where its folder would give its split or patient"


def in_split_folder(names: pd.Series, split: str, source: Source | None) -> pd.Series:
    """The paths of one split's images, since each split's table may use the same names."""
    if source is None:
        return names
    paths = every_path(source)
    return files_named(names, paths[paths.map(split_of_folder) == split]).fillna(names)


def with_parts_of_paths(files: CorpusFiles, rows: pd.DataFrame, patterns: dict[str, str]) -> pd.DataFrame:
    """Match `table.from_path` in the paths that the table gives or, failing that, in those of the files."""
    for column, pattern in patterns.items():
        rows[column] = from_paths(rows["path"], pattern)
        if files.source is not None and column != "view" and (rows[column] == "").all():
            found = _files_of(rows, every_path(files.source))
            if (parts := from_paths(found.fillna(""), pattern)).ne("").any():
                rows[column] = parts.mask(found.isna(), "train" if column == "split" else rows["image_id"])
                rows["left_out"] = pd.Series(_PLACELESS, rows.index, "str").where(found.isna())
    return rows


def with_dicom_tags(files: CorpusFiles, rows: pd.DataFrame, listed: bool) -> pd.DataFrame:
    """From the headers alone, so that a build without pixels has the same patients, splits and cohort."""
    if files.source is None:
        return rows
    # A tar must be read whole for this, which is worth it only where the splits depend on it.
    headers = list_dicom(files.source, in_tars=listed or "patient_id" not in rows)
    if headers.empty:
        return rows
    tags = headers.set_index("path").reindex(_files_of(rows, headers["path"])).set_axis(rows.index)
    tags = tags.replace("", None)
    ages = tags[TAGS["age"]].astype("float64").astype("Int16")
    rows = rows.assign(
        **{FROM_TAG + name: tags[TAGS[name]] for name in ("view", "sex")},
        **{f"{FROM_TAG}age": ages.mask(ages < files.recipe.youngest_age), ACCESSION: tags["accession"]},
        left_out=rows["left_out"].fillna(tags["not_a_film"]) if "left_out" in rows else tags["not_a_film"],
    )
    patients = tags[TAGS["patient_id"]]
    if "patient_id" in rows or patients.isna().all() or names_one_patient(patients.dropna()):
        return rows
    patients = patients.fillna(patients.groupby(_studies(rows)).transform("first"))
    return with_stand_in_patients(files, rows.assign(patient_id=patients))


def with_stand_in_patients(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    """Where the files name some patients only, each other study or image counts as one."""
    if "patient_id" in rows and (unknown := rows["patient_id"].fillna("") == "").any():
        files.notices.append(no_patient_ids(rows["image_id"][unknown], "study or image"))
        rows["patient_id"] = rows["patient_id"].mask(unknown, _studies(rows))
    return rows


def _studies(rows: pd.DataFrame) -> pd.Series:
    studies = rows.get("study_id", rows["image_id"]).fillna("")
    return studies.mask(studies.str.lower().isin(MISSING), rows["image_id"])


def _files_of(rows: pd.DataFrame, paths: pd.Series) -> pd.Series:
    return files_named(rows["path"], paths).fillna(files_named(rows["image_id"], paths))
