"""What a DICOM file's header says of the examination. Its identifiers leave here only as pseudonyms."""

import hashlib
import io
import re
import warnings
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

from curate.images.limits import Unreadable
from curate.images.source import SourceFile
from curate.images.views import view_of
from curate.schema import OLDEST_AGE, SEXES

if TYPE_CHECKING:
    from pydicom import Dataset

# Its warnings about malformed tags quote their values, which may identify a patient.
warnings.filterwarnings("ignore", module="pydicom")

_PREAMBLE = 128
# A file without a preamble opens with its lowest tag, in group 2 or 8, and then that tag's type or length.
_BARE = re.compile(rb"([\x02\x08]\0.[\0\x01]|\0\x08[\0\x01].)([A-Z]{2}|.\0\0\0)", re.DOTALL)
# DICOM PS3.16, CID 4010, in SNOMED CT and in the SNOMED RT of older equipment.
_VIEW_CODES = {
    **dict.fromkeys(["272479007", "R-10214", "R-40888"], "PA"),
    **dict.fromkeys(["399348003", "R-10206"], "AP"),
    **dict.fromkeys(["399067008", "R-102CD", "399198007", "R-10232", "399173006", "R-10236"], "LATERAL"),
}
_SAYS_NOTHING = re.compile(
    r"|0+|x+|anon(ym(ous|i[sz]ed)?)?|unknown|none|null|n/?a|removed|\W+", re.IGNORECASE
)
# Of the defined terms for Modality (PS3.3 C.7.3.1.1.1) and Body Part Examined (PS3.16, annex L).
_OTHER_MODALITY = re.compile(r"CT|MR|US|NM|PT|MG|XA|RF|PX|IO|BMD")
_OTHER_PART = re.compile(
    r"SKULL|HEAD|NECK|[CTLS]?SPINE|ABDOMEN|PELVIS|HIP|BREAST|SHOULDER|EXTREMITY"
    r"|ARM|HUMERUS|ELBOW|FOREARM|WRIST|HAND|FINGER|THUMB|LEG|FEMUR|KNEE|ANKLE|FOOT|TOE"
)
# C.8.6.1: a scanned document and a drawing. The other conversion types may be of a film.
_NO_FILM_CONVERSION = ("SD", "DRW")
_NO_FILM_MODALITY = re.compile(r"DOC|SR|KO|PR|SEG|ECG|XC|ES|GM|SM|OP|RT\w+")
_NO_FILM_TYPE = re.compile(r"SCREEN ?(SAVE|SHOT)|DOSE|REPORT|PROTOCOL|LOCALIZER")
_NO_FILM_SERIES = re.compile(
    r"\b(form|request|requisition|referral|consent|report|protocol|document|paperwork|dose|screen ?save)s?\b",
    re.IGNORECASE,
)
# PS3.4 B.5: the "for processing" classes of digital, mammographic and intra-oral X-ray.
_RAW_CLASS = re.compile(r"1\.2\.840\.10008\.5\.1\.4\.1\.1\.1\.[123]\.1")
_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"
FOR_PROCESSING = "raw detector data (FOR PROCESSING), not meant to be viewed"
_PER_YEAR = {"": 1, "Y": 1, "M": 12, "W": 52, "D": 365}


@dataclass(frozen=True)
class Header:
    """None stands for a tag that is absent, empty or a placeholder such as `ANONYMOUS`."""

    patient_id: str | None = None
    study_id: str | None = None
    view: str | None = None
    age: int | None = None
    sex: str | None = None
    manufacturer: str | None = None
    other_examination: bool = False
    """Whether the tags say that it is of another modality or body part."""
    accession: str | None = None
    not_a_film: str | None = None
    """What the file is, if it is no picture of a patient that a radiologist would read."""
    burned_in: bool = False
    """Whether the tags say that identifying text is in the pixels."""


def read_header(file: SourceFile | bytes) -> Header | None:
    """Read up to the pixels. None if the file is not DICOM, or holds no image, as a DICOMDIR or a report.

    Raises `Unreadable` if the file cannot be opened or its header is damaged.
    """
    with io.BytesIO(file) if isinstance(file, bytes) else file.open() as stream:
        if not is_dicom(stream.read(_PREAMBLE + 4)):
            return None
        try:
            tags = read_tags(stream, pixels=False)
            return header_of(tags) if "Rows" in tags else None
        except Exception as error:  # pydicom raises many unrelated types for a bad file.
            raise Unreadable(f"its DICOM header is damaged ({type(error).__name__})") from error


def is_dicom(start: bytes) -> bool:
    return b"DICM" in (start[:4], start[_PREAMBLE : _PREAMBLE + 4]) or bool(_BARE.match(start))


def read_tags(stream: IO[bytes], *, pixels: bool) -> "Dataset":
    import pydicom

    stream.seek(0)
    if stream.read(4) == b"DICM":  # The preamble alone was cut off.
        stream = io.BytesIO(stream.read())
    stream.seek(0)
    return pydicom.dcmread(stream, force=True, stop_before_pixels=not pixels)


def header_of(tags: "Dataset") -> Header:
    age, sex = _age(tags), text(tags, "PatientSex").upper()
    return Header(
        patient_id=pseudonym("patient", text(tags, "PatientID")),
        study_id=pseudonym("study", text(tags, "StudyInstanceUID")),
        view=_view(tags),
        age=age if age is not None and 0 <= age <= OLDEST_AGE else None,
        sex=sex if sex in SEXES else None,
        manufacturer=text(tags, "Manufacturer") or None,
        other_examination=bool(
            _OTHER_MODALITY.fullmatch(text(tags, "Modality").upper())
            or _OTHER_PART.fullmatch(text(tags, "BodyPartExamined").upper())
        ),
        accession=accession_pseudonym(text(tags, "AccessionNumber")),
        not_a_film=_not_a_film(tags),
        burned_in=text(tags, "BurnedInAnnotation").upper() == "YES",
    )


def text(tags: "Dataset", name: str) -> str:
    return str(tags.get(name) or "").strip("\0 ")


def pseudonym(kind: str, identifier: str) -> str | None:
    """The same on every machine, so that splits are. It thus has no secret, and a guess can be checked."""
    if _SAYS_NOTHING.fullmatch(identifier):
        return None
    return f"{kind}-{hashlib.sha256(f'curate {kind} {identifier}'.encode()).hexdigest()[:16]}"


def accession_pseudonym(number: str) -> str | None:
    """Case and leading zeros do not count, since a spreadsheet drops the zeros."""
    return pseudonym("accession", number.upper().lstrip("0"))


def _not_a_film(tags: "Dataset") -> str | None:
    kind, modality = text(tags, "SOPClassUID"), text(tags, "Modality").upper()
    if text(tags, "PresentationIntentType").upper() == "FOR PROCESSING" or _RAW_CLASS.fullmatch(kind):
        return FOR_PROCESSING
    if text(tags, "ConversionType").upper() in _NO_FILM_CONVERSION:
        return "a scanned document or a drawing, not a radiograph"
    if _NO_FILM_MODALITY.fullmatch(modality):
        return f"of the modality {modality}, not a radiograph"
    # Real films are saved as secondary captures too, so such a file needs a second sign.
    captured = (kind.startswith(_SECONDARY_CAPTURE) or modality == "OT") and _view(tags) is None
    if _NO_FILM_TYPE.search(text(tags, "ImageType").upper()) or (
        captured and _NO_FILM_SERIES.search(text(tags, "SeriesDescription").replace("_", " "))
    ):
        return "a captured form, report or screen, not a radiograph"
    return None


def _view(tags: "Dataset") -> str | None:
    position = text(tags, "ViewPosition")
    if view := view_of(position):
        return view
    stated = [position]
    for code in tags.get("ViewCodeSequence") or ():
        stated.append(text(code, "CodeMeaning"))
        if view := _VIEW_CODES.get(text(code, "CodeValue")) or view_of(stated[-1]):
            return view
    # `frontal` leaves open whether it is PA or AP.
    is_unstated = all(_SAYS_NOTHING.fullmatch(each) or each.lower() == "frontal" for each in stated)
    return None if is_unstated else "OTHER"


def _age(tags: "Dataset") -> int | None:
    stated = re.fullmatch(r"(\d+)([YMWD]?)", text(tags, "PatientAge").upper())
    # An infant's age is given in months, weeks or days, and 000Y is what anonymisers leave.
    if stated and (int(stated[1]) or stated[2] not in ("", "Y")):
        return int(stated[1]) // _PER_YEAR[stated[2]]
    born, studied = text(tags, "PatientBirthDate"), text(tags, "StudyDate")
    # They also set both dates to one day.
    if re.fullmatch(r"\d{8}", born) and re.fullmatch(r"\d{8}", studied) and born != studied:
        return (int(studied) - int(born)) // 10_000
    return None
