"""The PNGs of finished datasets, for a writer to copy without decoding them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from curate.evidence.build import BuildSummary, Sides
from curate.store import CuratedDataset
from curate.store.lookup import ShardImages
from curate.writer.sharding import fill_shards


class StoredImages(ShardImages):
    """Pruned pictures are among them. `datasets` go by the prefix that their IDs gain."""

    def __init__(self, datasets: Mapping[str, CuratedDataset]) -> None:
        self._datasets, self._shards, files = datasets, {}, []
        for prefix, dataset in datasets.items():
            dataset.require_intact()
            for shard in dataset.manifest.stored_shards:
                self._shards[dataset.layout.root / shard.path] = shard
                files.append((prefix, dataset.layout.root / shard.path))
        # Each of two threads asks for rows in order, from at most six shards at a time.
        super().__init__(files, groups_kept=12)

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        return list(map(self.png, image_ids))

    def shard_numbers(self, image_ids: pd.Series) -> np.ndarray:
        shards = [self._shards[self.places[image_id][0]] for image_id in image_ids]
        if len(self._datasets) > 1:
            return fill_shards([shard.bytes // shard.rows for shard in shards])
        # In an edit the rows stay in their shards, so only those that change are written again.
        return np.maximum.accumulate(np.array([int(shard.path.split("-")[1]) for shard in shards], int))

    def shorter_sides(self, image_ids: pd.Series) -> Sides | None:
        sides = []
        for dataset in self._datasets.values():
            build = dataset.evidence(BuildSummary)
            if build is None or build.summary.shorter_side is None:
                return None
            sides += [build.summary.shorter_side] * sum(shard.rows for shard in dataset.shards())
        median = sorted(each.median for each in sides)[len(sides) // 2]
        return Sides(min=min(each.min for each in sides), median=median, max=max(each.max for each in sides))
