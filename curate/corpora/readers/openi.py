"""Open-I: an XML file for each report, or Kaggle's two tables. Neither gives an age or a reliable view."""

import hashlib
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

import pandas as pd

from curate.corpora.bundled import bundled_table
from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids, numeric_ids
from curate.corpora.joining import left_join
from curate.corpora.locating import CorpusFiles
from curate.corpora.notices import count_rows
from curate.corpora.words import fold
from curate.errors import DataError
from curate.images.source import tar_members
from curate.schema import Notice

BUNDLED = "NLMCXR_reports.tgz"
_HEADERS = "nlmcxr_dicom_metadata.csv.gz"
_XML_COLUMNS = ["image_id", "patient_id", "labels", "report", "file", "row"]


class Report(NamedTuple):
    uid: str
    codes: list[str]
    findings: str
    impression: str
    image_ids: list[str]


def read(files: CorpusFiles) -> SourceRows:
    projections = _read_projections(files)
    rows = _read_xml(files)
    if rows is None:
        rows = _read_kaggle(files, projections)
    rows["dicom_name"] = _dicom_names(rows["image_id"])
    if not files.find("CXR*.png", "NLMCXR_png*") and files.find("[0-9]*_IM-*", "NLMCXR_dcm*"):
        rows["image_id"] = rows["dicom_name"]
    rows["study_id"] = rows["patient_id"]
    rows = _add_views(files, left_join(rows, _read_headers(files), "dicom_name"), projections)
    known = {fold(term) for term in (*files.recipe.finding_terms, *files.recipe.other_terms)}
    return SourceRows(rows, split_terms=partial(_headings, known=known))


def _headings(cell: str, known: Collection[str]) -> Iterator[str]:
    """Cut each `Heading/qualifier/...` to its heading, unless the recipe has its first qualifier too."""
    for code in cell.split(";"):
        parts = code.split("/")
        qualified = "/".join(parts[:2])
        yield qualified if fold(qualified) in known else parts[0]


def _read_xml(files: CorpusFiles) -> pd.DataFrame | None:
    documents = sorted(dict(_documents(files)).items())
    if not documents:
        return None
    checksum = hashlib.sha256()
    records, without_images = [], 0
    for name, content in documents:
        checksum.update(content)
        report = parse_report(name, content)
        shared = [report.uid, ";".join(report.codes), _report(report.findings, report.impression), name]
        records += [[image, *shared, str(row)] for row, image in enumerate(report.image_ids, 1)]
        without_images += not report.image_ids
    files.checksums["ecgen-radiology"] = checksum.hexdigest()
    if without_images:
        message = "[report names|reports name] no image and [is|are] left out."
        files.notices.append(Notice("no_images", without_images, message))
    return pd.DataFrame(records, columns=_XML_COLUMNS, dtype="str")


def _documents(files: CorpusFiles) -> Iterator[tuple[str, bytes]]:
    if loose := [file for file in files.find("*.xml") if file.name[:-4].isdecimal()]:
        return ((file.name, file.read()) for file in loose)
    archives = files.find("NLMCXR_reports*.t*") if files.source else [bundled_table(BUNDLED)]
    return (
        (path.rpartition("/")[2], content)
        for archive in archives[:1]
        for path, content in tar_members(archive, lambda path: path.endswith(".xml"))
    )


def parse_report(name: str, content: bytes) -> Report:
    remedy = "Take it from NLMCXR_reports.tgz again."
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise DataError(f"{name} cannot be read as XML ({error}). {remedy}") from None
    identifier = root.find("uId[@id]")
    if identifier is None:
        raise DataError(f"{name} has no uId, so it is not an Open-I report. {remedy}")
    sections = {text.get("Label"): text.text or "" for text in root.iter("AbstractText")}
    return Report(
        uid=identifier.attrib["id"].strip().removeprefix("CXR"),
        codes=[major.text or "" for major in root.iterfind("MeSH/major")],
        findings=sections.get("FINDINGS", ""),
        impression=sections.get("IMPRESSION", ""),
        image_ids=[image.get("id", "").strip() for image in root.iterfind("parentImage")],
    )


def _read_kaggle(files: CorpusFiles, projections: pd.DataFrame | None) -> pd.DataFrame:
    table = files.optional("indiana_reports")
    if table is None or projections is None:
        wanted = "NLMCXR_reports.tgz, its XML files, or indiana_reports.csv with indiana_projections.csv"
        raise files.absent(wanted, BUNDLED)
    columns = {"patient_id": "uid", "labels": "MeSH", "findings": "findings", "impression": "impression"}
    reports = files.read(table, columns)
    reports["patient_id"] = numeric_ids(reports, "patient_id")
    reports["report"] = list(map(_report, reports["findings"], reports["impression"]))
    return left_join(projections.drop(columns="projection"), reports, "patient_id", supplies="labels")


def _report(findings: str, impression: str) -> str:
    sections = {"FINDINGS": findings, "IMPRESSION": impression}
    return "\n\n".join(
        f"{title}: {' '.join(text.split())}" for title, text in sections.items() if text.strip()
    )


def _read_projections(files: CorpusFiles) -> pd.DataFrame | None:
    table = files.optional("indiana_projections")
    if table is None:
        return None
    rows = files.read(table, {"patient_id": "uid", "image_id": "filename", "projection": "projection"})
    return rows.assign(
        patient_id=numeric_ids(rows, "patient_id"), image_id=image_ids(rows, "image_id", path_parts=1)
    )


def _read_headers(files: CorpusFiles) -> pd.DataFrame:
    """The DICOM files' headers, which torchxrayvision tabulated and the PNG downloads lack."""
    headers = files.read(
        bundled_table(_HEADERS),
        {"name": "imageid", "tag": "View Position", "born": "Patient's Birth Date", "imaged": "Study Date"},
    )
    # Between two dates written YYYYMMDD, each completed year adds 10,000.
    ages = (pd.to_numeric(headers["imaged"]) - pd.to_numeric(headers["born"])) // 10_000
    headers = headers.assign(dicom_name=_dicom_names(headers["name"]), age=ages.astype("str"))
    return headers.drop(columns=["name", "born", "imaged"])


def _add_views(files: CorpusFiles, rows: pd.DataFrame, projections: pd.DataFrame | None) -> pd.DataFrame:
    if projections is not None:
        names = _dicom_names(projections["image_id"])
        sides = projections[["projection", "file", "row"]].assign(dicom_name=names)
        rows = left_join(rows, sides, "dicom_name")
        is_ap = (rows["projection"].str.lower() == "frontal") & (rows["tag"] == "AP")
        return rows.assign(view=rows["projection"].mask(is_ap, "AP"))
    # Where a study tags several films frontal, one of them is often its lateral.
    frontal = rows["tag"].isin(["PA", "AP"])
    view = rows["tag"].fillna("").mask(frontal & (frontal.groupby(rows["study_id"]).transform("sum") > 1), "")
    files.notices += count_rows(
        "unreliable_view",
        rows,
        view == "",
        "no view tag, or a frontal tag that another film of the study has too, so the view is unknown. "
        "Kaggle's indiana_projections.csv, put under the source, tells frontal from lateral for all.",
    )
    return rows.assign(view=view)


def _dicom_names(image_ids: pd.Series) -> pd.Series:
    """`CXR10_IM-0002-1001` is `10_IM-0002-1001` as a DICOM file. The first report doubles its number."""
    return image_ids.str.removeprefix("CXR").str.replace(r"^1_1_", "1_", regex=True)
