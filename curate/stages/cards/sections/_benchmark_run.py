"""Looking up the figures of a benchmark run or an evaluation, for their sections and for `compare`."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Generic

import numpy as np
import pandas as pd

from curate.evidence.benchmark import (
    FEWEST_TO_TEST,
    MACRO,
    UNDERDIAGNOSIS,
    BenchmarkSummary,
    Contrast,
    Shortfall,
)
from curate.evidence.subgroups import EVERYONE, Subgroup, read_subgroup
from curate.stages.cards.markdown import BLANK, interval
from curate.store import Evidence
from curate.store.evidence import Filed
from curate.vocabulary import paper_schema

COMMAND = "curate benchmark DATASET [OTHER_DATASET...]"
FEW = "†"
# How many findings a sentence names before it counts the rest.
MOST_NAMED = 6
FEWEST_IMAGES_SHOWN = 20

Where = dict[str, str | Subgroup]


class Scores(Generic[Filed]):
    """The scorer's tables, as some evidence holds them."""

    def __init__(self, evidence: Evidence[Filed]) -> None:
        self.evidence, self.summary = evidence, evidence.summary
        self._tables: dict[str, pd.DataFrame] = {}
        self._indexes: dict[tuple[str, ...], Mapping[Hashable, np.ndarray]] = {}

    def rows(self, table: str, **where: str | Subgroup) -> pd.DataFrame:
        """The rows of a table that have the given values. A table that the run lacks has none."""
        if table not in self._tables:
            self._tables[table] = (
                self.evidence.table(table) if self.evidence.has_table(table) else pd.DataFrame()
            )
        frame, columns = self._tables[table], sorted(where)
        if frame.empty or not where:
            return frame
        # Indexed, as a card of many findings asks thousands of times.
        if (table, *columns) not in self._indexes:
            self._indexes[table, *columns] = frame.groupby(columns, sort=False).indices
        key = tuple(str(where[column]) for column in columns)
        return frame.iloc[self._indexes[table, *columns].get(key if len(key) > 1 else key[0], [])]

    def row(self, table: str, **where: str | Subgroup) -> pd.Series | None:
        found = self.rows(table, **where)
        return None if found.empty else found.iloc[0]

    def cell(self, table: str, **where: str | Subgroup) -> str:
        """A figure with its interval, marked if it rests on few patients."""
        row = self.row(table, **where)
        return (
            BLANK if row is None else interval(row["value"], row["low"], row["high"]) + FEW * bool(row["few"])
        )

    def cells(self, table: str, metrics: Iterable[str], **where: str | Subgroup) -> list[str]:
        return [self.cell(table, **where, metric=metric) for metric in metrics]

    def means(
        self, table: str, metrics: Iterable[str], normal: str | None, **where: str | Subgroup
    ) -> list[str]:
        """The macro figures, then under-diagnosis if there is a normal class."""
        cells = self.cells(table, metrics, **where, finding=MACRO)
        return [*cells, self.cell(table, **where, finding=normal, metric=UNDERDIAGNOSIS)] if normal else cells

    def value(self, table: str, **where: str | Subgroup) -> float:
        row = self.row(table, **where)
        return float("nan") if row is None else float(row["value"])

    def subgroups(self, where: Where) -> tuple[dict[Subgroup, int], list[Subgroup]]:
        """Those large enough to show, with their images, and the rest."""
        rows = self.rows("results", **where)
        sizes = {} if rows.empty else rows.groupby("subgroup", sort=False)["n"].max()
        images = {read_subgroup(label): int(count) for label, count in sizes.items()}
        images.pop(EVERYONE, None)
        shown = {subgroup: count for subgroup, count in images.items() if count >= FEWEST_IMAGES_SHOWN}
        return shown, [subgroup for subgroup in images if subgroup not in shown]

    def tested(self, where: Where) -> set[Subgroup]:
        """The subgroups in which some finding has the patients to be tested for a gap."""
        if (gaps := self.rows("gaps", **where)).empty:
            return set()
        # Evidence of format 1 has no count, only whether it was under ten.
        is_enough = gaps["patients"] >= FEWEST_TO_TEST if "patients" in gaps else ~gaps["few"]
        return set(map(read_subgroup, gaps["subgroup"][is_enough].unique()))


class Run(Scores[BenchmarkSummary]):
    """One run, seen from the dataset whose card is being written."""

    def __init__(self, evidence: Evidence[BenchmarkSummary]) -> None:
        super().__init__(evidence)
        self.name = self.summary.dataset
        self.datasets = {dataset.name: dataset for dataset in self.summary.datasets}

    @cached_property
    def model(self) -> str:
        """The model shown in detail: the best on validation, since a choice on test would flatter it."""
        tried = self.rows("thresholds", train=self.name)
        if tried.empty:
            return self.summary.models[0]
        return tried.groupby("model", sort=False)["validation_auroc"].mean().idxmax()

    @property
    def internal(self) -> Where:
        """Selects the detailed model's results on this dataset's own test split."""
        return {"model": self.model, "train": self.name, "test": self.name}

    @property
    def overall(self) -> Where:
        """As `internal`, for all patients together."""
        return {**self.internal, "subgroup": EVERYONE}

    @property
    def setting(self) -> str:
        weights = self.summary.initialisation
        trained = "full training from" if self.summary.method == "fine-tune" else "a linear head on frozen"
        if weights == "pretrained" and self.summary.weights:
            weights += f" ({', '.join(self.summary.weights.values())})"
        folds = f", cross-validated in {self.summary.folds} folds" if self.summary.folds else ""
        return f"{trained} {weights} weights, {self.summary.size} px, {self.summary.device}{folds}"

    def pair(self, train: str, test: str) -> str:
        return " → ".join("here" if name == self.name else name for name in (train, test))

    def warnings(self, kind: Contrast) -> list[Shortfall]:
        return [warning for warning in self.summary.warnings if warning.kind == kind]

    def averaged(self, metric_title: str) -> str:
        """`Macro AUROC`, or plain `AUROC` where there is one finding and so no mean."""
        if len(self.summary.findings) > 1:
            return f"Macro {metric_title}"
        return metric_title[0].upper() + metric_title[1:]

    @property
    def has_the_papers_findings(self) -> bool:
        """The paper gives only means over its six, which say nothing of any other set."""
        return set(self.summary.findings) == set(paper_schema().names)


def in_order_of_weight(found: list[Evidence[BenchmarkSummary]]) -> list[Run]:
    """The run that says most comes first: more datasets, then pretrained, fully trained, more models."""

    def weight(run: Run) -> tuple[int, bool, bool, int]:
        of = run.summary
        return len(of.datasets), of.initialisation == "pretrained", of.method == "fine-tune", len(of.models)

    return sorted(map(Run, found), key=weight, reverse=True)


def with_macro(findings: Collection[str]) -> list[str]:
    """The rows of a table by finding: the mean of one finding would only repeat it."""
    return [*findings, MACRO] if len(findings) > 1 else [*findings]
