"""The stored verdicts as readings, with how likely each film was to be read."""

import numpy as np
import pandas as pd

from curate.readings.opinions import Review, review_of
from curate.readings.records import RANDOM, UNIFORM
from curate.schema import IN_DATASET
from curate.store import CuratedDataset


def stored_readings(dataset: CuratedDataset, review: Review | None = None) -> pd.DataFrame:
    """`image_id`, `reader`, `finding`, `present` and `weight`, for the dataset's images.

    `weight` is how many films this one stands for, at least 1. It is NaN for a film that was read only
    because a label was doubted, and for all of them if some kind of film had no chance of being read.
    """
    review = review or review_of(dataset)
    ledger = dataset.ledger(["image_id", "status", *dataset.schema.names]).set_index("image_id")
    rows = ledger[ledger["status"].isin(IN_DATASET)]
    # `isin` would first turn each of the dataset's IDs into an Arrow scalar, which takes ten times as long.
    opinions, unlabelled = (
        table[rows.index.get_indexer(table["image_id"]) >= 0]
        for table in (review.asked.dropna(subset="read"), review.unlabelled)
    )
    weights = _weights(
        review, opinions, pd.DataFrame(dataset.targets(rows), rows.index, dataset.schema.names)
    )
    key = ["image_id", "reader", "finding"]
    read = pd.concat([opinions[[*key, "read"]], unlabelled])
    readings = read[key].assign(present=read["read"].to_numpy() == 1).drop_duplicates(key)
    return readings.assign(weight=weights.reindex(readings["image_id"]).to_numpy()).reset_index(drop=True)


def _weights(review: Review, opinions: pd.DataFrame, labels: pd.DataFrame) -> pd.Series:
    """Cases are read in a random order, so those read so far are a random part of each draw."""
    draws = review.draws[review.draws["image_id"].isin(opinions["image_id"])]
    by_label, uniform = (draws[draws["sample"] == sample] for sample in (RANDOM, UNIFORM))
    # Nothing is known of how a published table's films were chosen, so they count as a random sample.
    published = set(opinions.loc[opinions["published"], "image_id"])
    missed = np.ones(len(labels))
    for chosen in (published, set(uniform["image_id"])):
        missed *= 1 - len(chosen) / len(labels)
    for finding, drawn in by_label.groupby("finding"):
        positive = (labels[finding] == 1).to_numpy()
        missed[positive] *= max(0, 1 - len(drawn) / max(1, positive.sum()))
    chance = pd.Series(1 - missed, labels.index)
    if not chance.all():
        return pd.Series(dtype=float)
    by_chance = chance.index.isin([*published, *uniform["image_id"], *by_label["image_id"]])
    return chance.max() / chance[by_chance]
