"""Units of training. Each is named by a hash of its inputs, so a run does only what earlier ones left."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from curate.cache_files import is_whole, remove_cached, write_cached, writing_cached
from curate.execution import Executor
from curate.files import PARTIAL_SUFFIX, hash_values
from curate.measure.thresholds import ThresholdRule
from curate.progress import remark
from curate.stages.benchmark.learners import PREDICTION_COST, Fit, Learner, Workload
from curate.stages.benchmark.participants import Examples, Images

# Raised whenever the same inputs would train another model.
CACHE_VERSION = 2


@dataclass(frozen=True, eq=False)
class Task:
    """Learn from `train`, choose among fits on `validation`, then predict `queries`, which have no labels."""

    title: str
    learner: Learner
    train: Examples
    validation: Examples
    queries: tuple[Images, ...]

    @cached_property
    def folder(self) -> Path:
        """Where the model is cached."""
        key = hash_values(CACHE_VERSION, self.learner.settings, self.train.key, self.validation.key)
        return self.train.parts[0].dataset.layout.cache("benchmark") / key[:32]

    @property
    def seen(self) -> tuple[Images, ...]:
        """The validation images count: they choose the penalty or the epoch, and the thresholds."""
        return *self.train.parts, *self.validation.parts

    @property
    def is_fitted(self) -> bool:
        return is_whole(self.folder / "fit.json") and is_whole(self.folder / self.learner.file_name)

    @property
    def unanswered(self) -> list[Images]:
        fitted = self.is_fitted
        return [images for images in self.queries if not (fitted and is_whole(self._answer(images)))]

    def details(self) -> Fit:
        return Fit.model_validate_json((self.folder / "fit.json").read_bytes())

    def probabilities(self, images: Images) -> np.ndarray:
        """A column per target, NaN where training had nothing to learn from."""
        return np.load(self._answer(images))

    def validated(self) -> tuple[np.ndarray, np.ndarray]:
        """The labels and probabilities of the validation rows, which must be among the queries."""
        (images,) = self.validation.parts
        return self.validation.targets, self.probabilities(images)

    @cached_property
    def thresholds(self) -> np.ndarray:
        return ThresholdRule().choose(*self.validated())

    def run(self) -> None:
        remark(self.title)
        if not self.is_fitted:
            # Training need not give the same model twice, so a lost model's predictions go with it.
            remove_cached(self.folder / "fit.json")
            for leftover in [*self.folder.glob(f".*{PARTIAL_SUFFIX}"), *self.folder.glob("*.npy")]:
                remove_cached(leftover)
            details = self.learner.fit(self.train, self.validation, self.folder)
            write_cached(self.folder / "fit.json", details.model_dump_json(exclude_unset=True).encode())
        predict = self.learner.predictor(self.train, self.folder)
        for images in self.unanswered:
            with writing_cached(self._answer(images)) as file:
                np.save(file, predict(images))

    def _answer(self, images: Images) -> Path:
        return self.folder / f"{images.key}.npy"


class Backlog:
    """The tasks that no earlier run finished."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = [task for task in tasks if not task.is_fitted or task.unanswered]
        by_learner: dict[Learner, list[Task]] = defaultdict(list)
        for task in self.tasks:
            by_learner[task.learner].append(task)
        self.workloads = {learner: _workload(tasks) for learner, tasks in by_learner.items()}

    def announce(self) -> None:
        """Load every model that is needed, so that none fails hours in, and say how long they will take."""
        if not self.tasks:
            return
        least, most = np.sum([learner.seconds(work) for learner, work in self.workloads.items()], axis=0)
        span = " to ".join(dict.fromkeys([describe_duration(least), describe_duration(most)]))
        remark(
            f"Models to train: {len(self.tasks)}. Estimated time for the networks on this machine's "
            f"{self.tasks[0].learner.device}: {span}. If it is stopped, the same command resumes."
        )

    def work_off(self, executor: Executor) -> None:
        for learner, work in self.workloads.items():
            for images in work.images:
                learner.prepare(images, executor)
        list(executor.map(Task.run, self.tasks, model=True))


def describe_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return "a minute" if seconds > 30 else "seconds"


def _workload(tasks: list[Task]) -> Workload:
    unfitted = [task for task in tasks if not task.is_fitted]
    queries = [images for task in tasks for images in task.unanswered]
    needed = defaultdict(set)
    for part in chain(queries, *(task.seen for task in unfitted)):
        needed[part.dataset].update(part.image_ids)
    per_epoch = sum(len(t.train.targets) + PREDICTION_COST * len(t.validation.targets) for t in unfitted)
    images = [Images(dataset, sorted(image_ids)) for dataset, image_ids in needed.items()]
    return Workload(images, per_epoch, to_predict=sum(map(len, queries)))
