"""Reusing the figures of an earlier card, since drawing takes most of a card's time."""

import hashlib
import inspect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple
from functools import cache, partial
from pathlib import Path

import numpy as np
from pydantic_core import PydanticSerializationError, to_json

from curate import sidecar
from curate.files import hash_file, hash_values, write_atomically
from curate.privacy import gated, lettering
from curate.stages.cards import figures, radiographs
from curate.stages.cards.radiographs import Strip
from curate.stages.cards.section import FIGURE_PREFIX, Drawing
from curate.store import CuratedDataset
from curate.version import __version__


class Gallery:
    """A figure's stamp hashes its values, the code that draws it, and the file that came out."""

    def __init__(self, dataset: CuratedDataset) -> None:
        self._dataset, self._root = gated(dataset), dataset.layout.root
        self._record = dataset.layout.cache("card") / "figures.txt"
        self._earlier = self._record.read_bytes().split() if self._record.exists() else []
        self._stamps: list[bytes] = []

    def charts(self, drawings: Sequence[Drawing]) -> dict[str, bytes]:
        inputs = {drawing.path: _inputs(drawing) for drawing in drawings}
        files = self._unchanged(inputs)
        # A function of plain values can be sent to a second process.
        stale = [each for each in drawings if each.path not in files]
        sent = {each.path: sidecar.begin(figures.render_figure, each) for each in stale if inputs[each.path]}
        files |= {each.path: figures.render_figure(each) for each in stale if each.path not in sent}
        files |= {path: wait() for path, wait in sent.items()}
        return self._stamped(inputs, files)

    def strips(self, strips: Sequence[Strip]) -> dict[str, bytes]:
        code = [_hash_source(each.__file__) for each in (radiographs, lettering)]
        shared = __version__, code, self._dataset.own, self._dataset.manifest.hashes.pixels
        inputs = {strip.path: hash_values(*shared, astuple(strip)) for strip in strips}
        files = self._unchanged(inputs)
        if changed := [strip for strip in strips if strip.path not in files]:
            files |= radiographs.render_strips(self._dataset, changed)
        return self._stamped(inputs, files)

    def clear_away(self, shown: Collection[str]) -> None:
        """Delete the figures that the last card wrote and this one does not show, and record this one's."""
        for file in self._root.glob(f"{FIGURE_PREFIX}*"):
            path = file.relative_to(self._root).as_posix()
            if path not in shown and file.is_file() and _stamp(path, file.read_bytes()) in self._earlier:
                file.unlink()
        write_atomically(self._record, b"\n".join(self._stamps))

    def _unchanged(self, inputs: Mapping[str, str | None]) -> dict[str, bytes]:
        files = {path: file.read_bytes() for path in inputs if (file := self._root / path).is_file()}
        return {
            path: content
            for path, content in files.items()
            if (made_from := inputs[path]) and _stamp(made_from, content) in self._earlier
        }

    def _stamped(self, inputs: Mapping[str, str | None], files: dict[str, bytes]) -> dict[str, bytes]:
        """A second stamp, of the path, marks the file as curate's to delete."""
        self._stamps += [_stamp(key, files[path]) for path in inputs for key in (inputs[path], path) if key]
        return {path: files[path] for path in inputs}


def _inputs(drawing: Drawing) -> str | None:
    """None unless the drawing is a function of plain values: any other object could read more as it draws."""
    draw = drawing.draw
    if not isinstance(draw, partial):
        return None
    try:
        values = to_json([draw.args, draw.keywords], fallback=_plain)
    except PydanticSerializationError:
        return None
    code = [_hash_source(inspect.getfile(each)) for each in (draw.func, figures)]
    size = drawing.width, drawing.height
    return hash_values(__version__, drawing.path, size, draw.func.__name__, code, values.decode())


def _plain(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(type(value))
    return value.tolist()


@cache
def _hash_source(path: str) -> str:
    return hash_file(Path(path))


def _stamp(inputs: str, png: bytes) -> bytes:
    return hashlib.sha256(inputs.encode() + png).hexdigest().encode()
