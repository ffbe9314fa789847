"""What a model folder keeps of the pictures and patients that it learnt from: enough to know them again.

It holds a sketch of each picture and a slow, salted hash of each patient's ID, in an order that pairs neither
with the other. So it can answer for a film or an ID that someone already has, and lists nobody.
"""

from dataclasses import asdict, dataclass
from functools import lru_cache
from hashlib import blake2b, pbkdf2_hmac
from typing import Self

import numpy as np
import pandas as pd
from safetensors.numpy import load, save

from curate.models.embeddings import embed
from curate.models.sketches import Sketch, find_copies
from curate.store import CuratedDataset

# Lower than for a leak between datasets, which stops a run: here a mistake costs one image. On ChestX-ray14,
# copies of 128 px with harsh JPEG stay above it, and no two radiographs reach it.
_SAME_PICTURE = 0.87
# Sketches are stored as bytes. Their values are seldom over a quarter.
_SCALE = 400
_STRETCH = 1000
# Two hospitals may number their patients alike. Half of the namesakes are then of the other sex.
_SEXES_AGREE = 0.9


@dataclass(frozen=True)
class TrainingRecord:
    sketches: np.ndarray
    salt: np.ndarray
    # Hashes of each ID alone, and with its corpus and its sex.
    patients: np.ndarray

    @classmethod
    def of(cls, dataset: CuratedDataset, image_ids: list[str]) -> Self:
        """The patients of these images, with every picture of theirs that the dataset has."""
        rows = patients_of(dataset)
        rows = rows[rows["patient_id"].isin(rows["patient_id"][rows.index.isin(image_ids)])]
        sketches = embed(dataset, list(rows.index), Sketch(), description="Recording the training pictures")
        salt = bytes.fromhex(dataset.manifest.fingerprint)
        known = rows.dropna(subset="own_id")
        hashes = [_hashes(salt, known, *columns) for columns in ((), ("corpus",), ("sex",))]
        return cls(
            np.unique((sketches.astype(np.float32) * _SCALE).round().clip(-127, 127).astype(np.int8), axis=0),
            np.frombuffer(salt, np.uint8),
            np.unique(np.concatenate(hashes)),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**load(content))

    def as_bytes(self) -> bytes:
        return save(asdict(self))

    def recognise(self, sketches: np.ndarray, rows: pd.DataFrame) -> tuple[np.ndarray, int]:
        """Mark the `rows`, as `patients_of` gives them, whose picture or patient the model saw.

        Also counts the patients left unmarked although the model saw their ID, with nothing else to go by.
        """
        seen = find_copies(sketches, self.sketches / np.float32(_SCALE), _SAME_PICTURE) >= 0
        rows = rows.assign(pictured=seen, seen=seen)
        namesakes = rows.dropna(subset="own_id")
        namesakes = namesakes[self._holds(namesakes)]
        undecided = 0
        for _, part in namesakes.groupby("corpus"):
            people = part.dropna(subset="sex").drop_duplicates("own_id")
            people = people[~self._holds(people.assign(sex=None), "sex")]
            if len(people):
                are_the_same = self._holds(people, "sex").mean() >= _SEXES_AGREE
            else:
                are_the_same = self._holds(part, "corpus").any() or part["pictured"].any()
                undecided += 0 if are_the_same else part["own_id"].nunique()
            rows.loc[part.index, "seen"] |= are_the_same
        return rows.groupby("patient_id")["seen"].transform("any").to_numpy(), undecided

    def _holds(self, rows: pd.DataFrame, *columns: str) -> np.ndarray:
        return np.isin(_hashes(self.salt.tobytes(), rows, *columns), self.patients)


def patients_of(dataset: CuratedDataset) -> pd.DataFrame:
    """By image: `patient_id`, `sex`, `split`, and the `corpus` with its `own_id` for the patient, if any."""
    rows = dataset.rows().set_index("image_id")[["patient_id", "sex", "split"]]
    corpus: pd.Series | str = dataset.manifest.name
    own = rows["patient_id"]
    if merge := dataset.manifest.merge:
        parts = own.str.partition("/")
        corpus, own = parts[0].replace({source.name: source.recipe for source in merge.sources}), parts[2]
    # Where a source names no patients, each image stands for one.
    return rows.assign(corpus=corpus, own_id=own.where(rows["patient_id"] != rows.index))


def _hashes(salt: bytes, rows: pd.DataFrame, *columns: str) -> np.ndarray:
    table = rows[["own_id", *columns]].astype(object).fillna("")
    digests = (
        blake2b(repr([*columns, *facts]).encode(), key=_stretched(salt, own_id), digest_size=8).digest()
        for own_id, *facts in table.itertuples(index=False)
    )
    return np.frombuffer(b"".join(digests), "<i8")


@lru_cache(maxsize=2**18)
def _stretched(salt: bytes, own_id: str) -> bytes:
    return pbkdf2_hmac("sha256", own_id.encode(), salt, _STRETCH)
