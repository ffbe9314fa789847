"""What a comparison holds. `curate.compare` returns it as JSON."""

import math
from dataclasses import dataclass, field

from pydantic import BaseModel

from curate.stages.cards.section import Fact
from curate.store import BuildSettings
from curate.store.about import Licence


def or_none(figure: float) -> float | None:
    return None if math.isnan(figure) else figure


class Found(BaseModel):
    images: int
    prevalence: float


class Candidate(BaseModel):
    name: str
    title: str
    recipe: str
    fingerprint: str
    synthetic: bool
    settings: BuildSettings
    shorter_side: str | None
    images: int
    patients: int
    splits: dict[str, int]
    population: int
    findings: dict[str, Found | None]
    """Those that are compared; None for one that this dataset does not label."""
    not_shared: list[str]
    """Its other findings, which some dataset of the comparison lacks."""
    female: float | None
    median_age: float | None
    age_groups: dict[str, float | None]
    labeller: str
    licence: Licence
    facts: list[Fact]
    missing: list[dict[str, str]]
    warnings: list[dict[str, str]]
    verdicts: list[dict[str, str]]
    """Those of its card, which are about the whole of it."""
    built_without: list[str]
    """The compared findings that it was not asked for, and which its corpus may well label."""


class Matches(BaseModel):
    images: int
    patients: int
    train_patients: int
    test_patients: int
    uncertain: int


class Transfer(BaseModel):
    train: str
    test: str
    model: str
    run: str
    value: float | None
    low: float | None
    high: float | None
    few: bool


class Likeness(BaseModel):
    """How a candidate stands to the dataset of `--for`."""

    distances: dict[str, float | None]
    """For what that dataset records. None where the candidate does not, which the mean counts as 1."""
    distance: float | None
    enough: list[str]
    """The diseases for which it has enough matching patients to train on."""
    not_labelled: list[str]
    transfer: Transfer | None


class Ranked(Matches):
    rank: int | None = None
    """None where nothing matches."""
    name: str
    reason: str
    likeness: Likeness | None = None


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    rows: list[list[str]]
    details: list[list[str]] = field(default_factory=list)
    """Further rows, which a page folds away."""


class Comparison(BaseModel):
    need: str | None
    finding: str | None
    titles: dict[str, str]
    """Of the findings that are compared, those to show first at the front."""
    notes: list[str]
    """What the vocabulary says to beware of in those findings."""
    ranking: list[Ranked]
    ranking_rule: str
    mine: str | None = None
    """The dataset of `--for`, which comes first among `datasets`."""
    cannot_know: list[str] = []
    cautions: list[str]
    datasets: list[Candidate]
    transfer: list[Transfer]
    tables: dict[str, Table] = {}
