"""How a corpus's labels agree with those that a panel of radiologists published."""

from typing import ClassVar

from curate.evidence.base import Record, Summary


class Share(Record):
    """`count` of `total`, with a 95% interval. The three figures are None where `total` is 0."""

    count: int
    total: int
    value: float | None = None
    low: float | None = None
    high: float | None = None


class Agreement(Record):
    precision: Share
    sensitivity: Share
    specificity: Share
    kappa: float | None
    question: str = ""
    """What the panel was asked to look for, in its own words."""
    together: tuple[str, ...] = ()
    """The findings that count as one, where the question covers several."""


class Publication(Record):
    authors: str
    title: str
    url: str


class ExpertLabelsSummary(Summary):
    stage: ClassVar[str] = "expert_labels"

    source: Publication
    views: tuple[str, ...]
    images: int
    findings: dict[str, Agreement]
    no_finding_contradicted: Share
    of_whole_corpus: bool = False
    """Whether every image that the panel read is counted, in the download or not."""
