"""The table of a dataset's copies."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curate.schema import IN_DATASET, Status
from curate.store import CuratedDataset


def describe_copies(rows: pd.DataFrame, pairs: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """One line for each image that has a copy. A group crosses patients or splits as a whole."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(rows), len(rows)))
    groups = connected_components(graph, directed=False)[1]
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    images = rows.iloc[one].reset_index(drop=True).assign(group=groups[one])
    crossing = images.groupby("group")[["patient_id", "split"]].transform("nunique") > 1
    copies = pd.DataFrame(
        {
            "image_id": images["image_id"],
            "issue": "near_duplicate",
            "score": np.tile(scores, 2),
            "other_image_id": rows["image_id"].array[other],
            "crosses_patients": crossing["patient_id"],
            "crosses_splits": crossing["split"],
        }
    )
    return copies.sort_values("score", ascending=False, kind="stable").drop_duplicates("image_id")


def dropped_copies(dataset: CuratedDataset) -> pd.DataFrame:
    """The exact copies that the build left out, each with the image that it kept. They reach no split."""
    ledger = dataset.ledger(["image_id", "patient_id", "status", "pixel_sha256"])
    dropped, kept = ledger[ledger["status"] == Status.DUPLICATE], ledger[ledger["status"].isin(IN_DATASET)]
    pairs = dropped.merge(kept.drop_duplicates("pixel_sha256"), on="pixel_sha256", suffixes=("", "_kept"))
    return pd.DataFrame(
        {
            "image_id": pairs["image_id"],
            "issue": "duplicate",
            "score": 1.0,
            "other_image_id": pairs["image_id_kept"],
            "crosses_patients": pairs["patient_id"] != pairs["patient_id_kept"],
            "crosses_splits": False,
        }
    )
