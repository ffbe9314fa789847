"""What readers made of the labels. Where a row is about every finding together, its `finding` is `all`."""

from typing import ClassVar, Literal

from pydantic import Field

from curate.evidence.base import Record, Summary

ALL = "all"
Direction = Literal["doubtful_positive", "possibly_missed"]


class Rate(Record):
    """A share with its 95% interval, or None throughout if nothing was judged."""

    rate: float | None
    low: float | None
    high: float | None


# These repeat the fields of `Rate`, as inheriting them would move the columns of users' tables.
class ErrorRate(Record):
    finding: str
    positives: int
    """How many positive labels the sample stands for."""
    judged: int
    rate: float | None
    low: float | None
    high: float | None


class HitRate(Record):
    queue: str
    direction: Direction
    finding: str
    judged: int
    rate: float | None
    low: float | None
    high: float | None


class Agreement(Record):
    reader: str
    finding: str
    agreed: int
    judged: int
    unsure: int
    unreadable: int
    rate: float | None
    low: float | None
    high: float | None


class ReaderPair(Record):
    sample: str
    reader: str
    other_reader: str
    finding: str
    differed: int
    judged: int
    rate: float | None
    low: float | None
    high: float | None
    kappa: float | None


class Reader(Record):
    reader: str
    images: int
    reduced_images: int
    median_seconds: float | None
    error_rate: Rate


class Change(Record):
    """What a rejected label gave way to. None stands for nothing: a plain removal, or a plain addition."""

    old: str | None = Field(validation_alias="from", serialization_alias="from")
    new: str | None = Field(validation_alias="to", serialization_alias="to")
    count: int


class ReportSides(Record):
    """Verdicts by whom the report supported."""

    after_disagreeing: dict[str, int]
    after_agreeing: dict[str, int]
    given_after_report: int


class CorrectedFinding(Record):
    finding: str
    added: int
    removed: int
    train: int
    validation: int
    test: int


class CorrectionCounts(Record):
    labels: int
    images: int
    simulated: bool
    fewest_readers: int | None
    queued_outside_train: int
    by_sample: dict[str, int]
    by_finding: list[CorrectedFinding]
    estimated: list[CorrectedFinding] = Field(default_factory=list)
    """Labels of unread films that a model of the readers changed. No other field counts them."""


class StoredCorrections(CorrectionCounts):
    built_in: bool


class ReviewSummary(Summary):
    stage: ClassVar[str] = "review"

    simulated: bool
    simulated_left_out: int
    verdicts: int
    images_drawn: int
    images_read: int
    dataset_changed: bool
    readers: list[Reader]
    agreement: list[Agreement]
    error_rates: list[ErrorRate]
    queues: list[HitRate]
    agreement_outside_sample: list[Agreement]
    between_readers: list[ReaderPair]
    fleiss_kappa: float | None
    changes: list[Change]
    reports: ReportSides
    corrections: StoredCorrections
    corrections_sha256: str | None
    """Of the corrections that the dataset had been built with."""
    former_findings: list[str] = Field(default_factory=list)
    """Findings that readers judged and the dataset no longer has. No figure counts them."""
