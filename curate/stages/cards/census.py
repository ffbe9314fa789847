"""Counting the images and patients of a table, as every section does it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from curate.groups import attribute_groups
from curate.measure.agreement import share_interval
from curate.measure.intervals import toward_theory
from curate.schema import AGE_GROUPS, SEXES, Attribute, Schema, Status
from curate.stages.cards.markdown import percent

SEX_TITLES = dict(zip(SEXES, ("Female", "Male"), strict=True))
AGE_TITLES = dict(zip(AGE_GROUPS, ("Under 40", "40 to 64", "65 and over"), strict=True))
# Ten years each, but for the last.
AGE_BANDS = (*(f"{start}-{start + 9}" for start in range(0, 90, 10)), "90+")

Mask = np.ndarray
_MASKS_REMEMBERED = 32


@dataclass(frozen=True)
class Share:
    """`hits` of `total` images, with a 95% interval. All three figures are NaN when the total is 0."""

    hits: int
    total: int
    value: float
    low: float
    high: float


class Census:
    """A table's rows as masks, under one policy for uncertain labels."""

    def __init__(self, rows: pd.DataFrame, schema: Schema, uncertain: str) -> None:
        self.rows = rows
        self.everyone = np.ones(len(rows), bool)
        masks = {name: schema.masks(rows, name, uncertain) for name in schema.names}
        self.positive = {name: positive for name, (positive, _) in masks.items()}
        self.known = {name: known for name, (_, known) in masks.items()}
        # Those that the corpus labels.
        self.findings = [name for name in schema.names if self.known[name].any()]
        self.diseases = [name for name in schema.diseases if self.known[name].any()]
        self._counted: dict[bytes, tuple[np.ndarray, int, int]] = {}
        self._groups: dict[str, dict[str, Mask]] = {}
        self.ages = rows["age"].to_numpy("float64", na_value=np.nan)
        self._masks: dict[tuple[object, ...], Mask] = {}

    @cached_property
    def patient_codes(self) -> np.ndarray:
        return pd.factorize(self.rows["patient_id"])[0]

    def where(self, column: str, *values: object) -> Mask:
        if (key := (column, *values)) not in self._masks:
            self._masks[key] = self.rows[column].isin(values).to_numpy(bool)
            self._masks[key].flags.writeable = False
        return self._masks[key]

    @property
    def kept(self) -> Mask:
        return self.where("status", Status.KEPT)

    def split(self, name: str) -> Mask:
        return self.where("split", name)

    def any_of(self, masks: Iterable[Mask]) -> Mask:
        return np.any([~self.everyone, *masks], axis=0)

    def sizes(self, groups: Mapping[str, Mask]) -> list[list[object]]:
        """For each group that has kept images: those, their share, their patients and those in test."""
        kept, test = {title: mask & self.kept for title, mask in groups.items()}, self.split("test")
        return [
            [
                title,
                mask.sum(),
                percent(mask.sum() / self.kept.sum()),
                self.patients(mask),
                (mask & test).sum(),
            ]
            for title, mask in kept.items()
            if mask.any()
        ]

    def patients(self, among: Mask) -> int:
        return int(np.count_nonzero(np.bincount(self.patient_codes[among])))

    def median_age(self, among: Mask) -> float:
        ages = self.ages[among & ~np.isnan(self.ages)]
        return float(np.median(ages)) if len(ages) else math.nan

    def age_bands(self, among: Mask) -> np.ndarray:
        ages = self.ages[among & ~np.isnan(self.ages)]
        return np.bincount(np.minimum(ages // 10, len(AGE_BANDS) - 1).astype(int), minlength=len(AGE_BANDS))

    def female(self, among: Mask) -> float:
        """The female share of the images whose sex is recorded."""
        return ratio((among & self.where("sex", "F")).sum(), (among & self.where("sex", *SEXES)).sum())

    def sexes(self) -> dict[str, Mask]:
        return {title: self.where("sex", sex) for sex, title in SEX_TITLES.items()}

    def age_groups(self) -> dict[str, Mask]:
        return {title: self.where("age_group", group) for group, title in AGE_TITLES.items()}

    def commonest(self, column: str, most: int) -> dict[str, Mask]:
        """Masks for a column's commonest values, ties by name; none if the table lacks the column."""
        if column not in self.rows:
            return {}
        counts = self.rows[column].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        return {str(value): self.where(column, value) for value in counts.index[:most]}

    def groups(self, attribute: Attribute) -> dict[str, Mask]:
        if attribute.name not in self._groups:
            groups = attribute_groups(self.rows, attribute)
            self._groups[attribute.name] = {
                title: groups.codes == code for code, title in enumerate(groups.categories)
            }
        return self._groups[attribute.name]

    def prevalence(self, finding: str, among: Mask) -> Share:
        return self.share(self.positive[finding], among & self.known[finding])

    def share(self, hits: Mask, among: Mask) -> Share:
        """With an interval on the effective sample size, since one patient's images resemble each other."""
        hit_count, total = int(np.count_nonzero(hits & among)), int(np.count_nonzero(among))
        if total == 0:
            return Share(0, 0, math.nan, math.nan, math.nan)
        value = hit_count / total
        images, squares, patients = self._clusters(among)
        # The sum over patients of (their hits - value * their images) squared, from the few who have a hit.
        ill, counts = np.unique_counts(self.patient_codes[hits & among])
        spread = float(counts @ counts - 2 * value * (counts @ images[ill]) + value**2 * squares)
        # Where few patients show the spread, as near 0%, lean to a patient's images all saying the same.
        informed = 2 * min(value, 1 - value) * (patients - 1)
        observed = spread / (value * (1 - value) * squares) if informed else 1.0
        effective = min(total, total**2 / squares / toward_theory(observed, informed))
        return Share(hit_count, total, value, *share_interval(value, effective))

    def _clusters(self, among: Mask) -> tuple[np.ndarray, int, int]:
        """Each patient's images, the sum of their squares, and the patients. Findings share a few masks."""
        key = np.packbits(among).tobytes()
        if key not in self._counted:
            images = np.bincount(self.patient_codes[among])
            self._counted[key] = images.astype(np.int32), int(images @ images), int(np.count_nonzero(images))
            if len(self._counted) > _MASKS_REMEMBERED:
                del self._counted[next(iter(self._counted))]
        return self._counted[key]


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
