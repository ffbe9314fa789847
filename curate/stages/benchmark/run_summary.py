"""A run's headline results, drawn from its tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from curate.evidence.base import Record
from curate.evidence.benchmark import (
    FEW_PATIENTS,
    MACRO,
    BenchmarkSummary,
    LeftOut,
    MacroCell,
    RunSummary,
    Shortfall,
    SmallCount,
    TransferFigure,
)
from curate.evidence.subgroups import EVERYONE
from curate.measure.shortfall_warnings import raise_warnings
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.run_tables import ScoredRun
from curate.version import __version__

_CELL = ["model", "train", "test"]


def summarise(scored: ScoredRun, name: str, run: str) -> RunSummary:
    plan, protocol, frames = scored.plan, scored.plan.protocol, scored.frames
    return RunSummary(
        run=run,
        version=__version__,
        protocol=name,
        method=protocol.method,
        initialisation=protocol.initialisation,
        device=", ".join(sorted({task.details().device for task in plan.tasks})),
        size=protocol.size,
        folds=protocol.folds,
        weights={model: tasks[0].details().weights for (model, _), tasks in plan.grid.items()},
        models=list(protocol.models),
        datasets=[member.describe() for member in plan.participants],
        macro=_macro_cells(frames),
        source_classifier=scored.source,
        comparisons=len(scored.comparisons),
        warnings=raise_warnings(scored.comparisons, plan.findings.titles),
        small_counts=list(_small_counts(plan.participants)),
        left_out=_left_out(frames),
        notes=plan.notes,
        findings=list(plan.findings.names),
        normal=plan.findings.normal,
        unshared=plan.findings.unshared,
    )


def summary_for(
    member: Participant, summary: RunSummary, frames: Mapping[str, pd.DataFrame]
) -> BenchmarkSummary:
    """With the dataset's own warnings, and under its own names for the findings."""

    def own(name: str) -> str:
        return member.own_names.get(name, name)

    def renamed(records: Iterable[Shortfall | SmallCount | LeftOut | TransferFigure]) -> list[Record]:
        return [record.model_copy(update={"finding": own(record.finding)}) for record in records]

    changes = {
        "dataset": member.name,
        "findings": list(map(own, summary.findings)),
        "normal": summary.normal and own(summary.normal),
        "warnings": renamed(each for each in summary.warnings if member.name in (each.train, each.test)),
        "small_counts": renamed(summary.small_counts),
        "left_out": renamed(summary.left_out),
        "transfer": renamed(_transfer(frames)),
    }
    return BenchmarkSummary.model_validate(dict(summary) | changes)


def _overall(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["subgroup"] == str(EVERYONE)] if "subgroup" in table else table


def _macro_cells(frames: Mapping[str, pd.DataFrame]) -> list[MacroCell]:
    """Each cell of the grid, with each metric's macro figure and its drop from the internal one."""
    cells: dict[tuple[str, ...], dict[str, object]] = defaultdict(dict)
    for name, prefix in (("results", ""), ("drops", "drop_")):
        if name in frames:
            for row in _overall(frames[name][frames[name]["finding"] == MACRO]).to_dict("records"):
                cells[tuple(row[key] for key in _CELL)][prefix + row["metric"]] = row
    return [
        MacroCell.model_validate(dict(zip(_CELL, cell, strict=True)) | figures)
        for cell, figures in cells.items()
    ]


def _small_counts(participants: Sequence[Participant]) -> Iterator[SmallCount]:
    """Findings that few patients have in a split. None at all is reported as left out."""
    for member in participants:
        for split, rows in (("validation", member.validation), ("test", member.test)):
            for finding, labels in zip(member.findings.names, member.targets(rows).T, strict=True):
                if 0 < (patients := rows["patient_id"][labels == 1].nunique()) < FEW_PATIENTS:
                    yield SmallCount(dataset=member.name, split=split, finding=finding, patients=patients)


def _left_out(frames: Mapping[str, pd.DataFrame]) -> list[LeftOut]:
    if "left_out" not in frames:
        return []
    table = frames["left_out"].drop(columns="model").drop_duplicates()
    return [LeftOut.model_validate(row) for row in table.sort_values(list(table)).to_dict("records")]


def _transfer(frames: Mapping[str, pd.DataFrame]) -> list[TransferFigure]:
    if "results" not in frames:
        return []
    overall, key = _overall(frames["results"]), [*_CELL, "finding"]
    prevalence = overall[overall["metric"] == "prevalence"].set_index(key)["value"].rename("prevalence")
    ranking = overall[overall["metric"].isin(["auroc", "auprc"])].join(prevalence, on=key)
    return [TransferFigure.model_validate(row) for row in ranking.to_dict("records")]
