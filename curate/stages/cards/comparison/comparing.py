"""The figures of a comparison. Datasets are counted before balancing, which labels-only ones cannot have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from curate.errors import UsageError
from curate.progress import progress_bar
from curate.schema import SPLITS, Finding
from curate.stages.cards.census import ratio
from curate.stages.cards.comparison.likeness import Wanted, cannot_know, rank_for
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.ranking import RULE, rank
from curate.stages.cards.comparison.results import Candidate, Comparison, Found, or_none
from curate.stages.cards.comparison.tables import lay_out
from curate.stages.cards.comparison.transfer import transfer_cells
from curate.stages.cards.document import Card
from curate.stages.cards.markdown import listed
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from curate.vocabulary import MOST_LEADING, describe


def compare_datasets(
    datasets: Sequence[CuratedDataset], need: Need, mine: CuratedDataset | None = None
) -> Comparison:
    if mine is not None:
        # A shell's `curated/*` names it too.
        datasets = [mine, *(each for each in datasets if each.folder.resolve() != mine.folder.resolve())]
        if len(datasets) == 1:
            raise UsageError(f"Give at least one other curated folder to rank for {mine.folder}.")
    cards: dict[str, Card] = {}
    with progress_bar("Reading", len(datasets), "datasets") as advance:
        for name, dataset in zip(_names(datasets), datasets, strict=True):
            cards[name] = Card(Sources(dataset))
            advance(1)
    compared = _compared_findings(list(cards.values()), need)
    titles = {each.name: each.title for each in compared}
    candidates = [_describe(name, card, need, list(titles)) for name, card in cards.items()]
    result = Comparison(
        need=str(need) if need else None,
        finding=need.finding,
        titles=titles,
        notes=[each.caution for each in compared if each.caution],
        ranking=rank(cards, need) if need and mine is None else [],
        ranking_rule=RULE,
        cautions=_cautions(cards, candidates),
        datasets=candidates,
        transfer=list(transfer_cells(cards, need)),
    )
    if mine is not None:
        _rank_for_the_first(result, cards, need)
    result.tables = lay_out(result, need)
    return result


def _rank_for_the_first(result: Comparison, cards: dict[str, Card], need: Need) -> None:
    name, *others = cards
    wanted = Wanted(name, cards[name], need)
    if not wanted.among.any():
        raise UsageError(f"{name} has no {replace(need, finding=None)}. Widen or leave out --sex and --age.")
    result.mine, result.need = name, f"{name}'s {need}" if need else name
    result.ranking, result.ranking_rule = rank_for(
        wanted, {each: cards[each] for each in others}, result.transfer
    )
    result.cannot_know = cannot_know(wanted, result.ranking)


def _compared_findings(cards: list[Card], need: Need) -> list[Finding]:
    """Those that every dataset has, and the one that is needed."""
    first, *others = (card.sources.dataset.schema for card in cards)
    shared = [each for each in first.findings if all(each.name in other.names for other in others)]
    if len(shared) > MOST_LEADING:
        shared.sort(key=lambda each: each.name not in cards[0].sources.leading)
    if need.finding and need.finding not in [each.name for each in shared[:MOST_LEADING]]:
        needed = describe(need.finding).model_copy(update={"title": need.title})
        return [needed, *(each for each in shared if each.name != need.finding)]
    return shared


def _names(datasets: Sequence[CuratedDataset]) -> list[str]:
    """Folder names, numbered where they clash: a page that is passed around should hold no local path."""
    folders = Counter(dataset.folder.resolve() for dataset in datasets)
    if not folders:
        raise UsageError("Give at least one curated folder to compare.")
    if repeated := [dataset.folder for dataset in datasets if folders[dataset.folder.resolve()] > 1]:
        raise UsageError(f"{repeated[0]} is given twice. Give each dataset once.")
    names = [dataset.name for dataset in datasets]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def _describe(name: str, card: Card, need: Need, compared: list[str]) -> Candidate:
    census, dataset = card.sources.census, card.sources.dataset
    manifest = dataset.manifest
    population, cases = need.population(census), need.cases(census)
    ages = {title: int((mask & cases).sum()) for title, mask in census.age_groups().items()}
    shown = (None, *compared[:MOST_LEADING])

    def found(finding: str) -> Found | None:
        share = census.prevalence(finding, population) if finding in census.findings else None
        return Found(images=share.hits, prevalence=share.value) if share and share.total else None

    return Candidate(
        name=name,
        title=card.sources.title,
        recipe=manifest.name,
        fingerprint=manifest.fingerprint,
        synthetic=manifest.synthetic,
        settings=manifest.settings.model_copy(
            update={"where": tuple(card.sources.dataset.conditions.values())}
        ),
        shorter_side=None if manifest.settings.labels_only else card.sources.shorter_side,
        images=len(census.rows),
        patients=census.patients(census.everyone),
        splits={split: int(census.split(split).sum()) for split in SPLITS},
        population=int(population.sum()),
        findings={finding: found(finding) for finding in compared},
        not_shared=[finding for finding in census.findings if finding not in compared],
        female=or_none(census.female(cases)),
        median_age=or_none(census.median_age(cases)),
        age_groups={title: or_none(ratio(total, sum(ages.values()))) for title, total in ages.items()},
        labeller=card.sources.labeller,
        licence=manifest.about.licence,
        facts=[fact for fact in card.facts if fact.bears_on(need.finding) and fact.finding in shown],
        verdicts=card.fitness.records(),
        built_without=[finding for finding in compared if finding not in dataset.schema.names],
        missing=[{"what": gap.what, "state": gap.state} for gap in card.gaps],
        warnings=[alert.record() for alert in card.alerts],
    )


def _cautions(cards: dict[str, Card], candidates: list[Candidate]) -> list[str]:
    cautions = []
    if synthetic := [each.name for each in candidates if each.synthetic]:
        cautions.append(f"Synthetic, and so no guide to any real corpus: {listed(synthetic)}.")
    differing = [
        f"--{setting.replace('_', '-')}"
        for setting in ("views", "cohort", "uncertain", "where", "one_per_patient")
        if len({getattr(each.settings, setting) for each in candidates}) > 1
    ]
    if differing:
        cautions.append(
            f"These were built with different {listed(differing)}, so their counts are not comparable."
        )
    left_out = [
        f"{listed(map(cards[each.name].sources.dataset.schema.title, each.not_shared), 10)} of {each.name}"
        for each in candidates
        if each.not_shared
    ]
    if left_out:
        cautions.append(f"Only findings that all have are compared. That leaves out {'; '.join(left_out)}.")
    return cautions
