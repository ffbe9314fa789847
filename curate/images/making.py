"""How a file was made, and what its border looks like: what a model can go by without the chest."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, ImageMode

from curate.images.dicom_headers import pseudonym, text

if TYPE_CHECKING:
    from pydicom import Dataset

# The sum of the luminance table in annex K of the JPEG standard, which libjpeg scales by its quality.
_JPEG_TABLE = 3688
_DEVICE_TAGS = (
    "Manufacturer",
    "ManufacturerModelName",
    "Modality",
    "DetectorType",
    "PhotometricInterpretation",
)
_SIDE, _DEPTH = 60, 4
_EDGES = {
    "top": ("left", "right"),
    "bottom": ("left", "right"),
    "left": ("top", "bottom"),
    "right": ("top", "bottom"),
}
# What each byte of `border_statistics` measures, on a scale of 0 to 255.
BORDER_STATISTICS = [
    measure
    for edge, (start, end) in _EDGES.items()
    for measure in (
        *(f"brightness at the {part} of the {edge} edge" for part in (start, "middle", end)),
        *(f"{what} along the {edge} edge" for what in ("darkest level", "brightest level", "grain")),
        *(f"{what} of the outermost line at the {edge}" for what in ("brightness", "unevenness")),
    )
]


@dataclass(frozen=True)
class Making:
    """None of these could name a person. The device's tags are kept only as a hash."""

    format: str
    bits: int
    colour: bool
    compression: str
    device: str | None = None


def making_of_image(image: Image.Image) -> Making:
    """Ask before decoding, which may change the image's mode."""
    compression = str(image.info.get("compression", "")) if image.format == "TIFF" else ""
    if tables := getattr(image, "quantization", None):
        scale = 100 * sum(tables[min(tables)]) / _JPEG_TABLE
        compression = (
            f"JPEG quality {min(100, 5 * round((100 - scale / 2 if scale <= 100 else 5000 / scale) / 5))}"
        )
    bits = 8 * int(ImageMode.getmode(image.mode).typestr[-1])
    return Making(str(image.format), bits, Image.getmodebase(image.mode) != "L", compression)


def making_of_dicom(tags: "Dataset") -> Making:
    syntax = getattr(tags, "file_meta", {}).get("TransferSyntaxUID")
    # An unknown UID is its own name, and could hold anything.
    compression = syntax.name if syntax and syntax.name != syntax else ""
    device = pseudonym("device", "|".join(text(tags, name) for name in _DEVICE_TAGS))
    return Making(
        "DICOM", int(tags.get("BitsStored") or 0), tags.get("SamplesPerPixel") == 3, compression, device
    )


def border_statistics(pixels: np.ndarray) -> str:
    """Of the outer fifteenth of each side, in hexadecimal. Only samples are read, so size costs nothing."""
    grid = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
    strips = np.stack([side[:_DEPTH] for side in (grid, grid[::-1], grid.T, grid.T[::-1])])
    sides = pixels, pixels[::-1], pixels.T, pixels.T[::-1]
    lines = np.empty((4, 3, _SIDE), np.float32)
    for side, line in zip(sides, lines, strict=True):
        depth, along = len(side) // 30, np.arange(_SIDE) * side.shape[1] // _SIDE
        line[:] = side[[[0], [depth], [min(depth + 1, len(side) - 1)]], along]
    measures = [
        strips.reshape(4, _DEPTH, 3, -1).mean(axis=(1, 3)),
        *(strips.min(axis=(1, 2)), strips.max(axis=(1, 2))),
        20 * np.minimum(np.abs(lines[:, 1] - lines[:, 2]), 12).mean(axis=1),
        *(lines[:, 0].mean(axis=1), 2 * lines[:, 0].std(axis=1)),
    ]
    return np.column_stack(measures).round().astype(np.uint8).tobytes().hex()
