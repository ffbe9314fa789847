"""What a viewer does to a DICOM picture's shape: shutters, and pixels that are not square (PS3.3)."""

import cv2
import numpy as np
from pydicom import Dataset

from curate.images.dicom_levels import number
from curate.images.limits import check_pixels

# Spacings are often rounded differently on the two axes.
_SQUARE_ENOUGH = 0.01
_SHAPE_TAGS = ("PixelAspectRatio", "ImagerPixelSpacing", "PixelSpacing", "NominalScannedPixelSpacing")
_EDGES = ("UpperHorizontal", "LowerHorizontal", "LeftVertical", "RightVertical")


def behind_shutters(pixels: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.7.6.11: only what lies inside every shape is shown. Rows and columns count from 1."""
    shapes = {str(shape).strip().upper() for shape in np.ravel(tags.get("ShutterShape") or [])}
    if not shapes:
        return pixels
    rows, columns = np.ogrid[1 : pixels.shape[0] + 1, 1 : pixels.shape[1] + 1]
    shown = np.ones(pixels.shape, bool)
    edges = [edge for name in _EDGES if (edge := number(tags, f"Shutter{name}Edge")) is not None]
    if "RECTANGULAR" in shapes and len(edges) == len(_EDGES):
        shown &= (rows >= edges[0]) & (rows <= edges[1]) & (columns >= edges[2]) & (columns <= edges[3])
    centre, radius = _numbers(tags, "CenterOfCircularShutter"), number(tags, "RadiusOfCircularShutter")
    if "CIRCULAR" in shapes and len(centre) == 2 and radius:
        # The radius is in pixels along a row.
        shown &= ((rows - centre[0]) * _aspect(tags)) ** 2 + (columns - centre[1]) ** 2 <= radius**2
    vertices = _numbers(tags, "VerticesOfThePolygonalShutter")
    if "POLYGONAL" in shapes and len(vertices) >= 6 and len(vertices) % 2 == 0:
        corners = np.ascontiguousarray(vertices.reshape(-1, 2)[:, ::-1] - 1, np.int32)
        shown &= cv2.fillPoly(np.zeros(pixels.shape, np.uint8), [corners], (1,)).astype(bool)
    if "BITMAP" in shapes and (group := int(number(tags, "ShutterOverlayGroup") or 0)):
        overlay = tags.overlay_array(group)
        shown &= overlay == 0 if overlay.shape == pixels.shape else True
    # Some equipment writes zeros for a shutter that it did not use.
    if not shown.any():
        return pixels
    return np.where(shown, pixels, np.uint16(number(tags, "ShutterPresentationValue") or 0))


def with_square_pixels(pixels: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.7.6.3.1.7. The coarser axis is stretched, so that no detail is lost."""
    aspect = _aspect(tags)
    if abs(aspect - 1) <= _SQUARE_ENOUGH:
        return pixels
    height, width = round(pixels.shape[0] * max(aspect, 1)), round(pixels.shape[1] * max(1 / aspect, 1))
    check_pixels(width, height)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def _aspect(tags: Dataset) -> float:
    """A pixel's height over its width."""
    pairs = (_numbers(tags, name) for name in _SHAPE_TAGS)
    return next((float(pair[0] / pair[1]) for pair in pairs if len(pair) == 2 and (pair > 0).all()), 1.0)


def _numbers(tags: Dataset, name: str) -> np.ndarray:
    try:
        return np.ravel(np.array(tags.get(name) or [], float))
    except ValueError:  # A viewer ignores a malformed tag too.
        return np.array([])
