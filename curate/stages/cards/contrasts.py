"""Finding the groups between which a disease's prevalence differs beyond doubt."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import permutations

from curate.groups import OTHER
from curate.stages.cards.census import Mask, Share
from curate.stages.cards.markdown import percent
from curate.stages.cards.section import Section

FOLD = 2
# How each warning that rests on `widest_contrast` ends the account of when it is raised.
SURELY = "allowing for sampling error"
# Below this, a group's interval rests on too few cases to be taken at its word.
_FEWEST_CASES = 10


@dataclass(frozen=True)
class Contrast:
    finding: str
    high_group: str
    high: Share
    low_group: str
    low: Share

    @property
    def least_fold(self) -> float:
        return self.high.low / self.low.high


def widest_contrast(shares: Mapping[str, Mapping[str, Share]], leading: Collection[str]) -> Contrast | None:
    """Among findings and pairs of groups, the largest ratio of prevalences, if it is surely `FOLD` or more.

    Going by the nearer ends of two intervals is strict enough that trying every pair raises no false alarm.
    A `leading` finding comes first, or among hundreds an obscure one would always hide it.
    """
    contrasts = [
        Contrast(finding, *first, *second)
        for finding, groups in shares.items()
        for first, second in permutations(groups.items(), 2)
        if first[1].hits >= _FEWEST_CASES and second[1].total
    ]
    wide = (contrast for contrast in contrasts if contrast.least_fold >= FOLD)
    return max(wide, key=lambda contrast: (contrast.finding in leading, contrast.least_fold), default=None)


class Prevalences:
    """Each finding's share of the images of each group."""

    def __init__(self, section: Section, groups: Mapping[str, Mask]) -> None:
        census, self.groups, self._title = section.census, groups, section.title
        self.shares = {
            name: {group: census.prevalence(name, mask) for group, mask in groups.items()}
            for name in census.findings
        }
        named = {
            name: {group: share for group, share in self.shares[name].items() if group != OTHER}
            for name in census.diseases
        }
        self.widest = widest_contrast(named, section.leading)

    def rows(
        self, findings: Iterable[str], cell: Callable[[Share], object] = lambda share: percent(share.value)
    ) -> list[list[object]]:
        """A table with a column for each group."""
        return [
            ["Images", *(mask.sum() for mask in self.groups.values())],
            *([self._title(name), *map(cell, self.shares[name].values())] for name in findings),
        ]
