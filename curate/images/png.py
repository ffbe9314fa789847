"""PNG through libpng, after libdeflate has done the inflating, which it does in under half of zlib's time."""

import struct
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any, cast

import cv2
import imagecodecs
import numpy as np

from curate.images.limits import Unreadable

_SIGNATURE_BYTES = 8
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# Rows may be followed by bytes that no viewer reads, and interlacing adds a few to each.
_SLACK = 2
_DAMAGED = "it is cut short or damaged"


def decode_png(content: bytes) -> np.ndarray:
    """Neither library holds Python's lock, and between them they verify every checksum."""
    pixels = cv2.imdecode(np.frombuffer(_inflated(content), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise Unreadable(_DAMAGED)
    # Alpha is dropped: corpora that have it fill it with "opaque".
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def exif_of(content: bytes) -> bytes:
    """Pillow finds a block that follows the pixels only by decoding them."""
    return next((bytes(chunk[8:-4]) for kind, chunk in _chunks(content) if kind == b"eXIf"), b"")


def _inflated(content: bytes) -> bytes:
    """The same file, with its rows stored instead of compressed."""
    chunks = list(_chunks(content))
    packed = [chunk for kind, chunk in chunks if kind == b"IDAT"]
    if not packed or any(_crc(chunk[4:-4]) != chunk[-4:] for chunk in packed):
        raise Unreadable(_DAMAGED)
    width, height, bits, colours = struct.unpack_from(">IIBB", content, _SIGNATURE_BYTES + 8)
    most = _SLACK * height * (2 + width * bits * _CHANNELS.get(colours, 0) // 8)
    try:
        room = np.empty(most, np.uint8).data
        rows = imagecodecs.deflate_decode(b"".join(chunk[8:-4] for chunk in packed), out=room)
    except imagecodecs.DeflateError as error:
        raise Unreadable(_DAMAGED) from error
    stored = memoryview(imagecodecs.deflate_encode(rows, level=0))
    # OpenCV refuses a chunk of over 8 MB.
    parts = [stored[start : start + 2**20] for start in range(0, len(stored), 2**20)]
    pixels: list[Any] = [(struct.pack(">I", len(part)), b"IDAT", part, _crc(part, b"IDAT")) for part in parts]
    header = [chunk for _, chunk in takewhile(lambda each: each[0] != b"IDAT", chunks)]
    return b"".join([content[:_SIGNATURE_BYTES], *header, *chain(*pixels), chunks[-1][1]])


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each whole chunk, with its length, type and checksum, up to the closing one."""
    start, kind = _SIGNATURE_BYTES, b""
    while kind != b"IEND":
        end = start + 12 + int.from_bytes(content[start : start + 4])
        if end > len(content):
            raise Unreadable(_DAMAGED)
        kind = content[start + 4 : start + 8]
        yield kind, memoryview(content)[start:end]
        start = end


def _crc(data: memoryview, before: bytes = b"") -> bytes:
    # Any buffer will do, whatever the library's annotations say.
    return imagecodecs.deflate_crc32(cast(bytes, data), imagecodecs.deflate_crc32(before)).to_bytes(4)
