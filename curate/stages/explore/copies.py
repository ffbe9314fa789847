"""Selecting among copies, so that pruning the selection leaves one image of each group."""

import numpy as np
import pandas as pd

from curate.schema import SPLITS, Status
from curate.stages.explore.catalogue import Catalogue


def all_but_one(catalogue: Catalogue, places: np.ndarray, selected: np.ndarray) -> np.ndarray:
    """The one to stay is in the dataset and not `selected` yet. As in `prune`, test comes first."""
    rows = catalogue.rows.iloc[places]
    members = pd.DataFrame(
        {
            "held": catalogue.in_dataset[places],
            "free": ~selected[places],
            "later": pd.Index(SPLITS).get_indexer(rows["split"]),
            "kept": (rows["status"] == Status.KEPT).to_numpy(bool),
        },
        index=places,
    )
    best_first = members.sort_values(list(members), ascending=False, kind="stable").index.to_numpy()
    _, firsts = np.unique(catalogue.copy_groups[best_first], return_index=True)
    return places[~np.isin(places, best_first[firsts])]


def whole_groups(catalogue: Catalogue, selected: np.ndarray) -> int:
    """How many groups would lose all of the several images that the dataset holds of them."""
    held = catalogue.in_dataset & (catalogue.copy_groups >= 0)
    groups = pd.Series(selected[held]).groupby(catalogue.copy_groups[held])
    return int((groups.all() & (groups.size() > 1)).sum())
