"""Stored images as squares of bytes. Importing this does not import torch."""

from typing import Literal

import cv2
import numpy as np
from PIL import Image

from curate.errors import DataError

# Networks see Pillow's bicubic filter, which timm's own transform repeats exactly. OpenCV's area filter is
# quicker, and serves thumbnails.
Filter = Literal["bicubic", "area"]


def decode_grey(png: bytes) -> np.ndarray:
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        raise DataError("A stored image cannot be decoded. Run `curate build` again to restore it.")
    return pixels


def decode_square(png: bytes, size: int, filter: Filter = "bicubic") -> np.ndarray:
    """A stored image as `size` by `size` bytes."""
    return squeeze(decode_grey(png), size, filter)


def squeeze(pixels: np.ndarray, size: int, filter: Filter) -> np.ndarray:
    """Not cropped, since that would cut off apices or bases."""
    if filter == "bicubic":
        return np.array(Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC))
    shrinking = min(pixels.shape) >= size
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
