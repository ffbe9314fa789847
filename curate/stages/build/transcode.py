"""Normalised images, cached in packs so that no file is ever decoded twice.

A pack is a batch of PNGs laid end to end. Its index, written after it, says where each begins, its checksum
and what else was learnt from the file, so a pack without an index is unfinished work.
"""

import hashlib
import shutil
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.cache_files import is_whole, remove_cached, writing_cached
from curate.errors import DataError
from curate.evidence.build import Sides
from curate.files import hash_values, partial_path
from curate.images.decode import decode
from curate.images.limits import Unreadable, check_file_size
from curate.images.making import border_statistics
from curate.images.normalise import THUMBNAIL_SIDE, contrast, encode_png, normalise, pixel_hash, thumbnail
from curate.images.picture import PIXEL_METHOD
from curate.images.source import SourceFile
from curate.schema import MAKING
from curate.store.shards import to_frame
from curate.writer.sharding import fill_shards

_FROM_HEADER = ("view", "age", "sex", "burned_in")
_INDEX = pa.schema(
    {
        **dict.fromkeys(["key", "fault", "source_sha256", "pixel_sha256", "view", "sex"], pa.string()),
        **dict.fromkeys(["start", "length", "crc"], pa.int64()),
        **dict.fromkeys(["made_format", "made_compression", "made_device", "made_border"], pa.string()),
        **dict.fromkeys(["original_width", "original_height"], pa.int32()),
        **dict.fromkeys(["age", "contrast", "made_bits"], pa.int16()),
        "thumbnail": pa.binary(),
        **dict.fromkeys(["try_again", "polarity_in_doubt", "burned_in", "made_colour"], pa.bool_()),
    }
)


class CacheDamaged(DataError):
    """A pack does not hold what its index says. `PixelCache.discard_damaged` lets it be made again."""


@dataclass(frozen=True)
class Job:
    """One file to transcode: where to read it, its content if it came out of a tar, or why it was refused."""

    key: str
    content: SourceFile | bytes | Unreadable


@dataclass(frozen=True)
class PixelCache:
    root: Path
    size: int

    @property
    def folder(self) -> Path:
        return self.root / f"{self.size}px-{PIXEL_METHOD}"

    def index(self) -> pd.DataFrame:
        """What is known of each file, by key. Packs of the wrong length or with a damaged index go."""
        tables = [_INDEX.append(pa.field("pack", pa.string())).empty_table()]
        for path in sorted(self.folder.glob("*.parquet")):
            if (table := self._sound_index(path)) is None:
                self._discard(path.stem)
            else:
                tables.append(table.append_column("pack", pa.repeat(path.stem, len(table))))
        entries = to_frame(pa.concat_tables(tables))
        return entries.sort_values("try_again", kind="stable").drop_duplicates("key").set_index("key")

    def remove_other_methods(self) -> None:
        """Pictures that were decoded in another way are made again, so their packs only take up room."""
        for folder in self.root.glob("*px-*"):
            if not folder.name.endswith(f"px-{PIXEL_METHOD}"):
                shutil.rmtree(folder, ignore_errors=True)

    def discard_damaged(self) -> None:
        """Read every pack, which is worth the time only once one has proved damaged."""
        for name, entries in self.index().groupby("pack"):
            try:
                self.read(entries)
            except CacheDamaged:
                self._discard(name)

    def transcode(self, jobs: Sequence[Job]) -> int:
        """Write one pack and return how many files it covers."""
        prepare_to_decode()
        name = hash_values([job.key for job in jobs])[:24]
        entries, temporary = [], partial_path(self._pack(name))
        try:
            with temporary.open("wb") as pack:
                for job in jobs:
                    entry, png = self._transcode_one(job)
                    place = {"start": pack.tell(), "length": len(png), "crc": zlib.crc32(png)}
                    entries.append({"key": job.key, **entry, **place})
                    pack.write(png)
            temporary.replace(self._pack(name))
        finally:
            temporary.unlink(missing_ok=True)
        with writing_cached(self.folder / f"{name}.parquet") as index:
            pq.write_table(pa.Table.from_pylist(entries, _INDEX), index)
        return len(jobs)

    def read(self, entries: pd.DataFrame) -> list[bytes]:
        images = []
        places = zip(entries["pack"], entries["start"], entries["length"], entries["crc"], strict=True)
        for name, in_pack in groupby(places, key=lambda place: place[0]):
            damaged = CacheDamaged(f"{self._pack(name)} is damaged. Delete it and build again.")
            try:
                with self._pack(name).open("rb") as pack:
                    for _, start, length, crc in in_pack:
                        pack.seek(start)
                        images.append(pack.read(length))
                        if zlib.crc32(images[-1]) != crc:
                            raise damaged
            except OSError as error:
                raise damaged from error
        return images

    def _pack(self, name: str) -> Path:
        return self.folder / f"{name}.png-pack"

    def _sound_index(self, path: Path) -> pa.Table | None:
        if not is_whole(path) or not (pack := self._pack(path.stem)).is_file():
            return None
        table = pq.ParquetFile(pa.BufferReader(path.read_bytes())).read(use_threads=False)
        if table.schema.names != _INDEX.names:
            return None
        end = table["start"][-1].as_py() + table["length"][-1].as_py()
        return table if end == pack.stat().st_size else None

    def _discard(self, name: str) -> None:
        remove_cached(self.folder / f"{name}.parquet")
        self._pack(name).unlink(missing_ok=True)

    def _transcode_one(self, job: Job) -> tuple[dict[str, object], bytes]:
        content = None
        try:
            picture = decode(content := _content(job), self.size)
        except Unreadable as error:
            # Unlike a file that does not decode, one that cannot be read may be mended by a permission.
            try_again = content is None and isinstance(job.content, SourceFile)
            return {"fault": str(error), "try_again": try_again}, b""
        pixels = normalise(picture, self.size)
        entry: dict[str, object] = {
            "source_sha256": hashlib.sha256(content).hexdigest(),
            "pixel_sha256": pixel_hash(pixels),
            "thumbnail": thumbnail(pixels),
            "contrast": contrast(pixels),
            "original_width": picture.width,
            "original_height": picture.height,
            **{name: getattr(picture.header, name) for name in _FROM_HEADER},
            "polarity_in_doubt": picture.polarity_in_doubt,
            **{name: getattr(picture.making, name.removeprefix("made_")) for name in MAKING},
            "made_border": border_statistics(pixels),
            "try_again": False,
        }
        return entry, encode_png(pixels)


@dataclass(frozen=True)
class CachedImages:
    """Where each image's PNG lies in the cache, by `image_id`."""

    cache: PixelCache
    entries: pd.DataFrame

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        return self.cache.read(self.entries.loc[image_ids])

    def thumbnails(self, image_ids: pd.Series) -> np.ndarray:
        pixels = b"".join(self.entries.loc[image_ids, "thumbnail"])
        return np.frombuffer(pixels, np.uint8).reshape(-1, THUMBNAIL_SIDE**2)

    def shard_numbers(self, image_ids: pd.Series) -> np.ndarray:
        return fill_shards(self.entries.loc[image_ids, "length"].tolist())

    def shorter_sides(self, image_ids: pd.Series) -> Sides:
        """The spread of the stored sizes, which are under the size asked for where the files were."""
        sides = self.entries.loc[image_ids, ["original_width", "original_height"]].min(axis=1)
        return Sides(**sides.clip(upper=self.cache.size).agg(["min", "median", "max"]).astype(int).to_dict())


def prepare_to_decode() -> None:
    cv2.setNumThreads(1)  # The cores are already shared out between packs.
    # Once glibc has freed a block this large, it reuses smaller ones. Otherwise it returns each image's
    # buffers to the system, and faulting them in again takes a tenth of the stage's time.
    np.empty(30 * 2**20, np.uint8)


def _content(job: Job) -> bytes:
    if isinstance(job.content, Unreadable):
        raise job.content
    if isinstance(job.content, bytes):
        return job.content
    check_file_size(job.content.path, job.content.stat()[0])
    return job.content.read()
