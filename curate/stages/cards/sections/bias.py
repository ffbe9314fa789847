"""Bias that takes a model to see: subgroup gaps, the dataset's signature, and shortcuts."""

from functools import partial

from curate.evidence.benchmark import MACRO, UNDERDIAGNOSIS, BenchmarkSummary
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import read_subgroup
from curate.measure.metrics import REPORTED
from curate.resources.reference import published_table
from curate.stages.cards.markdown import decimal, interval, percent
from curate.stages.cards.rules import Said, Use, caution, note
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sections._benchmark_figures import draw_subgroups
from curate.stages.cards.sections._benchmark_run import (
    COMMAND,
    FEW,
    FEWEST_IMAGES_SHOWN,
    MOST_NAMED,
    in_order_of_weight,
    with_macro,
)
from curate.vocabulary import vocabulary
from curate.wording import counted, listed

DEVICE_GAP = 0.2
BORDER_AUROC = 0.75
_SOURCE_METRICS = ("sensitivity", "specificity", "f1")
_DEVICE_SHARES = ("with", "without", "difference")
_GAP_METRICS, _GROUP_METRICS = ("auroc", "sensitivity"), ("auroc", "auprc", "f1", "ber")

# The rows to show at once, and those to fold.
Rows = tuple[list[list[str]], list[list[str]]]


class Bias(Section):
    def gather(self) -> Values | None:
        is_evaluated = self.sources.current_runs(EvaluationSummary)
        what = "A benchmark of curate's own models" if is_evaluated else "Subgroup gaps"
        if not (runs := in_order_of_weight(self.runs(BenchmarkSummary, what, COMMAND, needs_images=True))):
            return None
        self.run = run = runs[0]
        self.warnings = [warning for warning in run.warnings("subgroup") if warning.train == run.name]
        self.with_devices: dict[str, str] = {}
        recipe, subgroups = run.datasets[run.name].recipe, self._subgroups()
        (shortcuts, other_shortcuts), (devices, other_devices) = self._shortcuts(), self._devices()
        metadata = run.row("shortcuts", dataset=run.name, baseline="metadata")
        return subgroups | {
            "run": run,
            "is_scored": not run.rows("results", **run.internal).empty,
            "warnings": self.warnings,
            "source": self._source(),
            "shortcuts": shortcuts,
            "other_shortcuts": other_shortcuts,
            "metadata": "" if metadata is None else listed(metadata["inputs"].split()).replace("_", " "),
            "devices": devices,
            "other_devices": other_devices,
            "published_subgroups": _published_subgroups(recipe) if run.has_the_papers_findings else None,
            "published_source": _published_source(recipe),
        }

    @caution(
        "A model of this dataset does significantly worse for a subgroup, after Holm's adjustment.",
        "Check your own model for it with `curate evaluate`, and look for a cause with `--by COLUMN`.",
    )
    def subgroup_gap(self) -> Said:
        if self.warnings:
            others = [warning.subgroup.words for warning in self.warnings[1:]]
            yield self.warnings[0].message + (f" Also: {'; '.join(others)}." if others else "")

    @note(
        "The source classifier's accuracy is at least halfway from chance to 100% (lower 95% limit).",
        "If you pool them, hold one out with `curate merge --test-on NAME`.",
    )
    def site_signature(self) -> Said:
        if (source := self.run.summary.source_classifier) and source.accuracy.low >= (1 + source.chance) / 2:
            yield (
                f"From pixels alone, a model names the dataset of {percent(source.accuracy.value, 0)} of "
                f"images from {listed(source.datasets)}. A model trained on them all can score by the site."
            )

    @caution(
        f"A benchmark's network predicts a disease from the border with an AUROC of {BORDER_AUROC} or more "
        "(lower 95% limit).",
        "Before trusting a score, test on another hospital's images with `curate benchmark`.",
        rules_out=(Use.ELSEWHERE,),
        casts_doubt=True,
    )
    def border_shortcut(self) -> Said:
        rows = self.run.rows(
            "shortcuts", dataset=self.run.name, metric="auroc", baseline="border"
        ).itertuples()
        if telling := [
            row for row in rows if row.finding in self.census.diseases and row.low >= BORDER_AUROC
        ]:
            telling.sort(key=lambda row: -row.value)
            named = [f"{self.title(row.finding)} (AUROC {decimal(row.value)})" for row in telling]
            yield (
                f"With the chest hidden, the image's border predicts {listed(named, MOST_NAMED)}. "
                "A model can score well here without reading the lungs.",
                [row.finding for row in telling],
            )

    @caution(
        f"Support devices are at least {100 * DEVICE_GAP:.0f} points more common with a disease than without "
        "it (lower 95% limit).",
        f"Leave those images out with `--where {vocabulary().roles.devices}=0,null`.",
        rules_out=(Use.UNTREATED,),
        casts_doubt=True,
    )
    def device_shortcut(self) -> Said:
        if named := listed(self.with_devices.values(), MOST_NAMED):
            said = f"Support devices are more common with than without {named}."
            yield f"{said} A model can score by finding the treatment.", list(self.with_devices)

    def _subgroups(self) -> Values:
        run, own = self.run, {"model": self.run.model, "train": self.run.name}
        (images, too_small), tested = run.subgroups(run.internal), run.tested({**own})
        untested = [group for group in (*images, *too_small) if group not in tested]
        if images or too_small or self.warnings:
            found = "; ".join(warning.subgroup.title for warning in self.warnings)
            self.fact(
                "bias", "Subgroups that a model serves worse", found or _no_gap(len(tested), len(untested))
            )
        underdiagnosis = run.row("results", **run.overall, metric=UNDERDIAGNOSIS)
        normal = None if underdiagnosis is None else run.summary.normal
        drawn = "AUROC, sensitivity and under-diagnosis" if normal else "AUROC and sensitivity"
        alt = f"{drawn} of {run.model} by subgroup, with 95% intervals."
        draw = partial(draw_subgroups, run, list(images), normal)
        return {
            "figure": images and self.figure("subgroups", alt, draw, height=1 + 0.24 * len(images)),
            "too_small": [group.words for group in too_small],
            "is_tested": bool(tested),
            "untested": [group.words for group in untested if group in images],
            "fewest_images": FEWEST_IMAGES_SHOWN,
            "gaps": [
                [group.title, total, *run.means("gaps", _GAP_METRICS, normal, **own, subgroup=group)]
                for group, total in images.items()
            ],
            "subgroups": [
                [group.title, *run.means("results", _GROUP_METRICS, normal, **run.internal, subgroup=group)]
                for group in images
            ],
            "underdiagnosis": underdiagnosis,
            "normal": normal and self.title(normal),
        }

    def _source(self) -> Values | None:
        if not (source := self.run.summary.source_classifier):
            return None
        cells = {
            (row.dataset, row.metric): interval(row.value, row.low, row.high) + FEW * source.few
            for row in source.metrics
        }
        self.fact("bias", "Recognised from its pixels (F1)", cells[self.run.name, "f1"])
        return dict(source) | {
            "rows": [[name, *(cells[name, each] for each in _SOURCE_METRICS)] for name in source.datasets],
            "matrix": [[name, *row] for name, row in zip(source.datasets, source.confusion, strict=True)],
            "test_views": listed(f"{count:,} {view}" for view, count in source.views["test"].items()),
        }

    def _shortcuts(self) -> Rows:
        run, rows = self.run, {}
        where = {"dataset": run.name, "metric": "auroc"}
        # The border baseline uses the run's first model, so that is the one to set beside it.
        whole = run.overall | {"model": run.summary.models[0], "metric": "auroc"}
        for name in (*run.summary.findings, MACRO):
            if run.row("shortcuts", **where, finding=name) is not None:
                cell = partial(run.cell, "shortcuts", **where, finding=name)
                title, border = "Macro" if name == MACRO else self.title(name), cell(baseline="border")
                rows[name] = [
                    title,
                    cell(baseline="metadata"),
                    border,
                    run.cell("results", **whole, finding=name),
                ]
                about = None if name == MACRO else name
                self.fact("bias", "AUROC from the image border alone", border, finding=about)
        names = [name for name in rows if name != MACRO]
        return self.shown_and_folded({name: rows[name] for name in with_macro(names)}, self.foremost(names))

    def _devices(self) -> Rows:
        rows = {}
        for name in self.run.summary.findings:
            if (shares := self.run.rows("devices", finding=name)).empty:
                continue
            present, absent, gap = shares.set_index("share").loc[list(_DEVICE_SHARES)].itertuples()
            cells = [
                interval(100 * row.value, 100 * row.low, 100 * row.high, 0) + FEW * bool(row.few)
                for row in (present, absent, gap)
            ]
            rows[name] = [self.title(name), *cells]
            if name in self.schema.diseases and gap.low >= DEVICE_GAP and not gap.few:
                figures = f"{percent(present.value, 0)} against {percent(absent.value, 0)}"
                self.with_devices[name] = f"{self.title(name)} ({figures})"
        return self.shown_and_folded(rows, self.foremost(rows))


def _no_gap(tested: int, untested: int) -> str:
    if not tested:
        return "too few patients to test"
    return f"none found in {counted(tested, 'group')}" + f"; {untested:,} too small to test" * bool(untested)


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
