"""Aggregate profiles of corpora, and the distance between two.

`profiles.csv` holds counts from the complete public tables, by view, by policy for uncertain labels, and by
whether a row has one of the paper's findings. They add up to the cohort of most build settings, so a dataset
is only set beside cohorts chosen as its own was. `python -m cards.profiles` measures them again.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from curate.schema import SEXES, Schema
from curate.stages.cards.census import AGE_BANDS, Census, Mask, ratio
from curate.store import BuildSettings, Manifest
from curate.vocabulary import is_paper

PROFILES = Path(__file__).with_name("profiles.csv")
SAMPLE_BELOW = 0.9
KEYS = ["recipe", "title", "uncertain", "view", "has_finding"]


@dataclass(frozen=True)
class Profile:
    title: str
    counts: dict[str, int]

    @property
    def images(self) -> int:
        return self.counts["images"]

    @property
    def female(self) -> float:
        return ratio(self.counts["sex F"], self.counts["sex F"] + self.counts["sex M"])

    @property
    def mean_age(self) -> float:
        return ratio(self.counts["age sum"], sum(self.counts[f"age {band}"] for band in AGE_BANDS))

    @property
    def age_shares(self) -> np.ndarray:
        bands = [self.counts[f"age {band}"] for band in AGE_BANDS]
        return np.array([ratio(band, sum(bands)) for band in bands])

    def prevalence(self, finding: str) -> float:
        return ratio(self.counts.get(finding, 0), self.counts.get(f"{finding} known", 0))

    def age_distance(self, other: "Profile") -> float:
        """Total variation distance: the share of images that would have to change age band to match."""
        return float(np.abs(self.age_shares - other.age_shares).sum() / 2)

    def label_distance(self, other: "Profile", findings: list[str]) -> float:
        """The mean absolute difference in prevalence, over the findings that both label."""
        gaps = np.abs([self.prevalence(finding) - other.prevalence(finding) for finding in findings])
        return ratio(np.nansum(gaps), np.isfinite(gaps).sum())


def profile(title: str, census: Census, among: Mask) -> Profile:
    counts = {
        "images": among.sum(),
        **{finding: (among & census.positive[finding]).sum() for finding in census.positive},
        **{f"{finding} known": (among & census.known[finding]).sum() for finding in census.positive},
        **{f"sex {sex}": (among & census.where("sex", sex)).sum() for sex in SEXES},
        **{f"age {band}": total for band, total in zip(AGE_BANDS, census.age_bands(among), strict=True)},
        "age sum": np.nansum(census.ages[among]),
    }
    return Profile(title, {name: int(total) for name, total in counts.items()})


@cache
def reference_profiles(settings: BuildSettings, schema: Schema) -> dict[str, Profile]:
    """By recipe, the cohort that these settings take from each complete table, where they take any."""
    if not is_paper(schema) and (settings.cohort == "targets" or settings.uncertain == "drop"):
        return {}  # These cohorts depend on the findings, and only the paper's were counted.
    cells = pd.read_csv(PROFILES)
    chosen = (cells["uncertain"] == settings.uncertain) & cells["view"].isin(settings.views)
    chosen &= cells["has_finding"] | (settings.cohort == "all")
    return {
        recipe: Profile(title, {name: int(total) for name, total in group.drop(columns=KEYS).sum().items()})
        for (recipe, title), group in cells[chosen].groupby(["recipe", "title"], sort=False)
    }


def sampled_from(manifest: Manifest, images: int) -> Profile | None:
    """The complete cohort, if a dataset of so many images is only a sample of a corpus with a profile."""
    whole = reference_profiles(manifest.settings, manifest.task).get(manifest.name)
    return whole if whole and not manifest.synthetic and images < SAMPLE_BELOW * whole.images else None
