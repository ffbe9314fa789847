"""What a benchmark run measured."""

from typing import ClassVar, Literal

from pydantic import ConfigDict, Field

from curate.evidence.base import Figure, Record, Summary
from curate.evidence.subgroups import StoredSubgroup

FORMAT_VERSION = 1
# Stands in a finding's place for the mean over findings.
MACRO = "macro"
UNDERDIAGNOSIS = "underdiagnosis"
# A figure that rests on fewer patients than this, with or without the finding, is marked.
FEW_PATIENTS = 10
# With fewer patients than this on either side, a finding is not tested.
FEWEST_TO_TEST = 5
# The one reason for leaving a finding out that is not its rarity.
NOT_LABELLED = "that corpus has no such label"
# What a warning sets a figure against: the model's own test split, or the other patients.
Contrast = Literal["shift", "subgroup"]


class Interval(Record):
    value: Figure
    low: Figure
    high: Figure


class RunDataset(Record):
    name: str
    recipe: str
    fingerprint: str
    synthetic: bool
    images: dict[str, int]
    """By split."""


class Cell(Record):
    """One model, trained on one dataset and tested on one."""

    model: str
    train: str
    test: str


class MacroCell(Cell):
    """Its other fields are the macro figures that could be measured: `auroc`, `drop_auroc` and the like."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Interval]


class TransferFigure(Cell):
    finding: str
    metric: str
    value: Figure
    low: Figure
    high: Figure
    n: int
    prevalence: Figure


class SourceFigure(Record):
    dataset: str
    metric: str
    value: Figure
    low: Figure
    high: Figure
    n: int


class SourceResult(Record):
    """How well a model names the dataset that an image came from."""

    model: str
    datasets: list[str]
    views: dict[str, dict[str, int]]
    """By split, the images of each view that every dataset gave."""
    views_matched: bool = True
    chance: float
    accuracy: Interval
    few: bool
    confusion: list[list[int]]
    metrics: list[SourceFigure]


class Shortfall(Cell):
    """A warning that models do worse on another dataset or for a subgroup, with its clearest test."""

    kind: Contrast
    subgroup: StoredSubgroup
    finding: str
    metric: str
    adjusted_p: Figure = float("nan")
    models: list[str]
    message: str


class SmallCount(Record):
    dataset: str
    split: str
    finding: str
    patients: int


class LeftOut(Record):
    train: str
    test: str
    finding: str
    scope: str = Field(alias="from")
    where: str
    reason: str


class RunSummary(Record):
    run: str
    version: str
    protocol: str
    method: str
    initialisation: str
    device: str
    size: int
    models: list[str]
    datasets: list[RunDataset]
    macro: list[MacroCell]
    source_classifier: SourceResult | None
    comparisons: int
    warnings: list[Shortfall]
    small_counts: list[SmallCount]
    left_out: list[LeftOut]
    notes: list[str]
    findings: list[str]
    """Those that the datasets share, in the order of the models' outputs."""
    normal: str | None
    unshared: dict[str, list[str]] = Field(default_factory=dict)
    """By dataset, its findings that another lacks."""
    folds: int | None = None
    """How many, if the figures are cross-validated."""
    weights: dict[str, str] = Field(default_factory=dict)
    """By model, what it started from: timm's name with its tag, or the seed of random ones."""
    intervals: Literal["percentile", "score"] = "score"
    """Plain percentiles of the resamples are too narrow on few patients."""


class BenchmarkSummary(RunSummary, Summary):
    """A run as one `dataset` keeps it, with only the warnings that concern it."""

    stage: ClassVar[str] = "benchmark"

    benchmark_format: int = FORMAT_VERSION
    dataset: str
    transfer: list[TransferFigure]
