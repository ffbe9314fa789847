"""Finding text in a radiograph, and painting it out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from importlib.resources import files
from threading import Lock
from typing import Any

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

# Raise this when the same film would give other boxes, so that no earlier search is trusted.
METHOD = 4

Box = list[list[float]]
"""Four corners, each as shares of the film's width and height."""

# Side, position and technique. They name nobody, and a reader needs them.
MARKERS = (  # noqa: SIM905
    "LEFT RIGHT LT RT L R AP PA LATERAL LAT PORTABLE PORT MOBILE BEDSIDE SUPINE PRONE SEMI UPRIGHT ERECT "
    "SITTING STANDING DECUBITUS DECUB LORDOTIC CHEST THORAX CXR INSPIRATION INSP EXPIRATION EXP LIEGEND "
    "BETTAUFNAHME"
).split()
_LONG, _SHORT = ("|".join(word for word in MARKERS if (len(word) > 2) == long) for long in (True, False))
# The reader often loses the spaces between them.
_MARKER = re.compile(f"(?:{_SHORT})?(?:(?:{_LONG})+(?:{_SHORT})?)?")
_SMALLEST_SIDE, _MOST_ENLARGED = 736, 3
_USUAL_SIDE = 1024
_MOST_LOOKS, _MOST_AREAS = 3, 6
_STROKE_DEPTH, _STROKE_SHARE, _SHORTEST_LINE = 25, 0.1, 40
# The low level finds faint text, and the high one parts a name from a lead marker that it touches.
_LEVELS = (0.2, 0.5)
_loading = Lock()


def find_text(film: np.ndarray, side: int) -> list[Box]:
    """Boxes round all text but markers, searched for with the film's shorter side reduced to `side`."""
    shorter = min(film.shape)
    searched = max(min(shorter, side), min(_SMALLEST_SIDE, _MOST_ENLARGED * shorter))
    # A detector loses large letters at a high resolution, as it loses small ones at a low one.
    sides = [_USUAL_SIDE, searched] if searched > 1.4 * _USUAL_SIDE else [searched]
    boxes: list[Box] = []
    for each in sides:
        boxes += _search(paint(_resized(film, each / shorter), boxes))
    return boxes


def paint(film: np.ndarray, boxes: list[Box]) -> np.ndarray:
    """Fill each box with one grey, so that nothing is left of the letters to recover."""
    painted = film.copy()
    for box in boxes:
        corners = (np.array(box) * film.shape[::-1]).round().astype(np.int32)
        (left, top), (right, bottom) = (corners.min(axis=0) - 1).clip(0), (corners.max(axis=0) + 2).clip(0)
        part = painted[top:bottom, left:right]
        if part.size:
            inside = cv2.fillConvexPoly(np.zeros(part.shape, np.uint8), corners - (left, top), 1)
            # Reducing a film smears its letters by a pixel.
            covered = cv2.dilate(inside, np.ones((3, 3), np.uint8)) > 0
            part[covered] = np.median(part)
    return painted


def is_marker(text: str, *, blurred: bool = False) -> bool:
    """The commonest markers are small, and are known even if a few letters are misread."""
    words = re.findall(r"[^\W_]+", text.upper())
    slips = {"PORTABLE": 3 if blurred else 1, "BETTAUFNAHME": 3 if blurred else 1, "SUPINE": int(blurred)}
    return bool(words) and all(
        _MARKER.fullmatch(word) or any(Levenshtein.distance(word, each) <= slips[each] for each in slips)
        for word in words
    )


@dataclass(frozen=True)
class _Candidate:
    """What looks like a line of text. So do ribs, wires and staples, but they seldom read as one."""

    corners: np.ndarray
    sureness: float
    line: np.ndarray
    """Its picture, laid level."""

    @cached_property
    def readings(self) -> list[tuple[str, float]]:
        """With the reader's confidence: as it lies, upside down and mirrored, until one is beyond doubt."""
        from rapidocr.ch_ppocr_rec import TextRecInput

        line, readings = cv2.cvtColor(self.line, cv2.COLOR_GRAY2BGR), []
        for turned in (line, line[::-1, ::-1], line[:, ::-1]):
            read = _networks()[1](TextRecInput(turned))
            readings.append((read.txts[0], read.scores[0]))
            if read.scores[0] >= 0.95 and len(read.txts[0]) >= 4:
                break
        return readings

    @property
    def height(self) -> float:
        return min(cv2.minAreaRect(self.corners)[1])

    @property
    def length(self) -> float:
        return max(cv2.minAreaRect(self.corners)[1])

    @property
    def marker(self) -> str:
        """The marker that it reads as, if any. Upside down, a name can read as a letter or two."""
        longest = max((len(text) for text, score in self.readings if score >= 0.85), default=0)
        markers = [
            text
            for text, score in self.readings
            if score >= 0.6 and 2 * len(text) >= longest and is_marker(text, blurred=score < 0.9)
        ]
        return max(markers, key=len, default="")

    @property
    def box(self) -> np.ndarray:
        """A long line's last letters may have faded into the anatomy."""
        return _grown(self.corners, along=2 if self.reads(6, 0.6) else 0.4, across=0.1)

    def reads(self, letters: int, score: float) -> bool:
        """Reading is slow, so a box that is too short for these letters is not read."""
        return self.length >= 0.35 * letters * self.height and any(
            sure >= score and sum(map(str.isalnum, text)) >= letters for text, sure in self.readings
        )

    def could_identify(self, film: np.ndarray) -> bool:
        """Painting over the chest costs a reader more, so it takes more evidence."""
        if self.marker:
            return False
        if self.reads(4, 0.85) or (self.reads(2, 0.95) and self.sureness >= 0.75):
            return True
        if self.height > 0.08 * min(film.shape):
            return False
        # A script that the reader does not know is still text.
        if self.sureness >= 0.75 and self.length >= 3.5 * self.height:
            return True
        return self.reads(4, 0.6) if self.is_peripheral(film) else self.reads(6, 0.7)

    def is_part_of(self, markers: list["_Candidate"]) -> bool:
        """A closer look can cut a marker short, and `PORTA` is then no name."""
        centre = self.corners.mean(axis=0).tolist()
        return any(
            cv2.pointPolygonTest(each.corners, centre, False) >= 0
            and cv2.contourArea(self.corners) <= 1.3 * cv2.contourArea(each.corners)
            and len(self.readings[0][0]) <= max(len(text) for text, _ in each.readings) + 1
            # A much smaller word is a line of its own, which the detector merged with the marker.
            and not (2 * self.height < each.height and self.reads(4, 0.9))
            for each in markers
        )

    def is_small(self, film: np.ndarray) -> bool:
        """Smaller than a lead marker with its radiographer's initials."""
        return self.height <= 0.04 * min(film.shape)

    def is_peripheral(self, film: np.ndarray) -> bool:
        return bool(np.abs(self.corners.mean(axis=0) / film.shape[::-1] - 0.5).max() > 0.3)


def _search(film: np.ndarray) -> list[Box]:
    size = np.array(film.shape[::-1])
    seen = list(_candidates(film))
    # Beside a bold lead marker, the detector overlooks small letters.
    markers = [each for each in seen if each.marker]
    beside = [each for each in seen if each.is_peripheral(film) and not each.could_identify(film)]
    for area in _areas([_square(each, 0.17 * min(film.shape)) for each in beside], film.shape):
        seen += [each for each in _look_closer(film, area) if each.reads(4, 0.9)]
    lines = [each for each in seen if each.could_identify(film) and not each.is_part_of(markers)]
    # It also overlooks a small line now and then. A lone letter's box may hide one, so it is searched too.
    known = [each.box for each in (*lines, *markers) if len(each.marker) != 1]
    for area, strokes in _fine_strokes(film, known):
        lines += _lines_among_strokes(film, strokes, area, markers)
    latest = lines
    found = [each.box for each in lines]
    # A line is often found in part, so its surroundings are searched again once it is painted.
    for _ in range(_MOST_LOOKS):
        if not latest:
            break
        painted, tallest = paint(film, [(box / size).tolist() for box in found]), max(x.height for x in lines)
        latest = [
            each
            for area in _areas([_grown(x.corners, along=8, across=1.5) for x in latest], film.shape)
            for each in _look_closer(painted, area)
            if not each.is_part_of(markers)
            if each.could_identify(film)
            or (not each.marker and each.height <= 1.5 * tallest and each.reads(2, 0.8))
        ]
        found += [each.box for each in latest]
    return [(box / size).round(5).tolist() for box in found]


def _lines_among_strokes(
    film: np.ndarray, strokes: np.ndarray, area: np.ndarray, markers: list[_Candidate]
) -> list[_Candidate]:
    """A name that touches a thick marker is one blob with it in the film, and stands alone in `strokes`."""

    def found_in(picture: np.ndarray, letters: int) -> list[_Candidate]:
        # The detector knows level lines best, so a tall area is laid on its side.
        return [
            each
            for each in _look_closer(picture, area, turned=area[3] > 1.5 * area[2])
            if (letters > 2 or each.sureness >= 0.5) and each.reads(letters, 0.7)
            if not (each.marker or each.is_part_of(markers))
            if (picture is strokes and each.is_small(film) and each.is_peripheral(film))
            or (picture is film and each.reads(4, 0.8) and each.could_identify(film))
        ]

    # The words of a short name are often found apart. A few capitals alone belong to the side marker.
    words = found_in(strokes, 2)
    sure = [text for each in words for text, score in each.readings if score >= 0.85]
    named = any(text.istitle() and not text.isupper() for text in sure)
    return words if named or any(each.reads(4, 0.7) for each in words) else found_in(film, 4)


def _fine_strokes(film: np.ndarray, known: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Areas, outside the `known` ones, that are dense with thin sharp strokes. Anatomy has none.

    Each comes with a picture of the film's light strokes or its dark ones, whichever the area has more of.
    """
    pen = np.ones((5, 5), np.uint8)
    light, dark = (cv2.morphologyEx(film, hat, pen) for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    strokes = (np.maximum(light, dark) > _STROKE_DEPTH).astype(np.float32)
    for corners in known:
        cv2.fillConvexPoly(strokes, corners.round().astype(np.int32), 0)
    dense = (cv2.blur(strokes, (17, 17)) > _STROKE_SHARE).astype(np.uint8)
    areas = cv2.connectedComponentsWithStats(cv2.dilate(dense, np.ones((21, 21), np.uint8)))[2][1:]
    areas = areas[areas[:, 2:4].max(axis=1) >= _SHORTEST_LINE]
    for area in areas[np.argsort(-areas[:, 4], kind="stable")[:_MOST_AREAS], :4]:
        left, top, width, height = area
        part = np.s_[top : top + height, left : left + width]
        yield area, light if cv2.norm(light[part]) >= cv2.norm(dark[part]) else dark


def _square(around: _Candidate, reach: float) -> np.ndarray:
    return cv2.boxPoints((around.corners.mean(axis=0).tolist(), (2 * reach, 2 * reach), 0))


def _areas(outlines: list[np.ndarray], shape: tuple[int, ...]) -> list[np.ndarray]:
    """The left, top, width and height of each group of outlines that touch."""
    near = np.zeros(shape, np.uint8)
    for corners in outlines:
        cv2.fillConvexPoly(near, corners.round().astype(np.int32), 1)
    return list(cv2.connectedComponentsWithStats(near)[2][1:, :4])


def _look_closer(film: np.ndarray, area: np.ndarray, *, turned: bool = False) -> list[_Candidate]:
    left, top, width, height = area
    part = film[top : top + height, left : left + width]
    scale = float(np.clip(np.sqrt(150_000 / part.size), 0.7, 1.8))

    def in_film(corners: np.ndarray) -> np.ndarray:
        across, down = corners.T / scale
        return np.column_stack([width - 1 - down, across] if turned else [across, down]) + np.array(
            [left, top]
        )

    found = _candidates(_resized(np.rot90(part) if turned else part, scale))
    return [replace(each, corners=in_film(each.corners).astype(np.float32)) for each in found]


def _candidates(film: np.ndarray) -> Iterator[_Candidate]:
    detect, _ = _networks()
    from rapidocr.ch_ppocr_det.utils import DBPostProcess
    from rapidocr.utils.process_img import get_rotate_crop_image

    # Faint letters stand out once the anatomy's slow changes are taken away.
    detail = film.astype(np.float32) - cv2.medianBlur(film, 31)
    contrasted = np.clip(128 + 0.4 * (film - 128.0) + 1.5 * detail, 0, 255).astype(np.uint8)
    # Text that touches the edge is otherwise missed, and the network takes multiples of 32.
    edge = 16
    bottom, right = (edge + -side % 32 for side in film.shape)
    framed = cv2.copyMakeBorder(contrasted, edge, bottom, edge, right, cv2.BORDER_CONSTANT, value=96)
    likelihood = detect.session(np.tile(framed / np.float32(127.5) - 1, (1, 3, 1, 1)))
    seen: list[np.ndarray] = []
    for level in _LEVELS:
        outline = DBPostProcess(thresh=level, box_thresh=0.35, unclip_ratio=1.6, use_dilation=True)
        for box, sureness in zip(*outline(likelihood, framed.shape), strict=True):
            corners = box.astype(np.float32) - edge
            if not any(np.abs(corners - other).max() <= 10 for other in seen):
                seen.append(corners)
                yield _Candidate(corners, sureness, get_rotate_crop_image(contrasted, corners))


def _grown(corners: np.ndarray, *, along: float, across: float) -> np.ndarray:
    """Widen a line's box on every side, by these multiples of its height."""
    centre, sides, angle = cv2.minAreaRect(corners.astype(np.float32))
    height = min(sides)
    grown = [side + 2 * height * (along if side > height else across) for side in sides]
    return cv2.boxPoints((centre, grown, angle))


def _resized(film: np.ndarray, scale: float) -> np.ndarray:
    shape = [max(1, round(side * scale)) for side in film.shape[::-1]]
    return cv2.resize(film, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _networks() -> tuple[Any, Any]:
    with _loading:
        return _load()


@cache
def _load() -> tuple[Any, Any]:
    """The detector and the reader that rapidocr carries. Named by their paths, they are never downloaded."""
    import_module("curate.models.onnx_runtime")  # Before rapidocr imports it with its telemetry on.
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"
    engine = RapidOCR(
        params={
            "Global.log_level": "error",
            # Each film has a thread of its own.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Det.limit_side_len": 32,
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Rec.rec_img_shape": [3, 48, 96],
        }
    )
    # Each is loaded on its first use.
    blank = np.zeros((64, 64, 3), np.uint8)
    for detecting in (True, False):
        engine(blank, use_det=detecting, use_cls=False, use_rec=not detecting)
    return engine.text_det, engine.text_rec
