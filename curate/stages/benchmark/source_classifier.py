"""The dataset-source classifier: can a model tell from the pixels which dataset an image came from?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curate.evidence.benchmark import FEW_PATIENTS, MACRO, Interval, SourceFigure, SourceResult
from curate.files import hash_values
from curate.measure import intervals
from curate.measure.bootstrap import Resamples
from curate.measure.metrics import measure_all, share_of
from curate.measure.outcomes import Outcomes
from curate.schema import SPLITS
from curate.stages.benchmark.cached_training import Task
from curate.stages.benchmark.learners import Learner
from curate.stages.benchmark.participants import Examples, Participant

SOURCE_METRICS = ("sensitivity", "specificity", "f1")


def match_views(tables: Sequence[pd.DataFrame], seed: int, by_view: bool = True) -> list[pd.DataFrame]:
    """Thin the tables to the same count of each view, so that neither view nor size gives one away."""
    views = [table["view"].fillna("UNKNOWN") if by_view else pd.Series("", table.index) for table in tables]
    quota = pd.concat([view.value_counts() for view in views], axis=1).fillna(0).min(axis=1)
    matched = []
    for table, view in zip(tables, views, strict=True):
        order = np.argsort([hash_values(seed, image_id) for image_id in table["image_id"]])
        shuffled = view.iloc[order]
        matched.append(
            table.iloc[order][shuffled.groupby(shuffled).cumcount() < shuffled.map(quota)].sort_index()
        )
    return matched


@dataclass(frozen=True)
class SourceStudy:
    """`rows` holds, for each split, a table of one length per participant."""

    participants: Sequence[Participant]
    rows: dict[str, list[pd.DataFrame]]
    task: Task
    views_matched: bool

    def predictions(self) -> pd.DataFrame:
        """One row per test image: its `dataset`, and the dataset that it was `called`."""
        names = np.array([member.name for member in self.participants])
        return pd.concat(
            rows[["image_id", "patient_id", "view"]].assign(
                dataset=name, called=names[self.task.probabilities(images).argmax(axis=1)]
            )
            for name, rows, images in zip(names, self.rows["test"], self.task.queries, strict=True)
        )

    def summary(self, count: int, seed: int) -> SourceResult:
        names = [member.name for member in self.participants]
        predictions = self.predictions()
        truth, called = (pd.Index(names).get_indexer(predictions[column]) for column in ("dataset", "called"))
        resamples = Resamples(predictions["dataset"] + "/" + predictions["patient_id"], count, seed)
        size = len(names)
        confusion = np.bincount(truth * size + called, minlength=size**2).reshape(size, size)
        patients = [resamples.count_patients(truth == source) for source in range(size)]
        accuracy = share_of(truth == called, np.ones(len(truth), bool), resamples).estimate
        return SourceResult(
            model=self.task.learner.model,
            datasets=names,
            views={
                split: tables[0]["view"].fillna("UNKNOWN").value_counts().to_dict()
                if self.views_matched
                else {}
                for split, tables in self.rows.items()
            },
            views_matched=self.views_matched,
            chance=1 / size,
            accuracy=Interval(**accuracy._asdict()),
            few=min(patients) < FEW_PATIENTS,
            confusion=confusion.tolist(),
            metrics=list(_metrics(names, truth, called, resamples)),
        )


def plan_source_study(participants: Sequence[Participant], learner: Learner, seed: int) -> SourceStudy | None:
    """Views are matched if every split has one in common. None if a dataset lacks a split."""
    for by_view in (True, False):
        rows = {
            split: match_views([getattr(member, split) for member in participants], seed, by_view)
            for split in SPLITS
        }
        if not any(tables[0].empty for tables in rows.values()):
            break
    else:
        return None
    train, validation, test = (
        Examples(
            tuple(member.images(table) for member, table in zip(participants, rows[split], strict=True)),
            np.repeat(np.eye(len(participants)), len(rows[split][0]), axis=0),
        )
        for split in SPLITS
    )
    task = Task(
        f"Training {learner.model} to name each image's dataset", learner, train, validation, test.parts
    )
    return SourceStudy(participants, rows, task, by_view)


def _metrics(
    names: list[str], truth: np.ndarray, called: np.ndarray, resamples: Resamples
) -> Iterator[SourceFigure]:
    sources = []
    for source, name in enumerate(names):
        is_given, is_called = truth == source, called == source
        sources.append(measure_all(Outcomes(is_given.astype(float), is_called, resamples, 1), SOURCE_METRICS))
        for metric in SOURCE_METRICS:
            figure = sources[-1][metric].estimate
            yield SourceFigure(dataset=name, metric=metric, **figure._asdict(), n=int(is_given.sum()))
    for metric in SOURCE_METRICS:
        figure = intervals.mean([figures[metric] for figures in sources]).estimate
        yield SourceFigure(dataset=MACRO, metric=metric, **figure._asdict(), n=len(truth))
