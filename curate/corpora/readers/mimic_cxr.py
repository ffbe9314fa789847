"""MIMIC-CXR-JPG: images joined to their study's labels, its report, and MIMIC-IV's patients."""

import hashlib

import pandas as pd

from curate.corpora.demographics import ages_from_dates
from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids, numeric_ids, refuse_rows
from curate.corpora.joining import join_labels, left_join
from curate.corpora.labels import devices_column, label_columns
from curate.corpora.locating import CorpusFiles
from curate.corpora.notices import count_rows
from curate.errors import DataError
from curate.images.source import SourceFile
from curate.schema import Notice
from curate.vocabulary import name_of, vocabulary


def read(files: CorpusFiles) -> SourceRows:
    rows = files.read(
        files.required("mimic-cxr-*-metadata"),
        required={
            "image_id": "dicom_id",
            "patient_id": "subject_id",
            "study_id": "study_id",
            "view": "ViewPosition",
            "study_date": "StudyDate",
        },
        optional={"original_width": "Columns", "original_height": "Rows"},
    ).reset_index(drop=True)
    rows["image_id"] = image_ids(rows, "image_id", path_parts=1)
    for column in ("patient_id", "study_id"):
        rows[column] = numeric_ids(rows, column)
    if files.official:
        rows = _add_splits(files, rows)
    return SourceRows(_add_reports(files, _add_demographics(files, _add_labels(files, rows))))


def _add_splits(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    table = files.optional("mimic-cxr-*-split")
    if table is None:
        origin = f"It lies beside the other tables at {files.recipe.homepage}."
        raise files.no_official_split("mimic-cxr-2.0.0-split.csv.gz", origin)
    splits = files.read(table, {"image_id": "dicom_id", "split": "split"})
    splits["image_id"] = image_ids(splits, "image_id", path_parts=1)
    rows = left_join(rows, splits, "image_id", supplies="split")
    problem = f"is not in {table.name}. Download that again, or build with --split hash."
    refuse_rows(rows, rows["split"].isna(), "image_id", problem)
    return rows


def _add_labels(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    stems = "mimic-cxr-*-chexpert", "mimic-cxr-*-negbio"
    table = files.optional(stems[0]) or files.required(*stems)
    labels = _read_labels(files, table, "negbio" if "negbio" in table.name.lower() else "chexpert-labeller")
    labeller = labels["label_source"].iloc[0]
    if checked := files.optional("mimic-cxr-*-test-set-labeled"):
        read = _read_labels(files, checked, "radiologist")
        labels = pd.concat([labels[~labels["study_id"].isin(read["study_id"])], read], ignore_index=True)
    return join_labels(files, rows, labels, "study_id").fillna({"label_source": labeller})


def _read_labels(files: CorpusFiles, table: SourceFile, labeller: str) -> pd.DataFrame:
    def spellings(terms: list[str]) -> dict[str, list[str]]:
        """The test set's table calls one finding by a synonym."""
        synonyms = {name: entry.synonyms for name, entry in vocabulary().findings.items()}
        return {key: [term, *synonyms.get(name_of(term), ())] for key, term in label_columns(terms).items()}

    labels = files.read(
        table,
        required={"study_id": ["study_id"]} | spellings(files.recipe.finding_terms),
        optional={**devices_column(), **spellings(files.recipe.other_terms)},
    )
    return labels.assign(study_id=numeric_ids(labels, "study_id"), label_source=labeller)


def _add_demographics(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    table = files.optional("patients")
    if table is None:
        message = (
            "[image has|images have] no age or sex, which MIMIC-CXR does not record. To add them, put "
            "MIMIC-IV's hosp/patients.csv.gz anywhere under the source."
        )
        files.notices.append(Notice("no_demographics", len(rows), message))
        return rows
    patients = files.read(
        table,
        {"patient_id": "subject_id", "sex": "gender", "anchor_age": "anchor_age", "anchor": "anchor_year"},
    )
    patients["patient_id"] = numeric_ids(patients, "patient_id")
    files.notices += count_rows(
        "no_demographics",
        rows,
        ~rows["patient_id"].isin(patients["patient_id"]),
        "a patient whom MIMIC-IV's table lacks. Age and sex there are unknown.",
    )
    rows = left_join(rows, patients, "patient_id", supplies="sex")
    return rows.assign(age=ages_from_dates(rows["study_date"], rows["anchor"], rows["anchor_age"]))


def _add_reports(files: CorpusFiles, rows: pd.DataFrame) -> pd.DataFrame:
    studies = set(rows["study_id"].tolist())
    found = files.find("s[0-9]*.txt")
    report_files = {file.name[1:-4]: file for file in reversed(found) if file.name[1:-4] in studies}
    if not report_files:
        return rows
    reports, checksum = {}, hashlib.sha256()
    for study, file in sorted(report_files.items()):
        content = file.read()
        checksum.update(study.encode() + content)
        try:
            reports[study] = _unwrap(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise DataError(f"{file.path} is not UTF-8 text. Download the reports again.") from None
    files.checksums["reports"] = checksum.hexdigest()
    rows["report"] = rows["study_id"].map(reports).astype("str")
    files.notices += count_rows("no_report", rows, rows["report"].isna(), "no report in the source.")
    return rows


def _unwrap(report: str) -> str:
    """Join the hard-wrapped lines of each paragraph."""
    paragraphs = "\n".join(line.strip() for line in report.splitlines()).split("\n\n")
    return "\n\n".join(" ".join(words) for paragraph in paragraphs if (words := paragraph.split()))
