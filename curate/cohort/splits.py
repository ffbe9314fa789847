"""Which split each row is in: by a hash of its patient, or as the corpus published it."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from curate.errors import UsageError
from curate.schema import SPLITS
from curate.store import BuildSettings


def draw(identifiers: Iterable[str], seed: int) -> np.ndarray:
    """A number in [0, 1) for each identifier that depends on nothing but it and the seed."""
    digests = b"".join(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:8] for name in identifiers)
    return np.frombuffer(digests, ">u8") / 2.0**64


def hash_splits(patient_ids: pd.Series, seed: int, fractions: tuple[float, float, float]) -> pd.Series:
    codes, patients = pd.factorize(patient_ids)
    cutoffs = np.cumsum(fractions[:2]) / sum(fractions)
    positions = np.searchsorted(cutoffs, draw(patients.tolist(), seed), side="right")
    return pd.Series(pd.array(SPLITS, dtype="str").take(positions[codes]), index=patient_ids.index)


def lacks_validation(table: pd.DataFrame, settings: BuildSettings) -> bool:
    """Whether the official split leaves it to the patient hash to take a validation part from train."""
    published = set(table["split"].unique()) if settings.split == "official" else set()
    return "train" in published and "validation" not in published and settings.fractions[1] > 0


def assign_splits(table: pd.DataFrame, settings: BuildSettings) -> pd.Series:
    if settings.split == "hash":
        return hash_splits(table["patient_id"], settings.seed, settings.fractions)
    if lacks_validation(table, settings):
        taken = hash_splits(table["patient_id"], settings.seed, (*settings.fractions[:2], 0))
        return table["split"].mask(table["split"] == "train", taken)
    if settings.fractions != BuildSettings().fractions and (table["split"] == "validation").any():
        raise UsageError(
            "--fractions would have no effect, because the official split has its own validation part. "
            "Leave it out, or build with --split hash."
        )
    return table["split"]
