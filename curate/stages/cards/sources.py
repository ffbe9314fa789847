"""What a card is written from."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from curate.evidence.build import BuildSummary
from curate.privacy import Gated, gated
from curate.schema import Status
from curate.stages.cards.census import Census
from curate.stages.cards.profiles import Profile, sampled_from
from curate.store import CuratedDataset, Evidence
from curate.store.evidence import Filed
from curate.vocabulary import leading_findings

_LEDGER_COLUMNS = ("patient_id", "view", "age", "age_group", "sex", "split", "status", "detail")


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
        """Whether the licence forbids sharing, so that the card may hold no image, ID or report text."""
        return not self.dataset.manifest.about.licence.shareable

    @cached_property
    def unfiltered(self) -> int:
        """How many images the dataset would have without its filters, at most."""
        settings = self.dataset.settings
        filtered = self.dataset.conditions or settings.one_per_patient
        return len(self.rows) + (int((self.ledger["status"] == Status.FILTERED).sum()) if filtered else 0)

    @cached_property
    def sampled_from(self) -> Profile | None:
        return sampled_from(self.dataset.manifest, self.unfiltered)

    @property
    def whole(self) -> str:
        """What the source table is, so that no figure of a sample passes for the corpus's."""
        return "sample" if self.sampled_from else "corpus"

    @cached_property
    def shorter_side(self) -> str:
        """The stored images' size in words. Small files are not enlarged, so the setting only bounds it."""
        build = self.current(BuildSummary)
        sides = build.summary.shorter_side if build else None
        if not sides:
            return f"at most {self.dataset.settings.size} px"
        if sides.min == sides.max:
            return f"{sides.max} px"
        return f"{sides.min} to {sides.max} px (median {sides.median})"

    @property
    def title(self) -> str:
        title = self.dataset.manifest.about.title
        if self.dataset.manifest.synthetic:
            return f"Synthetic phantoms in the layout of {title}"
        return f"{title}: a {len(self.rows):,}-image sample" if self.sampled_from else title

    @property
    def description(self) -> str:
        """What the source is. A recipe describes the real corpus, which phantoms are not."""
        manifest = self.dataset.manifest
        return "Drawn images and made-up labels." if manifest.synthetic else manifest.about.description

    @property
    def labeller(self) -> str:
        manifest = self.dataset.manifest
        return "The labels were made up with the images." if manifest.synthetic else manifest.about.labeller

    @property
    def is_own_export(self) -> bool:
        return self.dataset.exported and self.dataset.own

    def noticed(self, code: str) -> int:
        """How many of the source's images the build gave this notice for."""
        build = self.dataset.evidence(BuildSummary)
        return sum(each.count for each in build.summary.notices if each.code == code) if build else 0

    def current(self, kind: type[Filed]) -> Evidence[Filed] | None:
        """A stage's evidence, unless it is missing or out of date."""
        found = self.dataset.evidence(kind)
        return None if found is None or found.out_of_date else found

    def current_runs(self, kind: type[Filed]) -> list[Evidence[Filed]]:
        return [run for run in self.dataset.evidence_runs(kind) if not run.out_of_date]
