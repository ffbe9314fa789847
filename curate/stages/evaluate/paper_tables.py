"""The results as a paper's tables. They show only what the privacy gate lets through."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from curate.evidence.benchmark import FEW_PATIENTS, MACRO, UNDERDIAGNOSIS
from curate.evidence.subgroups import EVERYONE, Subgroup, read_subgroup
from curate.measure.grouping import ABSENT, PRESENT
from curate.measure.intervals import PLENTY
from curate.measure.metrics import COMPARED, METRICS, REPORTED
from curate.measure.slices import Slice
from curate.privacy import Gated
from curate.stages.evaluate.evaluation import CORPUS_RESULTS, Evaluation
from curate.stages.evaluate.table_formats import Table
from curate.wording import listed

_SUBJECTS = {
    "ranking": "Discrimination",
    "threshold": "Accuracy at the operating point",
    "counts": "The two-by-two table",
    "predictive": "Predictive values and likelihood ratios",
    "calibration": "Calibration",
}
_ORDER = (
    *("ranking", "threshold", "counts", "predictive", "differences", "corpus", "readers"),
    *("calibration", "slices", "subgroups", "sample_size"),
)
_BY_SUBGROUP = ("auroc", "sensitivity", "specificity", UNDERDIAGNOSIS)
_PRECISION = {"auroc": "AUROC", "observed_over_expected": "Observed/expected", "calibration_slope": "Slope"}
MOST_SLICES = 15


class PaperTables:
    def __init__(self, evaluation: Evaluation, shown: Gated) -> None:
        self._evaluation, self._shown, self._on = evaluation, shown, evaluation.on
        self._model = ["Model"] * (len(evaluation.models) > 1)
        self._has_mean = len({name for model in evaluation.models for name in model.measured.figures}) > 1
        # A folder of the user's own may be named after anything.
        name = "the dataset" if shown.own else self._on.name
        self.where = f"all of {name}" if self._on.options.split == "all" else f"{self._on.where} of {name}"
        self.where += " (synthetic data)" * shown.manifest.synthetic

    def all(self) -> dict[str, Table]:
        """Those that have rows, by name, in the order of the report."""
        frames, units = self._evaluation.frames, self._on.units_word.capitalize()
        results = frames["results"]
        is_reader = results["model"].isin(self._evaluation.readers)
        is_overall = results["subgroup"] == str(EVERYONE)
        overall = self._by_finding(results[is_overall & ~is_reader])
        totals, keys = {"n": units, "positives": "Positives"}, ["Finding", *self._model]
        tables = {}
        for kind, subject in _SUBJECTS.items():
            metrics = [name for name, metric in METRICS.items() if metric.kind == kind]
            counts = {"ranking": totals, "calibration": {}}.get(kind, {"threshold": "Threshold"})
            tables[kind] = self._table(f"{subject} on {self.where}.", overall, keys, counts, metrics)
        tables["subgroups"] = self._subgroups(results[~is_overall])
        if (pairs := frames.get("differences")) is not None:
            pairs = self._by_finding(pairs.assign(Difference=pairs["model"] + " − " + pairs["against"]))
            subject = f"Paired differences on what both models predicted of {self.where}."
            metrics = [name for name in COMPARED if METRICS[name].kind in ("ranking", "threshold")]
            tables["differences"] = self._table(
                subject, pairs, ["Finding", "Difference"], {}, metrics, "Student's, on paired resamples"
            )
        if (corpus := frames.get(CORPUS_RESULTS)) is not None:
            subject = f"The same {self._on.units_word} against the dataset's own labels."
            rows, metrics = self._by_finding(corpus), [*_BY_SUBGROUP[:-1]]
            tables["corpus"] = self._table(
                subject, rows, keys, totals, metrics, reference="the dataset's labels"
            )
        # A reader's ID may be their name.
        numbers = {name: f"Reader {number}" for number, name in enumerate(self._evaluation.readers, 1)}
        readers = self._by_finding(results[is_reader].assign(Reader=results["model"].map(numbers)[is_reader]))
        keys, metrics = ["Finding", "Reader"], ["sensitivity", "specificity"]
        others = "the majority of the other readers, where they have one"
        tables["readers"] = self._table("Each reader.", readers, keys, totals, metrics, reference=others)
        tables |= {"slices": self._slices(), "sample_size": self._sample_size()}
        return {name: tables[name] for name in _ORDER if name in tables and tables[name].rows}

    def slice_title(self, found: Slice) -> str:
        return "; ".join(self._condition(*each) for each in found.conditions)

    def _condition(self, column: str, value: str) -> str:
        if value in (PRESENT, ABSENT) and column not in (each.name for each in self._on.schema.attributes):
            title = self._on.schema.title(column).replace("_", " ")
            return f"{'with' if value == PRESENT else 'without'} {title}"
        if column in ("sex", "age_group"):
            return "aged " * (column != "sex") + Subgroup(**{column: value}).words
        return Subgroup(attribute=column, value=self._shown.shown_value(column, value)).words

    def _by_finding(self, rows: pd.DataFrame) -> pd.DataFrame:
        order = {name: place for place, name in enumerate([*self._on.schema.names, MACRO])}
        rows = rows[self._has_mean | (rows["finding"] != MACRO)]
        rows = rows.sort_values("finding", key=lambda names: names.map(order), kind="stable")
        titles = [self._on.schema.title(name) if name != MACRO else "Macro" for name in rows["finding"]]
        return rows.assign(Finding=titles, Model=rows["model"])

    def _subgroups(self, rows: pd.DataFrame) -> Table:
        def title(label: str) -> str:
            group = read_subgroup(label)
            value = group.attribute and self._shown.shown_value(group.attribute, group.value or "")
            return replace(group, value=value).title

        rows = rows[(rows["finding"] == MACRO) | (rows["metric"] == UNDERDIAGNOSIS)]
        rows = rows.assign(Subgroup=rows["subgroup"].map(title), Model=rows["model"])
        subject = (
            f"Subgroups of {self.where}{', as means over the findings that occur in each' * self._has_mean}."
        )
        counts = {"n": self._on.units_word.capitalize()}
        return self._table(subject, rows, [*self._model, "Subgroup"], counts, _BY_SUBGROUP)

    def _slices(self) -> Table:
        weak = [each for each in self._evaluation.slices if each.significant]
        rows = [
            [
                self._on.schema.title(each.finding),
                *[each.model] * len(self._model),
                self.slice_title(each),
                *(f"{count:,}" for count in (each.images, each.positives)),
                _figure({"metric": "auroc", "value": each.auroc, "low": each.low, "high": each.high}),
                f"{each.overall:.3f}",
                "< 0.001" if each.adjusted_p < 0.001 else f"{each.adjusted_p:.3f}",
            ]
            for each in weak[:MOST_SLICES]
        ]
        which = (
            f"The {MOST_SLICES} clearest of {len(weak):,} slices" if len(weak) > MOST_SLICES else "The slices"
        )
        caption = (
            f"{which} of {self.where} in which a model ranks significantly worse than overall. "
            f"{self._standard()} No threshold is used. Brackets hold Newcombe's 95% intervals by patient; as "
            "the worst slices were chosen, expect them to do a little better on new patients. P is adjusted "
            f"for the {self._evaluation.searched:,} slices searched."
        )
        header = ["Finding", *self._model, "Slice", "Images", "Positives", "AUROC", "Overall", "P"]
        return Table(caption, header, rows, 2 + len(self._model))

    def _sample_size(self) -> Table:
        needs, rows = self._by_finding(self._evaluation.frames["sample_size"]), []
        for names, group in needs.groupby(["Finding", *self._model], sort=False):
            more = group.set_index("figure")["more_positives"].map("{:,}".format)
            have = f"{group['positive_patients'].iloc[0]:,}"
            rows.append([*map(str, names), have, *(more.get(figure, "–") for figure in _PRECISION)])
        widths = needs.groupby("figure", sort=False)["width"].first()
        wanted = listed(f"{width:g} for {_PRECISION[str(figure)]}" for figure, width in widths.items())
        caption = (
            f"How many more positive patients are needed for a 95% interval as narrow as {wanted} (Riley "
            f"et al. 2021), at the prevalence and performance seen on {self.where}. {self._standard()} No "
            "threshold is used."
        )
        keys, wanting = ["Finding", *self._model], [f"More for {each}" for each in _PRECISION.values()]
        return Table(caption, [*keys, "Positive patients", *wanting], rows, len(keys))

    def _table(
        self,
        subject: str,
        rows: pd.DataFrame,
        keys: list[str],
        counts: Mapping[str, str],
        metrics: Sequence[str],
        interval: str = "",
        reference: str = "",
    ) -> Table:
        rows = rows[rows["metric"].isin(metrics)]
        shown, lines = [metric for metric in metrics if (rows["metric"] == metric).any()], []
        for names, group in rows.groupby(keys, sort=False):
            figures = {row["metric"]: _figure(row) for row in group.to_dict("records")}
            totals = [(as_threshold if key == "threshold" else _count)(group[key].max()) for key in counts]
            first, *others = map(str, names)
            first += "†" * bool(group["few"].any())
            lines.append([first, *others, *totals, *(figures.get(metric, "–") for metric in shown)])
        caption = [subject, self._standard(reference)]
        if "Reader" in keys or not any(REPORTED[metric].needs_threshold for metric in shown):
            caption.append("No threshold is used.")
        else:
            caption += self._thresholds(with_values="threshold" not in counts)
        caption += self._remarks(shown)
        caption += _intervals(rows, shown, interval)
        if rows["few"].any():
            caption.append(f"† Fewer than {FEW_PATIENTS} patients with or without a finding.")
        header = [*keys, *counts.values(), *(REPORTED[metric].title for metric in shown)]
        return Table(" ".join(caption), header, lines, len(keys))

    def _standard(self, reference: str = "") -> str:
        return f"Reference standard: {reference or self._on.reference_words}. Unit: the {self._on.unit}."

    def _thresholds(self, *, with_values: bool) -> Iterator[str]:
        models = [model for model in self._evaluation.models if model.thresholds.source != "none"]
        is_shared = not with_values and len({model.thresholds.words for model in models}) == 1
        for model in models[: 1 if is_shared else None]:
            whose = f" of {model.name}" if self._model and not is_shared else ""
            chosen = model.measured.thresholds if with_values else {}
            values = [f"{self._on.schema.title(name)} {as_threshold(each)}" for name, each in chosen.items()]
            stated = f": {', '.join(values)}" if values else ""
            yield f"Each threshold{whose} was {model.thresholds.words}{stated}."

    def _remarks(self, metrics: Iterable[str]) -> Iterator[str]:
        if "ppv_at_prevalence" in metrics:
            yield f"The adjusted values are those at a prevalence of {100 * self._on.sample.prevalence:g}%."
        if "tp" in metrics and self._on.sample.weights is not None:
            yield "The counts are of the films that were read, and are not weighted."
        if "calibration_intercept" in metrics:
            yield "The ideal slope is 1, and the intercept is fitted with the slope held there."
            yield "An intercept below 0 means that the probabilities run too high."


def _intervals(rows: pd.DataFrame, metrics: Sequence[str], method: str) -> Iterator[str]:
    if rows["low"].isna().all():
        return
    by_method = defaultdict(list)
    for metric in metrics:
        by_method[REPORTED[metric].interval].append(REPORTED[metric].title)
    named = method or "; ".join(f"{name} for {listed(titles)}" for name, titles in by_method.items())
    named += "; MOVER for means" * bool(rows["findings"].str.contains(" ").any())
    yield f"Brackets hold 95% intervals by patient, not adjusted for the number of comparisons ({named})."
    if rows["interval"].str.contains("width").any():
        yield f"From {PLENTY} patients in each class, their width is that of a bootstrap of patients."


def as_threshold(value: float) -> str:
    if pd.isna(value):
        return "–"
    return format(value, ".2g" if value < 0.01 else ".3f" if value <= 0.99 else ".6g")


def _count(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:,.0f}"


def _figure(row: Mapping[Hashable, Any]) -> str:
    if REPORTED[row["metric"]].kind == "counts":
        return _count(row["value"])
    digits = 3 if REPORTED[row["metric"]].is_averaged or "prevalence" in row["metric"] else 2
    value, low, high = (f"{row[key]:z.{digits}f}".replace("-", "−") for key in ("value", "low", "high"))
    return value if pd.isna(row["low"]) else f"{value} ({low}, {high})"
