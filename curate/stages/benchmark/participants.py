"""The datasets of a run, and the parts of them that models see."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from curate.errors import UsageError
from curate.evidence.benchmark import RunDataset
from curate.files import hash_values
from curate.measure.grouping import chosen_columns, grouped_rows
from curate.measure.outcomes import has_both_classes
from curate.schema import Status
from curate.stages.benchmark.folds import fold_splits
from curate.stages.benchmark.shared_findings import SharedFindings, share_findings
from curate.store import CuratedDataset
from curate.wording import distinct_names


@dataclass(frozen=True, eq=False)
class Images:
    """Some images of one dataset, in a fixed order."""

    dataset: CuratedDataset
    image_ids: list[str]

    @cached_property
    def key(self) -> str:
        return hash_values(self.dataset.manifest.hashes.pixels, self.image_ids)[:32]

    def __len__(self) -> int:
        return len(self.image_ids)


@dataclass(frozen=True, eq=False)
class Examples:
    """Images from one or more datasets, with a row of targets (1, 0 or NaN) for each."""

    parts: tuple[Images, ...]
    targets: np.ndarray
    # What the columns of `targets` mean; none where they are datasets.
    findings: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        parts, codes = [part.key for part in self.parts], np.nan_to_num(self.targets, nan=-1)
        return hash_values(parts, self.findings, hashlib.sha256(codes.astype(np.int8).tobytes()).hexdigest())


class Participant:
    """A dataset under the name that it has in a run's tables, with the run's findings as its targets."""

    def __init__(
        self,
        name: str,
        dataset: CuratedDataset,
        rows: pd.DataFrame,
        findings: SharedFindings,
        by: Sequence[str] = (),
    ) -> None:
        self.name, self.dataset, self.rows, self.findings, self.by = name, dataset, rows, findings, by
        self.own_names = findings.own_names.get(name, {})
        # An official split may put a patient on both sides. Its test images stay as published.
        is_test = rows["split"] == "test"
        self.leaking = rows[~is_test & rows["patient_id"].isin(rows["patient_id"][is_test])]
        usable = rows.drop(self.leaking.index)
        kept = usable[usable["status"] == Status.KEPT.value]
        self.train, self.validation, self.test = (
            kept[kept["split"] == split] for split in ("train", "validation", "test")
        )
        # Folds deal out training rows too, whose labels may be estimates.
        self.validation, self.test = map(dataset.without_estimates, (self.validation, self.test))
        self.unbalanced_train = usable[usable["split"] == "train"]
        # The ways in which it is split: a model is trained for each, and `test` is their test rows in turn.
        self.folds = [self]

    def cross_validate(self, count: int, seed: int) -> None:
        """Split all of its rows anew, `count` times. `train` and `validation` become the first fold's."""
        if (patients := self.rows["patient_id"].nunique()) < 2 * count:
            raise UsageError(
                f"--folds {count} needs {2 * count} patients or more, and {self.dataset.folder} has "
                f"{patients}. Ask for fewer folds."
            )
        rows = self.rows.assign(status=Status.KEPT.value)
        splits = fold_splits(rows["patient_id"], self.targets(rows), count, seed)
        dealt = (rows.assign(split=each, fold=number) for number, each in enumerate(splits, 1))
        self.folds = [Participant(self.name, self.dataset, each, self.findings) for each in dealt]
        self.train = self.unbalanced_train = self.folds[0].train
        self.validation = self.folds[0].validation
        self.test = pd.concat([fold.test for fold in self.folds])

    def images(self, rows: pd.DataFrame) -> Images:
        return Images(self.dataset, rows["image_id"].tolist())

    def targets(self, rows: pd.DataFrame) -> np.ndarray:
        # Taken under the dataset's whole schema, as a disease that the run leaves out still overrides normal.
        own = pd.DataFrame(self.dataset.targets(rows), columns=list(self.dataset.schema.names))
        columns = [self.own_names.get(name) for name in self.findings.names]
        return np.array(own.reindex(columns=columns), dtype=np.float64)

    def examples(self, rows: pd.DataFrame) -> Examples:
        return Examples((self.images(rows),), self.targets(rows), self.findings.names)

    @cached_property
    def can_test(self) -> bool:
        return any(map(has_both_classes, self.targets(self.test).T))

    @cached_property
    def why_not_trained_on(self) -> str | None:
        if np.isnan(self.targets(self.rows)).all():
            return "it labels none of the findings"
        for fold in self.folds:
            learnable = [has_both_classes(labels) for labels in self.targets(fold.train).T]
            if not any(learnable):
                return "no finding has both positives and negatives in its training split"
            if np.isnan(self.targets(fold.validation)[:, learnable]).all():
                return "its validation split holds no labelled image"
        return None

    def describe(self) -> RunDataset:
        manifest = self.dataset.manifest
        return RunDataset(
            name=self.name,
            recipe=manifest.name,
            fingerprint=manifest.fingerprint,
            synthetic=manifest.synthetic,
            images={"train": len(self.train), "validation": len(self.validation), "test": len(self.test)},
        )


def open_participants(
    folders: Sequence[str | Path], by: str | Sequence[str] | None = None
) -> list[Participant]:
    if not folders:
        raise UsageError("Give at least one dataset: a folder written by `curate build`.")
    datasets = [CuratedDataset(folder) for folder in folders]
    paths = [dataset.folder.resolve() for dataset in datasets]
    for dataset, path in zip(datasets, paths, strict=True):
        if paths.count(path) > 1:
            raise UsageError(f"{dataset.folder} is given twice. Name each dataset once.")
        dataset.require_images("the benchmark")
    names = distinct_names([path.name for path in paths], "dataset")
    opened = list(zip(names, datasets, map(grouped_rows, datasets), strict=True))
    # A dataset with no labels serves only the source classifier, so it has no say in the findings.
    labels = {name: rows[list(dataset.schema.names)] for name, dataset, rows in opened}
    labelled = {name: dataset.schema for name, dataset, _ in opened if labels[name].notna().any(axis=None)}
    findings = share_findings(labelled)
    columns = chosen_columns(by, [(dataset.schema, rows) for _, dataset, rows in opened])
    return [Participant(*member, findings, columns) for member in opened]
