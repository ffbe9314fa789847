"""One-sided selection, steered towards a ratio.

The method keeps a few random seeds of a class, then only the members that those seeds fail to explain, and
drops Tomek links. It has no target, but more seeds explain more and so keep fewer; we search their number.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from curate.cohort.rules import Cohort
from curate.cohort.splits import draw
from curate.evidence.build import Balancing
from curate.progress import progress_bar
from curate.store import BuildSettings
from curate.vocabulary import is_paper

# The Tomek step is quadratic in the rows it sees at once.
BLOCK_ROWS = 50_000
# The diseases are the classes between these two, from 1.
_NO_FINDING, _NO_DISEASE = 0, 10**6
# The smallest class that the method should see, as a share of the largest.
_SMALLEST_CLASS = 0.05
_CLOSE_ENOUGH = 0.02
_MOST_FITS = 8


@dataclass(frozen=True)
class Balance:
    removed: np.ndarray
    summary: Balancing


def balance(rows: pd.DataFrame, thumbnails: np.ndarray | None, cohort: Cohort) -> Balance:
    """Choose which of `rows` to set aside. `thumbnails` holds each one's pixels as a row."""
    settings = cohort.settings
    summary = partial(Balancing, method=settings.balance, majority_ratio=settings.majority_ratio)

    def not_balanced(reason: str) -> Balance:
        return Balance(np.zeros(len(rows), bool), summary(applied=False, reason=reason))

    if thumbnails is None:
        return not_balanced("Balancing needs pixels, and this build has none.")
    if settings.balance == "none":
        return not_balanced("Balancing was turned off with --balance none.")
    if rows.empty:
        return not_balanced("The train split is empty.")
    if cohort.schema.normal is None and settings.balance == "oss":
        advice = "The dataset has no normal class to thin; --balance oss-all thins its common findings."
        return not_balanced(advice)
    classes = _classes(rows, cohort)
    others = int((classes != _NO_FINDING).sum())
    if others == 0:
        return not_balanced("No row has anything but No Finding to balance against.")
    if others == len(rows) and settings.balance == "oss":
        return not_balanced("No row is labelled No Finding, so there is nothing to thin.")

    removed = np.zeros(len(rows), bool)
    order = np.argsort(draw(("block:" + rows["image_id"]).tolist(), settings.seed), kind="stable")
    blocks = np.array_split(order, math.ceil(len(rows) / BLOCK_ROWS))
    seeds: dict[int, int] = {}
    with progress_bar("Balancing", len(rows), "rows") as advance:
        for block in blocks:
            removed[block] = ~_select(_features(thumbnails[block]), classes[block], settings, seeds)
            advance(len(block))

    before = int((classes == _NO_FINDING).sum())
    after, others_after = (int((side & ~removed).sum()) for side in (classes == 0, classes != 0))
    target = round(settings.majority_ratio * others_after)
    reason = None
    if not removed.any():
        reason = "Nothing needed removing: No Finding is already at or under the ratio asked for."
        if before > target * (1 + _CLOSE_ENOUGH):
            reason = "Nothing was removed: no selection came closer to the ratio asked for."
        if not before:
            reason = "Nothing was removed: no finding is much commoner than the others."
    measured = summary(
        applied=bool(removed.any()),
        reason=reason,
        before=before,
        after=after,
        target=target,
        other_rows=others_after,
        other_rows_removed=others - others_after,
        reached_ratio=after / others_after,
        blocks=len(blocks),
    )
    return Balance(removed, measured)


def rarest_finding(positive: np.ndarray) -> np.ndarray:
    """One class per row, since the method rejects multi-label targets."""
    order = np.argsort(positive.sum(axis=0), kind="stable")
    return np.where(positive.any(axis=1), order[positive[:, order].argmax(axis=1)], _NO_DISEASE)


def _classes(rows: pd.DataFrame, cohort: Cohort) -> np.ndarray:
    schema, uncertain = cohort.schema, cohort.settings.uncertain
    normal = schema.masks(rows, schema.normal, uncertain)[0] if schema.normal else np.zeros(len(rows), bool)
    diseases = [schema.masks(rows, name, uncertain)[0] for name in schema.diseases]
    classes = rarest_finding(np.column_stack([normal, *diseases]))
    if is_paper(schema):  # The paper's method keeps its six classes apart.
        return classes
    # The method judges rows against the rarest class alone, so one with a handful of rows would leave it
    # unable to reach any ratio. The rarest therefore join the rows that it never thins.
    names, sizes = np.unique_counts(classes)
    pooled = 0
    for size, name in sorted(zip(sizes, names, strict=True)):
        if name != _NO_FINDING and min(size, pooled or size) < _SMALLEST_CLASS * sizes.max():
            classes[classes == name] = _NO_DISEASE
            pooled += size
    return classes


def _features(thumbnails: np.ndarray) -> np.ndarray:
    """Thumbnails at one brightness and contrast, as whole numbers so that distances are exact everywhere."""
    centred = thumbnails - thumbnails.mean(axis=1, keepdims=True)
    return np.rint(64 * centred / np.maximum(centred.std(axis=1, keepdims=True), 1))


def _select(
    features: np.ndarray, classes: np.ndarray, settings: BuildSettings, seeds: dict[int, int]
) -> np.ndarray:
    """Which rows of one block stay. `seeds` carries each class's best count on, as the next block's guess."""
    stays = np.ones(len(classes), bool)

    def thin(thinned: int, target: float) -> None:
        rows = np.flatnonzero(stays)
        selected, seeds[thinned] = _thin(
            features[rows], classes[rows], thinned, target, settings.seed, seeds.get(thinned)
        )
        stays[rows] = selected

    if settings.balance == "oss-all":
        diseases, sizes = np.unique_counts(classes[(classes != _NO_FINDING) & (classes != _NO_DISEASE)])
        for disease in diseases.tolist():
            thin(disease, sizes.mean())
    thin(_NO_FINDING, settings.majority_ratio * (stays & (classes != _NO_FINDING)).sum())
    return stays


def _thin(
    features: np.ndarray, classes: np.ndarray, thinned: int, target: float, seed: int, guess: int | None
) -> tuple[np.ndarray, int]:
    """The selection that leaves the class closest to `target` rows, and its number of seeds."""
    members = classes == thinned
    size, rarest = int(members.sum()), int(np.unique_counts(classes).counts.min())
    best = (np.ones(len(classes), bool), 0)
    if size <= target * (1 + _CLOSE_ENOUGH) or size == rarest:
        return best

    from imblearn.under_sampling import OneSidedSelection

    def miss(selection: np.ndarray) -> float:
        return abs((selection & members).sum() - target)

    # A member stays when one of the rarest class is nearer than every seed, so the odds of leaving are about
    # seeds / rarest. Beyond the upper bound the seeds themselves outnumber the rows that they displace.
    wanted_odds = (size - target) / target
    fewest, most = 1, math.isqrt(rarest * size)
    count = guess or round(rarest * wanted_odds)
    for _ in range(_MOST_FITS):
        count = min(max(count, fewest), most)
        sampler = OneSidedSelection(sampling_strategy=[thinned], n_seeds_S=count, random_state=seed)
        sampler.fit_resample(features, classes)
        selection = np.zeros(len(classes), bool)
        selection[sampler.sample_indices_] = True  # A mask, because the indices can repeat.
        if miss(selection) < miss(best[0]):
            best = (selection, count)
        left = int((selection & members).sum())
        fewest, most = (count + 1, most) if left > target else (fewest, count - 1)
        if miss(selection) <= _CLOSE_ENOUGH * target or fewest > most:
            break
        count = round(count * wanted_odds * max(left, 1) / max(size - left, 1))
        if not fewest <= count <= 2 * most:
            count = math.isqrt(fewest * most)
    return best
