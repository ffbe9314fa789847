"""The choices of an evaluation, each the `curate evaluate` flag of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from curate.errors import UsageError, require_choice
from curate.measure.image_names import UNITS
from curate.measure.planning import AUROC_WIDTH
from curate.measure.thresholds import ThresholdRule
from curate.schema import SPLITS

EVERY_SPLIT = "all"


@dataclass(frozen=True)
class Options:
    split: str = "test"
    by: str | Sequence[str] | None = None
    unit: str | None = None
    threshold: ThresholdRule | None = None
    prevalence: float | None = None
    precision: float = AUROC_WIDTH
    reference: str | Path | None = None

    def __post_init__(self) -> None:
        require_choice("--split", self.split, (*SPLITS, EVERY_SPLIT))
        if self.unit is not None:
            require_choice("--unit", self.unit, UNITS)
        for option, value in (("--prevalence", self.prevalence), ("--precision", self.precision)):
            if value is not None and not 1e-6 <= value < 1:
                raise UsageError(f"{option} must lie between 0 and 1, as 0.05 does for 5%; got {value}.")
        if self.has_rule and self.split == "validation":
            raise UsageError(
                "--threshold applies its rule to the validation split, so that split cannot be scored too. "
                "Choose another --split, or give --threshold a number."
            )

    @property
    def has_rule(self) -> bool:
        return self.threshold is not None and self.threshold.kind != "number"
