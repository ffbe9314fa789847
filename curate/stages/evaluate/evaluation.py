"""An evaluation's figures, as tables."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import ceil, isnan

import numpy as np
import pandas as pd

from curate.evidence.subgroups import EVERYONE
from curate.measure import planning
from curate.measure.metrics import AT_THRESHOLD, COMPARED, METRICS
from curate.measure.prediction_scores import Scores, score_all
from curate.measure.sample_metrics import Measured, Row, differences
from curate.measure.slices import find_slices
from curate.measure.tables import RESULT_COLUMNS, as_frames
from curate.stages.evaluate.scored_models import ScoredModel
from curate.stages.evaluate.scored_set import ScoredSet

CORPUS_RESULTS = "results_corpus_labels"
_SLICE_COLUMNS = [
    *("model", "finding", "slice", "images", "auroc", "significant"),
    *("low", "high", "overall", "positives", "adjusted_p"),
]


class Evaluation:
    def __init__(self, on: ScoredSet, models: Sequence[ScoredModel]) -> None:
        self.on, self.models = on, models
        tables, self.comparisons = score_all(self._score, models, len(models))
        tables["differences"] = [row for pair in combinations(models, 2) for row in _paired(*pair)]
        self.readers = dict(self._readers())
        for name, measured in self.readers.items():
            keys = {"model": name, "test": on.name, "subgroup": str(EVERYONE)}
            tables["results"] += ({**keys, **row, "threshold": np.nan} for row in measured.rows())
        self.slices, self.searched = find_slices(
            on.sample, {model.name: model.probabilities for model in models}, on.scored.images
        )
        self.frames = {
            name: self._described(frame) for name, frame in as_frames(tables, self.comparisons).items()
        }
        for name in {"results", CORPUS_RESULTS} & set(self.frames):
            self.frames[name] = self.frames[name].assign(unit=on.unit).reindex(columns=RESULT_COLUMNS)
        slices = [vars(each) | {"slice": each.name, "significant": each.significant} for each in self.slices]
        self.frames["slices"] = pd.DataFrame(slices, columns=_SLICE_COLUMNS)

    def _score(self, model: ScoredModel) -> Scores:
        on, scores, thresholds = self.on, Scores({"model": model.name}), model.thresholds
        scores.add_sample(on.sample, model.probabilities, thresholds.values)
        if on.reference:
            # Over the same findings too, so that the two means can be compared.
            is_shared = ~np.isnan(on.labels) & np.isin(on.schema.names, list(model.measured.figures))
            labels = np.where(is_shared, on.corpus_labels, np.nan)
            measured = on.against(labels).measure(model.probabilities, thresholds.values)
            scores.add(CORPUS_RESULTS, measured.rows(), test=on.name, subgroup=EVERYONE)
        for finding, value in model.measured.thresholds.items():
            scores.add(
                "thresholds", [{"threshold": value, "threshold_source": thresholds.words}], finding=finding
            )
        for finding in model.measured.counts:
            scores.add("decision_curves", _decision_curve(model, finding), finding=finding)
            scores.add("sample_size", _sample_sizes(model, finding), finding=finding)
        return scores

    def _readers(self) -> Iterator[tuple[str, Measured]]:
        """A reader's answers are calls at a threshold, on the films and findings that some model predicted.

        Films on which all of the readers tie count too: leaving them out would flatter each of them.
        """
        on = self.on
        is_scored = np.any([~np.isnan(model.by_image) for model in self.models], axis=0)
        metrics = [name for name, metric in METRICS.items() if metric.needs_threshold]
        for reader, answers, others in on.reference.readers() if on.reference else ():
            calls = on.scored.highest(np.where(is_scored, answers, np.nan))
            sample = on.against(np.where(np.isnan(answers), np.nan, others))
            yield f"reader {reader}", sample.measure(calls, np.ones(len(on.schema.names)), metrics=metrics)

    def _described(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Every row that rests on a threshold says where that came from."""
        if "metric" not in frame:
            return frame
        sources = frame["model"].map({model.name: model.thresholds.words for model in self.models})
        uses_one = frame["metric"].isin(AT_THRESHOLD)
        return frame.drop(columns="train", errors="ignore").assign(threshold_source=sources.where(uses_one))


def _paired(first: ScoredModel, second: ScoredModel) -> Iterator[Row]:
    """On the images that both were scored on, each at its own thresholds."""
    on, lacking = first.on, np.isnan(first.by_image + second.by_image)
    left, right = (
        each.measured
        if np.array_equal(lacking, np.isnan(each.by_image))
        else on.sample.measure(
            on.scored.highest(np.where(lacking, np.nan, each.by_image)), each.thresholds.values
        )
        for each in (first, second)
    )
    for row in differences(left, right, ("model_value", "against_value"), COMPARED, paired=True):
        finding, metric = str(row["finding"]), str(row["metric"])
        threshold, images = right.threshold(metric, finding), left.counts.get(finding, left).images
        yield {
            "model": first.name,
            "against": second.name,
            **row,
            "against_threshold": threshold,
            "n": images,
        }


def _decision_curve(model: ScoredModel, finding: str) -> Iterator[Row]:
    positive, scores, weights = model.outcomes(finding)
    curves = (planning.net_benefit(positive, each, weights) for each in (scores, np.ones(len(scores))))
    for risk, benefit, everyone in zip(planning.RISKS, *curves, strict=True):
        yield {"risk": risk, "net_benefit": benefit, "treat_all": everyone}


def _sample_sizes(model: ScoredModel, finding: str) -> Iterator[Row]:
    """Only patients add to precision as the formulas assume, so it is they who are counted."""
    figures, width = model.measured.figures[finding], model.on.options.precision
    prevalence, have = figures["prevalence"].value, model.measured.counts[finding].positive_patients
    needs = {
        "auroc": planning.patients_for_auroc(figures["auroc"].value, prevalence, width),
        "observed_over_expected": planning.patients_for_mean_risk(prevalence),
        "calibration_slope": planning.patients_for_slope(*model.outcomes(finding)),
    }
    for figure, patients in needs.items():
        if not isnan(patients):
            needed = ceil(patients * prevalence)
            yield {
                "figure": figure,
                "width": width if figure == "auroc" else planning.CALIBRATION_WIDTH,
                "patients_needed": patients,
                "positive_patients": have,
                "positives_needed": needed,
                "more_positives": max(needed - have, 0),
            }
