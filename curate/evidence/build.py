"""What a build measured."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from curate.evidence.base import Record, Summary
from curate.schema import Notice

# A table beside the summary: `image_id` and `treatment`, for the whole corpus, where it labels any.
TREATMENTS = "treatments"
# A merge's table of the same columns, for the images whose source does not label a treatment.
TREATMENTS_UNKNOWN = "treatments_unknown"


@dataclass(frozen=True)
class Check:
    table: str
    rule: str
    passed: bool
    rows: int
    failing: int = 0
    examples: tuple[str, ...] = ()


class Balancing(Record):
    """The counts are of rows of the normal class, and are 0 where balancing did not run."""

    method: str
    applied: bool
    reason: str | None
    majority_ratio: float
    before: int = 0
    after: int = 0
    target: int = 0
    other_rows: int = 0
    other_rows_removed: int = 0
    reached_ratio: float = 0.0
    blocks: int = 0


class Corrections(Record):
    applied: int
    simulated: int


class Sides(Record):
    min: int
    median: int
    max: int


class BuildSummary(Summary):
    stage: ClassVar[str] = "build"

    flow: dict[str, int] = Field(default_factory=dict)
    notices: list[Notice]
    validation: list[Check]
    balance: Balancing
    corrections: Corrections = Corrections(applied=0, simulated=0)
    pruned: dict[str, int] = Field(default_factory=dict)
    """Rows by why they went: an issue of the audit's image checks, `doubted` or `listed`."""
    shorter_side: Sides | None = None
    validation_from_train: bool = False
    """Whether the official split has no validation part, so that the patient hash took one from train."""
