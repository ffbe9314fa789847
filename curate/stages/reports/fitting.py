"""Train a classifier on a table's reports, score it on the part held out, and save it."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from curate.errors import DataError
from curate.stages.reports.classifiers import UNSUPERVISED, Examples, Settings, classifier_type
from curate.stages.reports.lemmas import NO_LANGUAGE
from curate.stages.reports.saving import PLOT, remember, require_free, save_model
from curate.stages.reports.scoring import Scores, score
from curate.stages.reports.sources import CLASSES, Reports
from curate.stages.reports.splitting import assign_parts, text_key

FEWEST_PER_CLASS = 5  # one for each fold of the grid search
FEWEST_TO_CLUSTER = 20


def fit(
    reports: Reports, label: str | None, settings: Settings, test_share: float, out: Path
) -> dict[str, object]:
    """`settings.classes` is filled in from the labels, and an empty `settings.language` from the text."""
    supervised = settings.model not in UNSUPERVISED
    language = settings.language or ("en" if reports.mostly_english() else NO_LANGUAGE)
    if language == "en":
        if not reports.mostly_english():
            raise DataError(f"The reports of {reports.origin} are not in English. Leave out --language en.")
        reports.set_aside_other_languages()
    rows = pd.DataFrame({"text": reports.readable})
    rows["class"] = reports.classes(label) if label else ""
    rows["part"] = assign_parts(rows["text"], test_share if label else 0)
    labelled = rows[rows["class"] != ""]
    if supervised:
        classes = _learnable_classes(labelled, reports.origin, str(label))
        training, validation = (labelled[labelled["part"] == part] for part in ("train", "validation"))
        unlabelled = rows[(rows["class"] == "") & (rows["part"] == "train")]
    else:
        classes = CLASSES[:2]
        training = validation = rows[:0]
        unlabelled = rows[rows["part"] != "test"]
        _require_enough_to_cluster(unlabelled["text"], reports.origin)

    classifier = classifier_type(settings.model)(replace(settings, classes=classes, language=language))
    require_free(out)
    lessons, checks = _examples(training, classes), _examples(validation, classes)
    started = time.perf_counter()
    chosen = classifier.fit(lessons, checks, list(unlabelled["text"]))
    seconds = time.perf_counter() - started
    model = remember(classifier, [*training["text"], *validation["text"]])

    def score_part(part: pd.DataFrame) -> Scores | None:
        if part.empty:
            return None
        found = model.classify(part["text"])
        return score(part["class"], found.idxmax(axis=1), found.to_numpy(), classes)

    summary: dict[str, object] = {
        "model": settings.model,
        "classes": list(classes),
        "language": language,
        "rows": len(reports.table),
        "set_aside": reports.counts(),
        "trained_on": len(training) if supervised else len(unlabelled),
        "unlabelled": len(rows) - len(labelled),
        "chosen": {name: np.asarray(value).item() for name, value in chosen.items()},
        "validation": score_part(validation),
        "test": score_part(labelled[labelled["part"] == "test"]),
        "seconds": seconds,
    }
    plot = classifier.plot(list(rows["text"]), list(rows["class"]))
    save_model(model, summary, out, plot)
    return {**summary, "out": str(out), "plot": str(out / PLOT) if plot else None}


def _examples(rows: pd.DataFrame, classes: tuple[str, ...]) -> Examples:
    return Examples(list(rows["text"]), np.array([classes.index(name) for name in rows["class"]], np.int64))


def _learnable_classes(labelled: pd.DataFrame, origin: Path, label: str) -> tuple[str, ...]:
    classes = tuple(name for name in CLASSES if (labelled["class"] == name).any())
    if len(classes) < 2:
        held = f"only the class {classes[0]}" if classes else "no labels"
        raise DataError(
            f"The column {label!r} of {origin} holds {held}, and training needs two classes. Label more "
            "reports, or use an unsupervised --model."
        )
    training = labelled[labelled["part"] == "train"]
    for name in classes:
        distinct = training.loc[training["class"] == name, "text"].map(text_key).nunique()
        if distinct < FEWEST_PER_CLASS:
            raise DataError(
                f"The training part of {origin} has {distinct} distinct {name} reports, and each class needs "
                f"{FEWEST_PER_CLASS}. Label more of them, or blank their labels."
            )
    return classes


def _require_enough_to_cluster(texts: pd.Series, origin: Path) -> None:
    if (distinct := texts.map(text_key).nunique()) < FEWEST_TO_CLUSTER:
        raise DataError(
            f"{origin} has {distinct} distinct reports to learn from, and clustering needs "
            f"{FEWEST_TO_CLUSTER}. For so few, use the rules: `curate reports label`."
        )
