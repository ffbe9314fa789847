"""How bright a viewer shows each stored level, from 0 to 1. Sections are those of DICOM PS3.3."""

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from curate.images.dicom_headers import text

_LUMA = (0.299, 0.587, 0.114)
_WORD = 2**16


def brightness(levels: np.ndarray, stored: np.ndarray, tags: Dataset) -> np.ndarray:
    """`levels` are consecutive, and cover the image `stored`."""
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        return _palette(levels, tags)
    padding = _is_padding(levels, tags)
    values = _modality(levels, tags)
    shown = _voi(values, tags) if _is_grey(tags) else None
    if shown is None:
        in_range = np.ones(len(levels), bool)
        if padding.any() and stored.dtype != np.uint8:
            occurring = levels[~padding & np.isin(levels, stored)]
            if len(occurring):
                in_range = ~padding & (levels >= occurring[0]) & (levels <= occurring[-1])
        shown = np.clip((values - values[in_range].min()) / (np.ptp(values[in_range]) or 1), 0, 1)
    return np.where(padding, 0, _presented(shown, tags))


def polarity_in_doubt(tags: Dataset) -> bool:
    """Whether the presentation step contradicts the photometric interpretation, against C.8.11.3."""
    darkest, brightest = _presented(np.array([0.0, 1.0]), tags)
    return bool(darkest > brightest) != (tags.PhotometricInterpretation == "MONOCHROME1")


def number(tags: Dataset, name: str) -> float | None:
    """A tag's first value. An empty tag is an absent one."""
    value = tags.get(name)
    first = "" if value is None else str(next(iter(np.ravel(value)), "")).strip()
    return float(first) if first else None


def _is_grey(tags: Dataset) -> bool:
    return tags.PhotometricInterpretation.startswith("MONOCHROME")


def _presented(shown: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.11.6: a table takes the place of the shape, and spans the whole output of the VOI step."""
    table = _first_table(tags, "PresentationLUTSequence") if _is_grey(tags) else None
    if table is None:
        return 1 - shown if _is_inverted(tags) else shown
    entries = _entries(table, "LUTDescriptor", "LUTData")
    white = _table_white(int(entries.max()), table.LUTDescriptor[2])
    return entries[np.rint(shown * (len(entries) - 1)).astype(int)] / white


def _is_inverted(tags: Dataset) -> bool:
    shape = text(tags, "PresentationLUTShape").upper()
    if _is_grey(tags) and shape in ("IDENTITY", "INVERSE"):
        return shape == "INVERSE"
    return tags.PhotometricInterpretation == "MONOCHROME1"


def _is_padding(levels: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.7.5.1.1.2: one stored level, or a range of them, that is no part of the picture."""
    value, limit = number(tags, "PixelPaddingValue"), number(tags, "PixelPaddingRangeLimit")
    if value is None or not _is_grey(tags):
        return np.zeros(len(levels), bool)
    # Writers confuse the signed and the unsigned form.
    ends = np.array([value, value if limit is None else limit], int)
    ends = ends.astype(np.int16 if tags.PixelRepresentation else np.uint16)
    return (levels >= ends.min()) & (levels <= ends.max())


def _modality(levels: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.11.1."""
    if table := _first_table(tags, "ModalityLUTSequence"):
        return _look_up(levels, table.LUTDescriptor, _entries(table, "LUTDescriptor", "LUTData"))
    slope, intercept = number(tags, "RescaleSlope"), number(tags, "RescaleIntercept")
    return levels * (slope or 1.0) + (intercept or 0.0)


def _voi(values: np.ndarray, tags: Dataset) -> np.ndarray | None:
    """C.11.2: the first table, or else the first window. None if there is neither."""
    if table := _first_table(tags, "VOILUTSequence"):
        entries = _entries(table, "LUTDescriptor", "LUTData")
        white = _table_white(int(entries.max()), table.LUTDescriptor[2])
        return _look_up(values, table.LUTDescriptor, entries) / white
    centre, width = number(tags, "WindowCenter"), number(tags, "WindowWidth")
    function = text(tags, "VOILUTFunction").upper()
    if centre is None or width is None or width <= 0:
        return None
    if function == "SIGMOID":
        return (1 + np.tanh(2 * (values - centre) / width)) / 2
    if function != "LINEAR_EXACT":
        if width < 1:
            return None
        centre, width = centre - 0.5, width - 1
    return np.clip((values - centre) / width + 0.5, 0, 1) if width else (values > centre).astype(float)


def _table_white(highest: int, stated_bits: int) -> int:
    """The descriptor gives the range, unless the entries show it wrong: 12-bit tables often claim 16."""
    used_bits = max(8, highest.bit_length())
    overstated = highest == 2**used_bits - 1 or (stated_bits == 16 and used_bits <= 14)
    return 2 ** (used_bits if overstated else max(used_bits, stated_bits)) - 1


def _palette(levels: np.ndarray, tags: Dataset) -> np.ndarray:
    """C.7.6.3.1.5."""
    if "RedPaletteColorLookupTableData" not in tags:  # It is in segments.
        colours = apply_color_lut(levels, tags)[:, :3]
        return colours @ _LUMA / np.iinfo(colours.dtype).max
    names = [f"{colour}PaletteColorLookupTable" for colour in ("Red", "Green", "Blue")]
    tables = {name: _entries(tags, f"{name}Descriptor", f"{name}Data") for name in names}
    white = 255 if max(table.max() for table in tables.values()) <= 255 else _WORD - 1
    channels = [_look_up(levels, tags.get(f"{name}Descriptor"), table) for name, table in tables.items()]
    return np.transpose(channels) @ _LUMA / white


def _first_table(tags: Dataset, name: str) -> Dataset | None:
    return next((item for item in tags.get(name) or () if item.get("LUTData") is not None), None)


def _entries(table: Dataset, descriptor: str, data: str) -> np.ndarray:
    """C.11.1.1.1: 8-bit entries come two to a word, or one; only the length tells which."""
    count, content = table[descriptor].value[0] % _WORD or _WORD, table[data].value
    if isinstance(content, bytes):
        content = np.frombuffer(content, ">u2" if table.original_encoding[1] is False else "<u2")
    words = np.ravel(content).astype("<u2")
    packed = len(words) < count and table[descriptor].value[2] <= 8
    return (words.view(np.uint8) if packed else words)[:count].astype(float)


def _look_up(values: np.ndarray, descriptor: list[int], entries: np.ndarray) -> np.ndarray:
    first = descriptor[1]
    if first >= _WORD // 2 > values.max():  # A negative start, written without its sign.
        first -= _WORD
    return entries[np.clip(np.rint(values).astype(int) - first, 0, len(entries) - 1)]
