"""A decoded image, before it is resized."""

from dataclasses import dataclass, field

import numpy as np

from curate.images.dicom_headers import Header
from curate.images.making import Making

# Raise this when the same file would give other pixels, so that no cache of the earlier ones is trusted.
PIXEL_METHOD = 3


@dataclass(frozen=True)
class Picture:
    """One channel in which `white` is the brightest value.

    `width` and `height` are those of the whole upright picture; `pixels` is smaller when a JPEG was decoded
    at reduced scale.
    """

    pixels: np.ndarray
    white: int
    width: int
    height: int
    header: Header = field(default_factory=Header)
    polarity_in_doubt: bool = False
    making: Making | None = None
