"""From a finished plan's predictions to the run's tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from curate.measure.metrics import AT_THRESHOLD, RANKING_METRICS
from curate.measure.prediction_scores import Tables, score_all
from curate.measure.sample_metrics import Row, Sample, differences, resample
from curate.measure.tables import as_frames
from curate.stages.benchmark.cached_training import Task
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.shortcut_baselines import device_shares, metadata_columns, predict_from_metadata
from curate.stages.benchmark.training_plan import Plan
from curate.stages.benchmark.transfer_scores import Predictions, score

BALANCING_METRICS = (*RANKING_METRICS, "ece")
_ROW_COLUMNS = ["split", "image_id", "patient_id", "sex", "age_group", "fold"]


class ScoredRun:
    """`frames` has every table that has rows, by name."""

    def __init__(self, plan: Plan, protocol_name: str) -> None:
        self.plan, protocol = plan, plan.protocol
        self.samples = {member: self._sample(member) for member in plan.tested}
        self.source = plan.source.summary(protocol.resamples, protocol.seed) if plan.source else None
        tables, self.comparisons = score_all(score, map(self._predictions, plan.grid), len(plan.grid))
        if protocol.folds:
            tables["thresholds"] = list(self._thresholds_by_fold())
        tables |= {**self._side_studies(), **self._source_tables(), "training": list(self._training_steps())}
        self.frames = as_frames(tables, self.comparisons)
        if "results" in self.frames:
            self.frames["results"] = self._with_method(self.frames["results"], protocol_name)

    def _with_method(self, results: pd.DataFrame, protocol_name: str) -> pd.DataFrame:
        protocol = self.plan.protocol
        fits = {(model, train.name): tasks[0].details() for (model, train), tasks in self.plan.grid.items()}
        cells = [fits[cell] for cell in zip(results["model"], results["train"], strict=True)]
        source = f"best F1 on {'each' if protocol.folds else 'the'} validation split of " + results["train"]
        return results.assign(
            protocol=protocol_name,
            initialisation=protocol.initialisation,
            device=[fit.device for fit in cells],
            weights=[fit.weights for fit in cells],
            seed=protocol.seed,
            unit="image",
            threshold_source=source.where(results["metric"].isin(AT_THRESHOLD)),
            folds=pd.array([protocol.folds] * len(cells), dtype="Int64"),
        )

    def _thresholds_by_fold(self) -> Iterator[Row]:
        for (model, train), tasks in self.plan.grid.items():
            for number, task in enumerate(tasks, 1):
                untested = Predictions(model, train.name, self.plan.findings.names, *task.validated(), [])
                yield from ({"fold": number, **row} for row in score(untested).tables["thresholds"])

    def _source_tables(self) -> Tables:
        if not (source := self.source):
            return {}
        return {
            "source": [{"model": source.model, **figure.model_dump()} for figure in source.metrics],
            "source_confusion": [
                {"dataset": given, "called": called, "images": images}
                for given, row in zip(source.datasets, source.confusion, strict=True)
                for called, images in zip(source.datasets, row, strict=True)
            ],
        }

    def _training_steps(self) -> Iterator[Row]:
        for (model, train), tasks in self.plan.grid.items():
            for number, task in enumerate(tasks, 1):
                fit = task.details()
                cell: Row = {"model": model, "train": train.name, **({"fold": number} if tasks[1:] else {})}
                if not fit.history:
                    yield {**cell, "c": fit.c}
                for epoch in fit.history:
                    yield {**cell, **epoch, "kept": epoch["epoch"] == fit.best_epoch}

    def _side_studies(self) -> Tables:
        protocol = self.plan.protocol
        tables: Tables = defaultdict(list)
        for (kind, train, test), probabilities in self.baselines.items():
            if kind == "unbalanced":
                tables["balancing"] += self._balancing_gain(train, test, probabilities)
            else:
                inputs = " ".join(metadata_columns(train)) if kind == "metadata" else protocol.models[0]
                keys = {"baseline": kind, "dataset": train.name, "inputs": inputs}
                measured = self.samples[test].measure(probabilities, metrics=RANKING_METRICS)
                tables["shortcuts"] += ({**keys, **row} for row in measured.rows(RANKING_METRICS))
        for member in self.plan.participants:
            tables["devices"] += device_shares(member, protocol.resamples, protocol.seed)
        return tables

    @cached_property
    def baselines(self) -> dict[tuple[str, Participant, Participant], np.ndarray]:
        """Test probabilities by kind of baseline, training dataset and test dataset."""
        found = {}
        for (kind, train), tasks in self.plan.baselines.items():
            for test in self.plan.tested if kind == "unbalanced" else [train]:
                found[kind, train, test] = _answers(tasks, test)
            if kind == "border":
                parts = [part for part in map(predict_from_metadata, train.folds) if part is not None]
                if len(parts) == len(train.folds):
                    found["metadata", train, train] = _pooled(parts)
        return found

    def prediction_rows(self) -> Iterator[pd.DataFrame]:
        """`predictions.parquet`, a cell of the grid at a time. Folds' validation rows would repeat images."""
        for (model, train), tasks in self.plan.grid.items():
            if not self.plan.protocol.folds:
                (task,) = tasks
                yield _long_form(model, train, train, train.validation, task.validated()[1], task.thresholds)
            for test in self.plan.tested:
                yield _long_form(
                    model, train, test, test.test, _answers(tasks, test), _thresholds(tasks, test)
                )

    def baseline_rows(self) -> Iterator[pd.DataFrame]:
        for (kind, train, test), probabilities in self.baselines.items():
            yield _long_form(kind, train, test, test.test, probabilities, np.array(np.nan))

    def _sample(self, member: Participant) -> Sample:
        protocol, patients = self.plan.protocol, member.test["patient_id"]
        resamples = resample(patients, member.dataset.manifest.name, protocol.resamples, protocol.seed)
        findings, labels = self.plan.findings, member.targets(member.test)
        return Sample(member.name, member.test, labels, resamples, findings.names, findings.normal, member.by)

    def _predictions(self, key: tuple[str, Participant]) -> Predictions:
        (model, train), tasks = key, self.plan.grid[key]
        tests = [(sample, _answers(tasks, member)) for member, sample in self.samples.items()]
        by_row = {member.name: _thresholds(tasks, member) for member in self.samples if tasks[1:]}
        return Predictions(model, train.name, self.plan.findings.names, *tasks[0].validated(), tests, by_row)

    def _balancing_gain(self, train: Participant, test: Participant, unbalanced: np.ndarray) -> Iterator[Row]:
        model, sample = self.plan.protocol.models[0], self.samples[test]
        default = sample.measure(_answers(self.plan.grid[model, train], test))
        for row in differences(
            default, sample.measure(unbalanced), ("default", "unbalanced"), BALANCING_METRICS, paired=True
        ):
            yield {"model": model, "train": train.name, "test": test.name, **row}


def _answers(tasks: Sequence[Task], member: Participant) -> np.ndarray:
    """For each test row, the probabilities from the model of its fold."""
    folds = zip(tasks, member.folds, strict=True)
    return _pooled([task.probabilities(fold.images(fold.test)) for task, fold in folds])


def _thresholds(tasks: Sequence[Task], member: Participant) -> np.ndarray:
    """For each test row, the thresholds that the model of its fold fixed on its own validation rows."""
    folds = zip(tasks, member.folds, strict=True)
    return _pooled([np.tile(task.thresholds, (len(fold.test), 1)) for task, fold in folds])


def _pooled(folds: Sequence[np.ndarray]) -> np.ndarray:
    """A finding that one fold lacks is blank in all, so that no figure rests on some of the folds alone."""
    values = np.concatenate(folds)
    values[:, np.isnan(values).any(axis=0)] = np.nan
    return values


def _long_form(
    model: str,
    train: Participant,
    test: Participant,
    rows: pd.DataFrame,
    probabilities: np.ndarray,
    thresholds: np.ndarray,
) -> pd.DataFrame:
    labels = test.targets(rows)
    row, column = np.nonzero(~np.isnan(labels) & ~np.isnan(probabilities))
    rows = rows.reindex(columns=_ROW_COLUMNS).iloc[row].reset_index(drop=True)
    return rows.assign(
        model=model,
        train=train.name,
        test=test.name,
        finding=pd.array(test.findings.names, dtype="str")[column],
        label=labels[row, column].astype(np.int8),
        probability=probabilities[row, column],
        threshold=np.broadcast_to(thresholds, labels.shape)[row, column],
    )
