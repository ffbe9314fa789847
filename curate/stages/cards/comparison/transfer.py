"""How a model of each compared dataset does on the others, looked up in their benchmark runs."""

from collections.abc import Iterator, Mapping

from curate.evidence.benchmark import MACRO, BenchmarkSummary
from curate.evidence.subgroups import EVERYONE, Subgroup
from curate.schema import AGE_GROUPS, OLDEST_AGE
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.results import Transfer, or_none
from curate.stages.cards.document import Card
from curate.stages.cards.sections._benchmark_run import Run, Where, in_order_of_weight

_AGE_GROUPS = dict(zip([(0, 39), (40, 64), (65, OLDEST_AGE)], AGE_GROUPS, strict=True))


def measured_subgroup(need: Need) -> Subgroup | None:
    """The population that is needed, if it is a subgroup that the benchmark measures."""
    if need.ages and need.ages not in _AGE_GROUPS:
        return None
    subgroup = Subgroup(need.sex, _AGE_GROUPS[need.ages] if need.ages else None)
    return None if subgroup == EVERYONE else subgroup


def transfer_cells(cards: Mapping[str, Card], need: Need) -> Iterator[Transfer]:
    """For each pair of datasets, the AUROC from the first run that tested on the second as it is now."""
    subgroup = measured_subgroup(need) or EVERYONE
    where: Where = {"subgroup": subgroup, "finding": need.finding or MACRO, "metric": "auroc"}
    for train, card in cards.items():
        runs = in_order_of_weight(card.sources.current_runs(BenchmarkSummary))
        for test, other in cards.items():
            if figures := _first_result(runs, other.sources.dataset.stored.manifest.fingerprint, where):
                yield Transfer.model_validate({"train": train, "test": test, **figures})


def _first_result(runs: list[Run], fingerprint: str, where: Where) -> dict[str, object] | None:
    for run in runs:
        for name in (name for name, then in run.datasets.items() if then.fingerprint == fingerprint):
            if (row := run.row("results", **run.internal | where | {"test": name})) is not None:
                figures = {key: or_none(row[key]) for key in ("value", "low", "high")}
                return {"model": run.model, "run": run.summary.run, **figures, "few": bool(row["few"])}
    return None
