"""What `curate evaluate` measured of one of the user's models."""

from typing import ClassVar, Literal

from pydantic import Field

from curate.evidence.base import Summary
from curate.evidence.benchmark import Interval, Shortfall

# Where the thresholds came from: a rule on the validation split, the predictions, `--threshold`, or nowhere.
ThresholdSource = Literal["validation", "file", "given", "none"]


class EvaluationSummary(Summary):
    """It holds totals and the model's name, and nothing of where the file lay."""

    stage: ClassVar[str] = "evaluate"

    model: str
    predictions_sha256: str
    dataset: str
    split: str
    images: int
    """Those that were scored."""
    missing_images: int
    unknown_images: int
    thresholds: ThresholdSource
    threshold_source: str
    """In words that read on from "the threshold was"."""
    threshold_values: dict[str, float] = Field(default_factory=dict)
    """By finding, where it has just one."""
    in_training: int = 0
    """Images left out because the model saw them or their patients."""
    unit: str = "image"
    reference: str = "the dataset's labels"
    findings: list[str]
    """Those that were scored."""
    normal: str | None
    macro: dict[str, Interval]
    """By metric."""
    comparisons: int
    warnings: list[Shortfall]
    notes: list[str]
    """What was not scored, and why."""
    compared_with: dict[str, str]
    """By model, the hash of the predictions that the `differences` table sets against these."""
