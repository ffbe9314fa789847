"""How well a finding's chances match its readers, on patients whose readings the fit did not see."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from curate.doubts.chances import Fitted, ReaderModel
from curate.evidence.audit import AgainstReaders, Ranking
from curate.measure.metrics import auroc_interval

# With fewer, one film decides whether relabelling seems to help.
_FEWEST_READ, _FEWEST_SEEN, _FEWEST_WRONG = 30, 10, 5
# Queues take the most doubted labels, so the strata are narrower there.
_STRATA = (0.5, 0.8, 0.95)
# Keeps one read film from correcting a whole stratum.
_PRIOR_FILMS = 2


def against_readers(model: ReaderModel, column: int, fitted: Fitted) -> AgainstReaders:
    """The reference is the readers' majority. A film on which they are tied is left out."""
    labels, chance = model.opinions.labels[:, column], fitted.chance
    known, doubt = ~np.isnan(chance), np.abs(labels - chance)
    read = known & ~np.isnan(fitted.votes) & (fitted.votes != 0.5)
    seen, given, estimated = fitted.votes[read] > 0.5, labels[read] == 1, chance[read] > 0.5
    wrong, still_wrong = seen != given, seen != estimated

    def ranking(side: np.ndarray) -> Ranking | None:
        if min((wrong & side).sum(), (~wrong & side).sum()) < _FEWEST_WRONG:
            return None
        auroc, low, high = auroc_interval(wrong[side], doubt[read][side], model.patients[read][side])
        return Ranking(auroc=auroc, low=low, high=high)

    def helps(weights: np.ndarray) -> bool:
        """Fewer errors, and no more for each case found: calling a rare finding absent also gives fewer."""
        before, after = weights @ wrong, weights @ still_wrong
        return after < before and after * (weights @ (seen & given)) <= before * (
            weights @ (seen & estimated)
        )

    strata = _strata(labels, np.abs(labels - expit(model.unread_logits(column))))
    sizes = np.bincount(strata[known], minlength=strata.max() + 1)
    weights = sizes[strata[read]] / np.bincount(strata[read])[strata[read]]
    enough = read.sum() >= _FEWEST_READ and seen.sum() >= _FEWEST_SEEN
    expected, low, high = _expected_wrong(fitted, labels, strata, model.patients)
    return AgainstReaders(
        read=int(read.sum()),
        seen=int(seen.sum()),
        wrong=int(wrong.sum()),
        wrong_if_estimated=int(still_wrong.sum()),
        seen_and_labelled=int((seen & given).sum()),
        seen_and_estimated=int((seen & estimated).sum()),
        estimate_helps=bool(enough and helps(np.ones(len(seen))) and helps(weights)),
        doubtful_positive=ranking(given),
        possibly_missed=ranking(~given),
        expected_wrong=expected,
        expected_low=low,
        expected_high=high,
    )


def _strata(labels: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """Films of the same label and about the same doubt, which a read film among them stands for."""
    places = pd.Series(doubt).groupby(labels).rank(pct=True)
    return 2 * np.searchsorted(_STRATA, places) + (labels == 1)


def _expected_wrong(
    fitted: Fitted, labels: np.ndarray, strata: np.ndarray, patients: np.ndarray
) -> tuple[float, float, float]:
    """The sum of the doubts, put right by how far they were off in each stratum, with its 95% interval."""
    doubt = np.abs(labels - fitted.chance)
    known, errors = ~np.isnan(doubt), np.abs(labels - fitted.votes) - doubt
    read, total = ~np.isnan(errors), int(known.sum())
    weights = np.bincount(strata[known])[strata[read]] / (
        np.bincount(strata[read])[strata[read]] + _PRIOR_FILMS
    )
    by_patient = np.bincount(patients[read], weights * errors[read])
    share = np.clip((doubt[known].sum() + by_patient.sum()) / total, 0.5 / total, 1 - 0.5 / total)
    margin = (
        1.96 * np.sqrt(max(fitted.variance, float(by_patient @ by_patient))) / (total * share * (1 - share))
    )
    expected, low, high = total * expit(logit(share) + np.array([0, -margin, margin]))
    return float(expected), float(low), float(high)
