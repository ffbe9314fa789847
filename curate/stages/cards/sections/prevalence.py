"""Bias that needs no pixels: how common each finding is by sex, age, view and attribute."""

from collections.abc import Collection
from functools import partial

from curate.schema import SOURCE, VIEWS
from curate.stages.cards.census import Mask, Share
from curate.stages.cards.contrasts import FOLD, SURELY, Prevalences
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.rules import Said, caution, note
from curate.stages.cards.section import NARROW, Section, Values
from curate.stages.cards.sections._prevalence_figure import draw_panels, panels_height

MOST_PANELS, MOST_LINES = 6, 16
_CONTRAST = f"A disease is at least {FOLD} times as common in one {{}} as in another, {SURELY}."
_DEMOGRAPHY, _ACQUISITION = ("sex", "age"), ("view", "manufacturer")


class Prevalence(Section):
    def gather(self) -> Values | None:
        groupings = self._groupings()
        if not groupings or not self.census.findings:
            return None
        self.by = {grouping: Prevalences(self, groups) for grouping, groups in groupings.items()}
        self.contrasts = {grouping: each.widest for grouping, each in self.by.items() if each.widest}
        self._offer_facts()
        # A finding that a warning names is shown, however rare.
        warned = [contrast.finding for contrast in self.contrasts.values()]
        shown = [name for name in self.census.findings if name in (*self.leading, *warned)]
        return {
            "groupings": list(groupings),
            "figure": self._figure(shown, warned),
            "tables": [
                {"header": [grouping.capitalize(), *each.groups], "rows": each.rows(shown, _with_interval)}
                for grouping, each in self.by.items()
            ],
        }

    @caution(
        _CONTRAST.format("view or manufacturer"),
        "Score within each with `curate evaluate --by`, or keep one with `--views` or `--where`.",
    )
    def acquisition_shortcut(self) -> Said:
        if found := self._widest_first(_ACQUISITION):
            yield f"{self._describe(found[0])}. A model can use the {found[0]} as a shortcut."

    @caution(
        _CONTRAST.format("group of an attribute"),
        "Score within each group with `curate evaluate --by`, or keep one with `--where`.",
    )
    def attribute_shortcut(self) -> Said:
        if found := self._widest_first(self.by.keys() - {*_DEMOGRAPHY, *_ACQUISITION}):
            yield f"{self._describe(found[0])}. A model can use {listed(found, 4)} as a shortcut."

    @note(_CONTRAST.format("sex or age group"), "`curate evaluate` scores within each group.")
    def demographic_shortcut(self) -> Said:
        if found := self._widest_first(_DEMOGRAPHY):
            yield f"{self._describe(found[0])}. A model can use {found[0]} as a shortcut."

    def _widest_first(self, groupings: Collection[str]) -> list[str]:
        found = [grouping for grouping in self.contrasts if grouping in groupings]
        return sorted(found, key=lambda grouping: -self.contrasts[grouping].least_fold)

    def _groupings(self) -> dict[str, dict[str, Mask]]:
        census = self.census
        # The section on a merged dataset's sources has theirs.
        attributes = [
            each for each in self.schema.attributes if not (self.manifest.merge and each.name == SOURCE)
        ]
        candidates = {
            "sex": census.sexes(),
            "age": census.age_groups(),
            "view": census.commonest("view", len(VIEWS)),
            **{attribute.title: census.groups(attribute) for attribute in attributes},
        }
        filled = {
            name: {t: mask for t, mask in each.items() if mask.any()} for name, each in candidates.items()
        }
        return {name: groups for name, groups in filled.items() if len(groups) > 1}

    def _figure(self, shown: list[str], warned: list[str]) -> str:
        """Of many findings and attributes, those with the widest gaps and then the commonest."""
        positive = self.census.positive
        panels = sorted(shown, key=lambda name: (name not in warned, -positive[name].sum()))[:MOST_PANELS]
        lines: dict[str, float] = {}
        for grouping in sorted(self.by, key=lambda grouping: grouping not in self.contrasts):
            if sum(lines.values()) < MOST_LINES:
                lines[grouping] = len(self.by[grouping].groups) + 0.5
        drawn = {
            grouping: {self.title(name): each.shares[name] for name in shown if name in panels}
            for grouping, each in self.by.items()
            if grouping in lines
        }
        titles = [self.title(name) for name in shown if name in panels]
        alt = f"Prevalence of {listed(titles)} by {listed(drawn)}, with 95% intervals."
        alt += "".join(f" {self._describe(grouping)}." for grouping in self.contrasts)
        draw = partial(draw_panels, drawn, titles)
        return self.figure("groups", alt, draw, panels_height(drawn, titles), NARROW)

    def _describe(self, grouping: str) -> str:
        def images_of(group: str) -> str:
            return {
                "sex": f"of {group.lower()} patients",
                "age": f"of patients aged {group.lower()}",
                "view": f"in the {group} view",
                "manufacturer": f"from {group} machines",
            }.get(grouping, f"whose {grouping} is {group}")

        gap = self.contrasts[grouping]
        return (
            f"{self.title(gap.finding)} is on {percent(gap.high.value)} of the images "
            f"{images_of(gap.high_group)} and {percent(gap.low.value)} of those {images_of(gap.low_group)}"
        )

    def _offer_facts(self) -> None:
        for grouping, each in self.by.items():
            text = f"No clear {FOLD}-fold gap"
            if gap := each.widest:
                ends = {gap.high_group: gap.high, gap.low_group: gap.low}
                text = f"{self.title(gap.finding)} ({_in_brief(ends)})"
            self.fact("bias", f"Widest gap in prevalence by {grouping}", text, extreme=True)
            for name, groups in each.shares.items():
                self.fact("bias", f"Prevalence by {grouping}", _in_brief(groups), finding=name)


def _with_interval(share: Share) -> str | None:
    return (
        f"{percent(share.value)} ({100 * share.low:.1f} to {100 * share.high:.1f})" if share.total else None
    )


def _in_brief(groups: dict[str, Share]) -> str:
    return "; ".join(f"{title}: {percent(share.value)}" for title, share in groups.items())
