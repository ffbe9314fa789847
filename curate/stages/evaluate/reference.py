"""Radiologists' readings as the reference standard: their majority, and each reader against the others."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curate.errors import DataError
from curate.measure.readings_file import read_readings
from curate.readings.stored import stored_readings
from curate.schema import Schema
from curate.store import CuratedDataset
from curate.wording import counted

REVIEWS = "reviews"


class Reference:
    """Its arrays are the dataset's rows by its findings. `origin` names the readings in errors."""

    def __init__(
        self, readings: pd.DataFrame, image_ids: pd.Series, schema: Schema, origin: str, unknown: int
    ) -> None:
        readings = readings.assign(
            row=pd.Index(image_ids).get_indexer(readings["image_id"]),
            column=pd.Index(schema.names).get_indexer(readings["finding"]),
        )
        readings = readings[(readings["row"] >= 0) & (readings["column"] >= 0)]
        if readings.empty:
            raise DataError(f"There is no reading of this dataset's images and findings in {origin}.")
        usable = readings.dropna(subset="weight")
        if usable.empty:
            raise DataError(
                f"The films in {origin} were read because of their labels or the audit's doubt, with chances "
                "that cannot be known, so any score on them would be biased. Read the review's random "
                "sample, or give --reference a table of readings."
            )
        self._unweighable = readings["row"].nunique() - usable["row"].nunique()
        self._unknown, self._shape = unknown, (len(image_ids), len(schema.names))
        self.votes = {str(reader): self._spread(own, "present") for reader, own in usable.groupby("reader")}
        self.labels = _majority(list(self.votes.values()))
        # None where every film of a finding had the same chance.
        is_weighted = (usable.groupby("column")["weight"].nunique() > 1).any()
        self.weights = self._spread(usable, "weight") if is_weighted else None

    @property
    def is_read(self) -> np.ndarray:
        return self._votes_cast.sum(axis=1) > 0

    @cached_property
    def words(self) -> str:
        most = int(self._votes_cast.max())
        readers = "one reader's reading" if most == 1 else f"the majority of up to {most} readers"
        return readers + ", weighted by the inverse of each film's chance of being read" * (
            self.weights is not None
        )

    def readers(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each reader's ID and answers, with the majority of the others."""
        for reader, answers in self.votes.items():
            if others := [each for name, each in self.votes.items() if name != reader]:
                yield reader, answers, _majority(others)

    def notes(self) -> Iterator[str]:
        if self._unknown:
            yield f"Unknown to the dataset, and ignored: {counted(self._unknown, 'row')} of readings."
        if tied := int(((self._votes_cast > 0) & np.isnan(self.labels)).sum()):
            yield f"Left out, as the readers were evenly divided: {counted(tied, 'label')}."
        if self._unweighable:
            yield (
                "Left out, as they were read because of their labels or the audit's doubt, with chances that "
                f"cannot be known: {counted(self._unweighable, 'film')}."
            )

    @cached_property
    def _votes_cast(self) -> np.ndarray:
        return np.sum([~np.isnan(each) for each in self.votes.values()], axis=0)

    def _spread(self, readings: pd.DataFrame, column: str) -> np.ndarray:
        values = np.full(self._shape, np.nan)
        values[readings["row"], readings["column"]] = readings[column].to_numpy(float)
        return values


def read_reference(source: str | Path, dataset: CuratedDataset, image_ids: pd.Series) -> Reference:
    if source == REVIEWS:
        readings, origin, unknown = stored_readings(dataset), f"the review of {dataset.folder}", 0
    else:
        table = read_readings(Path(source), dataset)
        readings, origin, unknown = table.readings.assign(weight=1.0), str(source), table.unknown_rows
    return Reference(readings, image_ids, dataset.schema, origin, unknown)


def _majority(votes: list[np.ndarray]) -> np.ndarray:
    lead = np.nansum(np.array(votes) - 0.5, axis=0)
    return np.where(lead == 0, np.nan, lead > 0)
