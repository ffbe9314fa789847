"""Whether images reach a network as fast as they can be decoded. The network here does nothing."""

from itertools import count
from statistics import median
from typing import ClassVar

import numpy as np
import torch

from benchmark.speed.harness import CURATE, Measurement, run, sample_data, scratch_folder, seconds
from curate.execution import Threads, available_cores
from curate.models.devices import Device
from curate.models.embeddings import Backbone, fill_cache
from curate.models.pixels import decode_square
from curate.models.squares import store_squares
from curate.models.training import Trainer
from curate.stages.benchmark import load_protocol
from curate.store import CuratedDataset

SIDE, ROUNDS = 224, 9


class Nothing(torch.nn.Module):
    pretrained_cfg: ClassVar = {"mean": (0.5,) * 3, "std": (0.5,) * 3}

    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return batch[:, 0, 0, :1] * self.weight


class Unloaded(Backbone):
    def load(self) -> tuple[Nothing, Device]:
        return Nothing(), Device("cpu")


def measure() -> list[Measurement]:
    threads, schedule = Threads(available_cores()), load_protocol("paper", None, True, None, None)[2].training
    with scratch_folder() as scratch:
        run(
            CURATE, "build", "chestxray14", "--source", sample_data() / "nih-256", "--out", scratch / "sample"
        )
        dataset, trainer = CuratedDataset(scratch / "sample"), Trainer(Nothing(), schedule, bf16=False)
        ids, seeds = dataset.rows()["image_id"].tolist(), count()
        squares = store_squares(dataset, ids, SIDE, threads)
        works = (
            lambda: list(threads.map(lambda row: decode_square(row[1], SIDE), dataset.images())),
            # Each seed has a cache of its own, so every round starts cold.
            lambda: fill_cache(
                dataset, ids, Unloaded("resnet18", False, seed=next(seeds), bf16=False), threads
            ),
            lambda: trainer.epoch(squares, np.zeros((len(ids), 1)), (0, 1)),
        )
        rounds = [[seconds(work) for work in works] for _ in range(ROUNDS)]
    decoding, embedding, training = map(median, zip(*rounds, strict=True))
    return [
        Measurement("Decoding alone", len(ids) / decoding, "images/s"),
        Measurement("The audit's feed, as a share of that", 100 * decoding / embedding, "%", at_least=80),
        Measurement("An epoch's feed, as a share of that", 100 * decoding / training, "%", at_least=80),
    ]
