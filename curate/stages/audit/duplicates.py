"""Copies of one picture: the fine detail that confirms a pair of look-alikes, and the table of copies."""

import cv2
import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curate.checks.thumbnails import SIDE, unit_rows
from curate.schema import IN_DATASET, Status
from curate.store import CuratedDataset

SAME_DETAIL = 0.92
_MARGIN = 6
_INSIDE = (slice(_MARGIN, -_MARGIN),) * 2


def detail_correlation(whole: np.ndarray, part: np.ndarray, crop: np.ndarray) -> float:
    """Correlation of two thumbnails' fine detail, once aligned. `part` is about that `crop` of `whole`."""
    whole, part = whole.astype(np.float32), part.astype(np.float32)
    unaligned = _correlation(whole, part)
    if unaligned >= SAME_DETAIL:
        return unaligned
    top, bottom, left, right = crop
    scales = np.array([1 - left - right, 1 - top - bottom])
    corner = SIDE * np.array([left, top]) + (_MARGIN + 0.5) * scales - 0.5
    warp = np.column_stack([np.diag(scales), corner]).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-4)
    try:
        cv2.findTransformECC(_smooth(part)[_INSIDE], _smooth(whole), warp, cv2.MOTION_AFFINE, stop, None, 1)
    except cv2.error:
        # OpenCV's way of saying that the images do not align.
        return unaligned
    warp[:, 2] -= warp[:, :2] @ [_MARGIN, _MARGIN]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(whole, warp, whole.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return max(unaligned, _correlation(moved, part))


def _smooth(image: np.ndarray, sigma: float = 1.0) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    # The very finest detail is left out, since it depends on where the thumbnail's pixels fell.
    pair = np.stack([(_smooth(image, 0.7) - _smooth(image, 1.2))[_INSIDE] for image in (first, second)])
    # Square roots keep a shared marker or frame from outweighing the ribs and vessels.
    one, other = unit_rows(np.copysign(np.sqrt(np.abs(pair)), pair))
    return float(one @ other)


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
