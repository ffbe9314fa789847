"""`curate audit` on the ChestX-ray14 sample, beside a plain fp32 timm loop that only embeds it."""

import io
import time

import timm
import torch
from PIL import Image
from torchvision.transforms.functional import pil_to_tensor

from benchmark.speed.harness import CURATE, Measurement, run, sample_data, scratch_folder
from curate.api.auditing import DEFAULT_MODEL
from curate.models.embeddings import Backbone
from curate.store import CuratedDataset

SIDE, BATCH = 224, 32


def plain_loop(pngs: list[bytes]) -> float:
    """Seconds. Weights do not change the speed, so they are random."""
    network = timm.create_model("vit_small_patch14_dinov2", img_size=SIDE).eval()
    start = time.perf_counter()
    with torch.inference_mode():
        for first in range(0, len(pngs), BATCH):
            images = [Image.open(io.BytesIO(png)).convert("RGB") for png in pngs[first : first + BATCH]]
            network(torch.stack([pil_to_tensor(image.resize((SIDE, SIDE))) for image in images]) / 255)
    return time.perf_counter() - start


def measure() -> list[Measurement]:
    Backbone(DEFAULT_MODEL).load()
    with scratch_folder() as scratch:
        run(
            CURATE, "build", "chestxray14", "--source", sample_data() / "nih-256", "--out", scratch / "sample"
        )
        first, again = (run(CURATE, "audit", scratch / "sample") for _ in range(2))
        plain = plain_loop([png for _, png in CuratedDataset(scratch / "sample").images()])
    return [
        Measurement("A plain loop over 1,500 images with DINOv2-small", plain, "s"),
        Measurement("Their first audit", first.seconds, "s"),
        Measurement("Times as fast as the plain loop", plain / first.seconds, "x", at_least=1.5),
        Measurement("The same audit, run again", again.seconds, "s"),
    ]
