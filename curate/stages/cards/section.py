"""What a section of the card is written against.

A section is two files. `sections/NAME.py` has `gather(section) -> dict | None`, which reads the curated
folder and returns the template's values, or None to leave the section out. `templates/card/NAME.md.j2`
turns them into Markdown under `###` headings, with the helpers of `markdown.py`. `CHAPTERS` in
`document.py` places it. `gather` also serves `curate compare`, so it writes nothing and draws nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import pandas as pd
from markupsafe import Markup

from curate.evidence.build import BuildSummary
from curate.privacy import Gated, gated
from curate.schema import Schema, Status
from curate.stages.cards.census import Census
from curate.stages.cards.markdown import first_sentence, image
from curate.stages.cards.profiles import sampled_from
from curate.stages.cards.radiographs import Strip
from curate.store import CuratedDataset, Evidence
from curate.store.evidence import Filed
from curate.vocabulary import is_paper, leading_findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_PREFIX = "figures/card-"
# In inches. A phone shows a narrow figure whole at a readable size, and scrolls a wide one.
NARROW, WIDE = 4.4, 6.4
Topic = Literal["label quality", "transfer", "bias"]

_LEDGER_COLUMNS = ("patient_id", "view", "age", "age_group", "sex", "split", "status", "detail")


class Severity(IntEnum):
    NOTE = 1  # Changes how a result should be read.
    CAUTION = 2  # Likely to distort a result unless the user allows for it.
    SERIOUS = 3  # Rules out a use that people would expect the dataset to have.


class Use(StrEnum):
    ANY = "any real study"
    TRAINING = "training"
    TESTING = "testing"
    ACCURACY = "claims of diagnostic accuracy"
    POOLING = "one score over all sources"
    UNTREATED = "claims about untreated patients"
    ELSEWHERE = "use elsewhere without a test there"
    PREVALENCE = "estimating prevalence or precision"


@dataclass(frozen=True)
class Rule:
    """A warning, declared once, in the module that tests for it. The verdicts and the manual follow."""

    severity: Severity
    name: str
    raised_when: str
    remedy: str
    """One sentence that names, between backticks, the command or option that answers the warning."""
    rules_out: tuple[Use, ...] = ()
    casts_doubt: bool = False
    """Whether it speaks against training and testing, so that what it does not rule out is not shown."""


note, caution, serious = (partial(Rule, severity) for severity in Severity)


@dataclass(frozen=True)
class Alert:
    rule: Rule
    text: str
    section: str
    about: Mapping[str, str] | None = None
    """A sentence for each finding that it concerns. None if it concerns them all."""

    def on(self, finding: str) -> str | None:
        return first_sentence(self.text) if self.about is None else self.about.get(finding)


@dataclass(frozen=True)
class Fact:
    """A short measured result for `curate compare`, which puts facts with the same label in one row."""

    topic: Topic
    label: str
    text: str
    finding: str | None
    # Whether it picks one finding out of all, and so is beside the point when the user has named theirs.
    extreme: bool = False

    def bears_on(self, finding: str | None) -> bool:
        return finding is None or (self.finding in (None, finding) and not self.extreme)


@dataclass(frozen=True)
class Gap:
    """A measurement that the card cannot show, and the command that would supply it."""

    what: str
    state: Literal["not measured", "out of date"]
    command: str
    needs_images: bool
    section: str


@dataclass(frozen=True)
class Drawing:
    path: str
    draw: Callable[["Figure"], None]
    height: float
    width: float = WIDE


@dataclass
class Sources:
    """What all sections of one card share, read once. Treat the tables as read-only."""

    _dataset: CuratedDataset
    with_data: bool = True
    with_reports: bool = True
    repo_id: str | None = None
    omissions: tuple[str, ...] = ()
    """Sentences on what an export leaves out."""

    @cached_property
    def dataset(self) -> Gated:
        """A card is passed on, so it reads through the gate."""
        return gated(self._dataset)

    @cached_property
    def ledger(self) -> pd.DataFrame:
        return self.dataset.ledger([*_LEDGER_COLUMNS, *self.dataset.schema.names])

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.dataset.rows()

    @cached_property
    def census(self) -> Census:
        return Census(self.rows, self.dataset.schema, self.dataset.settings.uncertain)

    @cached_property
    def leading(self) -> list[str]:
        positives = {name: int(self.census.positive[name].sum()) for name in self.census.findings}
        return leading_findings(positives, self.dataset.schema.normal)

    @cached_property
    def restricted(self) -> bool:
        return not self.dataset.manifest.about.licence.shareable

    @cached_property
    def unfiltered(self) -> int:
        """How many images the dataset would have without its filters, at most."""
        settings = self.dataset.settings
        filtered = self.conditions or settings.one_per_patient
        return len(self.rows) + (int((self.ledger["status"] == Status.FILTERED).sum()) if filtered else 0)

    @cached_property
    def whole(self) -> str:
        """What the source table is, so that no figure of a sample passes for the corpus's."""
        return "sample" if sampled_from(self.dataset.manifest, self.unfiltered) else "corpus"

    @property
    def conditions(self) -> dict[str, str]:
        """Each condition of `--where` as the card may show it, by its `detail` in the ledger."""
        return self.dataset.conditions

    @cached_property
    def shorter_side(self) -> str:
        """The stored images' size in words. Small files are not enlarged, so the setting only bounds it."""
        build = self.dataset.evidence(BuildSummary)
        sides = build.summary.shorter_side if build and not build.out_of_date else None
        if not sides:
            return f"at most {self.dataset.settings.size} px"
        if sides.min == sides.max:
            return f"{sides.max} px"
        return f"{sides.min} to {sides.max} px (median {sides.median})"


@dataclass
class Section:
    name: str
    sources: Sources
    alerts: list[Alert] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    strips: list[Strip] = field(default_factory=list)
    # The files that this section's figures come from, which the card lists.
    files_read: set[str] = field(default_factory=set)

    @property
    def dataset(self) -> Gated:
        return self.sources.dataset

    @property
    def schema(self) -> Schema:
        return self.dataset.schema

    @property
    def its_findings(self) -> str:
        return "the six labels" if is_paper(self.schema) else "the findings"

    def title(self, finding: str) -> str:
        return self.schema.title(finding)

    @property
    def leading(self) -> list[str]:
        """The labelled findings that the card shows at once, in the schema's order. It folds the rest."""
        return self.sources.leading

    @property
    def ledger(self) -> pd.DataFrame:
        self.files_read.add("ledger.parquet")
        return self.sources.ledger

    @property
    def rows(self) -> pd.DataFrame:
        """The `unbalanced` config, with `split` and `status`."""
        self.files_read.add("data/")
        return self.sources.rows

    @property
    def census(self) -> Census:
        """`rows`, ready to count."""
        self.files_read.add("data/")
        return self.sources.census

    @property
    def restricted(self) -> bool:
        """Whether the licence forbids sharing, so that the card may hold no image, ID or report text."""
        return self.sources.restricted

    @property
    def shows_ids(self) -> bool:
        """Those of the user's own data can hold a name or a hospital number."""
        return not self.restricted and not self.dataset.own

    @property
    def shows_radiographs(self) -> bool:
        return not self.restricted and not self.dataset.settings.labels_only

    def evidence(
        self, kind: type[Filed], what: str, command: str, *, needs_images: bool = False
    ) -> Evidence[Filed] | None:
        """A stage's evidence, if it is current. If not, the card says so in this section's place.

        `what` names the measurement ("Label audit"), and `command` takes it ("curate audit DATASET").
        """
        found = self.dataset.evidence(kind)
        if found and not found.out_of_date:
            self.files_read.add(f"evidence/{found.name}/")
            return found
        self.missing(what, command, out_of_date=found is not None, needs_images=needs_images)
        return None

    def runs(
        self, kind: type[Filed], what: str, command: str, *, needs_images: bool = False
    ) -> list[Evidence[Filed]]:
        """As `evidence`, for the current runs among those filed as `stage/RUN`."""
        found = self.dataset.evidence_runs(kind)
        current = [run for run in found if not run.out_of_date]
        self.files_read.update(f"evidence/{run.name}/" for run in current)
        if not current:
            self.missing(what, command, out_of_date=bool(found), needs_images=needs_images)
        return current

    def missing(
        self, what: str, command: str, *, out_of_date: bool = False, needs_images: bool = False
    ) -> None:
        state: Literal["not measured", "out of date"] = "out of date" if out_of_date else "not measured"
        lacks_images = needs_images and self.dataset.settings.labels_only
        self.gaps.append(Gap(what, state, command, lacks_images, self.name))

    def warn(self, rule: Rule, text: str, about: Iterable[str] | None = None) -> None:
        """Offer the opening screen one or two plain sentences: the figure, then what it means for the user.

        Raise a rule once, for all the findings that it applies to. The most severe warnings are shown first.
        `about` names those findings for the verdicts, and may map each to a sentence of its own.
        """
        if about is not None and not isinstance(about, Mapping):
            about = dict.fromkeys(about, first_sentence(text))
        self.alerts.append(Alert(rule, text, self.name, about))

    def fact(
        self, topic: Topic, label: str, text: str, *, finding: str | None = None, extreme: bool = False
    ) -> None:
        """Give `curate compare` a cell. One about a single finding is folded away, but for `--finding`."""
        self.facts.append(Fact(topic, label, text, finding, extreme))

    def figure(
        self,
        name: str,
        alt: str,
        draw: Callable[["Figure"], None],
        *,
        height: float = 3.0,
        width: float = WIDE,
    ) -> Markup:
        """Return the Markdown of a figure, which `draw` later puts on a blank one in the card's style.

        `alt` says what the figure shows, main result included. Sizes are in inches, and colours are in
        `figures.py`. A `partial` of plain values is drawn again only when they change.
        """
        path = f"{FIGURE_PREFIX}{self.name}-{name}.png".replace("_", "-")
        self.drawings.append(Drawing(path, draw, height, width))
        return image(path, alt)

    def strip(
        self,
        name: str,
        alt: str,
        shown: tuple[str, ...],
        *,
        mean_of: tuple[str, ...] = (),
        less: tuple[str, ...] = (),
    ) -> Markup:
        """As `figure`, for images of the dataset. Ask `shows_radiographs` first."""
        path = f"{FIGURE_PREFIX}{self.name}-{name}.jpg".replace("_", "-")
        self.strips.append(Strip(path, shown, mean_of, less))
        return image(path, alt)
