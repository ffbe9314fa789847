"""Proportions with intervals, and agreement between raters. What is undefined comes back as NaN."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from curate.measure.bootstrap import TAIL
from curate.measure.intervals import clopper_pearson

# With fewer than this on one side, Wilson's interval holds the truth too seldom.
_FEWEST_FOR_WILSON = 5


def wilson_interval(successes: float, total: float) -> tuple[float, float]:
    """Wilson's score interval for a proportion, which stays sensible at 0 of n and at n of n."""
    if not 0 <= successes <= total:
        raise ValueError(f"successes must lie between 0 and the total; got {successes} of {total}")
    if total == 0:
        return math.nan, math.nan
    z = NormalDist().inv_cdf(1 - TAIL)
    centre = (successes + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(successes * (total - successes) / total + z**2 / 4) / (total + z**2)
    return (
        0.0 if successes == 0 else float(centre - margin),
        1.0 if successes == total else float(centre + margin),
    )


def share_interval(share: float, total: float) -> tuple[float, float]:
    """Wilson's interval, or Clopper and Pearson's where one side has few. `total` need not be whole."""
    hits, misses = share * total, (1 - share) * total
    if not total or round(min(hits, misses), 6) >= _FEWEST_FOR_WILSON:
        return wilson_interval(hits if total else 0, total)
    return clopper_pearson(hits, misses)


def share_by_patient(hits: ArrayLike, patients: ArrayLike) -> tuple[float, float, float]:
    """`(estimate, low, high)` for few judgements, taking those on one patient's images to be alike."""
    images = np.unique_counts(np.asarray(patients)).counts
    if not len(images):
        return math.nan, math.nan, math.nan
    share = float(np.mean(np.asarray(hits, dtype="float64")))
    return share, *share_interval(share, images.sum() ** 2 / (images @ images))


def stratified_proportion(
    successes: ArrayLike, totals: ArrayLike, sizes: ArrayLike
) -> tuple[float, float, float]:
    """Return `(estimate, low, high)` for a population whose strata, of `sizes` members, were sampled apart.

    Strata with no observation are left out. The interval rests on Kish's effective sample size, so it
    widens when a large stratum rests on few observations.
    """
    hits, counts, weights = (np.asarray(values, dtype="float64") for values in (successes, totals, sizes))
    seen = counts > 0
    if not seen.any():
        return math.nan, math.nan, math.nan
    hits, counts, weights = hits[seen], counts[seen], weights[seen]
    estimate = float(np.average(hits / counts, weights=weights))
    effective_total = float(weights.sum() ** 2 / (weights**2 / counts).sum())
    return estimate, *share_interval(estimate, effective_total)


def cohen_kappa(first: ArrayLike, second: ArrayLike) -> float:
    """Two raters' agreement beyond chance on the same cases; NaN if both used one category throughout."""
    ratings = np.stack([np.asarray(first), np.asarray(second)])
    categories = np.unique(ratings)
    if len(categories) < 2:
        return math.nan
    shares = (ratings[:, :, None] == categories).mean(axis=1)
    chance = shares[0] @ shares[1]
    return float(((ratings[0] == ratings[1]).mean() - chance) / (1 - chance))


def fleiss_kappa(counts: ArrayLike) -> float:
    """Many raters' agreement beyond chance, from a cases-by-categories array of votes.

    Cases may have different numbers of raters; those with fewer than two are left out.
    """
    votes = np.asarray(counts, dtype="float64")
    votes = votes[votes.sum(axis=1) >= 2]
    if np.count_nonzero(votes.sum(axis=0)) < 2:
        return math.nan
    raters = votes.sum(axis=1)
    observed = ((votes * (votes - 1)).sum(axis=1) / (raters * (raters - 1))).mean()
    chance = ((votes / raters[:, None]).mean(axis=0) ** 2).sum()
    return float((observed - chance) / (1 - chance))
