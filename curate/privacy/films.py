"""The user's own films on their way out: searched for text once, then painted or withheld."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from curate.cache_files import is_whole, write_cached
from curate.errors import DataError
from curate.execution import Executor, Threads, available_cores
from curate.files import hash_values
from curate.images.dicom_headers import read_header
from curate.images.limits import Unreadable
from curate.images.normalise import encode_png, thumbnail
from curate.images.originals import Originals
from curate.images.source import locate
from curate.models.pixels import decode_grey
from curate.privacy.lettering import METHOD, Box, find_text, paint
from curate.progress import track
from curate.store import CuratedDataset

WITHHELD = "Withheld: marked as having text that was not found"
# Letters that can be read in a picture are found in one this many times as large.
_FINER = 3
FULL_SIDE = 3072
# Grey levels by which thumbnails of one picture may differ.
_SAME_PICTURE = 6


class Search(BaseModel):
    """What was found in one film. The words that were read are never kept."""

    boxes: list[Box]
    original: bool
    """Whether the source's own file was searched, and not the dataset's reduced copy."""
    side: int
    """The largest shorter side that the search holds for."""
    burned_in: bool = False

    @property
    def withheld(self) -> bool:
        """The file says that it has text that identifies the patient, so finding none is a failure."""
        return self.burned_in and not self.boxes


@dataclass(frozen=True)
class _Original:
    files: Originals
    path: str

    def says_burned_in(self) -> bool:
        with suppress(Unreadable, OSError):
            file = locate(self.files.source, self.path)
            return bool(file and (header := read_header(file)) and header.burned_in)
        return False


@dataclass(frozen=True)
class _Job:
    image_id: str
    copy: bytes
    original: _Original | None
    side: int
    earlier: Search | None


class Films:
    def __init__(self, dataset: CuratedDataset) -> None:
        self._dataset = dataset
        self._ledger = dataset.ledger().set_index("image_id")

    def search(
        self, image_ids: Collection[str], executor: Executor | None = None, *, full_size: bool = False
    ) -> dict[str, Search]:
        """Search each film that has not been. `full_size` is for films that leave at the source's size."""
        side = FULL_SIDE if full_size else min(FULL_SIDE, _FINER * self._dataset.settings.size)
        found = {image_id: self._recall(image_id) for image_id in image_ids}
        pending = {
            image_id: self._original(image_id)
            for image_id, each in found.items()
            if each is None or each.side < side or (not each.original and self._original(image_id))
        }
        if pending:
            for files, _ in self._sources:
                wanted = (each for each in pending.values() if each and each.files.source == files.source)
                files.fetch_from_tars(each.path for each in wanted)
            jobs = (
                _Job(image_id, png, pending[image_id], side, found[image_id])
                for image_id, png in self._dataset.images(pending)
            )
            searches = (executor or Threads(available_cores())).map(_search, jobs)
            for image_id, search in track(searches, "Searching for text", len(pending)):
                write_cached(self._record(image_id), search.model_dump_json().encode())
                found[image_id] = search
        marked = self._ledger.get("burned_in")
        marked = set() if marked is None else set(marked.index[marked.fillna(False).astype(bool)])
        return {
            image_id: each.model_copy(update={"burned_in": each.burned_in or image_id in marked})
            for image_id, each in found.items()
            if each
        }

    def passed(self, image_ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """The dataset's PNGs, painted, less those that are withheld."""
        found = self.search(image_ids)
        for image_id, png in self._dataset.images([each for each in found if not found[each].withheld]):
            yield image_id, painted(png, found[image_id].boxes)

    def _original(self, image_id: str) -> _Original | None:
        checksum = self._ledger.at[image_id, "source_sha256"]
        for files, paths in self._sources:
            if path := paths.get(checksum):
                return _Original(replace(files, checksums={path: checksum}), path)
        return None

    @cached_property
    def _sources(self) -> list[tuple[Originals, dict[str, str]]]:
        return list(_sources(self._dataset, self._dataset.layout.cache("originals"), set()))

    def _record(self, image_id: str) -> Path:
        key = hash_values(METHOD, *(self._ledger.at[image_id, f"{of}_sha256"] for of in ("pixel", "source")))
        return self._dataset.layout.cache("text") / key[:2] / f"{key[2:32]}.json"

    def _recall(self, image_id: str) -> Search | None:
        record = self._record(image_id)
        return Search.model_validate_json(record.read_bytes()) if is_whole(record) else None


def painted(png: bytes, boxes: list[Box]) -> bytes:
    return encode_png(paint(decode_grey(png), boxes)) if boxes else png


def _sources(
    dataset: CuratedDataset, cache: Path, seen: set[str]
) -> Iterator[tuple[Originals, dict[str, str]]]:
    """Each corpus that is at hand, with its files' paths by checksum. A merge has those of its datasets."""
    if dataset.source:
        files = dataset.ledger(["source_path", "source_sha256"]).dropna()
        checksums = dict(zip(files["source_path"], files["source_sha256"], strict=True))
        yield Originals(dataset.source, cache, checksums), {value: path for path, value in checksums.items()}
    for folder in sorted({*dataset.local.get("merged", ())} - seen):
        seen.add(folder)
        with suppress(DataError):
            yield from _sources(CuratedDataset(folder), cache, seen)


def _search(job: _Job) -> tuple[str, Search]:
    film, is_original = decode_grey(job.copy), False
    if job.original and (png := job.original.files.read(job.original.path)):
        # An earlier release may have read the same file another way up, and the boxes would then miss.
        original = decode_grey(png)
        if is_original := _look_alike(original, film):
            film = original
    if job.earlier and job.earlier.side >= job.side and not is_original:
        return job.image_id, job.earlier
    burned_in = (job.earlier and job.earlier.burned_in) or (job.original and job.original.says_burned_in())
    boxes, side = find_text(film, job.side), FULL_SIDE if min(film.shape) <= job.side else job.side
    return job.image_id, Search(boxes=boxes, original=is_original, side=side, burned_in=bool(burned_in))


def _look_alike(first: np.ndarray, second: np.ndarray) -> bool:
    one, other = (np.frombuffer(thumbnail(film), np.uint8).astype(int) for film in (first, second))
    return bool(np.abs(one - other).max() <= _SAME_PICTURE)
