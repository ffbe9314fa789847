"""Bytes to one grey channel, at the file's own bit depth."""

import io
import struct
import warnings
from contextlib import suppress

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from curate.images.dicom_headers import is_dicom
from curate.images.limits import MAX_PIXELS, Unreadable, check_pixels
from curate.images.making import making_of_image
from curate.images.picture import Picture
from curate.images.png import decode_png, exif_of

# Our own limit is lower than Pillow's, and refuses where Pillow only warns.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

# Pillow knows 16-bit WhiteIsZero in one byte order only.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.MM, 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "JPEG2000")
# For each EXIF orientation: whether to swap rows and columns, and then which axes to mirror.
_TO_UPRIGHT = {
    **{2: (False, (1,)), 3: (False, (0, 1)), 4: (False, (0,))},
    **{5: (True, ()), 6: (True, (1,)), 7: (True, (0, 1)), 8: (True, (0,))},
}


def decode(content: bytes, size: int | None = None) -> Picture:
    """Decode a whole file. `size`, the shorter side wanted later, lets a large JPEG skip fine detail."""
    if is_dicom(content):
        from curate.images.dicom import decode_dicom

        return decode_dicom(content)
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            width, height = image.size
            check_pixels(width, height)
            making = making_of_image(image)
            pixels = decode_png(content) if image.format == "PNG" else _decode_other(image, size)
            turn, negative = _turn(image, content), _is_negative(image)
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {MAX_PIXELS:,} pixels; reduce it") from error
    except Image.UnidentifiedImageError as error:
        raise Unreadable("it is not an image in a known format") from error
    except (OSError, SyntaxError, ValueError, cv2.error) as error:
        raise Unreadable(f"it is cut short or damaged ({error})") from error
    if negative:
        pixels = _white(pixels) - pixels
    if turn:
        swap, mirrored = turn
        pixels = np.ascontiguousarray(np.flip(pixels.T if swap else pixels, mirrored))
        width, height = (height, width) if swap else (width, height)
    return Picture(pixels, _white(pixels), width, height, making=making)


def _turn(image: Image.Image, content: bytes) -> tuple[bool, tuple[int, ...]] | None:
    """How to set the picture upright. Pillow does so itself for a TIFF."""
    exif = Image.Exif()
    with suppress(OSError, SyntaxError, ValueError, struct.error):  # Viewers ignore a damaged block too.
        exif.load(image.info.get("exif") or (exif_of(content) if image.format == "PNG" else b""))
        return _TO_UPRIGHT.get(exif.get(ExifTags.Base.Orientation, 1))
    return None


def _is_negative(image: Image.Image) -> bool:
    """Pillow applies a TIFF's WhiteIsZero only up to eight bits."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile) or image.mode[0] not in "IF":
        return False
    return image.tag_v2.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0


def _decode_other(image: Image.Image, size: int | None) -> np.ndarray:
    if size is not None:
        # Twice the final size, so that the last step is the same area filter for every corpus.
        image.draft("L", (2 * size, 2 * size))
    if image.mode.startswith("I;16"):  # Pillow's convert("L") would clip these to white.
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("I", "F"):
        return cv2.normalize(np.asarray(image, np.float64), None, 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)
    return np.asarray(image.convert("L"))


def _white(pixels: np.ndarray) -> int:
    """The top of the fewest bits that hold the image, so that 12 bits saved in 16 do not come out black."""
    return 255 if pixels.dtype == np.uint8 else 2 ** max(8, int(pixels.max()).bit_length()) - 1
