"""The two ways to learn from images. Each keeps what it learnt in a folder, and predicts from there."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import BaseModel

from curate.cache_files import remove_cached, write_cached, writing_cached
from curate.errors import UsageError
from curate.execution import Executor
from curate.measure.outcomes import has_both_classes
from curate.models.devices import Device, choose_device
from curate.models.embeddings import Backbone, count_missing, fill_cache
from curate.models.heads import LinearHead, fit_head
from curate.models.schedule import Schedule
from curate.stages.benchmark.participants import Examples, Images

if TYPE_CHECKING:
    from curate.models.squares import Squares
    from curate.models.training import Trainer

# A forward pass is about a third of a training step.
PREDICTION_COST = 1 / 3


class Fit(BaseModel):
    """How a model was trained: a probe's chosen penalty, or a network's losses by epoch."""

    device: str
    c: float | None = None
    best_epoch: int | None = None
    history: list[dict[str, int | float]] = []
    # What the network started from.
    weights: str


@dataclass(frozen=True)
class Workload:
    """What is left for one learner to do."""

    images: list[Images]
    per_epoch: float
    to_predict: int


@dataclass(frozen=True)
class Probe:
    """A linear head on the embeddings of a frozen backbone."""

    backbone: Backbone
    c_values: tuple[float, ...]
    file_name: ClassVar[str] = "head.npz"

    @property
    def model(self) -> str:
        return self.backbone.name

    @property
    def settings(self) -> list[object]:
        return [self.backbone.key, self.c_values]

    @property
    def device(self) -> Device:
        return choose_device(self.backbone.bf16)

    @property
    def weights(self) -> str:
        from curate.models.backbones import weights_of

        return weights_of(self.model, self.backbone.pretrained, self.backbone.seed)

    def seconds(self, work: Workload) -> tuple[float, float]:
        """The least and the most time that `work` should take. Loads the weights if it needs them."""
        import cv2

        missing = sum(count_missing(part.dataset, part.image_ids, self.backbone) for part in work.images)
        if not missing:
            return 0.0, 0.0
        blank = cv2.imencode(".png", np.zeros((self.backbone.size,) * 2, np.uint8))[1].tobytes()
        count = 8 if self.backbone.load()[1].name == "cpu" else 64
        total = missing / count * _time(lambda: self.backbone.encode([blank] * count), self.model)
        return total, total

    def prepare(self, images: Images, executor: Executor) -> None:
        what = "the border" if self.backbone.hide_centre else self.model
        description = f"Embedding {images.dataset.name}: {what}"
        fill_cache(images.dataset, images.image_ids, self.backbone, executor, description=description)

    def fit(self, train: Examples, validation: Examples, folder: Path) -> Fit:
        features, held_out = self._features(train.parts), self._features(validation.parts)
        head = fit_head(features, train.targets, held_out, validation.targets, c_values=self.c_values)
        with writing_cached(folder / self.file_name) as file:
            np.savez(file, **asdict(head))
        return Fit(device=str(self.device), c=head.c, weights=self.weights)

    def predictor(self, train: Examples, folder: Path) -> Callable[[Images], np.ndarray]:
        head = self.head(folder)
        return lambda images: head.predict(self._features([images]))

    def head(self, folder: Path) -> LinearHead:
        with np.load(folder / self.file_name) as saved:
            return LinearHead(**saved)

    def _features(self, parts: Sequence[Images]) -> np.ndarray:
        taken = [
            fill_cache(part.dataset, part.image_ids, self.backbone).take(kind="features") for part in parts
        ]
        return np.concatenate(taken) if len(taken) > 1 else taken[0]


@dataclass(frozen=True)
class FineTuning:
    """A whole network, trained from its pretrained weights or from scratch."""

    model: str
    pretrained: bool
    size: int
    seed: int
    schedule: Schedule
    bf16: bool | None = None
    file_name: ClassVar[str] = "weights.safetensors"

    @property
    def settings(self) -> list[object]:
        schedule = self.schedule.model_dump()
        return [self.weights, self.model, self.size, self.seed, schedule, self.device.precision]

    @property
    def device(self) -> Device:
        return choose_device(self.bf16 if self.schedule.mixed_precision else False)

    @property
    def weights(self) -> str:
        from curate.models.backbones import weights_of

        return weights_of(self.model, self.pretrained, self.seed)

    def seconds(self, work: Workload) -> tuple[float, float]:
        """The least and the most time that `work` should take. Loads the weights if it needs them."""
        trainer = self._trainer(1, self.pretrained and work.per_epoch > 0)
        count = self.schedule.batch_size
        pixels = np.random.default_rng(0).integers(256, size=(count, self.size, self.size), dtype=np.uint8)
        per_image = _time(lambda: float(trainer.step(pixels, np.zeros((count, 1)))), self.model) / count
        epochs = min(self.schedule.patience + 1, self.schedule.max_epochs), self.schedule.max_epochs
        least, most = (per_image * (n * work.per_epoch + work.to_predict * PREDICTION_COST) for n in epochs)
        return least, most

    def prepare(self, images: Images, executor: Executor) -> None:
        self._pixels([images], executor)

    def fit(self, train: Examples, validation: Examples, folder: Path) -> Fit:
        from safetensors.torch import save

        from curate.models.training import best_epoch

        learnable = learnable_findings(train)
        trainer = self._trainer(len(learnable), self.pretrained)
        history = trainer.fit(
            (self._pixels(train.parts), np.where(learnable, train.targets, np.nan)),
            (self._pixels(validation.parts), np.where(learnable, validation.targets, np.nan)),
            folder / "checkpoint.pt",
            self.seed,
        )
        write_cached(folder / self.file_name, save(trainer.weights()))
        return Fit(
            device=str(trainer.device), best_epoch=best_epoch(history), history=history, weights=self.weights
        )

    def predictor(self, train: Examples, folder: Path) -> Callable[[Images], np.ndarray]:
        from safetensors.torch import load_file

        learnable = learnable_findings(train)
        trainer = self._trainer(len(learnable), pretrained=False)
        trainer.network.load_state_dict(load_file(folder / self.file_name))
        remove_cached(folder / "checkpoint.pt")
        return lambda images: np.where(learnable, trainer.predict(self._pixels([images])), np.nan)

    def network(self, folder: Path, kept: np.ndarray) -> Any:
        """The trained network on the CPU, with only the outputs marked in `kept`."""
        from safetensors.torch import load_file

        from curate.models.backbones import load_backbone

        network = load_backbone(self.model, pretrained=False, outputs=int(kept.sum()), size=self.size)
        wanted, trained = network.state_dict(), load_file(folder / self.file_name)
        for name in (name for name in trained if trained[name].shape != wanted[name].shape):
            trained[name] = trained[name][np.flatnonzero(kept).tolist()]
        network.load_state_dict(trained)
        return network

    def _trainer(self, outputs: int, pretrained: bool) -> "Trainer":
        from curate.models.backbones import load_backbone
        from curate.models.training import Trainer

        network = load_backbone(
            self.model, pretrained=pretrained, outputs=outputs, size=self.size, seed=self.seed
        )
        return Trainer(network, self.schedule, self.bf16)

    def _pixels(self, parts: Sequence[Images], executor: Executor | None = None) -> "Squares":
        from curate.models.squares import Squares, store_squares

        stored = [store_squares(part.dataset, part.image_ids, self.size, executor) for part in parts]
        return Squares(self.size, [place for part in stored for place in part.places])


Learner = Probe | FineTuning


def learnable_findings(train: Examples) -> np.ndarray:
    return np.array([has_both_classes(labels) for labels in train.targets.T])


def _time(batch: Callable[[], object], model: str) -> float:
    """Seconds for one batch, after a first that pays for choosing kernels."""
    try:
        batch()
    except (RuntimeError, AssertionError, ValueError) as error:
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise UsageError(
            f"{model} could not run a batch ({cause}). "
            "Change --size, or the protocol's batch_size if memory ran out."
        ) from error
    start = time.perf_counter()
    batch()
    return time.perf_counter() - start
