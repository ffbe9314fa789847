"""Warnings of shift and of subgroup gaps, adjusted for every comparison that a run makes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from curate.evidence.benchmark import MACRO, UNDERDIAGNOSIS, Contrast, Shortfall
from curate.evidence.subgroups import Subgroup
from curate.measure.comparisons import holm
from curate.measure.metrics import REPORTED

FALSE_ALARM_RATE = 0.05


@dataclass(frozen=True)
class Comparison:
    """A test of whether `figure` is worse than `reference`. `value` is their difference."""

    model: str
    # Empty for a model that curate did not train.
    train: str
    test: str
    subgroup: Subgroup
    kind: Contrast
    finding: str
    metric: str
    value: float
    low: float
    high: float
    figure: float
    reference: float
    findings: tuple[str, ...]
    p: float
    adjusted_p: float = float("nan")


def adjust(comparisons: Sequence[Comparison]) -> list[Comparison]:
    adjusted = holm([comparison.p for comparison in comparisons])
    return [replace(comparison, adjusted_p=p) for comparison, p in zip(comparisons, adjusted, strict=True)]


def raise_warnings(
    adjusted: Sequence[Comparison], titles: Mapping[str, str], subject: str = ""
) -> list[Shortfall]:
    """One warning per pair of datasets or per subgroup, quoting the clearest of its significant tests.

    `subject` names a model that the run did not train.
    """
    significant = defaultdict(list)
    for comparison in sorted(adjusted, key=lambda comparison: comparison.p):
        if comparison.adjusted_p < FALSE_ALARM_RATE:
            significant[comparison.train, comparison.test, comparison.subgroup].append(comparison)
    warnings = []
    for (train, test, subgroup), found in significant.items():
        # A gap for women shows again for women of each age, which is no news.
        if not any((train, test, parent) in significant for parent in subgroup.parents):
            models, message = sorted({each.model for each in found}), _message(found[0], titles, subject)
            warnings.append(Shortfall(**vars(found[0]), models=models, message=message))
    return warnings


def _message(comparison: Comparison, titles: Mapping[str, str], subject: str) -> str:
    title = REPORTED[comparison.metric].title
    metric = title if title.isupper() else title.lower()
    if comparison.finding == MACRO:
        metric = f"mean {metric} over {len(comparison.findings)} findings"
    elif comparison.metric == UNDERDIAGNOSIS:
        metric = f"the {metric} rate"
    else:
        metric = f"{titles[comparison.finding]} {metric}"
    figures = f"{metric} is {comparison.figure:.2f}, against {comparison.reference:.2f}"
    model = subject or f"A model trained on {comparison.train} ({comparison.model})"
    if comparison.kind == "shift":
        return f"{model} does worse on {comparison.test}: {figures} on its own test split."
    return f"{model} does worse for {comparison.subgroup.patients}: {figures} for the rest."
