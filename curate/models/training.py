"""Training a whole network with early stopping, resumable at every epoch."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from curate.cache_files import is_whole, writing_cached
from curate.errors import DataError
from curate.execution import Threads
from curate.models.backbones import to_input
from curate.models.devices import Device, choose_device
from curate.models.inference import logits_of
from curate.models.schedule import Schedule
from curate.models.squares import Squares
from curate.progress import progress_bar, remark

# Reads the next batches while the network works on this one.
_READER = Threads(2)


class Trainer:
    """A network on the best device at hand, with its optimiser. Targets are 1, 0, or NaN for unlabelled."""

    def __init__(self, network: torch.nn.Module, schedule: Schedule, bf16: bool | None = None) -> None:
        self.device = choose_device(bf16 if schedule.mixed_precision else False)
        self.network = self.device.place(network)
        self.schedule = schedule
        self.optimiser = torch.optim.SGD(
            self.network.parameters(),
            lr=schedule.learning_rate,
            momentum=schedule.momentum,
            weight_decay=schedule.weight_decay,
            # One pass over the weights and not three, which counts at a batch of eight. Elsewhere torch's
            # own choice is left alone.
            fused=True if self.device.name == "cpu" else None,
        )

    def step(self, pixels: np.ndarray, targets: np.ndarray) -> torch.Tensor:
        """Learn from one batch. The loss stays on the device, so that a GPU is not made to wait."""
        self.network.train()
        with self.device.autocast():
            logits = self.network(to_input(pixels, self.network, self.device))
        loss = masked_loss(logits, targets)
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss.detach()

    def epoch(
        self,
        pixels: Squares,
        targets: np.ndarray,
        seed: tuple[int, int],
        advance: Callable[[int], None] = lambda count: None,
    ) -> float:
        """Learn from every image once, and return the mean loss. Order and dropout depend on `seed` alone."""
        generator = np.random.default_rng(seed)
        order = generator.permutation(len(pixels))
        # A last image on its own joins the batch before it, as batch normalisation cannot learn from one.
        batches = np.split(order, range(self.schedule.batch_size, len(order) - 1, self.schedule.batch_size))
        total = torch.zeros((), device=self.device.name)
        with torch.random.fork_rng(devices=[self.device.name] * (self.device.kind == "cuda")):
            torch.manual_seed(int(generator.integers(2**32)))
            for batch, squares in zip(batches, _READER.map(pixels.read, batches), strict=True):
                total += self.step(squares, targets[batch]) * len(batch)
                advance(len(batch))
        return float(total) / len(order)

    def logits(self, pixels: Squares) -> torch.Tensor:
        """In full precision whatever that of training, so that every machine and timm repeat them."""
        self.network.eval()
        with progress_bar("Predicting", len(pixels)) as advance:

            def square(position: int) -> np.ndarray:
                advance(1)
                return pixels.read([position])[0]

            return logits_of(range(len(pixels)), self.network, Device(self.device.name), square)

    def predict(self, pixels: Squares) -> np.ndarray:
        return expit(self.logits(pixels).numpy().astype(np.float64))

    def weights(self) -> dict[str, torch.Tensor]:
        """A copy on the CPU, which later steps leave alone."""
        return {
            name: tensor.detach().to("cpu", copy=True).contiguous()
            for name, tensor in self.network.state_dict().items()
        }

    def fit(
        self,
        train: tuple[Squares, np.ndarray],
        validation: tuple[Squares, np.ndarray],
        checkpoint: Path,
        seed: int,
    ) -> list[dict[str, float]]:
        """Train until the validation loss stops falling, and leave the network at its best epoch.

        Returns each epoch's losses. `checkpoint` is replaced after every epoch, and picked up if it is whole.
        """
        history, best_weights = self._resume(checkpoint)
        while not self._should_stop(history):
            number = len(history) + 1
            with progress_bar(f"Epoch {number}", len(train[0])) as advance:
                train_loss = self.epoch(*train, (seed, number), advance)
            validation_loss = float(masked_loss(self.logits(validation[0]), validation[1]))
            if not math.isfinite(train_loss + validation_loss):
                raise DataError(
                    f"Training diverged in epoch {number}: the loss is not a number. Lower learning_rate in "
                    "a copy of the protocol, or set mixed_precision to false."
                )
            history.append({"epoch": number, "train_loss": train_loss, "validation_loss": validation_loss})
            if best_epoch(history) == number:
                best_weights = self.weights()
            self._save(checkpoint, history, best_weights)
            remark(f"  epoch {number}: loss {train_loss:.4f}, on validation {validation_loss:.4f}")
        self.network.load_state_dict(best_weights)
        return history

    def _should_stop(self, history: list[dict[str, float]]) -> bool:
        stale = len(history) - best_epoch(history) if history else 0
        return len(history) >= self.schedule.max_epochs or stale >= self.schedule.patience

    def _save(
        self, checkpoint: Path, history: list[dict[str, float]], best_weights: dict[str, torch.Tensor]
    ) -> None:
        momenta = [
            self.optimiser.state[weight].get("momentum_buffer") for weight in self.network.parameters()
        ]
        state = {"history": history, "best": best_weights, "last": self.weights(), "momenta": momenta}
        # Through a Python file, so that a full disk raises OSError.
        with writing_cached(checkpoint) as file:
            torch.save(state, file)

    def _resume(self, checkpoint: Path) -> tuple[list[dict[str, float]], dict[str, torch.Tensor]]:
        if not is_whole(checkpoint):
            if checkpoint.exists():
                remark(f"  {checkpoint} is damaged, so this model starts afresh")
            return [], {}
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        self.network.load_state_dict(state["last"])
        # Only the momenta are restored, in each weight's own layout, so a run can move to another device.
        for weight, momentum in zip(self.network.parameters(), state["momenta"], strict=True):
            if momentum is not None:
                self.optimiser.state[weight]["momentum_buffer"] = torch.empty_like(weight).copy_(momentum)
        remark(f"  resuming after epoch {len(state['history'])}")
        return state["history"], state["best"]


def best_epoch(history: list[dict[str, float]]) -> int:
    return int(min(history, key=lambda epoch: epoch["validation_loss"])["epoch"])


def masked_loss(logits: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
    """Mean binary cross-entropy over the targets that are not NaN."""
    known = ~np.isnan(targets)
    values, weights = (
        Device(str(logits.device)).send(array.astype(np.float32)) for array in (targets == 1, known)
    )
    total = torch.nn.functional.binary_cross_entropy_with_logits(
        logits.float(), values, weights, reduction="sum"
    )
    return total / max(int(known.sum()), 1)
