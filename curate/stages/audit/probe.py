"""A second opinion on every label from the image, by models that never saw that patient."""

import numpy as np
import pandas as pd

from curate.checks.thumbnails import shrink, unit_rows
from curate.doubts.logistic import fit_logistic
from curate.execution import map_arithmetic
from curate.models.embeddings import CachedVectors
from curate.models.heads import ROWS_FOR_AXES, out_of_fold, principal_axes, project

FOLDS = 5
COMPONENTS = 256
CONTEXT_WEIGHT = 0.75


def patient_folds(patient_ids: pd.Series, seed: int) -> np.ndarray:
    """Deal patients into folds in the order of a hash, so that labels and row order play no part."""
    codes, patients = pd.factorize(patient_ids)
    hashes = pd.util.hash_array(np.asarray(f"{seed}:" + patients, dtype=object))
    return (np.argsort(np.argsort(hashes)) % FOLDS)[codes]


def leading_components(vectors: CachedVectors, count: int) -> np.ndarray:
    """Reduce cached embeddings or thumbnails a pack at a time, so that only the result is held in memory."""
    sample = _flatten(vectors.take(np.arange(0, count, count // ROWS_FOR_AXES + 1)))
    mean, axes = principal_axes(sample, COMPONENTS)
    components = np.empty((count, axes.shape[1]), np.float32)
    for positions, projected in map_arithmetic(
        lambda block: (block[0], project(_flatten(block[1]), mean, axes)), vectors.blocks()
    ):
        components[positions] = projected
    return components


def _flatten(vectors: np.ndarray) -> np.ndarray:
    return unit_rows(shrink(vectors, 32)) if vectors.ndim == 3 else vectors


def from_images(components: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Out-of-fold probabilities from the image alone; NaN where the other folds lack a class."""
    probabilities = np.full(targets.shape, np.nan)
    if len(np.unique(folds)) == FOLDS:
        order = np.argsort(folds, kind="stable")
        probabilities[order] = out_of_fold(components[order], targets[order], folds[order])
    return probabilities


def with_context(
    images: np.ndarray, context: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Add two sets of logits, and bring the sum to the labels' own scale on the other folds' patients.

    The weight is fixed, since labels would give the context too much: it also predicts the labeller's errors.
    """
    summed = images + CONTEXT_WEIGHT * (context - context.mean(axis=0))
    for column in np.flatnonzero(~np.isnan(summed).any(axis=0)):
        target, logits = targets[:, column], summed[:, column].copy()
        features = np.column_stack([np.ones(len(logits)), logits - logits.mean()])
        for fold in np.unique(folds):
            others = (folds != fold) & ~np.isnan(target)
            weights = fit_logistic(features[others], target[others], logits[others], np.array([0.1, 10]))
            summed[folds == fold, column] += features[folds == fold] @ weights
    return summed
