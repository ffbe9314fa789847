"""Images decoded once into files of raw squares, from which training reads a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout

from curate.cache_files import is_whole, write_cached, writing_cached
from curate.errors import DataError
from curate.execution import Executor, Threads
from curate.models.pixels import decode_square
from curate.progress import progress_bar
from curate.store import CuratedDataset
from curate.store.manifest import Shard


@dataclass(frozen=True)
class Squares:
    """Where each of some images lies on disk."""

    size: int
    places: list[tuple[Path, int]]
    # While it is held, no process clears the files away.
    lease: BaseFileLock | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A worker's copy is covered by the lease of the process that started it."""
        return Squares, (self.size, self.places)

    def __len__(self) -> int:
        return len(self.places)

    def read(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        # Read and not mapped: pages of a mapped file would count against the process as an epoch went on.
        squares = np.empty((len(positions), self.size, self.size), np.uint8)
        for square, position in zip(squares, positions, strict=True):
            path, number = self.places[position]
            with path.open("rb") as file:
                file.seek(number * square.size)
                if file.readinto(square.data) != square.size:
                    raise DataError(f"{path} was cut short while in use. Start again, and it is made again.")
        return squares


def store_squares(
    dataset: CuratedDataset,
    image_ids: Sequence[str],
    size: int,
    executor: Executor | None = None,
    shards: Sequence[Shard] | None = None,
) -> Squares:
    """Decode the shards that have not been decoded at this size, and locate `image_ids` in the result.

    A caller that knows which `shards` hold the images spares the others.
    """
    folder = dataset.layout.cache("squares")
    leases = folder / "leases"
    leases.mkdir(parents=True, exist_ok=True)
    lease = FileLock(leases / uuid4().hex, thread_local=False)
    lease.acquire()
    units = [
        (shard, folder / f"{shard.sha256[:32]}-{size}-bicubic.bytes")
        for shard in (dataset.shards() if shards is None else shards)
    ]
    missing = [
        (shard, path)
        for shard, path in units
        if not (is_whole(path.with_suffix(".parquet")) and is_whole(path))
    ]
    if not [path for path in leases.iterdir() if str(path) != lease.lock_file and _is_held(path)]:
        _remove_earlier_builds(folder, dataset)
    if missing:
        # Threads share each shard's images, so that one shard keeps them all busy. Nodes take whole shards.
        executor = executor or Threads()
        across, within = (Threads(), executor) if isinstance(executor, Threads) else (executor, Threads())
        with progress_bar("Decoding", sum(shard.rows for shard, _ in missing)) as advance:
            for count in across.map(partial(_decode_shard, dataset, size, within), missing):
                advance(count)
    places = {
        image_id: (path, number)
        for _, path in units
        for number, image_id in enumerate(pd.read_parquet(path.with_suffix(".parquet"))["image_id"])
    }
    return Squares(size, [places[image_id] for image_id in image_ids], lease)


def _is_held(lease: Path) -> bool:
    """The system frees a lease when its process dies, and its file is then cleared away."""
    try:
        FileLock(lease).acquire(blocking=False).lock.release()
    except Timeout:
        return True
    lease.unlink(missing_ok=True)
    return False


def _remove_earlier_builds(folder: Path, dataset: CuratedDataset) -> None:
    current = {shard.sha256[:32] for shard in dataset.shards()}
    for path in folder.glob("*.*"):
        # A name with a dot first is being written, perhaps by another process of the same training run.
        if path.name.removeprefix(".").partition("-")[0] not in current:
            path.unlink(missing_ok=True)


def _decode_shard(dataset: CuratedDataset, size: int, threads: Threads, unit: tuple[Shard, Path]) -> int:
    shard, path = unit
    image_ids = []
    with writing_cached(path) as file:
        stored = dataset.images(None, [shard])
        for image_id, square in threads.map(lambda row: (row[0], decode_square(row[1], size)), stored):
            image_ids.append(image_id)
            file.write(square.tobytes())
    write_cached(path.with_suffix(".parquet"), pd.DataFrame({"image_id": image_ids}).to_parquet())
    return len(image_ids)
