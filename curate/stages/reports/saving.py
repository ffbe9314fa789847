"""A trained model's folder: `model.json`, and the weights that it names. Each is checked when it is read.

New weights are written beside the old, and replacing `model.json` is the commit, so a killed run leaves the
earlier model whole. No file is a pickle.
"""

import json
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from safetensors.numpy import load_file, save_file

from curate.errors import DataError, UsageError
from curate.files import hash_file, write_atomically
from curate.stages.reports.classifiers import Classifier, Settings, classifier_type
from curate.stages.reports.splitting import hash_fractions
from curate.store import migrate
from curate.store.checksums import seal, unseal
from curate.store.evidence import as_json
from curate.version import __version__

FORMAT = "curate-report-classifier"
FORMAT_VERSION = 1
DESCRIPTION = "model.json"
PLOT = "clusters.png"
_SEEN = "seen.safetensors"
_WEIGHTS_PATTERN = "weights-" + "[0-9a-f]" * 8


class _Description(BaseModel, extra="forbid"):  # or a changed bit in the seal's name would unseal it
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    curate_version: str = __version__
    settings: Settings
    training: dict[str, object]
    weights: Annotated[str, Field(pattern=r"^weights-[0-9a-f]{8}$")]
    checksums: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], str]


@dataclass(frozen=True)
class SavedModel:
    """`seen` has a hash of each report whose label the model was given."""

    classifier: Classifier
    seen: np.ndarray

    def has_seen(self, texts: Sequence[str]) -> np.ndarray:
        return np.isin(hash_fractions(texts, "seen"), self.seen)

    def classify(self, texts: pd.Series) -> pd.DataFrame:
        """Probabilities with a column per class. A text is read once, however often it repeats."""
        codes, distinct = pd.factorize(texts)
        probabilities = self.classifier.probabilities(list(distinct))[codes]
        return pd.DataFrame(probabilities, texts.index, list(self.classifier.settings.classes))


def remember(classifier: Classifier, texts: Sequence[str]) -> SavedModel:
    return SavedModel(classifier, np.unique(hash_fractions(texts, "seen")))


def require_free(folder: Path) -> None:
    """Stop before any training if saving would overwrite what is not an earlier model."""
    if (folder / DESCRIPTION).exists():
        _describe(folder)
    elif folder.is_file() or (folder / PLOT).exists() or (folder / "manifest.json").exists():
        raise UsageError(f"{folder} is already in use for something else. Give --out a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)


def save_model(model: SavedModel, training: dict[str, object], folder: Path, plot: bytes | None) -> None:
    weights = folder / f"weights-{uuid.uuid4().hex[:8]}"
    weights.mkdir(parents=True)
    model.classifier.save(weights)
    save_file({"hashes": model.seen}, weights / _SEEN)
    description = _Description(
        settings=model.classifier.settings,
        training=training,
        weights=weights.name,
        checksums={path.name: hash_file(path) for path in sorted(weights.iterdir())},
    )
    write_atomically(folder / DESCRIPTION, seal(as_json(description)))
    if plot:
        write_atomically(folder / PLOT, plot)
    else:
        (folder / PLOT).unlink(missing_ok=True)
    for earlier in set(folder.glob(_WEIGHTS_PATTERN)) - {weights}:
        shutil.rmtree(earlier)


def load_model(folder: Path) -> SavedModel:
    if not (folder / DESCRIPTION).is_file():
        raise UsageError(
            f"{folder} is not a trained model: it has no {DESCRIPTION}. Give --model a folder that "
            "`curate reports train` wrote, or leave it out to use the rules."
        )
    description = _describe(folder)
    weights = folder / description.weights
    for name, checksum in description.checksums.items():
        if not (weights / name).is_file() or hash_file(weights / name) != checksum:
            raise DataError(f"{weights / name} is missing or damaged. Restore it, or train the model again.")
    classifier = classifier_type(description.settings.model)(description.settings)
    classifier.load(weights)
    return SavedModel(classifier, load_file(weights / _SEEN)["hashes"])


def _describe(folder: Path) -> _Description:
    path = folder / DESCRIPTION
    try:
        fields = json.loads(content := path.read_bytes())
        if fields["format"] != FORMAT:
            raise ValueError(fields["format"])
        repair = "restore it, or train into another folder"
        migrate.require_known_format(path, fields["format_version"], FORMAT_VERSION, repair)
        migrate.require_consistent_classifier(fields)
        return _Description.model_validate(unseal(content))
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"{path} is damaged or was not written by curate. Restore it, or train into another folder."
        ) from error
