"""How well trees tell a finding from some cue, on patients that they were not fitted to."""

import numpy as np
import pandas as pd

FOLDS = 3
FEWEST_PATIENTS = 5
# Of each class. More would only narrow an interval that is already 0.03 wide on each side.
MOST_FILMS = 500
_TREES = 16


class Sample:
    """The films on which one finding is tested."""

    def __init__(self, rows: pd.DataFrame, positive: np.ndarray, known: np.ndarray) -> None:
        """`rows` has numbers for `patient` and `view`."""
        random = np.random.default_rng(0)
        classes = (np.flatnonzero(known & (positive == wanted)) for wanted in (True, False))
        self.places = np.concatenate([random.permutation(each)[:MOST_FILMS] for each in classes])
        self.positive = positive[self.places]
        self.patients, self.views = (rows[name].to_numpy()[self.places] for name in ("patient", "view"))
        # Patients are dealt in the order of the films, positives first, so each fold has both classes.
        self.folds = pd.factorize(self.patients)[0] % FOLDS

    @property
    def is_enough(self) -> bool:
        return min(self._patients(np.ones(len(self.places), bool))) >= FEWEST_PATIENTS

    def score(self, features: np.ndarray) -> tuple[float, float]:
        """The AUROC, and its lower 95% limit within views. One tree serves answers, and several numbers."""
        from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

        trees = (
            [DecisionTreeRegressor(max_depth=4, min_samples_leaf=3, random_state=0)]
            if features.dtype == bool
            else [
                ExtraTreeRegressor(min_samples_leaf=3, max_features=0.3, random_state=seed)
                for seed in range(_TREES)
            ]
        )
        features, scores = features[self.places].astype(np.float32), np.zeros(len(self.places))
        for fold in range(FOLDS):
            fit, held = features[self.folds != fold], features[self.folds == fold]
            target = self.positive[self.folds != fold].astype(float)
            # Each fold is centred, or a tree that learnt nothing would still rank films by their fold.
            scores[self.folds == fold] = np.mean(
                [tree.fit(fit, target).predict(held) for tree in trees], axis=0
            )
            scores[self.folds == fold] = (scores[self.folds == fold] - target.mean()).round(9)
        overall = _auroc(scores, self.positive)
        return overall, self._lower_limit(scores, overall)

    def _lower_limit(self, scores: np.ndarray, overall: float) -> float:
        """Sicker patients get AP films, from other machines. That is clinical, and has its own warning."""
        views = [self.views == view for view in np.unique(self.views)]
        views = [mask for mask in views if min(self._patients(mask)) >= FEWEST_PATIENTS]
        among, auroc = np.any([np.zeros(len(scores), bool), *views], axis=0), overall
        if min(among[self.positive].mean(), among[~self.positive].mean()) > 0.5:
            pairs = [self.positive[mask].sum() * (~self.positive[mask]).sum() for mask in views]
            auroc = np.average([_auroc(scores[mask], self.positive[mask]) for mask in views], weights=pairs)
        else:  # The views all but give the finding, so nothing can be compared within them.
            among[:] = True
        # Hanley and McNeil's variance, with patients for cases.
        ill, well = self._patients(among)
        spread = (ill - 1) * (auroc / (2 - auroc) - auroc**2) + (well - 1) * (
            2 * auroc**2 / (1 + auroc) - auroc**2
        )
        return float(auroc - 1.96 * np.sqrt(max(0, auroc * (1 - auroc) + spread) / (ill * well)))

    def _patients(self, among: np.ndarray) -> tuple[int, int]:
        ill, well = (len(np.unique(self.patients[among & mask])) for mask in (self.positive, ~self.positive))
        return ill, well


def _auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    ranks, cases = pd.Series(scores).rank().to_numpy(), positive.sum()
    return float((ranks[positive].sum() - cases * (cases + 1) / 2) / cases / (~positive).sum())
