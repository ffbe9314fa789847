"""What a review is made of. The page, the packs and the database all hold these records."""

import unicodedata
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from curate.schema import ColumnName

REVIEW_FORMAT = 1
RANDOM, AUDIT, REPORTS = "random", "audit", "reports"
# `--next` draws whole films: those from which the most is expected, and some from all films alike.
EXPECTED, UNIFORM = "next", "uniform"
DEFINITE = ("agree", "disagree")
LONGEST_NAME, LONGEST_NOTE = 80, 2000

Answer = Literal["agree", "disagree", "unsure", "unreadable"]
Confidence = Literal["low", "medium", "high"]
Support = Literal["reader", "dataset", "both", "neither"]


def tidy_name(name: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(tidy) <= LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in tidy):
        raise ValueError(f"a name takes 1 to {LONGEST_NAME} printable characters")
    return tidy


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


Name = Annotated[str, AfterValidator(tidy_name)]
Labels = Annotated[dict[ColumnName, Annotated[int, Field(ge=0, le=1)]], Field(min_length=1)]
Identifier = Annotated[str, Field(pattern=r"^[0-9a-f]{16,64}$")]
Time = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.]{8,15}Z$")]
Pixels = Annotated[int, Field(gt=0, le=1_000_000)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Case(Record):
    """An image to be read. Readers know it only by `key`, which says nothing about why it was drawn."""

    key: Identifier
    image_id: str
    labels: Labels


class Draw(Record):
    """Why an image is a case. An image drawn for several reasons is still read once."""

    image_id: str
    sample: str
    finding: str
    given: int
    stratum_size: int


class Round(Record):
    """The sizes asked for when the sample was drawn or extended, and the labels that it was drawn from."""

    at: Time
    per_finding: int
    per_queue: int
    population: str


class Opinion(Record):
    """What a reader said about one image. `reading` is the findings as they see them, when they can tell."""

    id: Identifier
    at: Time
    answer: Answer
    reading: Labels | None = None
    other_findings: Annotated[tuple[Name, ...], Field(max_length=20)] = ()
    confidence: Confidence | None = None
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""
    width: Pixels | None = None
    height: Pixels | None = None
    full_resolution: bool | None = None
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    after_report: bool = False


class Verdict(Opinion):
    """An opinion as stored. `finding` is set when it answers for one label, as a table's row does.

    A full reading also covers the findings for which the image has no label.
    """

    image_id: str
    reader: Name
    labels: Labels
    finding: str | None = None
    via: Literal["page", "pack", "table", "simulation"]
    queued: bool = False
    simulated: bool

    @model_validator(mode="after")
    def _reading_fits_answer(self) -> Self:
        if (self.reading is not None) != (self.answer in DEFINITE):
            raise ValueError("agree and disagree come with a reading, and other answers without one")
        if self.reading is None:
            return self
        if not self.reading.keys() >= self.labels.keys():
            raise ValueError("a reading must cover the labels that were shown")
        changed = not self.reading.items() >= self.labels.items() or bool(self.other_findings)
        if self.finding is None and changed != (self.answer == "disagree"):
            raise ValueError("disagreeing changes or adds a finding, and agreeing does not")
        return self


class Undo(Record):
    """Takes a verdict back, so that the reader's earlier one on that image, if any, stands again."""

    id: Identifier
    at: Time
    verdict_id: Identifier


class ReportCheck(Record):
    """Whom the radiology report supports, in the eyes of the reader who gave the verdict."""

    id: Identifier
    at: Time
    verdict_id: Identifier
    supports: Support


class PageVerdict(Opinion):
    """`labels` are those that the reader judged, where they are not just those stored with the case."""

    case: Identifier
    labels: Labels | None = Field(default=None, exclude_if=lambda labels: labels is None)


class Journal(Record):
    """One reader's work as the page holds it: sent to the server as it grows, or saved from a pack."""

    verdicts: tuple[PageVerdict, ...] = ()
    undos: tuple[Undo, ...] = ()
    report_checks: tuple[ReportCheck, ...] = ()


class Imported(Record):
    """What one file added to the review, in cases: one reader's work on one image is one."""

    readers: list[str]
    simulated: bool
    added: int
    already_present: int
    undone: int = 0
    blank: int = 0
    unknown_images: int = 0
    """The rows of a table of readings whose images the dataset lacks."""
    warnings: list[str] = []
