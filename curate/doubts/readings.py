"""All the readings that a model of the readers learns from."""

from dataclasses import dataclass

import pandas as pd

from curate.doubts.panel import panel_readings
from curate.readings.opinions import review_of
from curate.readings.stored import stored_readings
from curate.store import CuratedDataset


@dataclass(frozen=True)
class Readings:
    stored: pd.DataFrame
    published: pd.DataFrame
    simulated: bool

    @property
    def all(self) -> pd.DataFrame:
        return pd.concat([self.stored, self.published], ignore_index=True)

    def of(self, findings: list[str]) -> "Readings":
        stored, published = (each[each["finding"].isin(findings)] for each in (self.stored, self.published))
        return Readings(stored, published, self.simulated)


def readings_of(dataset: CuratedDataset, *, published: bool = True) -> Readings:
    """Simulated readings count only where there is no real one."""
    review = review_of(dataset)
    stored = stored_readings(dataset, review).drop(columns="weight")
    panel = panel_readings(dataset) if published else None
    if panel is None or panel.empty:
        return Readings(stored, stored[:0], review.simulated)
    return Readings(stored[:0] if review.simulated else stored, panel, simulated=False)
