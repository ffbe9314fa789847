"""Bias that takes a model to see: subgroup gaps, the dataset's signature, and shortcuts."""

from functools import partial

from curate.evidence.benchmark import MACRO, UNDERDIAGNOSIS, BenchmarkSummary
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import Subgroup, read_subgroup
from curate.measure.metrics import REPORTED
from curate.resources.reference import CITATION, published_table
from curate.stages.cards.markdown import decimal, interval, percent
from curate.stages.cards.section import Section, Use, caution, note
from curate.stages.cards.sections._benchmark_figures import draw_subgroups
from curate.stages.cards.sections._benchmark_run import (
    COMMAND,
    FEW,
    FEWEST_IMAGES_SHOWN,
    MOST_NAMED,
    Run,
    Where,
    in_order_of_weight,
    lead_and_rest,
)
from curate.vocabulary import vocabulary
from curate.wording import counted, listed

SUBGROUP_GAP = caution(
    "subgroup-gap",
    "A model of this dataset does significantly worse for a subgroup, after Holm's adjustment.",
    "Check your own model for it with `curate evaluate`, and look for a cause with `--by COLUMN`.",
)
SITE_SIGNATURE = note(
    "site-signature",
    "The source classifier's accuracy is at least halfway from chance to 100% (lower 95% limit).",
    "If you pool them, hold one out with `curate merge --test-on NAME`.",
)
DEVICE_GAP = 0.2
DEVICE_SHORTCUT = caution(
    "device-shortcut",
    "Support devices are at least 20 points more common with a disease than without it (lower 95% limit).",
    f"Leave those images out with `--where {vocabulary().roles.devices}=0,null`.",
    rules_out=(Use.UNTREATED,),
    casts_doubt=True,
)
BORDER_AUROC = 0.75
BORDER_SHORTCUT = caution(
    "border-shortcut",
    f"A benchmark's network predicts a disease from the border with an AUROC of {BORDER_AUROC} or more "
    "(lower 95% limit).",
    "Before trusting a score, test on another hospital's images with `curate benchmark`.",
    rules_out=(Use.ELSEWHERE,),
    casts_doubt=True,
)
_SOURCE_METRICS = ("sensitivity", "specificity", "f1")
_DEVICE_SHARES = ("with", "without", "difference")

Rows = list[list[str]]


def gather(section: Section) -> dict[str, object] | None:
    is_evaluated = any(not each.out_of_date for each in section.dataset.evidence_runs(EvaluationSummary))
    what = "A benchmark of curate's own models" if is_evaluated else "Subgroup gaps"
    runs = in_order_of_weight(section.runs(BenchmarkSummary, what, COMMAND, needs_images=True))
    if not runs:
        return None
    run = runs[0]
    warnings = [warning for warning in run.warnings("subgroup") if warning.train == run.name]
    if warnings:
        others = [warning.subgroup.words for warning in warnings[1:]]
        section.warn(SUBGROUP_GAP, warnings[0].message + (f" Also: {'; '.join(others)}." if others else ""))
    images, too_small = run.subgroups(run.internal)
    subgroups, tested = list(images), run.tested({"model": run.model, "train": run.name})
    untested = [subgroup for subgroup in (*subgroups, *too_small) if subgroup not in tested]
    if subgroups or too_small or warnings:
        found = "; ".join(warning.subgroup.title for warning in warnings) or _no_gap(
            len(tested), len(untested)
        )
        section.fact("bias", "Subgroups that a model serves worse", found)
    recipe = run.datasets[run.name].recipe
    underdiagnosis = run.row("results", **run.overall, metric=UNDERDIAGNOSIS)
    normal = None if underdiagnosis is None else run.summary.normal
    drawn = "AUROC, sensitivity and under-diagnosis" if normal else "AUROC and sensitivity"
    alt = f"{drawn} of {run.model} by subgroup, with 95% intervals."
    shortcuts, other_shortcuts = _shortcuts(section, run)
    devices, other_devices = _devices(section, run)
    return {
        "run": run,
        "is_scored": not run.rows("results", **run.internal).empty,
        "warnings": warnings,
        "figure": subgroups
        and section.figure(
            "subgroups",
            alt,
            partial(draw_subgroups, run, subgroups, normal),
            height=1 + 0.24 * len(subgroups),
        ),
        "too_small": [subgroup.words for subgroup in too_small],
        "is_tested": bool(tested),
        "untested": [subgroup.words for subgroup in untested if subgroup in images],
        "fewest_images": FEWEST_IMAGES_SHOWN,
        "gaps": [_gap_row(run, subgroup, images[subgroup], normal) for subgroup in subgroups],
        "subgroups": [_subgroup_row(run, subgroup, normal) for subgroup in subgroups],
        "underdiagnosis": underdiagnosis,
        "normal": normal and section.schema.title(normal),
        "source": _source(section, run),
        "shortcuts": shortcuts,
        "other_shortcuts": other_shortcuts,
        "metadata": _metadata_words(run),
        "devices": devices,
        "other_devices": other_devices,
        "published_subgroups": _published_subgroups(recipe) if run.has_the_papers_findings else None,
        "published_source": _published_source(recipe),
        "citation": CITATION,
    }


def _no_gap(tested: int, untested: int) -> str:
    if not tested:
        return "too few patients to test"
    return f"none found in {counted(tested, 'group')}" + (
        f"; {untested:,} too small to test" if untested else ""
    )


def _gap_row(run: Run, subgroup: Subgroup, images: int, normal: str | None) -> list[object]:
    where: Where = {"model": run.model, "train": run.name, "subgroup": subgroup}
    return [subgroup.title, images, *_cells(run, "gaps", where, ("auroc", "sensitivity"), normal)]


def _subgroup_row(run: Run, subgroup: Subgroup, normal: str | None) -> list[str]:
    where = run.internal | {"subgroup": subgroup}
    return [subgroup.title, *_cells(run, "results", where, ("auroc", "auprc", "f1", "ber"), normal)]


def _cells(run: Run, table: str, where: Where, metrics: tuple[str, ...], normal: str | None) -> list[str]:
    """The macro figures, then under-diagnosis if there is a normal class."""
    cells = [run.cell(table, **where, finding=MACRO, metric=metric) for metric in metrics]
    return [*cells, run.cell(table, **where, finding=normal, metric=UNDERDIAGNOSIS)] if normal else cells


def _source(section: Section, run: Run) -> dict[str, object] | None:
    source = run.summary.source_classifier
    if not source:
        return None
    cells = {
        (row.dataset, row.metric): interval(row.value, row.low, row.high) + FEW * source.few
        for row in source.metrics
    }
    section.fact("bias", "Recognised from its pixels (F1)", cells[run.name, "f1"])
    if source.accuracy.low >= (1 + source.chance) / 2:
        section.warn(
            SITE_SIGNATURE,
            f"From pixels alone, a model names the dataset of {percent(source.accuracy.value, 0)} of "
            f"images from {listed(source.datasets)}. Pooled, they let a model score by the site.",
        )
    return dict(source) | {
        "rows": [[name, *(cells[name, metric] for metric in _SOURCE_METRICS)] for name in source.datasets],
        "matrix": [[name, *row] for name, row in zip(source.datasets, source.confusion, strict=True)],
        "test_views": listed(f"{count:,} {view}" for view, count in source.views["test"].items()),
    }


def _shortcuts(section: Section, run: Run) -> tuple[Rows, Rows]:
    """The rows to show at once, and those to fold."""
    where = {"dataset": run.name, "metric": "auroc"}
    # The border baseline uses the run's first model, so that is the one to set beside it.
    whole = run.overall | {"model": run.summary.models[0], "metric": "auroc"}
    rows = {}
    for name in (*run.summary.findings, MACRO):
        if run.row("shortcuts", **where, finding=name) is not None:
            metadata, border = (
                run.cell("shortcuts", **where, finding=name, baseline=kind) for kind in ("metadata", "border")
            )
            title = "Macro" if name == MACRO else section.schema.title(name)
            rows[name] = [title, metadata, border, run.cell("results", **whole, finding=name)]
            about = None if name == MACRO else name
            section.fact("bias", "AUROC from the image border alone", border, finding=about)
    _warn_of_border(section, run)
    leading, rest = lead_and_rest(section, (name for name in rows if name != MACRO))
    if len(leading) > 1:
        leading.append(MACRO)
    return [rows[name] for name in leading], [rows[name] for name in rest]


def _warn_of_border(section: Section, run: Run) -> None:
    rows = run.rows("shortcuts", dataset=run.name, metric="auroc", baseline="border")
    if rows.empty:
        return
    telling = rows[rows["finding"].isin(section.census.diseases) & (rows["low"] >= BORDER_AUROC)]
    named = [
        f"{section.schema.title(row.finding)} (AUROC {decimal(row.value)})"
        for row in telling.sort_values("value", ascending=False).itertuples()
    ]
    if named:
        section.warn(
            BORDER_SHORTCUT,
            f"With the chest hidden, the image's border predicts {listed(named, MOST_NAMED)}. "
            "A model can score well here without reading the lungs.",
            telling["finding"].tolist(),
        )


def _metadata_words(run: Run) -> str:
    row = run.row("shortcuts", dataset=run.name, baseline="metadata")
    return "" if row is None else listed(name.replace("_", " ") for name in row["inputs"].split())


def _devices(section: Section, run: Run) -> tuple[Rows, Rows]:
    """The rows to show at once, and those to fold."""
    rows, linked = {}, {}
    for name in run.summary.findings:
        if (shares := run.rows("devices", finding=name)).empty:
            continue
        present, absent, gap = (shares[shares["share"] == share].iloc[0] for share in _DEVICE_SHARES)
        cells = [
            interval(100 * row["value"], 100 * row["low"], 100 * row["high"], 0) + FEW * bool(row["few"])
            for row in (present, absent, gap)
        ]
        rows[name] = [section.schema.title(name), *cells]
        if name in section.schema.diseases and gap["low"] >= DEVICE_GAP and not gap["few"]:
            figures = f"{percent(present['value'], 0)} against {percent(absent['value'], 0)}"
            linked[name] = f"{section.schema.title(name)} ({figures})"
    if linked:
        section.warn(
            DEVICE_SHORTCUT,
            f"Support devices are more common with than without {listed(linked.values(), most=MOST_NAMED)}. "
            "A model can score by finding the treatment.",
            list(linked),
        )
    leading, rest = lead_and_rest(section, rows)
    return [rows[name] for name in leading], [rows[name] for name in rest]


def _published_subgroups(recipe: str) -> dict[str, object] | None:
    table = published_table(6).query("dataset == @recipe", local_dict={"recipe": recipe})
    if table.empty:
        return None
    return {
        "header": ["Subgroup", *(REPORTED[metric].title for metric in table["metric"].unique())],
        "rows": [
            [read_subgroup(subgroup).title, *(decimal(value, 3) for value in rows["value"])]
            for subgroup, rows in table.groupby("subgroup", sort=False)
        ],
    }


def _published_source(recipe: str) -> dict[str, float]:
    table = published_table(5)
    return table[table["dataset"] == recipe].set_index("metric")["value"].to_dict()
