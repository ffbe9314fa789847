"""Every AUROC that a model is known to have reached on each of a dataset's findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from curate.evidence.audit import AuditSummary
from curate.evidence.benchmark import BenchmarkSummary
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import EVERYONE
from curate.stages.cards.markdown import interval
from curate.stages.cards.sections._benchmark_run import Run, Scores
from curate.stages.cards.sources import Sources

_CHANCE, _NEAR_CHANCE = 0.5, 0.6


@dataclass(frozen=True)
class ModelScore:
    finding: str
    model: str
    value: float
    low: float
    high: float
    is_evidence: bool
    """Whether curate itself fitted the model to these images, and scored it on other patients of them."""
    pretrained: bool = False
    elsewhere: str = ""

    @property
    def at_chance(self) -> bool:
        return self.low <= _CHANCE and self.value < _NEAR_CHANCE

    def __str__(self) -> str:
        return f"an AUROC of {interval(self.value, self.low, self.high)}"


def model_scores(sources: Sources) -> list[ModelScore]:
    scores = list(_of_audit(sources))
    for run in map(Run, sources.current_runs(BenchmarkSummary)):
        model, pretrained = f"the benchmark's {run.model}", run.summary.initialisation == "pretrained"
        for test in run.datasets:
            rows = run.rows("results", **run.overall | {"test": test, "metric": "auroc"})
            elsewhere = "" if test == run.name else test
            scores += _of_rows(rows, model, not elsewhere, pretrained=pretrained, elsewhere=elsewhere)
    for each in sources.current_runs(EvaluationSummary):
        rows = Scores(each).rows("results", subgroup=EVERYONE, metric="auroc")
        scores += _of_rows(rows, f"the user's model {each.summary.model}", is_evidence=False)
    return [each for each in scores if each.finding in sources.dataset.schema.names]


def _of_audit(sources: Sources) -> Iterator[ModelScore]:
    audit = sources.current(AuditSummary)
    # An audit of labels alone says nothing of the images.
    if audit is None or not audit.summary.saw_images:
        return
    # Nobody can tell what the model behind supplied predictions has seen.
    is_probe, pretrained = bool(audit.settings.get("model")), bool(audit.settings.get("pretrained"))
    for name, found in audit.summary.findings.items():
        if found.auroc is not None and found.auroc_low is not None and found.auroc_high is not None:
            figures = found.auroc, found.auroc_low, found.auroc_high
            yield ModelScore(name, "the audit's model", *figures, is_probe, pretrained)


def _of_rows(rows: pd.DataFrame, model: str, is_evidence: bool, **more: Any) -> list[ModelScore]:
    sound = (row for row in rows.itertuples() if not row.few and row.low >= 0)
    return [ModelScore(r.finding, model, r.value, r.low, r.high, is_evidence, **more) for r in sound]
