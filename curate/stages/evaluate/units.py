"""From images to what is scored: each image, each study or each patient."""

import numpy as np
import pandas as pd

from curate.measure.grouping import groups_of
from curate.schema import Schema

PLURALS = {"image": "images", "study": "studies", "patient": "patients"}


class Units:
    """The rows marked in `among`, gathered by their `keys`."""

    def __init__(self, keys: np.ndarray, among: np.ndarray, schema: Schema) -> None:
        self.among, self._codes = among, pd.factorize(keys[among])[0]
        self.images = np.bincount(self._codes)
        self._are_images = len(self.images) == len(self._codes)
        # A patient is normal only if every image is, so that class takes the lowest.
        self._signs = np.where(np.array(schema.names) == schema.normal, -1, 1)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Of labels or probabilities, which are all of the dataset's rows by its findings."""
        if self._are_images:
            return values[self.among]
        return (
            pd.DataFrame(values[self.among] * self._signs).groupby(self._codes).max().to_numpy() * self._signs
        )

    def rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A unit whose images differ in an attribute is in none of its groups. Its age is the first's."""
        rows = rows[self.among].reset_index(drop=True)
        if self._are_images:
            return rows
        columns = [str(groups.name) for groups in groups_of(rows).values()]
        grouped = rows.groupby(self._codes)
        first = grouped[["patient_id", "sex", "age_group", *columns]].first()
        return first.assign(**{name: first[name].where(grouped[name].nunique() == 1) for name in columns})
