"""Each model of the grid as a folder under `--out`, with a short card."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from curate.cache_files import checksum
from curate.errors import DataError, UsageError
from curate.evidence.benchmark import RunSummary
from curate.files import write_atomically
from curate.models.saved import Description, Preprocessing, SavedModel, is_model_folder, save_model
from curate.models.training_record import TrainingRecord
from curate.resources import resource_folder
from curate.stages.benchmark.cached_training import Task
from curate.stages.benchmark.learners import Probe, learnable_findings
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.protocol import Protocol
from curate.stages.benchmark.training_plan import Plan


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    task: Task
    train: Participant
    fold: int | None

    def write(self, protocol: Protocol, summary: RunSummary) -> None:
        """An earlier run's folder is kept if it holds this very model, which spares loading the network."""
        source = checksum(self.task.folder / self.task.learner.file_name)
        fingerprint = self.train.dataset.manifest.fingerprint
        try:
            saved = SavedModel(self.path).description
            is_current = (saved.source, saved.fingerprint) == (source, fingerprint)
        except DataError:
            is_current = False
        if not is_current:
            saved = self._save(protocol, source)
        write_atomically(self.path / "README.md", self._card(saved, summary))

    def _save(self, protocol: Protocol, source: str) -> Description:
        from curate.models.backbones import load_backbone

        task, learner, fit = self.task, self.task.learner, self.task.details()
        # An output that had nothing to learn from is left out: its numbers would look like any other's.
        learnt, head = learnable_findings(task.train), None
        network: Any
        if isinstance(learner, Probe):
            network = load_backbone(
                learner.model, pretrained=protocol.pretrained, size=protocol.size, seed=protocol.seed
            )
            head = learner.head(task.folder)
            head = replace(head, weights=head.weights[:, learnt], bias=head.bias[learnt])
        else:
            network = learner.network(task.folder, learnt)
        thresholds = zip(task.train.findings, task.thresholds, learnt, strict=True)
        manifest = self.train.dataset.manifest
        description = Description(
            model=learner.model,
            method=protocol.method,
            weights=fit.weights,
            trained_on=self.train.name,
            fingerprint=manifest.fingerprint,
            synthetic=manifest.synthetic,
            fold=self.fold,
            thresholds={name: None if np.isnan(value) else value for name, value, kept in thresholds if kept},
            preprocessing=Preprocessing(
                stored_size=manifest.settings.size,
                size=protocol.size,
                mean=network.pretrained_cfg["mean"],
                std=network.pretrained_cfg["std"],
            ),
            source=source,
        )
        seen = [image_id for part in task.seen for image_id in part.image_ids]
        return save_model(self.path, description, TrainingRecord.of(self.train.dataset, seen), network, head)

    def _card(self, about: Description, summary: RunSummary) -> str:
        templates = Environment(
            loader=FileSystemLoader(resource_folder("templates") / "model"),
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        return templates.get_template("README.md.j2").render(
            about=about,
            summary=summary,
            device=self.task.details().device,
            images=len(self.task.train.targets),
            licence=(self.train.dataset.manifest.recipe.get("licence") or {}).get("name"),
            cells=[
                cell for cell in summary.macro if (cell.model, cell.train) == (about.model, self.train.name)
            ],
        )


def model_folders(plan: Plan, out: Path) -> Iterator[ModelFolder]:
    """Where each model will be saved. A folder that holds something else is refused, before any training."""
    for (model, train), tasks in plan.grid.items():
        for number, task in enumerate(tasks, 1):
            fold = number if len(tasks) > 1 else None
            path = out / "models" / model.replace("/", "--") / train.name / (f"fold-{fold}" if fold else "")
            if any(entry.is_file() for entry in path.glob("[!.]*")) and not is_model_folder(path):
                raise UsageError(
                    f"{path} was not written by `curate benchmark`, so it was left alone. "
                    "Move it, or give --out another folder."
                )
            yield ModelFolder(path, task, train, fold)
