"""The search for slices, of one condition or two, in which a model ranks worse than it does overall.

Every slice is screened at once, from counts in a few bands of score. Each single condition and the likeliest
pairs are then tested exactly, by patient. Bonferroni's adjustment counts every slice that was screened.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import asin, sqrt

import numpy as np
import pandas as pd
from scipy.special import stdtr

from curate.errors import require_choice
from curate.evidence.benchmark import FEW_PATIENTS
from curate.measure.grouping import as_presence, grouped_rows, groups_of
from curate.measure.intervals import auroc_bounds, effective_patients
from curate.measure.outcomes import has_both_classes
from curate.measure.sample_metrics import Sample
from curate.measure.shortfall_warnings import FALSE_ALARM_RATE
from curate.store import CuratedDataset

AND = " & "
# With very many patients, a smaller shortfall can be certain and still be of no use to know.
LEAST_SHORTFALL = 0.01
# Other findings serve as conditions up to this many, the commonest first.
_MOST_FINDINGS = 20
_BANDS, _PAIRS_TESTED = 16, 20
# The p-value at which a pair is clearly worse than one of its conditions alone.
_REFINES = 0.005

# A column and one of its values.
Condition = tuple[str, str]


@dataclass(frozen=True)
class Slice:
    model: str
    finding: str
    conditions: tuple[Condition, ...]
    images: int
    positives: int
    auroc: float
    low: float
    high: float
    overall: float
    p: float
    # That of the test against each of a pair's conditions alone.
    p_within: tuple[float, ...] = ()
    adjusted_p: float = 1.0

    @property
    def name(self) -> str:
        return AND.join(f"{column}={value}" for column, value in self.conditions)

    @property
    def significant(self) -> bool:
        return self.adjusted_p < FALSE_ALARM_RATE and self.overall - self.auroc >= LEAST_SHORTFALL


def find_slices(
    sample: Sample, models: Mapping[str, np.ndarray], images: np.ndarray
) -> tuple[list[Slice], int]:
    """The slices that were tested, the clearest first, and how many were searched.

    `models` has each one's probabilities, and `images` the number behind each of the sample's rows.
    """
    conditions, members = _conditions(sample)
    tested, searched = [], 0
    for model, probabilities in models.items():
        for column, finding in enumerate(sample.findings):
            rows = np.flatnonzero(~np.isnan(sample.labels[:, column] + probabilities[:, column]))
            if not has_both_classes(sample.labels[rows, column]):
                continue
            rows = rows[np.argsort(probabilities[rows, column], kind="stable")]
            ranked = _Ranked(sample, rows, column, probabilities[rows, column])
            # The other findings are what the normal class is defined by.
            barred = sample.findings if finding == sample.normal else [finding]
            usable = np.flatnonzero([name not in barred for name, _ in conditions])
            masks = members[usable][:, rows]
            candidates, count = _screen(ranked, masks)
            searched += count
            for parts in candidates:
                mask = masks[parts[0]] & masks[parts[-1]]
                if figures := ranked.test(mask, [masks[part] for part in parts] if parts[1:] else []):
                    named = tuple(conditions[usable[part]] for part in parts)
                    tested.append(Slice(model, finding, named, int(images[rows[mask]].sum()), *figures))
    return _in_order([replace(each, adjusted_p=min(each.p * searched, 1)) for each in tested]), searched


def images_meeting(dataset: CuratedDataset, name: str) -> dict[str, pd.Series]:
    """The IDs of the images that meet each condition of a slice's name. `split` may be a condition too."""
    rows, found = grouped_rows(dataset, estimates=False), {}
    columns = {column: rows[column] for column in ("split", "sex", "age_group")} | groups_of(rows)
    for finding, labels in zip(dataset.schema.names, dataset.targets(rows).T, strict=True):
        columns[finding] = pd.Series(as_presence(labels))
    # A value may hold an ampersand of its own.
    for condition in re.split(r"\s*&\s*(?=\w+=)", name.strip()):
        column, _, value = condition.partition("=")
        require_choice("Each column of --slice", column, columns)
        require_choice(f"In --slice, {column}", value, columns[column].dropna().unique().tolist())
        found[condition] = rows["image_id"][columns[column] == value]
    return found


def _conditions(sample: Sample) -> tuple[list[Condition], np.ndarray]:
    """The normal class is none: every positive lies on one side of it."""
    columns = {name: sample.rows[name].astype("category") for name in ("sex", "age_group")}
    columns |= groups_of(sample.rows)
    for place in np.argsort(-np.nansum(sample.labels, axis=0), kind="stable")[:_MOST_FINDINGS]:
        if sample.findings[place] != sample.normal:
            columns[sample.findings[place]] = pd.Series(as_presence(sample.labels[:, place]))
    masks = {
        (name, str(value)): (column == value).to_numpy()
        for name, column in columns.items()
        for value in column.cat.categories
    }
    masks = {condition: mask for condition, mask in masks.items() if FEW_PATIENTS <= mask.sum() < len(mask)}
    return list(masks), np.array(list(masks.values()), bool).reshape(len(masks), len(sample.rows))


class _Ranked:
    """One finding's scored rows, in rising order of score."""

    def __init__(self, sample: Sample, rows: np.ndarray, column: int, scores: np.ndarray) -> None:
        self.positive, self.patients = sample.labels[rows, column] == 1, sample.resamples.patient_of_row[rows]
        self.weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows, column]
        self.levels = np.r_[0, np.cumsum(np.diff(scores) > 0)]
        self._size = int(self.patients.max()) + 1
        self.auroc, self._influence, self.spreads = self._measure(np.ones(len(rows), bool))

    def test(
        self, mask: np.ndarray, wider: Sequence[np.ndarray]
    ) -> tuple[int, float, float, float, float, float, tuple[float, ...]] | None:
        """The fields of a `Slice` from `positives` on, or None if it has too few patients."""
        sides = [mask & self.positive, mask & ~self.positive]
        if min(np.count_nonzero(np.bincount(self.patients[side])) for side in sides) < FEW_PATIENTS:
            return None
        auroc, influence, _ = self._measure(mask)
        patients = [effective_patients(self.patients[side], self.weights[side]) for side in sides]

        def p_value(within: np.ndarray, reference: float, its_influence: np.ndarray) -> float:
            # A few patients can agree by chance, so the spread is at least that of a random slice.
            totals = [(within & self.positive).sum(), (within & ~self.positive).sum()]
            at_random = self.spreads @ (1 / np.array([side.sum() for side in sides]) - 1 / np.array(totals))
            # On the arcsine scale a low AUROC's wider spread does not count against it.
            (angle, slope), (its_angle, its_slope) = _arcsine(auroc), _arcsine(reference)
            observed = float(np.square(slope * influence - its_slope * its_influence).sum())
            variance = max(observed, its_slope**2 * float(at_random), 1e-12)
            return float(stdtr(max(min(patients) - 1, 1), (angle - its_angle) / sqrt(variance)))

        return (
            int(sides[0].sum()),
            auroc,
            *auroc_bounds(auroc, float(influence @ influence), *patients),
            self.auroc,
            p_value(np.ones(len(mask), bool), self.auroc, self._influence),
            tuple(p_value(each, *self._measure(each)[:2]) for each in wider),
        )

    def _measure(self, mask: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """AUROC, each patient's part in its error (DeLong's), and each class's variance of placements."""
        rows = np.flatnonzero(mask)
        positive, levels, weights = self.positive[rows], self.levels[rows], self.weights[rows]
        weights = weights / np.where(positive, weights @ positive, weights @ ~positive)
        ill, well = (np.bincount(levels, weights * side) for side in (positive, ~positive))
        placements = np.where(
            positive, (well.cumsum() - well / 2)[levels], (1 - ill.cumsum() + ill / 2)[levels]
        )
        auroc = float(np.clip((weights * placements) @ positive, 0, 1))
        errors = placements - auroc
        spreads = np.array([(weights * errors**2) @ side for side in (positive, ~positive)])
        return auroc, np.bincount(self.patients[rows], weights * errors, self._size), spreads


def _arcsine(auroc: float) -> tuple[float, float]:
    """The transformed figure, and its rate of change."""
    return asin(sqrt(auroc)), 0.5 / sqrt(max(auroc * (1 - auroc), 1e-9))


def _screen(ranked: _Ranked, masks: np.ndarray) -> tuple[list[tuple[int, ...]], int]:
    """The conditions and pairs to test, by their places in `masks`, and how many were large enough."""
    edges = np.quantile(ranked.levels[ranked.positive], np.arange(_BANDS) / _BANDS)
    bands = np.searchsorted(edges, ranked.levels, side="right")
    # With a last condition that every row meets, the counts cover the pairs, each condition alone, and all.
    masks = np.vstack([masks, np.ones(masks.shape[1], bool)])
    counts = np.zeros((2, _BANDS + 1, len(masks), len(masks)))
    for (side, band), rows in pd.Series(bands).groupby([ranked.positive, bands]).indices.items():
        part = masks[:, rows].astype(np.float32)
        counts[int(side), band] = part @ part.T
    (well, ill), (negatives, positives) = counts, counts.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        auroc = (ill * (well.cumsum(axis=0) - well / 2)).sum(axis=0) / (positives * negatives)
        variances = [1 / side - 1 / side[-1, -1] for side in (positives, negatives)]
        shortfall = (auroc[-1, -1] - auroc) / np.sqrt(np.tensordot(ranked.spreads, variances, 1))
    sizes = (positives + negatives)[:-1, :-1]
    is_large = np.minimum(positives, negatives)[:-1, :-1] >= FEW_PATIENTS
    singles = np.flatnonzero(is_large.diagonal() & (sizes.diagonal() < masks.shape[1]))
    is_narrower = sizes < np.minimum.outer(sizes.diagonal(), sizes.diagonal())
    pairs = np.argwhere(np.triu(is_large & is_narrower))
    likeliest = pairs[np.argsort(-shortfall[tuple(pairs.T)], kind="stable")[:_PAIRS_TESTED]]
    return [*((single,) for single in singles), *map(tuple, likeliest)], len(singles) + len(pairs)


def _in_order(slices: list[Slice]) -> list[Slice]:
    """A pair that only repeats one of its conditions is dropped. One that narrows it comes before it."""
    weak = {(each.model, each.finding, each.conditions): each.p for each in slices if each.significant}
    ranked = []
    for each in slices:
        wider = [
            (weak[key], p)
            for condition, p in zip(each.conditions, each.p_within, strict=False)
            if (key := (each.model, each.finding, (condition,))) in weak
        ]
        if all(p < _REFINES for _, p in wider):
            p = min([each.p, *(p for p, _ in wider)])
            ranked.append(((not each.significant, p, -len(each.conditions), each.p, each.auroc), each))
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]
