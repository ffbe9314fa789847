"""The paper's metrics: precision, recall and F1 weighted by class size, and AUROC."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from curate.stages.reports.sources import CLASSES

# As scikit-learn's report names them.
_ALL, _REPORTED = "weighted avg", ("precision", "recall", "f1-score", "support")


class Metrics(TypedDict):
    reports: int
    precision: float
    recall: float
    f1: float
    auroc: float | None


class ClassScores(Metrics):
    labelled_as: dict[str, int]


class Scores(Metrics):
    classes: dict[str, ClassScores]


def score(
    truth: Sequence[str],
    predicted: Sequence[str],
    probabilities: np.ndarray | None = None,
    model_classes: Sequence[str] = (),
) -> Scores:
    """Score class names. `probabilities` has a column for each of `model_classes`; AUROC is None without."""
    # Imported here, so that labelling by rules starts without it.
    from sklearn.metrics import classification_report, roc_auc_score

    actual, answers = np.asarray(truth, dtype=object), np.asarray(predicted, dtype=object)
    classes = [name for name in CLASSES if name in actual or name in answers]
    report = classification_report(actual, answers, labels=classes, zero_division=0, output_dict=True)
    auroc = {
        name: float(roc_auc_score(actual == name, probabilities[:, column]))
        for column, name in enumerate(model_classes)
        if probabilities is not None and 0 < (actual == name).sum() < len(actual)
    }
    sizes = [report[name]["support"] for name in auroc]
    auroc |= {_ALL: float(np.average(list(auroc.values()), weights=sizes))} if auroc else {}

    def metrics(name: str) -> Metrics:
        precision, recall, f1, reports = (report[name][key] for key in _REPORTED)
        return Metrics(reports=int(reports), precision=precision, recall=recall, f1=f1, auroc=auroc.get(name))

    def labelled_as(name: str) -> dict[str, int]:
        return {other: int((answers[actual == name] == other).sum()) for other in classes}

    by_class = {name: ClassScores(**metrics(name), labelled_as=labelled_as(name)) for name in classes}
    return Scores(**metrics(_ALL), classes=by_class)
