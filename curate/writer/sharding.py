"""Cutting a dataset's rows into shards, and writing only those that are not already there."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from curate.evidence.build import Sides
from curate.execution import Threads
from curate.files import hash_file, hash_values, move_durably
from curate.progress import progress_bar
from curate.schema import FILE_FACTS, LEDGER_COLUMNS, SPLITS, Schema, Status
from curate.store import Shard
from curate.store.checksums import is_intact, remembered_hash
from curate.store.layout import Layout
from curate.store.shards import shard_path, to_table, write_shard
from curate.writer.fingerprint import hash_rows

SHARD_BYTES = 500_000_000
_LEDGER_ONLY = (*LEDGER_COLUMNS, *FILE_FACTS)


class Images(Protocol):
    """Where a dataset's PNGs come from, by `image_id`."""

    def load(self, image_ids: Sequence[str]) -> list[bytes]: ...

    def shard_numbers(self, image_ids: pd.Series) -> np.ndarray: ...


class MeasuredImages(Images, Protocol):
    def shorter_sides(self, image_ids: pd.Series) -> Sides | None: ...


def fill_shards(lengths: Sequence[int]) -> np.ndarray:
    """The number of each image's shard, from the images' lengths in bytes."""
    sizes = np.array(lengths, int)
    return (sizes.cumsum() - sizes) // SHARD_BYTES


def write_shards(
    layout: Layout,
    rows: pd.DataFrame,
    schema: Schema,
    images: Images | None,
    earlier: Sequence[Shard],
    *,
    pruned: bool = False,
) -> tuple[Shard, ...]:
    columns = [name for name in (["image_id"] if pruned else rows) if name not in _LEDGER_ONLY]
    written = {shard.content: shard for shard in earlier}

    def write(piece: tuple[str, bool, int, pd.DataFrame]) -> Shard:
        split, balanced_out, number, part = piece
        content = hash_values(columns, hash_rows(part[[*columns, *(["pixel_sha256"] if images else [])]]))
        name = shard_path(split, balanced_out, number, content, pruned=pruned)
        before = written.get(content) or written.get(name)
        is_the_same = before and before.path.rpartition("-")[0] == name.rpartition("-")[0]
        if before and is_the_same and is_intact(layout.root / before.path, before.sha256, layout):
            return before.model_copy(update={"content": content})
        path = layout.root / name
        found = hash_file(path) if path.exists() else None
        write_shard(path, to_table(part[columns]), schema.names, images.load if images else None)
        checksum = remembered_hash(path, layout)
        if found not in (None, checksum) or (before and is_the_same and before.path != name):
            # `load_dataset` may have cached the damaged rows under a name that was used before.
            unused = hash_values(content, found, before and before.path)
            name = shard_path(split, balanced_out, number, unused, pruned=pruned)
            move_durably(path, layout.root / name)
        return Shard(
            path=name,
            split=split,
            balanced_out=balanced_out,
            rows=len(part),
            bytes=(layout.root / name).stat().st_size,
            sha256=checksum,
            content=content,
        )

    shards, description = [], "Setting pruned images aside" if pruned else "Writing shards"
    with progress_bar(description, len(rows), "rows") as advance:
        # Two at once overlap hashing with writing; more would only queue at the disk.
        for shard in Threads(2).map(write, _pieces(rows, images)):
            shards.append(shard)
            advance(shard.rows)
    return tuple(shards)


def _pieces(rows: pd.DataFrame, images: Images | None) -> Iterator[tuple[str, bool, int, pd.DataFrame]]:
    for split in SPLITS:
        for status in (Status.KEPT, Status.BALANCED_OUT):
            part = rows[(rows["split"] == split) & (rows["status"] == status)]
            numbers = images.shard_numbers(part["image_id"]) if images else np.zeros(len(part), int)
            for number, piece in part.groupby(numbers):
                yield split, status == Status.BALANCED_OUT, int(number), piece
