"""The chance that a radiologist sees a finding on each film.

Without readings it follows from the second opinion, the label, and what is usual for labels mined from
reports. Readings then move it, as far as they give evidence for.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from curate.doubts.logistic import curvature, fit_logistic
from curate.doubts.second_opinions import SecondOpinions
from curate.vocabulary import leading_findings

# Reports leave out about half of what a radiologist sees, so a finding has twice the odds of its label, and
# twice that again where it is labelled.
_UNLABELLED, _LABELLED = np.log(2), np.log(4)
# However weak the second opinion, a typical positive is taken to be right two times in three, and a typical
# negative four times in five. Otherwise every label of a rare finding, or of a common one, would be doubted.
_TYPICAL_POSITIVE, _TYPICAL_NEGATIVE = logit(2 / 3), logit(1 / 5)
# The penalties: dozens of readings set how often labels are wrong, and only many outweigh the second opinion.
_LEVELS, _OWN_OPINION, _OTHER_FINDINGS, _IMAGE = 2.0, 30.0, 300.0, 1.0
# Readings that confirm fewer labels are too few, or are a list of errors. Either would discredit every label.
FEWEST_CONFIRMED = 10


@dataclass(frozen=True)
class Fitted:
    """One finding. No film's chance has seen a reading of its own patient."""

    chance: np.ndarray
    votes: np.ndarray
    """The share of its readers who saw the finding on each film; NaN where none read it."""
    variance: float
    """Of the number of wrong labels."""


class ReaderModel:
    def __init__(self, opinions: SecondOpinions, readings: pd.DataFrame) -> None:
        """`readings` has `image_id`, `finding` and `present`.

        Films may have been read for their label or their doubt. Both are inputs of the fit, so that choice
        does not bias it.
        """
        self.opinions, self.schema = opinions, opinions.schema
        self.patients = pd.factorize(opinions.rows["patient_id"])[0]
        self._readings = dict(iter(readings.groupby("finding")))

    def chance(self, column: int) -> np.ndarray:
        fitted = self.fit(column)
        return expit(self.unread_logits(column)) if fitted is None else fitted.chance

    def unread_logits(self, column: int) -> np.ndarray:
        logits, labels = self.opinions.logits[:, column], self.opinions.labels[:, column]
        # What reports miss is disease, so for the normal class all is the other way round.
        sign = -1 if self.schema.names[column] == self.schema.normal else 1
        logits, ill = sign * logits, labels == (sign > 0)
        known = ~np.isnan(logits + labels)
        if not (known & ill).any() or not (known & ~ill).any():
            return np.full(len(logits), np.nan)
        labelled = max(_LABELLED, _TYPICAL_POSITIVE - logits[known & ill].mean())
        unlabelled = min(_UNLABELLED, _TYPICAL_NEGATIVE - logits[known & ~ill].mean())
        return np.where(known, sign * (logits + np.where(ill, labelled, unlabelled)), np.nan)

    def fit(self, column: int) -> Fitted | None:
        """None for a finding whose readings, if any, cannot be learnt from."""
        if (readings := self._readings.get(self.schema.names[column])) is None:
            return None
        rows, offset = self.opinions.rows, self.unread_logits(column)
        shares = readings.groupby("image_id")["present"].mean().reindex(rows["image_id"])
        votes = np.where(np.isnan(offset), np.nan, shares.to_numpy(float))
        if (np.abs(votes - self.opinions.labels[:, column]) < 0.5).sum() < FEWEST_CONFIRMED:
            return None
        read = np.flatnonzero(~np.isnan(votes))
        opinion = _standardised(
            np.column_stack([self.opinions.logits[:, column], self.opinions.from_images[:, column]])
        )
        labels = np.nan_to_num(self.opinions.labels[:, column])
        # Each label has its own level, so that confirming negatives does not discredit positives.
        own = np.column_stack([1 - labels, labels, opinion])
        shared, shared_penalty = self._shared
        penalty = np.concatenate([[_LEVELS] * 2, [_OWN_OPINION] * 2, shared_penalty])
        features, folds = np.hstack([own[read], shared[read]]), rows["fold"].to_numpy()

        def logits(weights: np.ndarray, at: np.ndarray | slice) -> np.ndarray:
            return offset[at] + own[at] @ weights[:4] + shared[at] @ weights[4:].astype(np.float32)

        weights = fit_logistic(features, votes[read], offset[read], penalty)
        chance = expit(logits(weights, slice(None)))
        variance = self._variance(features, read, votes[read], chance, labels, own, penalty)
        has_readings = np.isin(self.patients, self.patients[read])
        for fold in np.unique(folds[read]):
            others, held_out = folds[read] != fold, has_readings & (folds == fold)
            weights = fit_logistic(features[others], votes[read][others], offset[read][others], penalty)
            chance[held_out] = expit(logits(weights, held_out))
        return Fitted(chance, votes, variance)

    @cached_property
    def _shared(self) -> tuple[np.ndarray, np.ndarray]:
        """What every finding's fit knows of a film, and the penalty on each column."""
        opinions, names = self.opinions, self.schema.names
        positives = dict(zip(names, np.nansum(opinions.labels, axis=0).astype(int).tolist(), strict=True))
        leading = [names.index(name) for name in leading_findings(positives, self.schema.normal)]
        others = np.hstack(
            [each[:, leading] for each in (opinions.logits, opinions.from_images, opinions.labels)]
        )
        components = opinions.components / (np.sqrt(np.square(opinions.components).sum(axis=1).mean()) or 1)
        penalty = np.repeat([_OTHER_FINDINGS, _IMAGE], [others.shape[1], components.shape[1]])
        return np.hstack([_standardised(others), components], dtype=np.float32), penalty

    def _variance(
        self,
        features: np.ndarray,
        read: np.ndarray,
        votes: np.ndarray,
        chance: np.ndarray,
        labels: np.ndarray,
        own: np.ndarray,
        penalty: np.ndarray,
    ) -> float:
        """By the delta method, with each patient's readings as one draw; plus the films' own chance."""
        spread = np.nan_to_num(chance * (1 - chance))
        slopes = spread * (1 - 2 * labels)
        gradient = np.concatenate([slopes @ own, slopes.astype(np.float32) @ self._shared[0]])
        direction = np.linalg.solve(curvature(features, chance[read], penalty), gradient)
        by_patient = np.bincount(self.patients[read], (features @ direction) * (votes - chance[read]))
        # Few readings may all agree by luck, so the model's own variance is the least that is stated.
        return float(
            max(by_patient @ by_patient + penalty @ direction**2, gradient @ direction) + spread.sum()
        )


def _standardised(columns: np.ndarray) -> np.ndarray:
    """What is unknown counts as average."""
    frame = pd.DataFrame(columns)
    return ((frame - frame.mean()) / frame.std().clip(lower=1e-6)).fillna(0).to_numpy(np.float32)
