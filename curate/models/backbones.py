"""timm networks: loading one, and the input that it takes."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import cv2
import numpy as np
import timm
import torch

from curate.errors import DataError, UsageError
from curate.models import dinov2
from curate.models.devices import Device


def require_known(name: str) -> None:
    if not timm.is_model(dinov2.ARCHITECTURES.get(name, name)):
        near = get_close_matches(name.partition(".")[0].lower(), timm.list_models())
        hint = f"Did you mean {' or '.join(near)}?" if near else "`timm.list_models()` lists its names."
        raise UsageError(f"timm has no model called {name!r}. {hint}")


def weights_of(name: str, pretrained: bool, seed: int) -> str:
    """What a network starts from. A bare name means timm's choice of tag, and tags differ in their data."""
    require_known(name)
    if not pretrained:
        return f"random (seed {seed})"
    if "." in name or name in dinov2.ARCHITECTURES:
        return name
    config = timm.get_pretrained_cfg(name)
    return f"{name}.{config.tag}" if config and config.tag else name


def timm_arguments(name: str, size: int) -> tuple[str, dict[str, int]]:
    """The name under which timm builds a network, and what it must be told of the images' size."""
    architecture = dinov2.ARCHITECTURES.get(name, name)
    config = timm.get_pretrained_cfg(architecture.partition(".")[0])
    return architecture, {"img_size": size} if config and config.fixed_input_size else {}


def load_backbone(
    name: str, *, pretrained: bool = True, outputs: int = 0, size: int = 224, seed: int = 34
) -> torch.nn.Module:
    """Build a timm network on the CPU. With no `outputs` it gives pooled features.

    Whatever is not pretrained is drawn from `seed`, and the caller's random state is left as it was.
    """
    require_known(name)
    architecture, sizing = timm_arguments(name, size)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        try:
            from_timm = pretrained and architecture == name
            network = timm.create_model(architecture, pretrained=from_timm, num_classes=outputs, **sizing)
            if pretrained and not from_timm:
                dinov2.load_weights(network, name)
            if outputs:
                _draw_head(network, outputs, seed)
            return network
        except Exception as error:
            # The Hub's client, safetensors and timm share no base class for their failures.
            cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
            if not pretrained:
                raise UsageError(f"timm could not build {name} for {size} px images: {cause}") from error
            raise DataError(
                f"The pretrained weights of {name} could not be loaded ({cause}). Check the name and the "
                "connection to huggingface.co, or pass --no-pretrained to start from random weights."
            ) from error


def _draw_head(network: Any, outputs: int, seed: int) -> None:
    """Draw the last layer from torch's default, within 1 / sqrt(features) of zero, whatever the architecture.

    timm's EfficientNets scale theirs by the outputs instead: with six, the first losses run to hundreds.
    """
    torch.default_generator.manual_seed(seed)
    heads = network.get_classifier()
    for head in heads if isinstance(heads, tuple) else [heads]:
        for layer in head.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d) and len(layer.weight) == outputs:
                layer.reset_parameters()


def to_input(pixels: np.ndarray | Sequence[np.ndarray], network: Any, device: Device) -> torch.Tensor:
    """Turn grey squares of bytes into a three-channel batch, scaled as `network` was pretrained."""
    mean, deviation = (np.array(network.pretrained_cfg[key], np.float32) for key in ("mean", "std"))
    grey = np.array(pixels)
    count, height, width = grey.shape
    # With channels last, and scaled along whole rows: three values at a time would take four times as long.
    rgb = cv2.cvtColor(grey.reshape(-1, width), cv2.COLOR_GRAY2RGB).reshape(-1, 3 * width)
    # A GPU is sent bytes. On a CPU NumPy converts them, as it reuses the memory of the batch before.
    rows = device.send(rgb.astype(np.float32) if device.kind == "cpu" else rgb).float()
    offset, gain = (device.send(np.tile(each, width)) for each in (-mean / deviation, 1 / (255 * deviation)))
    scaled = torch.addcmul(offset, rows, gain, out=rows).view(count, height, width, 3)
    return device.place(scaled.permute(0, 3, 1, 2))
