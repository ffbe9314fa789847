"""Meta's own DINOv2 releases, run on timm's vision transformer so that `transformers` is not needed."""

from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from timm.models.vision_transformer import checkpoint_filter_fn

ARCHITECTURES = {
    f"facebook/dinov2-{size}": f"vit_{size}_patch14_dinov2" for size in ("small", "base", "large")
}
_TIMM_NAMES = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "attention.output.dense": "attn.proj",
    "attention.attention.query": "attn.qkv",
    "layer_scale": "ls",
    "lambda1": "gamma",
    "layernorm": "norm",
}


def load_weights(network: Any, repository: str) -> None:
    released = load_file(hf_hub_download(repository, "model.safetensors"))
    del released["embeddings.mask_token"]
    # timm holds query, key and value in one matrix.
    for name in [name for name in released if ".query." in name]:
        key, value = (released.pop(name.replace("query", part)) for part in ("key", "value"))
        released[name] = torch.cat([released[name], key, value])
    weights = network.get_classifier().state_dict(prefix="head.")
    for name, tensor in released.items():
        for theirs, ours in _TIMM_NAMES.items():
            name = name.replace(theirs, ours)
        weights[name] = tensor
    network.load_state_dict(checkpoint_filter_fn(weights, network))


def chest_layers(network: Any) -> list[int]:
    return [len(network.blocks) * quarters // 4 - 1 for quarters in (2, 3, 4)]


def chest_features(network: Any, batch: torch.Tensor) -> torch.Tensor:
    """Mean tokens of the image's central quarter, at half, three quarters and all of the network's depth.

    Tokens there have attended to the whole chest and say less about markers and framing than the class token.
    """
    layers = chest_layers(network)
    grids = network.forward_intermediates(batch, indices=layers, norm=True, intermediates_only=True)
    margin = grids[0].shape[-1] // 4
    centre = slice(margin, grids[0].shape[-1] - margin)
    return torch.cat([grid[:, :, centre, centre].float().mean((2, 3)) for grid in grids], dim=1)
