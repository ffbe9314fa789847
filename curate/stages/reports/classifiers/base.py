"""The interface that every report classifier implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Chosen = dict[str, object]


@dataclass(frozen=True)
class Examples:
    """Texts, and each one's position in `Settings.classes`."""

    texts: Sequence[str]
    targets: np.ndarray


@dataclass(frozen=True)
class Settings:
    model: str
    classes: tuple[str, ...]
    language: str = "en"
    epochs: int | None = None
    pretrained: str | None = None
    seed: int = 34


class Classifier(ABC):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, training: Examples, validation: Examples, unlabelled: Sequence[str] = ()) -> Chosen:
        """Learn from `training`, and return what was chosen on the way.

        `validation` may only decide when to stop. `unlabelled` texts shape word vectors and clusters.
        """

    @abstractmethod
    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """One row per text, one column per class."""

    def plot(self, texts: Sequence[str], classes: Sequence[str]) -> bytes | None:
        """A PNG of how the model sees the texts, if it has a picture to give. A class may be blank."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write files that load without executing code."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote, in place of `fit`."""
