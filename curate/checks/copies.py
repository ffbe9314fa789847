"""The one search for copies of a picture, which the audit, the benchmark and `curate overlap` share."""

import tempfile
from collections.abc import Iterable

import cv2
import numpy as np
import pandas as pd

from curate.checks.landmarks import RECORD, SMALL
from curate.checks.lookalikes import Codes, propose_pairs
from curate.checks.thumbnails import unit_rows
from curate.execution import map_arithmetic
from curate.progress import progress_bar

SAME_DETAIL = 0.55
# In pixels of the small copy. Between two exposures, ribs and lungs move against each other by more.
MOST_SLIP = 0.1
FEWEST_AGREEING, AGREEING_IF_UNCROPPED = 4, 20
LEAST_SHARED = 0.2
_PAIRS_AT_ONCE = 200
_MARGIN = 7


def gather_records(blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Landmarks, given as `(positions, rows)`, in a temporary file: 100,000 films take 3 GB."""
    with tempfile.TemporaryFile() as file:
        for positions, rows in blocks:
            for position, row in zip(positions.tolist(), rows, strict=True):
                file.seek(position * RECORD.itemsize)
                file.write(row.tobytes())
        file.flush()
        return np.asarray(np.memmap(file, RECORD, "r"))


def find_copies(records: np.ndarray, sides: np.ndarray | None = None) -> pd.DataFrame:
    """Each pair's places `one` < `other`, its `score` and whether it is `mirrored`, surest first.

    With `sides`, a number for each film, only films on different sides are compared.
    """
    with progress_bar("Looking for copies", None):
        codes = Codes.of(records)
        pairs = propose_pairs(codes, sides)

    def score(part: np.ndarray) -> list[float]:
        return [_likeness(records, codes, *pair) for pair in part.tolist()]

    scores: list[float] = []
    with progress_bar("Comparing look-alikes", len(pairs), "pairs") as advance:
        for part in map_arithmetic(score, np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)):
            scores += part
            advance(len(part))
    table = pd.DataFrame(pairs, columns=["one", "other", "mirrored"]).astype({"mirrored": bool})
    table = table.assign(score=np.array(scores, float)).sort_values("score", ascending=False, kind="stable")
    return table[table["score"] >= SAME_DETAIL].drop_duplicates(["one", "other"], ignore_index=True)


def _likeness(records: np.ndarray, codes: Codes, one: int, other: int, mirrored: int) -> float:
    warp = _alignment(codes, one, other, bool(mirrored))
    if warp is None:
        return 0.0
    first, second = records[one]["small"], records[other]["small"][:, :: -1 if mirrored else 1]
    # The film that shows more is brought onto the one that was cut from it.
    if np.linalg.det(warp[:, :2]) > 1:
        first, second, warp = second, first, cv2.invertAffineTransform(warp)
    return _detail_correlation(first.astype(np.float32), second.astype(np.float32), warp.astype(np.float32))


def _alignment(codes: Codes, one: int, other: int, mirrored: bool) -> np.ndarray | None:
    """The affine map from one small copy to the other, if enough matching patterns agree on it."""
    likeness = codes.vectors[one].astype(np.float32) @ codes.vectors[other].astype(np.float32).T
    likeness *= (codes.turned[one][:, None] != codes.turned[other]) == mirrored
    nearest, rows = likeness.argmax(axis=1), np.arange(len(likeness))
    rows = rows[(likeness.argmax(axis=0)[nearest] == rows) & (likeness[rows, nearest] > 0.7 * 127**2)]
    if len(rows) < FEWEST_AGREEING:
        return None
    here, there = codes.places[one, rows], codes.places[other, nearest[rows]]
    if mirrored:
        there[:, 0] = 255 - there[:, 0]
    points = [each * np.float32(SMALL / 255) - np.float32(0.5) for each in (here, there)]
    warp, agreeing = cv2.estimateAffine2D(*points, ransacReprojThreshold=2, maxIters=150, refineIters=3)
    if warp is None or (scale := np.linalg.det(warp[:, :2])) <= 0:
        return None
    shared = min(scale, 1 / scale)
    needed = FEWEST_AGREEING + (AGREEING_IF_UNCROPPED - FEWEST_AGREEING) * shared**2
    return warp if shared > LEAST_SHARED and agreeing.sum() >= int(needed) else None


def _detail_correlation(part: np.ndarray, whole: np.ndarray, warp: np.ndarray) -> float:
    """Of ribs, vessels and grain, where the films overlap. It is 0 unless one map aligns them everywhere."""
    # Detail finer than the coarser film's is in only one of them.
    zoom = 1 / np.sqrt(np.linalg.det(warp[:, :2]))
    detail = _detail(part, zoom)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)
    try:
        cv2.findTransformECC(detail, _detail(whole, 1), warp, cv2.MOTION_AFFINE, stop, None, 3)
    except cv2.error:  # OpenCV's way of saying that the films do not align.
        return 0.0
    inside = np.zeros(whole.shape, np.uint8)
    inside[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] = 1
    shared = (inside & cv2.warpAffine(inside, warp, whole.shape, flags=cv2.WARP_INVERSE_MAP)).astype(bool)
    if shared.mean() < LEAST_SHARED:
        return 0.0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(whole, warp, whole.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    first, second = unit_rows(np.stack([detail[shared], _detail(moved, zoom)[shared]]))
    correlation = min(float(first @ second), 1.0)
    return correlation if correlation >= SAME_DETAIL and _slip(part, moved, shared, zoom) < MOST_SLIP else 0.0


def _detail(film: np.ndarray, zoom: float) -> np.ndarray:
    detail = _blurred(film, 0.6 * zoom) - _blurred(film, zoom)
    # At an even strength, no marker, arrow or frame outweighs the anatomy.
    return detail / (_blurred(np.abs(detail), 2) + 0.1)


def _slip(first: np.ndarray, second: np.ndarray, shared: np.ndarray, zoom: float) -> float:
    """How far small windows must still move to fit, by Lucas and Kanade's method: the lower quartile.

    Two films of a patient can correlate as well as a noisy copy. But noise moves nothing, and breathing does.
    """
    edges = [cv2.Laplacian(_blurred(film, zoom), -1) for film in (first, second)]
    one, other = (each / (_blurred(np.abs(each), 3 * zoom) + 0.02) for each in edges)
    (down, across), difference = np.gradient((one + other) / 2), one - other
    products = across**2, across * down, down**2, across * difference, down * difference
    xx, xy, yy, xd, yd = (cv2.blur(each, (int(16 * zoom),) * 2)[shared][::7] for each in products)
    explained = (yy * xd**2 - 2 * xy * xd * yd + xx * yd**2) / (np.abs(xx * yy - xy**2) + 1e-12)
    # Windows that are flat in both films, such as padding, fit wherever they are.
    textured = xx + yy > 1e-3
    slips = np.sqrt(np.abs(explained[textured]) / (xx + yy)[textured])
    return float(np.quantile(slips, 0.25)) if len(slips) else np.inf


def _blurred(film: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(film, (0, 0), sigma)
