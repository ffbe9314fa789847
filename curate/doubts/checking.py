"""How well a finding's chances match its readers, on patients whose readings the fit did not see."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from curate.doubts.chances import Fitted, ReaderModel
from curate.evidence.audit import AgainstReaders, Ranking
from curate.measure.metrics import auroc_interval

# With fewer, one film decides whether relabelling seems to help.
FEWEST_READ, _FEWEST_WRONG = 30, 5
# Queues take the most doubted labels, so the strata are narrower there.
_STRATA = (0.5, 0.8, 0.95)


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

    weights = _standing_for(
        labels[known], np.abs(labels - expit(model.unread_logits(column)))[known], read[known]
    )
    total = int(known.sum())
    share = float(np.clip(doubt[known].mean(), 1e-9, 1 - 1e-9))
    margin = 1.96 * np.sqrt(fitted.variance) / (total * share * (1 - share))
    return AgainstReaders(
        read=int(read.sum()),
        seen=int(seen.sum()),
        wrong=int(wrong.sum()),
        wrong_if_estimated=int(still_wrong.sum()),
        seen_and_labelled=int((seen & given).sum()),
        seen_and_estimated=int((seen & estimated).sum()),
        estimate_helps=bool(
            read.sum() >= FEWEST_READ
            and still_wrong.sum() < wrong.sum()
            and weights @ still_wrong < weights @ wrong
        ),
        doubtful_positive=ranking(given),
        possibly_missed=ranking(~given),
        expected_wrong=share * total,
        expected_low=float(expit(logit(share) - margin)) * total,
        expected_high=float(expit(logit(share) + margin)) * total,
    )


def _standing_for(labels: np.ndarray, doubt: np.ndarray, read: np.ndarray) -> np.ndarray:
    """How many films of the same label and about the same doubt each read film stands for."""
    places = pd.Series(doubt).groupby(labels).rank(pct=True)
    strata = 2 * np.searchsorted(_STRATA, places) + labels.astype(int)
    return np.bincount(strata)[strata[read]] / np.bincount(strata[read])[strata[read]]
