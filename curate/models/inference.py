"""Running a frozen network over a stream of images, so that neither the cores nor a GPU wait."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch

from curate.execution import Threads, available_cores, batches
from curate.models import dinov2
from curate.models.backbones import to_input
from curate.models.devices import Device

Image = TypeVar("Image")
# Small batches stay in a CPU's cache.
_CPU_BATCH, _GPU_BATCH = 4, 64


def features_of(
    images: Iterable[Image],
    network: Any,
    device: Device,
    name: str | None,
    square: Callable[[Image], np.ndarray] = np.asarray,
) -> np.ndarray:
    """Pooled features, or those of the chest where `name` is one of the DINOv2 releases."""
    features = partial(dinov2.chest_features, network) if name in dinov2.ARCHITECTURES else network

    def forward(squares: list[np.ndarray]) -> torch.Tensor:
        with device.autocast():
            return features(to_input(squares, network, device)).float()

    return _run(forward, images, square, device).numpy()


def logits_of(
    images: Iterable[Image], network: Any, device: Device, square: Callable[[Image], np.ndarray] = np.asarray
) -> torch.Tensor:
    def forward(squares: list[np.ndarray]) -> torch.Tensor:
        with device.autocast():
            features = network.forward_features(to_input(squares, network, device))
        # The head runs at full precision: bf16 has too few values, and tied scores blunt a ranking.
        return network.forward_head(features.float())

    return _run(forward, images, square, device)


def _run(
    forward: Callable[[list[np.ndarray]], torch.Tensor],
    images: Iterable[Image],
    square: Callable[[Image], np.ndarray],
    device: Device,
) -> torch.Tensor:
    """`square` turns an image into grey bytes, on a worker."""
    forward = torch.no_grad()(forward)
    if device.name != "cpu":
        # The outputs stay on the device, so that it works while the next batch is decoded.
        squares = Threads(available_cores()).map(square, images)
        return torch.cat([forward(batch) for batch in batches(squares, _GPU_BATCH)]).cpu()
    # Each core takes whole batches. Cores that share one wait for each other at every layer.
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        work = Threads(cores).map(lambda batch: forward([*map(square, batch)]), batches(images, _CPU_BATCH))
        return torch.cat(list(work))
    finally:
        torch.set_num_threads(cores)
