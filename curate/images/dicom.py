"""DICOM as a viewer would show it."""

import io

import cv2
import numpy as np
from pydicom import Dataset

from curate.images.dicom_codecs import stored_pixels
from curate.images.dicom_geometry import behind_shutters, with_square_pixels
from curate.images.dicom_headers import header_of, read_tags
from curate.images.dicom_levels import brightness, polarity_in_doubt
from curate.images.limits import Unreadable, check_pixels
from curate.images.making import making_of_dicom
from curate.images.picture import Picture

_WHITE = 65535


def decode_dicom(content: bytes) -> Picture:
    try:
        tags = read_tags(io.BytesIO(content), pixels=True)
        if "Rows" not in tags:
            raise Unreadable("this DICOM file holds no image, or is cut short")
        check_pixels(tags.Columns, tags.Rows)
        if int(tags.get("NumberOfFrames") or 1) > 1:
            raise Unreadable("it holds several frames, and a radiograph has one")
        pixels = with_square_pixels(behind_shutters(_displayed(tags), tags), tags)
        height, width = pixels.shape
        return Picture(
            pixels, _WHITE, width, height, header_of(tags), polarity_in_doubt(tags), making_of_dicom(tags)
        )
    except Unreadable:
        raise
    except Exception as error:  # pydicom and its codecs raise many unrelated types for a bad file.
        raise Unreadable(f"this DICOM file cannot be decoded ({' '.join(str(error).split())})") from error


def _displayed(tags: Dataset) -> np.ndarray:
    stored = stored_pixels(tags)
    if stored.ndim == 3:
        stored = cv2.cvtColor(stored, cv2.COLOR_RGB2GRAY)
    if stored.dtype.itemsize > 2:
        raise Unreadable("its pixels have more than 16 bits, which no radiograph does")
    # Each stored level is transformed once, and the image is then looked up in that table.
    lowest, highest = (0, 255) if stored.dtype == np.uint8 else (int(stored.min()), int(stored.max()))
    levels, positions = np.arange(lowest, highest + 1), stored.astype(np.int32) - lowest
    shown = brightness(levels, stored, tags)
    # The margin makes exact halves round alike whichever way round the picture was stored.
    return np.floor(shown * _WHITE + 0.500001).astype(np.uint16)[positions]
