"""How models trained on this dataset do here and elsewhere."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import pandas as pd
from markupsafe import Markup

from curate.evidence.benchmark import FEW_PATIENTS, MACRO, NOT_LABELLED, BenchmarkSummary
from curate.evidence.subgroups import EVERYONE
from curate.measure.metrics import REPORTED
from curate.resources.reference import published_table
from curate.stages.cards.markdown import counted, decimal, mid_sentence
from curate.stages.cards.rules import Said, Use, caution
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sections._benchmark_figures import (
    draw_heat_maps,
    draw_threshold_curves,
    heat_map_height,
    threshold_curves_height,
)
from curate.stages.cards.sections._benchmark_run import COMMAND, MOST_NAMED, Run, Where, in_order_of_weight
from curate.vocabulary import MOST_LEADING
from curate.wording import agree, listed

_WHAT = "Transfer between datasets"


class Shift(Section):
    def gather(self) -> Values | None:
        if not (runs := in_order_of_weight(self.runs(BenchmarkSummary, _WHAT, COMMAND, needs_images=True))):
            return None
        self.run = run = runs[0]
        _give_facts(self, run)
        if all(train == test for each in runs for train, test, _ in _cells_of_grid(each, each.model)):
            self.missing(_WHAT, "curate benchmark DATASET OTHER_DATASET")
        scored = _findings_in(run.rows("results", **run.overall, metric="auroc"))
        rows = {name: _finding_row(self, run, name) for name in scored}
        shown, folded = self.shown_and_folded(rows, self.foremost(rows))
        return {
            "run": run,
            "pairs": _pairs(run),
            "findings": shown,
            "other_findings": folded,
            "operating": [
                [run.pair(train, test), *_cells(run, where, "sensitivity", "specificity", "f1", "ece")]
                for train, test, where in _cells_of_grid(run, run.model)
            ],
            "models": _models(runs) if len(runs) > 1 or len(run.summary.models) > 1 else [],
            "left_out": [*_unshared(self, run), *_left_out(self, run)],
            "rare": _rare(run, len(scored)) if folded else "",
            "heat_maps": _heat_maps(self, run),
            "curves": _threshold_curves(self, run),
            "balancing": _balancing(run),
            "published": _published(run),
        }

    @caution(
        "A model trained on this dataset does significantly worse on another, after Holm's adjustment.",
        "Train on both with `curate merge`, and check your own model there with `curate evaluate`.",
        rules_out=(Use.ELSEWHERE,),
    )
    def domain_shift(self) -> Said:
        if outgoing := [warning for warning in self.run.warnings("shift") if warning.train == self.run.name]:
            others = [warning.test for warning in outgoing[1:]]
            yield outgoing[0].message + (f" Performance also falls on {listed(others)}." if others else "")


def _findings_in(table: pd.DataFrame) -> list[str]:
    return [] if table.empty else [name for name in table["finding"] if name != MACRO]


def _finding_row(section: Section, run: Run, name: str) -> list[object]:
    where = run.overall | {"finding": name}
    return [
        section.title(name),
        int(run.rows("results", **where)["positives"].iloc[0]),
        *_cells(run, where, "auroc", "auprc"),
        decimal(run.value("results", **where, metric="prevalence")),
        *_cells(run, where, "f1"),
    ]


def _threshold_curves(section: Section, run: Run) -> Markup | None:
    findings = _findings_in(run.rows("thresholds", model=run.model, train=run.name))
    if not (leading := section.foremost(findings)):
        return None
    which = f"the {len(leading)} leading findings" if len(leading) < len(findings) else "each finding"
    return section.figure(
        "thresholds",
        f"Validation F1 of {run.model} against the threshold, for {which}, with its peak marked.",
        partial(draw_threshold_curves, run, {name: section.title(name) for name in leading}),
        height=threshold_curves_height(len(leading)),
    )


def _cells(run: Run, where: Where, *metrics: str) -> list[str]:
    return run.cells("results", metrics, **where)


def _cells_of_grid(run: Run, model: str) -> list[tuple[str, str, Where]]:
    """The measured pairs that involve this dataset: its own, then from it, then to it."""
    others = [name for name in run.datasets if name != run.name]
    pairs = [(run.name, test) for test in (run.name, *others)] + [(other, run.name) for other in others]
    cells: list[tuple[str, str, Where]] = [
        (train, test, {"model": model, "train": train, "test": test, "subgroup": EVERYONE, "finding": MACRO})
        for train, test in pairs
    ]
    return [cell for cell in cells if run.row("results", **cell[2]) is not None]


def _pairs(run: Run) -> list[list[str]]:
    return [
        [
            run.pair(train, test),
            *_cells(run, where, "auroc", "auprc"),
            decimal(run.value("results", **where, metric="prevalence")),
            run.cell("drops", model=run.model, train=train, test=test, finding=MACRO, metric="auroc"),
        ]
        for train, test, where in _cells_of_grid(run, run.model)
    ]


def _models(runs: list[Run]) -> list[list[str]]:
    return [
        [run.summary.run, model, test, *_cells(run, where, "auroc", "auprc", "f1")]
        for run in runs
        for model in run.summary.models
        for train, test, where in _cells_of_grid(run, model)
        if train == run.name
    ]


def _titles(section: Section, names: Iterable[str], most: int = MOST_NAMED) -> str:
    """The commonest first, where they are too many to name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most + 1:
        positive = section.census.positive
        distinct.sort(key=lambda name: -positive[name].sum() if name in positive else 0)
    return section.titles(distinct, most)


def _unshared(section: Section, run: Run) -> list[str]:
    """A card names its own dataset's findings only."""
    return [
        f"Left out, as another dataset lacks them: {_titles(section, names, MOST_LEADING)}."
        if dataset == run.name
        else f"{dataset} has {counted(len(names), 'unshared finding')}, which its own card names."
        for dataset, names in run.summary.unshared.items()
    ]


def _left_out(section: Section, run: Run) -> list[str]:
    items = [item for item in run.summary.left_out if run.name in (item.train, item.test)]
    rare = {item.finding: None for item in items if item.reason != NOT_LABELLED}
    are_many = len(rare) > MOST_NAMED
    places = defaultdict(list)
    for item in items:
        if item.reason == NOT_LABELLED or not are_many:
            places[item.scope, item.where, item.reason].append(item.finding)
    lines = [
        f"{_titles(section, names)}: left out of {scope} {where}, as {reason}."
        for (scope, where, reason), names in places.items()
    ]
    if are_many:
        lines.append(
            f"{len(rare):,} of the {len(run.summary.findings):,} findings are too rare to score in full, "
            f"as some split lacks positives or negatives: {_titles(section, rare)}. "
            "The run's left_out.csv lists them."
        )
    return lines


def _rare(run: Run, scored: int) -> str:
    rows = run.rows("results", **run.overall, metric="auroc")
    if not (few := len(_findings_in(rows[rows["few"]]))):
        return ""
    return (
        f"{few:,} of the {scored:,} scored findings {agree(few, 'rest[s|]')} on fewer than {FEW_PATIENTS} "
        "test patients. "
        "Each counts in the macro figures as much as a common one, so go by the findings that you need."
    )


def _heat_maps(section: Section, run: Run) -> list[tuple[str, Markup]]:
    drops = {metric: run.rows("drops", finding=MACRO, metric=metric) for metric in ("auprc", "f1")}
    drops = {metric: table for metric, table in drops.items() if not table.empty}
    if not drops:
        return []
    limit = max(0.1, *(table["value"].abs().max() for table in drops.values()))
    names = [name for name in run.datasets if drops["auprc"][["train", "test"]].eq(name).any(axis=None)]
    figures = {
        REPORTED[metric].title: dict(list(table.groupby("model", sort=False)))
        for metric, table in drops.items()
    }
    if len(run.summary.models) == 1:
        figures = {
            listed(figures): {run.averaged(REPORTED[metric].title): table for metric, table in drops.items()}
        }
    shown = []
    for title, panels in figures.items():
        largest = max(table["value"].max() for table in panels.values())
        measure = mid_sentence(run.averaged(title))
        alt = f"Heat maps of the drop in {measure} between datasets. The largest is {largest:.2f}."
        draw = partial(draw_heat_maps, panels, names, limit)
        name = f"drop-{title.lower().replace(' ', '-')}"
        shown.append((title, section.figure(name, alt, draw, height=heat_map_height(len(panels)))))
    return shown


def _balancing(run: Run) -> list[list[str]]:
    own = {"train": run.name, "finding": MACRO}
    tests = dict.fromkeys(run.rows("balancing", **own).get("test", ()))
    return [[test, *run.cells("balancing", ("auroc", "auprc", "ece"), **own, test=test)] for test in tests]


def _published(run: Run) -> dict[str, object] | None:
    """The paper's rows for this corpus: for the run's architectures, or for all if it has none of them."""
    if not run.has_the_papers_findings:
        return None
    ranking, thresholded = published_table(2), published_table(3)
    recipe = run.datasets[run.name].recipe
    values = {
        (row.model, row.test, row.metric): row.value
        for table in (ranking, thresholded)
        for row in table[table["train"] == recipe].itertuples()
    }
    if not values:
        return None
    ours = {model.partition(".")[0] for model in run.summary.models}
    models = [model for model in ranking["model"].unique() if model in ours] or ranking["model"].unique()
    tests = sorted(ranking["test"].unique(), key=lambda test: test != recipe)

    def figures(model: str, test: str) -> str:
        return " / ".join(decimal(values[model, test, metric], 3) for metric in ("auroc", "auprc", "f1"))

    rows = [[model, *(figures(model, test) for test in tests)] for model in models]
    return {"header": ["Model", *(f"→ {test}" for test in tests)], "rows": rows}


def _give_facts(section: Section, run: Run) -> None:
    own = run.overall | {"metric": "auroc"}
    if run.row("results", **own) is None:
        return
    section.fact("transfer", "Model measured", f"{run.model}, {run.summary.run}")
    if folds := run.summary.folds:
        section.fact("transfer", "Its test split", f"every row, cross-validated in {folds} folds")
    if not run.has_the_papers_findings:
        section.fact("transfer", "Findings in its run", f"{len(run.summary.findings):,}")
    section.fact("transfer", "Macro AUROC, own test split", run.cell("results", **own, finding=MACRO))
    for name in run.summary.findings:
        if run.row("results", **own, finding=name) is not None:
            section.fact(
                "transfer", "AUROC, own test split", run.cell("results", **own, finding=name), finding=name
            )
    where = {"model": run.model, "train": run.name, "finding": MACRO, "metric": "auroc"}
    if not (drops := run.rows("drops", **where)).empty:
        worst = drops.loc[drops["value"].idxmax(), "test"]
        section.fact(
            "transfer", "Largest AUROC drop elsewhere", f"{run.cell('drops', **where, test=worst)} on {worst}"
        )
