"""`curate audit` on the ChestX-ray14 sample, beside a plain fp32 timm loop that only embeds it."""

import io
from functools import partial
from statistics import median

import timm
import torch
from PIL import Image
from torchvision.transforms.functional import pil_to_tensor

from benchmark.speed.harness import CURATE, Measurement, run, sample_data, scratch_folder, seconds
from curate.api.auditing import DEFAULT_MODEL
from curate.models.embeddings import Backbone
from curate.store import CuratedDataset

SIDE, BATCH, ROUNDS = 224, 32, 3


def plain_loop(network: torch.nn.Module, pngs: list[bytes]) -> None:
    with torch.inference_mode():
        for first in range(0, len(pngs), BATCH):
            images = [Image.open(io.BytesIO(png)).convert("RGB") for png in pngs[first : first + BATCH]]
            network(torch.stack([pil_to_tensor(image.resize((SIDE, SIDE))) for image in images]) / 255)


def rates(pngs: list[bytes], architecture: str, backbone: Backbone, **sizing: int) -> tuple[float, float]:
    """Images a second of the plain loop and of ours, which take turns. Random weights take the same time."""
    network = timm.create_model(architecture, **sizing).eval()
    works = partial(plain_loop, network, pngs), partial(backbone.encode, pngs)
    rounds = [[seconds(work) for work in works] for _ in range(ROUNDS)]
    plain, ours = (len(pngs) / median(times) for times in zip(*rounds, strict=True))
    return plain, ours


def measure() -> list[Measurement]:
    Backbone(DEFAULT_MODEL).load()
    with scratch_folder() as scratch:
        dataset = scratch / "sample"
        run(CURATE, "build", "chestxray14", "--source", sample_data() / "nih-256", "--out", dataset)
        first, again = (run(CURATE, "audit", dataset).seconds for _ in range(2))
        pngs = [png for _, png in CuratedDataset(dataset).images()]
    some = pngs[: 3 * BATCH]
    plain, ours = rates(some, "vit_small_patch14_dinov2", Backbone(DEFAULT_MODEL, int8=True), img_size=SIDE)
    plain_resnet, probe = rates(some, "resnet50", Backbone("resnet50", pretrained=False, bf16=False))
    return [
        Measurement("A plain fp32 loop with DINOv2-small", plain, "images/s"),
        Measurement("The audit's embedding, times as fast", ours / plain, "x", at_least=2),
        Measurement(f"A whole first audit of {len(pngs):,} images", first, "s"),
        Measurement("Times as fast as the plain loop", len(pngs) / first / plain, "x", at_least=1.5),
        Measurement("The same audit, run again", again, "s"),
        Measurement("A plain fp32 loop with ResNet-50", plain_resnet, "images/s"),
        Measurement("A probe's or a prediction's embedding, times as fast", probe / plain_resnet, "x"),
    ]
