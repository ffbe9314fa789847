"""What checking labels against their reports found."""

from typing import ClassVar, Literal

from pydantic import Field

from curate.evidence.base import Record, Summary

# Why a report was not read, in words.
SET_ASIDE = {"blank": "blank", "cross_reference": "only pointing elsewhere", "not_english": "not in English"}
# What only one of the two methods measures has no key in the other's JSON.
_IF_MEASURED = Field(default=None, exclude_if=lambda value: value is None)


class Tally(Record):
    """Of `checked` labels, `denied` positives were read as absent and `missed` negatives as present."""

    checked: int
    positives: int
    denied: int
    missed: int


class CheckedFinding(Tally):
    unsupported: int | None = _IF_MEASURED
    """By rules: the positives on which the report is silent or unsure."""
    held_out: Tally | None = _IF_MEASURED
    """By classifier: its own errors on the labels that physicians gave."""


class ReportsSummary(Summary):
    stage: ClassVar[str] = "reports"

    method: Literal["rules", "classifier"]
    checked_images: int
    held_out_images: int | None = _IF_MEASURED
    training_reports: int | None = _IF_MEASURED
    folds: int | None = _IF_MEASURED
    findings: dict[str, CheckedFinding]
    not_checked: tuple[str, ...] = ()
    """Labelled findings that the rules cannot read, or that have too few labels to teach the classifier."""
    images: int
    set_aside: dict[str, int]
    contradictions: int
    contradicted_images: int
