"""The unsupervised route: averaged fastText vectors, ivis if asked for, and a mixture of two Gaussians."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from safetensors.torch import load_model, save_model
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from curate.stages.reports.classifiers import ivis
from curate.stages.reports.classifiers.base import Chosen, Classifier, Examples, Settings
from curate.stages.reports.classifiers.clusters_plot import draw_clusters
from curate.stages.reports.classifiers.fasttext import DIMENSIONS, word_vectors
from curate.stages.reports.classifiers.training import seeded
from curate.stages.reports.lemmas import common_words, lemmatise, word_numbers

IVIS_DIMENSIONS = {"ivis-2d-gmm": 2, "ivis-10d-gmm": 10}
MOST_POINTS_DRAWN = 20_000
# Added to every variance. Without it one Gaussian shrinks onto the templates that normal reports repeat,
# and a normal report in new words falls outside it.
VARIANCE_FLOOR = 0.1
_COMPONENTS = ("weights", "means", "covariances")


class Mixture(Classifier):
    """Its classes are always Normal and Abnormal, and it reads no label."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.arrays: dict[str, np.ndarray] = {}
        self.network = None
        if settings.model in IVIS_DIMENSIONS:
            with seeded(settings.seed):
                self.network = ivis.create_network(DIMENSIONS, IVIS_DIMENSIONS[settings.model])

    def fit(self, training: Examples, validation: Examples, unlabelled: Sequence[str] = ()) -> Chosen:
        seed = self.settings.seed
        documents = lemmatise([*training.texts, *unlabelled], self.settings.language)
        self.vocabulary = common_words(documents)
        self.arrays["word_vectors"] = word_vectors(documents, self.vocabulary, seed)
        numbered = [numbers for numbers in word_numbers(documents, self.vocabulary) if numbers]
        self.arrays["word_weights"] = _rarity(numbered, len(self.vocabulary))
        points = self._average(numbered)
        self.arrays["centre"], self.arrays["scale"] = points.mean(axis=0), points.std(axis=0) + 1e-6
        chosen: dict[str, object] = {"vocabulary": len(self.vocabulary)}
        if self.network is not None:
            with seeded(seed):
                epochs = self.settings.epochs or ivis.MOST_EPOCHS
                chosen["epochs_run"] = ivis.train_network(self.network, self._standardise(points), epochs)
        points = self._place(numbered)
        mixture = GaussianMixture(2, reg_covar=VARIANCE_FLOOR, n_init=5, random_state=seed).fit(points)
        order = _normal_first(mixture.predict_proba(points), numbered)
        self.arrays |= {name: getattr(mixture, f"{name}_")[order] for name in _COMPONENTS}
        return chosen

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Where each text lies in the space that the mixture was fitted in."""
        return self._place(word_numbers(lemmatise(texts, self.settings.language), self.vocabulary))

    def posteriors(self, points: np.ndarray) -> np.ndarray:
        components = zip(*(self.arrays[name] for name in _COMPONENTS), strict=True)
        densities = [
            np.log(weight) + multivariate_normal(mean, covariance).logpdf(points)
            for weight, mean, covariance in components
        ]
        return softmax(np.column_stack(densities), axis=1)

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return self.posteriors(self.embed(texts))

    def plot(self, texts: Sequence[str], classes: Sequence[str]) -> bytes:
        every = 1 + len(texts) // MOST_POINTS_DRAWN
        points = self.embed(texts[::every])
        return draw_clusters(self.settings.model, points, classes[::every], self.posteriors)

    def save(self, folder: Path) -> None:
        (folder / "vocabulary.json").write_text(json.dumps(self.vocabulary))
        save_file(self.arrays, folder / "model.safetensors")
        if self.network is not None:
            save_model(self.network, str(folder / "ivis.safetensors"))

    def load(self, folder: Path) -> None:
        self.vocabulary = json.loads((folder / "vocabulary.json").read_bytes())
        self.arrays = load_file(folder / "model.safetensors")
        if self.network is not None:
            load_model(self.network, folder / "ivis.safetensors")

    def _average(self, numbered: Sequence[list[int]]) -> np.ndarray:
        """Weighted by rarity, unlike the paper's: one finding would drown in a page of stock phrases."""
        vectors, weights = self.arrays["word_vectors"], self.arrays["word_weights"]
        words = (numbers or slice(None) for numbers in numbered)
        return np.array([weights[rows] @ vectors[rows] / weights[rows].sum() for rows in words])

    def _standardise(self, points: np.ndarray) -> np.ndarray:
        # SELU layers normalise themselves only from inputs of zero mean and unit variance.
        return (points - self.arrays["centre"]) / self.arrays["scale"]

    def _place(self, numbered: Sequence[list[int]]) -> np.ndarray:
        points = self._standardise(self._average(numbered))
        return (points if self.network is None else ivis.embed(self.network, points)).astype(np.float64)


def _rarity(numbered: Sequence[list[int]], words: int) -> np.ndarray:
    """Each word's inverse document frequency, above zero even for a word of every report."""
    reports_with = np.bincount([number for numbers in numbered for number in set(numbers)], minlength=words)
    return np.log((len(numbered) + 1) / reports_with).astype(np.float32)


def _normal_first(posteriors: np.ndarray, numbered: Sequence[list[int]]) -> np.ndarray:
    """Order the two clusters without labels: normal reports are formulaic, so their words are commoner."""
    occurrences = np.bincount(np.concatenate(numbered))
    commonness = np.array([np.log(occurrences[numbers]).mean() for numbers in numbered])
    return np.argsort(-(commonness @ posteriors) / posteriors.sum(axis=0))
