"""One model on one sample: its results, its subgroups' gaps, and the tests behind any warning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from curate.evidence.benchmark import FEWEST_TO_TEST, UNDERDIAGNOSIS, Contrast
from curate.evidence.subgroups import EVERYONE, Subgroup
from curate.execution import Threads, available_cores
from curate.measure.comparisons import shortfall_p_value
from curate.measure.intervals import difference
from curate.measure.metrics import AVERAGED, LOWER, REPORTED
from curate.measure.sample_metrics import Measured, Row, Sample, differences, each_and_macro, measured_in_both
from curate.measure.shortfall_warnings import Comparison, adjust
from curate.progress import progress_bar

# Only metrics that prevalence does not move can raise a warning.
TESTED = {"shift": ("auroc", "ber"), "subgroup": ("auroc", "sensitivity")}

Tables = dict[str, list[Row]]
Model = TypeVar("Model")


@dataclass
class Scores:
    """A model's rows of each table, and its tests. `keys` head every row, and say which model it is."""

    keys: Mapping[str, str]
    tables: Tables = field(default_factory=lambda: defaultdict(list))
    comparisons: list[Comparison] = field(default_factory=list)

    def add(self, table: str, rows: Iterable[Row], **keys: str | Subgroup) -> None:
        labels = {key: str(value) for key, value in keys.items()}
        self.tables[table] += ({**self.keys, **labels, **row} for row in rows)

    def add_sample(
        self, sample: Sample, probabilities: np.ndarray, thresholds: np.ndarray, *, gaps: bool = True
    ) -> Measured:
        """Score everyone, which is returned, and each subgroup. `gaps` sets each against the rest."""
        overall = sample.measure(probabilities, thresholds)
        self.add("results", overall.rows(), test=sample.name, subgroup=EVERYONE)
        for subgroup, (members, others) in sample.subgroups.items():
            inside = sample.measure(probabilities, thresholds, members)
            self.add("results", inside.rows(), test=sample.name, subgroup=subgroup)
            if gaps:
                rest = sample.measure(probabilities, thresholds, others, AVERAGED)
                self.add("gaps", differences(inside, rest, ("inside", "rest"), AVERAGED), subgroup=subgroup)
                self.add_tests(sample.name, subgroup, inside, rest)
        return overall

    def add_tests(self, test: str, subgroup: Subgroup, measured: Measured, reference: Measured) -> None:
        """Test whether `measured` is worse than `reference`, by finding and over those with enough cases."""
        kind: Contrast = "shift" if subgroup == EVERYONE else "subgroup"
        fewest = {
            finding: min(measured.counts[finding].fewest, reference.counts[finding].fewest)
            for finding in measured_in_both(measured, reference, "auroc")
        }
        for metric, name, findings in _questions(kind, measured, reference, fewest):
            figure, other = (side.mean(metric, findings) for side in (measured, reference))
            lower, higher = (other, figure) if REPORTED[metric].direction == LOWER else (figure, other)
            patients = sum(fewest[finding] for finding in findings)
            is_share = metric in ("sensitivity", UNDERDIAGNOSIS)
            comparison = Comparison(
                model=self.keys["model"],
                train=self.keys.get("train", ""),
                test=test,
                subgroup=subgroup,
                kind=kind,
                finding=name,
                metric=metric,
                **difference(figure, other).estimate._asdict(),
                figure=figure.value,
                reference=other.value,
                findings=tuple(findings),
                p=shortfall_p_value(lower.draws, higher.draws, patients, share=is_share),
            )
            self.comparisons.append(comparison)


def score_all(
    score: Callable[[Model], Scores], models: Iterable[Model], count: int
) -> tuple[Tables, list[Comparison]]:
    """The tables of `count` models together, and their tests adjusted as one family."""
    tables: Tables = defaultdict(list)
    comparisons = []
    with progress_bar("Scoring", count, "models") as advance:
        for scores in Threads(min(available_cores(), 8)).map(score, models):
            for name, rows in scores.tables.items():
                tables[name] += rows
            comparisons += scores.comparisons
            advance(1)
    return tables, adjust(comparisons)


def _questions(
    kind: Contrast, measured: Measured, reference: Measured, fewest: Mapping[str, int]
) -> Iterator[tuple[str, str, list[str]]]:
    for metric in TESTED[kind]:
        findings = [f for f in measured_in_both(measured, reference, metric) if fewest[f] >= FEWEST_TO_TEST]
        # The macro figure of one finding would be the same test again.
        for name, averaged in each_and_macro(findings)[: 1 if len(findings) == 1 else None]:
            yield metric, name, averaged
            if (name, metric) == (measured.normal, "sensitivity"):
                yield UNDERDIAGNOSIS, name, averaged
