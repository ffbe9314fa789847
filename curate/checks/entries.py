"""Every image check, declared once. The audit, `prune`, the card and the explore page follow this list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curate.checks.thumbnails import grey_range
from curate.checks.usual_film import UsualFilm

BLANK_RANGE = 20
# Each flagged film's place in its batch, and a score that is higher where the check is surer.
Scores = dict[int, float]


@dataclass(frozen=True)
class Films:
    """A batch of thumbnails, 32 px square, with what several checks need of them."""

    images: np.ndarray
    frontal: np.ndarray
    usual: UsualFilm | None
    """None if the dataset has too few frontal films to learn it from."""

    @cached_property
    def ranges(self) -> np.ndarray:
        return grey_range(self.images)

    @cached_property
    def _unusual(self) -> list[tuple[int, str, float]]:
        judged = np.flatnonzero(self.frontal & (self.ranges >= BLANK_RANGE))
        found = self.usual.find_issues(self.images[judged]) if self.usual and len(judged) else []
        return [(judged[place], kind, score) for place, kind, score in found]

    def unusual(self, kind: str) -> Scores | None:
        if self.usual is None:
            return None
        return {place: score for place, found, score in self._unusual if found == kind}


@dataclass(frozen=True)
class ImageCheck:
    name: str
    title: str
    find: Callable[[Films], Scores | None] | None
    """It returns None if it cannot judge this dataset. Copies have none, as they are found in pairs."""
    pruned: bool = True
    """Whether `curate prune --images` removes what it flags."""


def _blank(films: Films) -> Scores:
    return {place: 1 - span / 255 for place, span in enumerate(films.ranges) if span < BLANK_RANGE}


COPY = ImageCheck("near_duplicate", "Near-duplicate of another image", None)
IMAGE_CHECKS = (
    COPY,
    # It also flags frontal films with a lung whited out, and pruning those would drop the sickest patients.
    ImageCheck(
        "lateral",
        "Possibly a lateral, marked as frontal",
        lambda films: films.unusual("lateral"),
        pruned=False,
    ),
    ImageCheck("negative", "Negative (black and white swapped)", lambda films: films.unusual("negative")),
    ImageCheck("rotated", "Sideways or upside down", lambda films: films.unusual("rotated")),
    ImageCheck("blank", "Blank", _blank),
)
