"""Single images out of a dataset's shards, in any order."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from curate.store.checksums import Damaged
from curate.store.dataset import CuratedDataset


class ShardImages:
    """Reads every shard's IDs once, and then one row group for an image. Threads may share it."""

    def __init__(self, shards: Iterable[tuple[str, Path]], groups_kept: int) -> None:
        """Each shard comes with the prefix that its IDs gain."""
        self.places: dict[str, tuple[Path, int, int]] = {}
        self._footers: dict[Path, pq.FileMetaData] = {}
        self._row_group = lru_cache(groups_kept)(self._read_row_group)
        for prefix, path in shards:
            with self._open(path) as file:
                footer, image_ids = file.metadata, file.read(["image_id"])["image_id"].to_pylist()
            self._footers[path] = footer
            groups = range(footer.num_row_groups)
            places = [(path, at, row) for at in groups for row in range(footer.row_group(at).num_rows)]
            self.places.update(zip((prefix + each for each in image_ids), places, strict=True))

    def png(self, image_id: str) -> bytes:
        path, group, row = self.places[image_id]
        return bytes(self._row_group(path, group)[row]["bytes"].as_py())

    def _read_row_group(self, path: Path, group: int) -> pa.ChunkedArray:
        with self._open(path) as file:
            return file.read_row_group(group, ["image"], use_threads=False)["image"]

    @contextmanager
    def _open(self, path: Path) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(path, metadata=self._footers.get(path), memory_map=True) as file:
                yield file
        except (OSError, pa.ArrowException) as error:
            raise Damaged(f"{path} is missing or damaged. Build or merge again to restore it.") from error


class ImageLookup(ShardImages):
    """For a page. Shards are not hashed, which would take seconds each: callers check the PNG's own CRCs."""

    def __init__(self, dataset: CuratedDataset) -> None:
        self._manifest = dataset.layout.manifest
        self._built = self._manifest.stat().st_mtime_ns
        # A row group holds 100 images, and neighbours in a grid often share one.
        super().__init__([("", dataset.layout.root / each.path) for each in dataset.shards()], groups_kept=4)

    def outdated(self) -> bool:
        """Whether a build has since been published, which may have replaced the shards."""
        return self._manifest.stat().st_mtime_ns != self._built

    def read(self, image_id: str) -> bytes | None:
        """An image's PNG, or None if no shard has it."""
        return self.png(image_id) if image_id in self.places else None
