"""The table of a dataset's copies."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curate.cache_files import is_whole, write_cached
from curate.checks.copies import find_copies, gather_records
from curate.checks.landmarks import Landmarks
from curate.execution import Executor
from curate.files import hash_values
from curate.models.embeddings import fill_cache
from curate.schema import IN_DATASET, Status
from curate.store import CuratedDataset
from curate.version import __version__


def copies_within(dataset: CuratedDataset, image_ids: pd.Series, executor: Executor) -> pd.DataFrame:
    """`find_copies` of all the dataset's images. Only other pictures make a later audit search again."""
    if not is_whole(path := copies_path(dataset)):
        landmarks = fill_cache(dataset, image_ids, Landmarks(), executor, description="Finding landmarks")
        write_cached(path, find_copies(gather_records(landmarks.blocks())).to_parquet())
    return pd.read_parquet(path)


def copies_path(dataset: CuratedDataset) -> Path:
    key = hash_values(dataset.manifest.hashes.pixels, Landmarks().key, __version__)
    return dataset.layout.cache("copies") / f"{key[:32]}.parquet"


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
