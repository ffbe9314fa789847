"""What gives a finding away without the chest, and the groups of films that were made in different ways."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from curate.doubts.second_opinions import TABLE
from curate.evidence.audit import AuditSummary
from curate.evidence.shortcuts import CUE_WORDS, TELLING, Cue, ShortcutsSummary
from curate.measure.grouping import hidden_sources
from curate.schema import HIDDEN_SOURCE
from curate.stages.cards.census import Mask
from curate.stages.cards.contrasts import SURELY, Prevalences
from curate.stages.cards.markdown import decimal, percent
from curate.stages.cards.radiographs import ACROSS
from curate.stages.cards.rules import Rule, Said, Use, caution, serious
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sections.examples import draw_films

FEWEST_SCORED = 10
_MOST_NAMED = 4


def _gives_away(cue: Cue) -> Callable[[Any], Rule]:
    return serious(
        f"Among images of one view, a model that sees only {CUE_WORDS[cue]} predicts a finding with an AUROC "
        f"whose lower 95% limit is {TELLING[cue]} or more.",
        "Take every class from one source, or test on another hospital's films with `curate evaluate`.",
        rules_out=(Use.TRAINING, Use.TESTING),
    )


class Shortcuts(Section):
    by_source: Prevalences | None = None

    def gather(self) -> Values | None:
        found = self.evidence(
            ShortcutsSummary, "Shortcuts in the files", "curate card DATASET", needs_images=True
        )
        if found is None:
            return None
        self.summary = summary = found.summary
        cells = {
            (each.finding, each.cue): decimal(each.auroc) + " ‡" * bool(each.rule)
            for each in summary.shortcuts
        }
        tested = list(dict.fromkeys(name for name, _ in cells))
        for name in tested:
            best = max((each for each in summary.shortcuts if each.finding == name), key=attrgetter("auroc"))
            text = f"{decimal(best.auroc)}, from {CUE_WORDS[best.cue]}"
            self.fact("bias", "Best AUROC without the chest", text, finding=name)
        return {
            "rows": [[self.title(name), *(cells.get((name, cue)) for cue in CUE_WORDS)] for name in tested],
            "rules": [each.in_words(self.title(each.finding)) for each in summary.telling],
            "files_known": summary.files_known,
            "sources": self._sources() if summary.sources else None,
        }

    @_gives_away("file")
    def file_gives_away(self) -> Said:
        return self._told_by(
            "file", "Its films were made differently from the rest, and a model can score by seeing that."
        )

    @_gives_away("border")
    def border_gives_away(self) -> Said:
        return self._told_by("border", "A model can score well here without reading the lungs.")

    @_gives_away("name")
    def name_gives_away(self) -> Said:
        return self._told_by(
            "name", "Its films were collected separately, so they may differ in more than disease."
        )

    @caution(
        "The films fall into groups that were made in different ways, and a disease is at least twice as "
        f"common in one as in another, {SURELY}.",
        f"`curate evaluate` and `curate benchmark` score within each, as `--by {HIDDEN_SOURCE}`.",
    )
    def hidden_sources(self) -> Said:
        if self.by_source and (gap := self.by_source.widest):
            yield (
                f"The films were made in different ways, which shows hidden sources. "
                f"{self.title(gap.finding)} is on {percent(gap.high.value, 0)} of those from "
                f"{gap.high_group} and {percent(gap.low.value, 0)} of those from {gap.low_group}."
            )

    def _told_by(self, cue: Cue, meaning: str) -> Said:
        telling = [each for each in self.summary.telling if each.cue == cue]
        telling.sort(key=lambda each: each.finding not in self.schema.diseases)
        if said := {each.finding: each.in_words(self.title(each.finding)) for each in telling}:
            first, *others = said
            also = f" It gives away {self.titles(others, _MOST_NAMED)} too." if others else ""
            yield f"{said[first]}{also} {meaning}", said

    def _sources(self) -> Values:
        census, sources = self.census, self.summary.sources
        groups = hidden_sources(self.dataset, census.rows["image_id"])[HIDDEN_SOURCE]
        masks = {each.name: np.asarray(groups == each.name) for each in sources}
        self.by_source = Prevalences(self, masks)
        films = (
            draw_films(self, [mask & census.kept for mask in masks.values()])
            if self.shows_radiographs
            else []
        )
        strips = {
            name: self.strip(str(place), f"A few of the images from {name}, chosen at random.", ids[:ACROSS])
            for place, (name, ids) in enumerate(zip(masks, films, strict=False))
            if ids
        }
        return {
            "each": [dict(each, figure=strips.get(each.name)) for each in sources],
            "shown": bool(strips),
            "header": ["", *map(str.capitalize, masks)],
            "rows": self.by_source.rows(self.leading),
            "scores": _probe_within(self, list(masks.values())),
        }


def _probe_within(section: Section, masks: list[Mask]) -> list[list[object]]:
    """The AUROC of the audit's out-of-fold model, on all films and then on each source's."""
    audit, census = section.sources.current(AuditSummary), section.census
    if audit is None or not audit.settings.get("model") or not audit.has_table(TABLE):
        return []
    from sklearn.metrics import roc_auc_score

    logits = audit.table(TABLE).set_index("image_id").reindex(census.rows["image_id"])

    def auroc(name: str, among: Mask) -> str | None:
        scores, ill = logits[f"image:{name}"].to_numpy(), census.positive[name]
        among = among & census.known[name] & ~np.isnan(scores)
        enough = min(census.patients(among & ill), census.patients(among & ~ill)) >= FEWEST_SCORED
        return decimal(roc_auc_score(ill[among], scores[among])) if enough else None

    return [
        [section.title(name), *(auroc(name, mask) for mask in (census.everyone, *masks))]
        for name in section.leading
        if f"image:{name}" in logits
    ]
