"""The PNGs of finished datasets, for a writer to copy without decoding them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from curate.evidence.build import BuildSummary, Sides
from curate.store import CuratedDataset, Shard
from curate.writer.sharding import fill_shards


class StoredImages:
    """Pruned pictures are among them. `datasets` go by the prefix that their IDs gain."""

    def __init__(self, datasets: Mapping[str, CuratedDataset]) -> None:
        self._datasets = datasets
        self.places = {
            prefix + image_id: (prefix, shard, group, row)
            for prefix, dataset in datasets.items()
            for shard in dataset.manifest.stored_shards
            for group, image_ids in enumerate(dataset.row_groups(shard))
            for row, image_id in enumerate(image_ids)
        }
        # Each of two threads asks for rows in order, from at most six shards at a time.
        self._group = lru_cache(12)(self._read_group)

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        places = map(self.places.__getitem__, image_ids)
        return [self._group(prefix, shard, group)[row] for prefix, shard, group, row in places]

    def shard_numbers(self, image_ids: pd.Series) -> np.ndarray:
        shards = [self.places[image_id][1] for image_id in image_ids]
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

    def _read_group(self, prefix: str, shard: Shard, group: int) -> list[bytes]:
        return self._datasets[prefix].images_of_group(shard, group)
