"""A tree of DICOM files, listed from their headers. No pixel is read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from curate.images.dicom_headers import FOR_PROCESSING, Header, read_header
from curate.images.limits import Unreadable
from curate.images.source import Source, SourceFile, walk_tar
from curate.progress import track

# Each column is named after its tag. The first two hold pseudonyms.
TAGS = {
    "patient_id": "PatientID",
    "study_id": "StudyInstanceUID",
    "view": "ViewPosition",
    "age": "PatientAge",
    "sex": "PatientSex",
    "manufacturer": "Manufacturer",
}
# What curate uses itself, and offers to no recipe.
INTERNAL = ["accession", "not_a_film"]
# A DICOM file may have any name, so only what is plainly something else goes unopened.
_OTHER_FILE = re.compile(r"\.(?:png|jpe?g|bmp|webp|csv|txt|json|xml|zip|tar|t?gz|bz2|xz)$", re.IGNORECASE)
_MOST_OF_A_SOLE_PATIENT = 50
_Versions = tuple[tuple[SourceFile, tuple[int, int]], ...]


def list_dicom(source: Source, *, in_tars: bool = True) -> pd.DataFrame:
    """`path` and a column for each of `TAGS` and `INTERNAL`, with "" where a file has none."""
    loose = [file for file in source.files if not _OTHER_FILE.search(file.path)]
    return _list(*(tuple((file, file.stat()) for file in files) for files in (loose, source.tars * in_tars)))


def names_one_patient(patients: pd.Series) -> bool:
    """Whether the files' IDs are the one that an anonymiser gave to all."""
    return len(patients) > _MOST_OF_A_SOLE_PATIENT and patients.nunique() == 1


def holds_dicom(source: Source) -> bool:
    """Whether a file outside any tar is a DICOM image. It stops at the first."""
    return any(_header(f) for f in source.files if not _OTHER_FILE.search(f.path))


@lru_cache(maxsize=1)
def _list(loose: _Versions, tars: _Versions) -> pd.DataFrame:
    """Remembered while no file changes, since a draft and then its build both ask."""
    rows, total = [], None if tars else len(loose)
    for path, header in track(_headers(loose, tars), "Reading DICOM headers", total, "files"):
        if header is not None:
            # A hospital's export also holds CT slices and PA films of hands, and no table sifts them.
            facts = replace(header, view="OTHER") if header.other_examination else header
            values = (getattr(facts, name) for name in (*TAGS, *INTERNAL))
            rows.append([path, *("" if value is None else str(value) for value in values)])
    table = pd.DataFrame(rows, columns=["path", *TAGS.values(), *INTERNAL], dtype="str")
    # Whoever has exported nothing but raw data means to use it.
    if not (table["not_a_film"] == "").any():
        table["not_a_film"] = table["not_a_film"].replace(FOR_PROCESSING, "")
    return table.sort_values("path", ignore_index=True)


def _headers(loose: _Versions, tars: _Versions) -> Iterator[tuple[str, Header | None]]:
    for file, _ in loose:
        yield file.path, _header(file)
    for tar, _ in tars:
        for member, _size, read in walk_tar(tar):
            if not _OTHER_FILE.search(member):
                yield f"{tar.path}/{member}", _header(read)


def _header(file: SourceFile | Callable[[], bytes]) -> Header | None:
    try:
        return read_header(file if isinstance(file, SourceFile) else file())
    except Unreadable:
        return Header()  # It keeps its row, and the build then counts it as unreadable and says why.
