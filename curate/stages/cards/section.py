"""What a section of the card is written against.

A section is two files. `sections/NAME.py` has the `Section` of that name: its `gather` reads the curated
folder and returns the template's values, and its decorated methods are its warnings (see `rules.py`).
`templates/card/NAME.md.j2` turns the values into Markdown under `###` headings, with the helpers of
`markdown.py`. Users keep edited copies of the templates, so a value keeps its name and its shape. `CHAPTERS`
in `document.py` places the section. It also serves `curate compare`, so it writes nothing and draws nothing.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import pandas as pd
from markupsafe import Markup
from pydantic import Field

from curate.stages.cards.census import Census
from curate.stages.cards.markdown import image
from curate.stages.cards.radiographs import Strip
from curate.stages.cards.rules import Alert, Rule
from curate.stages.cards.sources import Sources
from curate.store import Evidence
from curate.store.evidence import Filed
from curate.vocabulary import MOST_LEADING
from curate.wording import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_PREFIX = "figures/card-"
# In inches. A phone shows a narrow figure whole at a readable size, and scrolls a wide one.
NARROW, WIDE = 4.4, 6.4
Topic = Literal["label quality", "transfer", "bias"]
Values = dict[str, object]
Row = TypeVar("Row")


@dataclass(frozen=True)
class Fact:
    """A short measured result for `curate compare`, which puts facts with the same label in one row."""

    topic: Topic
    label: str
    text: str
    finding: str | None
    # Whether it picks one finding out of all, and so is beside the point when the user has named theirs.
    extreme: Annotated[bool, Field(exclude=True)] = False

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


class Section:
    def __init__(self, name: str, sources: Sources) -> None:
        self.name, self.sources, self.dataset = name, sources, sources.dataset
        self.schema = self.dataset.schema
        self.manifest, self.settings = self.dataset.manifest, self.dataset.settings
        self.facts: list[Fact] = []
        self.gaps: list[Gap] = []
        self.drawings: list[Drawing] = []
        self.strips: list[Strip] = []
        # The files that this section's figures come from, which the card lists.
        self.files_read: set[str] = set()
        self.values = self.gather()
        self.alerts = [
            Alert(rule, name, said) if isinstance(said, str) else Alert(rule, name, *said)
            for rule in ([] if self.values is None else self.rules())
            for said in rule.test(self)
        ]

    def gather(self) -> Values | None:
        """None leaves the section out. Its warnings are tested after this, on what it has kept."""
        raise NotImplementedError

    @classmethod
    def rules(cls) -> list[Rule]:
        return [member for member in vars(cls).values() if isinstance(member, Rule)]

    def title(self, finding: str) -> str:
        return self.schema.title(finding)

    def titles(self, findings: Iterable[str], most: int) -> str:
        return listed(map(self.title, findings), most)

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
    def shows_ids(self) -> bool:
        """Those of the user's own data can hold a name or a hospital number."""
        return not self.sources.restricted and not self.dataset.own

    @property
    def shows_radiographs(self) -> bool:
        return not self.sources.restricted and not self.settings.labels_only

    def foremost(self, findings: Collection[str]) -> Collection[str]:
        """Of some findings, as many as a card shows at once: the leading ones, and then the commonest."""
        if len(findings) <= MOST_LEADING:
            return findings
        positive = self.census.positive
        by_weight = sorted(findings, key=lambda name: (name not in self.leading, -positive[name].sum()))
        return [name for name in findings if name in by_weight[:MOST_LEADING]]

    def shown_and_folded(
        self, rows: Mapping[str, Row], shown: Collection[str] | None = None
    ) -> tuple[list[Row], list[Row]]:
        """Divide rows, given by finding. Those of the leading findings are shown, and any row of totals."""
        folded = set(self.schema.names) - set(self.leading if shown is None else shown)
        return [rows[name] for name in rows if name not in folded], [
            rows[name] for name in rows if name in folded
        ]

    def current(self, kind: type[Filed]) -> Evidence[Filed] | None:
        """A stage's evidence, if it is current. The card then lists it among this section's sources."""
        if found := self.sources.current(kind):
            self.files_read.add(f"evidence/{found.name}/")
        return found

    def evidence(
        self, kind: type[Filed], what: str, command: str, *, needs_images: bool = False
    ) -> Evidence[Filed] | None:
        """As `current`, but without it the card says so in this section's place.

        `what` names the measurement ("Label audit"), and `command` takes it ("curate audit DATASET").
        """
        if not (found := self.current(kind)):
            self.missing(
                what, command, out_of_date=bool(self.dataset.evidence(kind)), needs_images=needs_images
            )
        return found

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
        lacks_images = needs_images and self.settings.labels_only
        self.gaps.append(Gap(what, state, command, lacks_images, self.name))

    def fact(
        self, topic: Topic, label: str, text: str, *, finding: str | None = None, extreme: bool = False
    ) -> None:
        """Give `curate compare` a cell. One about a single finding is folded away, but for `--finding`."""
        self.facts.append(Fact(topic, label, text, finding, extreme))

    def figure(
        self, name: str, alt: str, draw: Callable[["Figure"], None], height: float, width: float = WIDE
    ) -> Markup:
        """Return the Markdown of a figure, which `draw` later puts on a blank one in the card's style.

        `alt` says what the figure shows, main result included. Sizes are in inches, and colours are in
        `figures.py`. A `partial` of plain values is drawn again only when they change.
        """
        path = f"{FIGURE_PREFIX}{self.name}-{name}.png".replace("_", "-")
        self.drawings.append(Drawing(path, draw, height, width))
        return image(path, alt)

    def strip(self, name: str, alt: str, shown: tuple[str, ...], **means: tuple[str, ...]) -> Markup:
        """As `figure`, for images of the dataset. Ask `shows_radiographs` first."""
        path = f"{FIGURE_PREFIX}{self.name}-{name}.jpg".replace("_", "-")
        self.strips.append(Strip(path, shown, **means))
        return image(path, alt)
