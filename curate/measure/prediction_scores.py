"""One trained model against every test split: results, drops, subgroup gaps and significance tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from curate.evidence.benchmark import FEWEST_TO_TEST, NOT_LABELLED, UNDERDIAGNOSIS, Contrast
from curate.evidence.subgroups import EVERYONE, Subgroup
from curate.execution import Threads, available_cores
from curate.measure.bootstrap import Resamples
from curate.measure.comparisons import shortfall_p_value
from curate.measure.intervals import difference
from curate.measure.metrics import RANKING_METRICS, binary_metrics, has_both_classes, threshold_curve
from curate.measure.sample_metrics import (
    METRICS,
    Measured,
    Row,
    Sample,
    differences,
    each_and_macro,
    measured_in_both,
)
from curate.measure.shortfall_warnings import Comparison, adjust
from curate.progress import progress_bar

# Only metrics that prevalence does not move can raise a warning.
TESTED = {"shift": ("auroc", "ber"), "subgroup": ("auroc", "sensitivity")}
CURVE_POINTS = 60

Tables = dict[str, list[Row]]


@dataclass(frozen=True)
class Predictions:
    """What one model, trained on one dataset, said of its validation split and of each test split."""

    model: str
    train: str
    findings: Sequence[str]
    validation_labels: np.ndarray
    validation: np.ndarray
    tests: Sequence[tuple[Sample, np.ndarray]]
    # By test sample, rows by findings. In cross-validation each row has the thresholds of its own fold.
    thresholds_by_row: Mapping[str, np.ndarray] = field(default_factory=dict)


def choose_thresholds(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Per finding, the threshold of best F1 on validation rows; NaN where they cannot give one."""
    return np.array(
        [
            threshold_curve(truth, scores).best() if _is_scorable(truth, scores) else np.nan
            for truth, scores in zip(labels.T, probabilities.T, strict=True)
        ]
    )


def score_all(models: Iterable[Predictions], count: int) -> tuple[Tables, list[Comparison]]:
    """The tables of `count` models together, and their tests adjusted as one family."""
    tables: Tables = defaultdict(list)
    comparisons = []
    with progress_bar("Scoring", count, "models") as advance:
        for scored, tests in Threads(min(available_cores(), 8)).map(score, models):
            for name, rows in scored.items():
                tables[name] += rows
            comparisons += tests
            advance(1)
    return tables, adjust(comparisons)


def score(predictions: Predictions) -> tuple[Tables, list[Comparison]]:
    thresholds = choose_thresholds(predictions.validation_labels, predictions.validation)
    tables: Tables = defaultdict(list)
    comparisons: list[Comparison] = []

    def add(table: str, rows: Iterable[Row], **keys: str | Subgroup) -> None:
        labels = {key: str(value) for key, value in keys.items()}
        tables[table] += (
            {"model": predictions.model, "train": predictions.train, **labels, **r} for r in rows
        )

    for column, finding in enumerate(predictions.findings):
        truth, scores = predictions.validation_labels[:, column], predictions.validation[:, column]
        if _is_scorable(truth, scores):
            add("thresholds", [_describe_threshold(truth, scores, thresholds[column])], finding=finding)
            add("curves", _curve_points(truth, scores), finding=finding)

    overall = {}
    for sample, probabilities in predictions.tests:
        test = sample.name
        thresholds = predictions.thresholds_by_row.get(test, thresholds)
        overall[test] = sample.measure(probabilities, thresholds)
        add("results", overall[test].rows(), test=test, subgroup=EVERYONE)
        add("left_out", _left_out(predictions.train, sample, probabilities, thresholds), test=test)
        for subgroup, (members, others) in sample.subgroups.items():
            inside = sample.measure(probabilities, thresholds, members)
            add("results", inside.rows(), test=test, subgroup=subgroup)
            if test == predictions.train:
                rest = sample.measure(probabilities, thresholds, others)
                add("gaps", differences(inside, rest, ("inside", "rest"), METRICS), subgroup=subgroup)
                comparisons += _tests(predictions, test, subgroup, inside, rest)

    if internal := overall.pop(predictions.train, None):
        for test, external in overall.items():
            add("drops", differences(internal, external, ("internal", "external"), METRICS), test=test)
            comparisons += _tests(predictions, test, EVERYONE, external, internal)
    return tables, comparisons


def _is_scorable(labels: np.ndarray, scores: np.ndarray) -> bool:
    return has_both_classes(labels) and not np.isnan(scores).any()


def _describe_threshold(labels: np.ndarray, scores: np.ndarray, threshold: float) -> Row:
    measured = binary_metrics(labels, scores, Resamples(np.arange(len(labels)), count=0), threshold)
    return {
        "threshold": threshold,
        "validation_f1": measured["f1"].value,
        "validation_auroc": measured["auroc"].value,
        "positives": int((labels == 1).sum()),
    }


def _curve_points(labels: np.ndarray, scores: np.ndarray) -> Iterator[Row]:
    """Enough of the threshold curve to draw it, its peak included."""
    curve = threshold_curve(labels, scores)
    last = len(curve.f1) - 1
    by_value = np.searchsorted(curve.thresholds, np.linspace(0, 1, CURVE_POINTS)).clip(max=last)
    by_rank = np.linspace(0, last, CURVE_POINTS).round().astype(int)
    for point in np.unique([*by_value, *by_rank, np.argmax(curve.f1)]):
        yield {"threshold": curve.thresholds[point], "f1": curve.f1[point]}


def _left_out(train: str, sample: Sample, probabilities: np.ndarray, thresholds: np.ndarray) -> Iterator[Row]:
    for column, finding in enumerate(sample.findings):
        truth, scope, where = sample.labels[:, column], "all metrics", f"on {sample.name}"
        if np.isnan(truth).all():
            reason = NOT_LABELLED
        elif not has_both_classes(truth):
            reason = f"its test split has no {'negatives' if (truth == 1).any() else 'positives'}"
        elif np.isnan(probabilities[:, column]).any():
            where, reason = f"for models of {train}", "its training split lacks positives or negatives"
        elif np.isnan(thresholds[..., column]).any():
            where, reason = f"for models of {train}", "its validation split lacks positives or negatives"
            scope = "threshold metrics"
        else:
            continue
        yield {"finding": finding, "from": scope, "where": where, "reason": reason}


def _tests(
    predictions: Predictions, test: str, subgroup: Subgroup, measured: Measured, reference: Measured
) -> Iterator[Comparison]:
    """Test whether `measured` is worse than `reference`, per finding and over those with enough patients."""
    kind: Contrast = "shift" if subgroup == EVERYONE else "subgroup"
    fewest = {
        finding: min(measured.counts[finding].fewest, reference.counts[finding].fewest)
        for finding in measured_in_both(measured, reference, RANKING_METRICS[0])
    }
    questions = []
    for metric in TESTED[kind]:
        findings = [f for f in measured_in_both(measured, reference, metric) if fewest[f] >= FEWEST_TO_TEST]
        # The macro figure of one finding would be the same test again.
        questions += [
            (metric, *pair) for pair in each_and_macro(findings)[: 1 if len(findings) == 1 else None]
        ]
    if kind == "subgroup" and (normal := measured.normal) and ("sensitivity", normal, [normal]) in questions:
        questions.append((UNDERDIAGNOSIS, normal, [normal]))

    for metric, name, findings in questions:
        figure, other = (side.mean(metric, findings) for side in (measured, reference))
        lower, higher = (other, figure) if metric in ("ber", UNDERDIAGNOSIS) else (figure, other)
        patients = sum(fewest[finding] for finding in findings)
        yield Comparison(
            model=predictions.model,
            train=predictions.train,
            test=test,
            subgroup=subgroup,
            kind=kind,
            finding=name,
            metric=metric,
            **difference(figure, other).estimate._asdict(),
            figure=figure.value,
            reference=other.value,
            findings=tuple(findings),
            p=shortfall_p_value(
                lower.draws, higher.draws, patients, share=metric in ("sensitivity", UNDERDIAGNOSIS)
            ),
        )
