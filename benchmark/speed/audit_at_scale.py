"""The whole `curate audit` command on 500,000 made-up rows, with what it takes from images cached.

Thumbnails are random mixtures of the real sample's principal components. The cached search for copies found
none: `benchmark.audit.copies_at_scale` times a search. Setting up takes some minutes and 4 GB of disk.
"""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import curate
from benchmark.speed.harness import CURATE, Measurement, run, sample_data, scratch_folder
from curate.api.auditing import DEFAULT_MODEL
from curate.cache_files import write_cached
from curate.checks.thumbnails import SIDE, Thumbnails
from curate.files import hash_file
from curate.models.embeddings import Backbone, fill_cache
from curate.stages.audit.duplicates import copies_path
from curate.stages.shortcuts import measure_shortcuts
from curate.store import CuratedDataset
from curate.store.checksums import seal
from curate.store.shards import write_shard

ROWS, FEATURES = 500_000, 1152
TERMS = ["No Finding", "Pneumonia", "Pneumothorax", "Cardiomegaly", "Nodule", "Effusion"]
SHARES = [0.6, 0.04, 0.04, 0.1, 0.07, 0.15]
PLACEHOLDER = cv2.imencode(".png", np.zeros((4, 4), np.uint8))[1].tobytes()


@dataclass(frozen=True)
class Mixtures:
    """Fills a real encoder's cache. Each stored image is a placeholder followed by its row's number."""

    key: str
    mean: np.ndarray
    components: np.ndarray
    weights: np.ndarray

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray:
        numbers = [int(png[len(PLACEHOLDER) :]) for png in pngs]
        values = self.mean + self.weights[numbers] @ self.components
        if len(self.mean) == FEATURES:
            return values.astype(np.float16)
        return values.clip(0, 255).astype(np.uint8).reshape(-1, SIDE, SIDE)


def build_with_placeholders(folder: Path, table: pd.DataFrame) -> CuratedDataset:
    (folder / "source").mkdir()
    table.to_csv(folder / "source" / "Data_Entry_2017_v2020.csv", index=False)
    curate.build("chestxray14", source=folder / "source", out=folder / "dataset", labels_only=True)
    dataset = CuratedDataset(folder / "dataset")
    shards = []
    for shard in dataset.shards():
        rows = pq.read_table(dataset.folder / shard.path)
        for start in range(0, len(rows), 2000):
            path, part = f"data/part-{len(shards)}.parquet", rows.slice(start, 2000)
            write_shard(
                dataset.folder / path,
                part,
                dataset.schema.names,
                lambda ids: [PLACEHOLDER + name[:8].encode() for name in ids],
            )
            changes = {"path": path, "rows": len(part), "sha256": hash_file(dataset.folder / path)}
            shards.append(shard.model_copy(update=changes))
    settings = dataset.settings.model_copy(update={"labels_only": False})
    manifest = dataset.manifest.model_copy(
        update={"shards": tuple(shards), "settings": settings, "synthetic": True}
    )
    dataset.layout.manifest.write_bytes(seal(manifest.model_dump_json().encode()))
    return CuratedDataset(dataset.folder)


def prepare(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    terms = random.choice(len(TERMS), rows, p=SHARES)
    table = pd.read_csv(sample_data() / "nih-256" / "Data_Entry_2017_v2020.csv").sample(
        rows, replace=True, random_state=0
    )
    table["Image Index"] = [f"{number:08}_000.png" for number in range(rows)]
    table["Patient ID"] = np.sort(random.integers(1, rows // 3, rows))
    table["Finding Labels"], table["View Position"] = np.array(TERMS)[terms], "PA"
    dataset = build_with_placeholders(folder, table)
    image_ids = dataset.rows()["image_id"]

    weights = random.standard_normal((rows, 400), np.float32)
    write_cached(
        copies_path(dataset), pd.DataFrame(columns=["one", "other", "score"], dtype=int).to_parquet()
    )
    files = sorted((sample_data() / "nih-256" / "images").iterdir())
    real = (
        Thumbnails().encode([file.read_bytes() for file in files]).reshape(len(files), -1).astype(np.float32)
    )
    _, spreads, axes = np.linalg.svd(real - real.mean(axis=0), full_matrices=False)
    components = (spreads[:, None] * axes)[:400] / len(real) ** 0.5
    fill_cache(dataset, image_ids, Mixtures(Thumbnails().key, real.mean(axis=0), components, weights))

    weights[:, 10:50] += 0.2 * random.standard_normal((len(TERMS), 40), np.float32)[terms]
    components = (
        random.standard_normal((400, FEATURES), np.float32) / np.arange(1, 401, dtype=np.float32)[:, None]
    )
    encoder = Mixtures(Backbone(DEFAULT_MODEL).key, np.zeros(FEATURES, np.float32), components, weights)
    fill_cache(dataset, image_ids, encoder)
    measure_shortcuts(dataset)  # As a build with images does.


def measure(rows: int = ROWS) -> list[Measurement]:
    with scratch_folder() as scratch:
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(prepare, scratch, rows).result()
        cost = run(CURATE, "audit", scratch / "dataset")
    return [
        Measurement(f"Audit of {rows:,} rows, after embedding", cost.seconds, "s", at_most=90),
        Measurement("Its peak memory", cost.peak_gb, "GB", at_most=4),
    ]
