"""TF-IDF, reduced to 100 dimensions by SVD, under five classifiers tuned by a five-fold grid search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from curate.errors import DataError
from curate.stages.reports.classifiers.base import Chosen, Classifier, Examples
from curate.stages.reports.lemmas import common_words, lemmatise
from curate.stages.reports.splitting import text_key

SVD_DIMENSIONS = 100
FOLDS = 5
# What our own files hold beyond the types that skops trusts by default.
TRUSTED_TYPES = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.tree._tree.Tree",
]


def _candidates(model: str, seed: int, smallest_fold: int) -> tuple[BaseEstimator, object]:
    neighbours = [count for count in (1, 3, 5, 9, 15, 25) if count <= smallest_fold]
    return {
        "knn": (
            KNeighborsClassifier(algorithm="brute"),
            {"n_neighbors": neighbours, "weights": ["uniform", "distance"]},
        ),
        "logistic-regression": (LogisticRegression(max_iter=2000), {"C": [0.1, 1, 10, 100, 1000]}),
        "naive-bayes": (GaussianNB(), {"var_smoothing": [1e-9, 1e-3, 1e-2, 1e-1, 1]}),
        "random-forest": (
            RandomForestClassifier(random_state=seed),
            {"max_features": ["sqrt", 0.2], "min_samples_leaf": [1, 3]},
        ),
        "svm": (SVC(), {"kernel": ["linear", "rbf"], "C": [0.3, 1, 3, 10, 30]}),
    }[model]


class Classical(Classifier):
    def fit(self, training: Examples, validation: Examples, unlabelled: Sequence[str] = ()) -> Chosen:
        seed = self.settings.seed
        documents = lemmatise(training.texts, self.settings.language)
        vocabulary = common_words(documents)
        reduction = make_pipeline(
            TfidfVectorizer(vocabulary=vocabulary, token_pattern=r"\S+"),
            TruncatedSVD(min(SVD_DIMENSIONS, len(vocabulary) - 1), random_state=seed),
        )
        features = reduction.fit_transform([" ".join(document) for document in documents])
        splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
        folds = list(splitter.split(features, training.targets, [text_key(text) for text in training.texts]))
        estimator, grid = _candidates(self.settings.model, seed, min(len(rows) for rows, _ in folds))
        search = GridSearchCV(estimator, grid, scoring="f1_macro", cv=folds).fit(features, training.targets)
        best = search.best_estimator_
        if isinstance(best, SVC):
            best = CalibratedClassifierCV(best, cv=folds, ensemble=False).fit(features, training.targets)
            best.cv = None  # the folds' row numbers have no place in a saved model
        self.pipeline = make_pipeline(reduction, best)
        score = search.best_score_
        return {"vocabulary": len(vocabulary), **search.best_params_, "cross_validated_f1": score}

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        documents = lemmatise(texts, self.settings.language)
        return self.pipeline.predict_proba([" ".join(document) for document in documents])

    def save(self, folder: Path) -> None:
        import skops.io

        skops.io.dump(self.pipeline, folder / "model.skops")

    def load(self, folder: Path) -> None:
        import skops.io

        path = folder / "model.skops"
        if strange := set(skops.io.get_untrusted_types(file=path)) - set(TRUSTED_TYPES):
            raise DataError(
                f"{path} holds {', '.join(sorted(strange))}, which curate never saves, so it was not loaded. "
                "Train the model again."
            )
        self.pipeline = skops.io.load(path, trusted=TRUSTED_TYPES)
