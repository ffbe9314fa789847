"""Which file is a row's, where several have its name."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np
import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.listings.paths import is_mask
from curate.models.pixels import decode_grey

_SUFFIXES = re.compile(IMAGE_SUFFIXES)
_NOT_DICOM = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".jp2")
_SIDE = 64
# A film correlates above this with a reduced or compressed copy of itself, and below it with any other.
_SAME_PICTURE = 0.995


@dataclass
class Wanted:
    """Image IDs to look for. Those in `if_dicom` have no view in the table, which only tags could supply."""

    always: Collection[str]
    if_dicom: Collection[str]
    listed: Collection[str] = ()
    """Every ID of the table, in the cohort or not."""
    paths: Mapping[str, str] = field(default_factory=dict)
    """What a user's own table or listing calls each image."""
    names: Mapping[str, str] = field(default_factory=dict)
    """How the path ends, for each image that keeps the ID of an earlier build."""
    beside_masks: bool = True
    """False where every picture lies in a folder named like one of masks, and so none is a mask."""

    def __post_init__(self) -> None:
        every = (*self.always, *self.if_dicom, *self.listed)
        self._ids = {self.names.get(each, each): each for each in every}
        self._depths = sorted({name.count("/") + 1 for name in self._ids}, reverse=True)

    def listed_id(self, path: str) -> str | None:
        """The longest ID that a path ends with, whatever its folders above and its image suffixes."""
        parts = _stem(path).split("/")
        ends = ("/".join(parts[-depth:]) for depth in self._depths)
        return next((self._ids[end] for end in ends if end in self._ids), None)

    def image_id(self, path: str) -> str | None:
        """`listed_id`, if that image is wanted. A mask often has its film's name."""
        if (image := self.listed_id(path)) is None:
            return None
        if self.beside_masks and is_mask(path) and not is_mask(self.paths.get(image, image)):
            return None
        return image if image in self.always or (image in self.if_dicom and may_be_dicom(path)) else None

    def likeliest(self, image: str, paths: list[str]) -> list[str]:
        """Those of an image's files that also have the folders that its row gives."""
        given = _stem(self.paths.get(image, "").replace("\\", "/").removeprefix("./"))
        if "/" not in given:
            return paths
        exact = [path for path in paths if _stem(path) == given]
        return exact or [path for path in paths if _stem(path).endswith(f"/{given}")] or paths


def one_picture(entries: pd.DataFrame, given: str, read: Callable[[pd.DataFrame], list[bytes]]) -> str | None:
    """Of several files' entries in the cache, the `source_path` to use; None if they show different things.

    Of copies of one picture it is the largest: the original beside a reduced one, the whole download.
    """
    sound = entries[entries["fault"].isna()]
    if sound.empty:
        return entries["source_path"].iloc[0]
    area = sound["original_width"].astype("int64") * sound["original_height"]
    sound = sound.assign(area=area).sort_values(["area", "bytes"], ascending=False, kind="stable")
    first, *others = read(distinct) if len(distinct := sound.drop_duplicates("pixel_sha256")) > 1 else [b""]
    if all(_alike(first, other) for other in others):
        return sound["source_path"].iloc[0]
    # The row's own suffix may tell a file from its preview.
    suffix = _SUFFIXES.search(given)
    named = [path for path in sound["source_path"] if suffix and path.endswith(suffix[0])]
    beside_it = len(set(map(_stem, sound["source_path"]))) == 1
    return named[0] if len(named) == 1 and (beside_it or named[0] == given) else None


def is_image(path: str) -> bool:
    return path.lower().endswith((*_NOT_DICOM, ".dcm", ".dicom"))


def may_be_dicom(path: str) -> bool:
    return not path.lower().endswith(_NOT_DICOM)


def _stem(path: str) -> str:
    while is_image(path):
        path = path.rpartition(".")[0]
    return path


def _alike(*pngs: bytes) -> bool:
    """A reduced copy may have been squeezed to a square, or cropped to one."""
    whole = list(map(decode_grey, pngs))
    side = min(_SIDE, *(min(each.shape) for each in whole))
    for pair in (whole, list(map(_central_square, whole))):
        a, b = (cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA).ravel() for each in pair)
        if a.std() and b.std() and np.corrcoef(a, b)[0, 1] >= _SAME_PICTURE:
            return True
    return False


def _central_square(pixels: np.ndarray) -> np.ndarray:
    side = min(pixels.shape)
    top, left = ((length - side) // 2 for length in pixels.shape)
    return pixels[top : top + side, left : left + side]
