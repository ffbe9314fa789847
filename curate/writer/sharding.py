"""Cutting a dataset's rows into shards, and writing only those that are not already there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from curate.evidence.build import Sides
from curate.execution import Threads
from curate.files import hash_file, hash_values
from curate.progress import progress_bar
from curate.schema import LEDGER_COLUMNS, SPLITS, Schema, Status
from curate.stages.build.transcode import PixelCache
from curate.store import Shard
from curate.store.checksums import is_intact
from curate.store.layout import Layout
from curate.store.shards import shard_path, to_table, write_shard
from curate.writer.fingerprint import hash_rows

SHARD_BYTES = 500_000_000


class Images(Protocol):
    """Where a dataset's PNGs come from, by `image_id`."""

    def load(self, image_ids: Sequence[str]) -> list[bytes]: ...

    def lengths(self, image_ids: pd.Series) -> Sequence[int]: ...

    def shorter_sides(self, image_ids: pd.Series) -> Sides | None: ...


@dataclass(frozen=True)
class CachedImages:
    """Where each image's PNG lies in the cache, by `image_id`."""

    cache: PixelCache
    entries: pd.DataFrame

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        return self.cache.read(self.entries.loc[image_ids])

    def lengths(self, image_ids: pd.Series) -> Sequence[int]:
        return self.entries.loc[image_ids, "length"].tolist()

    def shorter_sides(self, image_ids: pd.Series) -> Sides:
        """The spread of the stored sizes, which are under the size asked for where the files were."""
        sides = self.entries.loc[image_ids, ["original_width", "original_height"]].min(axis=1)
        return Sides(**sides.clip(upper=self.cache.size).agg(["min", "median", "max"]).astype(int).to_dict())


def write_shards(
    layout: Layout, rows: pd.DataFrame, schema: Schema, images: Images | None, earlier: Sequence[Shard]
) -> list[Shard]:
    columns = [name for name in rows if name not in LEDGER_COLUMNS]
    # Release 0.1.0 recorded no `content`, but its names end in it.
    written = {shard.content or shard.path: shard for shard in earlier}

    def write(piece: tuple[str, bool, int, pd.DataFrame]) -> Shard:
        split, balanced_out, number, part = piece
        content = hash_values(columns, hash_rows(part[[*columns, *(["pixel_sha256"] if images else [])]]))
        name = shard_path(split, balanced_out, number, content)
        before = written.get(content) or written.get(name)
        is_the_same = before and before.path.rpartition("-")[0] == name.rpartition("-")[0]
        if before and is_the_same and is_intact(layout.root / before.path, before.sha256, layout):
            return before.model_copy(update={"content": content})
        path = layout.root / name
        found = hash_file(path) if path.exists() else None
        write_shard(path, to_table(part[columns]), schema.names, images.load if images else None)
        checksum = hash_file(path)
        if found not in (None, checksum) or (before and is_the_same and before.path != name):
            # `load_dataset` may have cached the damaged rows under a name that was used before.
            name = shard_path(
                split, balanced_out, number, hash_values(content, found, before and before.path)
            )
            path = path.replace(layout.root / name)
        return Shard(
            path=name,
            split=split,
            balanced_out=balanced_out,
            rows=len(part),
            bytes=path.stat().st_size,
            sha256=checksum,
            content=content,
        )

    shards = []
    with progress_bar("Writing shards", len(rows), "rows") as advance:
        # Two at once overlap hashing with writing; more would only queue at the disk.
        for shard in Threads(2).map(write, _pieces(rows, images)):
            shards.append(shard)
            advance(shard.rows)
    return shards


def _pieces(rows: pd.DataFrame, images: Images | None) -> Iterator[tuple[str, bool, int, pd.DataFrame]]:
    for split in SPLITS:
        for status in (Status.KEPT, Status.BALANCED_OUT):
            part = rows[(rows["split"] == split) & (rows["status"] == status)]
            sizes = np.zeros(len(part), int)
            if images:
                sizes = np.array(images.lengths(part["image_id"]), int)
            for number, piece in part.groupby((sizes.cumsum() - sizes) // SHARD_BYTES):
                yield split, status == Status.BALANCED_OUT, int(number), piece
