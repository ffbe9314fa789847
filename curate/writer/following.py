"""Following the pictures that something was decided about, from one build or merge to the next.

A hash follows a picture through any change of name. This is for the pictures whose hashes are gone.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import pandas as pd

from curate.errors import DataError
from curate.models.pixels import decode_grey
from curate.schema import IN_DATASET, Notice
from curate.store import CuratedDataset
from curate.store.checksums import Damaged
from curate.store.identity import HASHES, PICTURE, PictureIndex
from curate.wording import agree, listed
from curate.writer.sharding import Images
from curate.writer.stored_images import StoredImages

REPLACED = ("same", "other")
_SIDE = 64
# A film that was compressed or resized again correlates above this with itself, and no other film does.
_ALIKE = 0.97
_BATCH = 500


def follow(
    decided: pd.DataFrame,
    earlier: CuratedDataset | None,
    ledger: pd.DataFrame,
    index: PictureIndex,
    images: Images | None,
    replaced: str | None,
) -> tuple[PictureIndex, list[Notice]]:
    """An index in which every `decided` picture is found or truly absent; or else raise `DataError`.

    `index` is the ledger's own. `replaced` is the user's answer to that error: the new images are the
    `same` films, or `other` ones.
    """
    lost = decided[index.find(decided).isna()]
    if lost.empty:
        return index, []
    try:
        if earlier is not None:
            earlier.require_intact()
            lost = lost.assign(image_id=earlier.pictures.find(lost).fillna(lost["image_id"]))
    except Damaged:  # This build is what mends it.
        earlier = None
    new = _newcomers(ledger, earlier, with_images=images is not None)
    twins = _lookalikes(lost["image_id"].unique(), earlier, new["image_id"].tolist(), images)
    twin = lost["image_id"].map(twins).astype("str")
    same_id = lost["image_id"].where(lost["image_id"].isin(new["image_id"]))
    certain, candidate = twin == same_id, twin.fillna(same_id)
    in_doubt = candidate.notna() & ~certain
    if earlier is not None and len(new):
        # With no content to go by, or with most of it changed at once, anything may have been renamed.
        was_here = earlier.pictures.find(lost).notna()
        wholesale = index.find(_held(earlier.ledger([*PICTURE, "built_as"]))).isna().mean() > 0.5
        in_doubt |= was_here & ~certain & (lost[HASHES].isna().all(axis=1) | wholesale)
    unplaced = in_doubt if replaced is None else in_doubt & candidate.isna() & (replaced == "same")
    if unplaced.any():
        raise DataError(_cannot_place(lost["image_id"][unplaced], candidate[unplaced]))

    followed = candidate.notna() if replaced == "same" else certain
    message = (
        "[image that was|images that were] pruned, corrected or read [is|are] no longer in the source. Those "
        "decisions are kept, and apply again if the same pictures return"
    )
    notices = Notice.of("decided_absent", lost["image_id"][~followed].unique(), message)
    return PictureIndex(ledger, lost.assign(image_id=candidate)[followed][PICTURE]), notices


def _held(ledger: pd.DataFrame) -> pd.DataFrame:
    return ledger[ledger["built_as"].isin(IN_DATASET)]


def _newcomers(ledger: pd.DataFrame, earlier: CuratedDataset | None, with_images: bool) -> pd.DataFrame:
    held = _held(ledger)[PICTURE]
    if earlier is None:
        return held
    # An ID that the earlier ledger listed without reading its file says nothing of the picture.
    return held[earlier.pictures.find(held.assign(image_id="") if with_images else held).isna()]


def _lookalikes(
    lost: Sequence[str], earlier: CuratedDataset | None, new: list[str], images: Images | None
) -> dict[str, str]:
    """For each lost picture that the earlier dataset holds, the new image that looks the same, if any."""
    if earlier is None or earlier.settings.labels_only or images is None or not new:
        return {}
    stored = StoredImages({"": earlier})
    if not (lost := sorted(set(lost) & stored.places.keys())):
        return {}
    wanted = np.array([_detail(stored.png(image_id)) for image_id in lost])
    best, twins = np.full(len(lost), _ALIKE), {}
    for start in range(0, len(new), _BATCH):
        likeness = wanted @ np.array([_detail(png) for png in images.load(new[start : start + _BATCH])]).T
        for row in np.flatnonzero(likeness.max(axis=1) > best):
            best[row], twins[lost[row]] = likeness[row].max(), new[start + likeness[row].argmax()]
    return twins


def _detail(png: bytes) -> np.ndarray:
    """A unit vector of the picture less its blur, since all chests share their broad shape."""
    small = cv2.resize(decode_grey(png).astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 3)).ravel()
    return detail / max(float(np.linalg.norm(detail)), 1)


def _cannot_place(image_ids: pd.Series, candidates: pd.Series) -> str:
    def fate(image_id: str, candidate: object) -> str:
        if candidate == image_id:
            return f"{image_id} now holds another picture"
        return f"{image_id} looks like the new {candidate}" if pd.notna(candidate) else f"{image_id} is gone"

    fates = list(dict.fromkeys(map(fate, image_ids, candidates)))
    same = (
        "If they are the same films, add --replaced same, and the decisions follow them."
        if candidates.notna().all()
        else "If they were only renamed, give them their earlier names again."
    )
    return (
        f"{len(fates):,} {agree(len(fates), '[image that was|images that were]')} pruned, corrected or read "
        f"cannot be placed: {listed(fates, 3)}. Nothing was changed. {same} If the new images are other "
        "films, add --replaced other, and the decisions are kept for the earlier pictures."
    )
