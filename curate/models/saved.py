"""A trained model as a folder that timm loads, and that needs no cache."""

import json
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from curate.errors import DataError
from curate.files import hash_file, write_atomically
from curate.models.devices import choose_device
from curate.models.embeddings import at_unit_scale
from curate.models.heads import LinearHead
from curate.models.pixels import Filter
from curate.models.training_record import TrainingRecord
from curate.store.migrate import upgrade_model

FORMAT_VERSION = 2
CONFIG, WEIGHTS, HEAD, CHECKSUMS = "config.json", "model.safetensors", "head.safetensors", "SHA256SUMS"
RECORD = "training.safetensors"
_REMEDY = "Copy the folder again, or repeat the `curate benchmark` command that wrote it."


class Preprocessing(BaseModel):
    """Grey in 8 bits, the shorter side reduced to `stored_size`, squeezed to `size`, then standardised."""

    stored_size: Annotated[int, Field(ge=16, le=8192)]
    size: Annotated[int, Field(ge=32, le=2048)]
    filter: Filter = "bicubic"
    mean: tuple[float, float, float]
    std: tuple[float, float, float]


class Description(BaseModel):
    """What `config.json` holds beside timm's own keys."""

    model_format: int = FORMAT_VERSION
    model: str
    method: Literal["probe", "fine-tune"]
    weights: str | None
    # That of its predictions. In bf16 they would stray from those of timm, which runs in full precision.
    precision: str = "fp32"
    trained_on: str
    fingerprint: str
    synthetic: bool
    # The fold that was held out, from 1, in a cross-validated run.
    fold: int | None = None
    # By finding, in the order of the outputs. None where validation could fix none.
    thresholds: dict[str, float | None]
    preprocessing: Preprocessing
    # A head that cannot be the network's last layer lies in a file of its own.
    separate_head: bool = False
    unit_scale: bool = False
    has_training_record: bool = True
    # The checksum of the cached model that this was made from.
    source: str

    @property
    def findings(self) -> list[str]:
        return list(self.thresholds)


def save_model(
    folder: Path, description: Description, record: TrainingRecord, network: Any, head: LinearHead | None
) -> Description:
    """Write a whole network, or a frozen one with the `head` that was fitted on its features."""
    from safetensors.torch import save

    from curate.models.backbones import timm_arguments

    files = {RECORD: record.as_bytes()}
    if head is not None and (layer := _attach(head, network, description)):
        files[HEAD] = save(layer)
        description = description.model_copy(update={"separate_head": True})
    files[WEIGHTS] = save(
        {name: tensor.contiguous().clone() for name, tensor in network.state_dict().items()}
    )
    size = description.preprocessing.size
    architecture, arguments = timm_arguments(description.model, size)
    kept = ("mean", "std", "fixed_input_size", "first_conv", "classifier")
    config = {
        "architecture": architecture.partition(".")[0],
        "num_classes": network.num_classes,
        **({} if description.separate_head else {"label_names": description.findings}),
        "model_args": arguments,
        "pretrained_cfg": {key: network.pretrained_cfg[key] for key in kept if key in network.pretrained_cfg}
        | {
            "input_size": [3, size, size],
            "crop_pct": 1.0,
            "crop_mode": "squash",
            "interpolation": description.preprocessing.filter,
        },
        "findings": description.findings,
        **description.model_dump(),
    }
    files = {CONFIG: (json.dumps(config, indent=2) + "\n").encode(), **files}
    (folder / HEAD).unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    write_atomically(folder / CHECKSUMS, "".join(f"{hash_file(folder / name)}  {name}\n" for name in files))
    return description


def _attach(head: LinearHead, network: Any, description: Description) -> dict[str, Any] | None:
    """Make `head` the network's last layer. Where it cannot be, return it as a layer's tensors."""
    import torch

    from curate.models import dinov2

    weight = head.weights.astype(np.float64)
    arrays = {"weight": weight.T, "bias": head.bias - head.mean @ weight}
    tensors = {name: torch.tensor(array, dtype=torch.float32).contiguous() for name, array in arrays.items()}
    if description.model in dinov2.ARCHITECTURES:
        return tensors
    network.reset_classifier(len(head.bias))
    layer = network.get_classifier()
    if not isinstance(layer, torch.nn.Linear) or layer.in_features != len(weight) or layer.bias is None:
        network.reset_classifier(0)
        return tensors
    layer.load_state_dict(tensors)
    return None


def is_model_folder(folder: Path) -> bool:
    """Whether `save_model` wrote here. Either of two signs will do, as one file may be damaged."""
    signs = {CONFIG: b'"model_format"', CHECKSUMS: f"  {CONFIG}\n".encode()}
    return any(
        (folder / name).is_file() and sign in (folder / name).read_bytes() for name, sign in signs.items()
    )


class SavedModel:
    """A model folder whose files are as they were written."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not is_model_folder(folder):
            below = sorted(path.parent for path in folder.glob(f"**/{CHECKSUMS}"))
            example = below[0] if below else "models/MODEL/TRAIN under the --out of `curate benchmark`"
            raise DataError(f"{folder} is not a model folder. Give one such as {example}.")
        self._check(CONFIG)
        try:
            self.description = Description.model_validate(
                upgrade_model(json.loads((folder / CONFIG).read_bytes()))
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise DataError(
                f"{folder / CONFIG} is not one that this curate reads ({fault['loc']}: {fault['msg']}). "
                "Upgrade curate."
            ) from None
        if self.description.model_format > FORMAT_VERSION:
            raise DataError(f"{folder / CONFIG} was written by a newer curate. Upgrade curate.")
        for name in (WEIGHTS, HEAD) if self.description.separate_head else (WEIGHTS,):
            self._check(name)
        self.record = None
        if self.description.has_training_record:
            self._check(RECORD)
            self.record = TrainingRecord.from_bytes((folder / RECORD).read_bytes())

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """The probability of each finding, for grey squares of bytes."""
        from scipy.special import expit

        from curate.models.inference import features_of, logits_of

        network, head = self._loaded
        if head is None:
            return expit(logits_of(pixels, network, self.device).numpy().astype(np.float64))
        features = features_of(pixels, network, self.device, self.description.model)
        return head.predict(at_unit_scale(features) if self.description.unit_scale else features)

    @cached_property
    def device(self) -> Any:
        """In the precision at which its thresholds were fixed, where this machine has it."""
        return choose_device(None if self.description.precision == "bf16" else False)

    @cached_property
    def _loaded(self) -> tuple[Any, LinearHead | None]:
        from safetensors.torch import load_file

        from curate.models.backbones import load_backbone

        about, size = self.description, self.description.preprocessing.size
        outputs = 0 if about.separate_head else len(about.findings)
        network: Any = load_backbone(about.model, pretrained=False, outputs=outputs, size=size)
        network.load_state_dict(load_file(self.folder / WEIGHTS))
        network.pretrained_cfg |= {"mean": about.preprocessing.mean, "std": about.preprocessing.std}
        if about.method == "fine-tune":
            return self.device.place(network.eval()), None
        layer = (
            load_file(self.folder / HEAD) if about.separate_head else network.get_classifier().state_dict()
        )
        network.reset_classifier(0)
        weights = layer["weight"].numpy().T
        head = LinearHead(np.zeros(len(weights), np.float32), weights, layer["bias"].numpy(), c=np.nan)
        return self.device.place(network.eval()), head

    def _check(self, name: str) -> None:
        path, checksums = self.folder / name, self.folder / CHECKSUMS
        for needed in (path, checksums):
            if not needed.is_file():
                raise DataError(f"{needed} is missing. {_REMEDY}")
        if f"{hash_file(path)}  {name}".encode() not in checksums.read_bytes().splitlines():
            raise DataError(f"{path} does not match {checksums}, so one of them is damaged. {_REMEDY}")
