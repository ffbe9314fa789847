"""Which candidate best suits the user's own dataset, and what no table can say about that."""

from collections.abc import Mapping, Sequence

import numpy as np

from curate.schema import SEXES, VIEWS
from curate.stages.cards.census import Census, Mask
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.ranking import count_matches, is_unfit, reason
from curate.stages.cards.comparison.results import Likeness, Ranked, Transfer
from curate.stages.cards.document import Card
from curate.stages.cards.markdown import counted, decimal, interval, listed
from curate.stages.cards.sections.composition import ENOUGH_TO_TRAIN

ASPECTS = ("age", "sex", "view", "prevalence")
_USUAL_AGES = (2.5, 97.5)  # Percentiles.
_MOST_NAMED = 4


class Wanted:
    """The patients of the user's dataset, as a demand on the others."""

    def __init__(self, name: str, card: Card, need: Need) -> None:
        self.name, self.census, self.need = name, card.sources.census, need
        self.title = card.sources.dataset.schema.title
        census, self.among = self.census, need.population(self.census)
        present = [name for name in census.diseases if (census.positive[name] & self.among).any()]
        self.diseases = [need.finding] if need.finding else present
        ages = census.ages[self.among & ~np.isnan(census.ages)]
        self.ages = np.percentile(ages, _USUAL_AGES, method="nearest") if len(ages) else None
        self.values = {
            column: [value for value in values if (self.among & census.where(column, value)).any()]
            for column, values in (("sex", SEXES), ("view", VIEWS))
        }

    def population(self, census: Census) -> Mask:
        """An unknown age, sex or view matches no demand for one."""
        matches = self.need.population(census)
        if self.ages is not None:
            matches = matches & (census.ages >= self.ages[0]) & (census.ages <= self.ages[1])
        for column, values in self.values.items():
            matches = matches & (census.where(column, *values) if values else True)
        return matches

    def distances(self, census: Census) -> dict[str, float | None]:
        """From 0 to 1, for what the user's dataset records. None where the candidate does not."""
        among = self.need.population(census)
        mine, theirs = _spreads(self.census, self.among), _spreads(census, among)
        found = {aspect: _variation(mine[aspect], theirs[aspect]) for aspect in mine if mine[aspect].any()}
        if own := [name for name in self.diseases if name in self.census.findings]:
            pairs = [
                (self.census.prevalence(name, self.among).value, census.prevalence(name, among).value)
                for name in own
                if name in census.findings
            ]
            gaps = [abs(one - other) / (one + other) for one, other in pairs if one + other > 0]
            found["prevalence"] = float(np.mean(gaps)) if gaps else None
        return found

    def __str__(self) -> str:
        words = [f"aged {self.ages[0]:.0f} to {self.ages[1]:.0f}"] if self.ages is not None else []
        words += [f"of {column} {' or '.join(values)}" for column, values in self.values.items() if values]
        titles = [self.need.title] if self.need.finding else list(map(self.title, self.diseases))
        words += [f"with {'any of ' * (len(titles) > 1)}{listed(titles, _MOST_NAMED)}"] if titles else []
        return ", ".join(words) or "of any kind"


def _spreads(census: Census, among: Mask) -> dict[str, np.ndarray]:
    return {
        "age": census.age_bands(among),
        "sex": np.array([(among & census.where("sex", sex)).sum() for sex in SEXES]),
        "view": np.array([(among & census.where("view", view)).sum() for view in VIEWS]),
    }


def _variation(one: np.ndarray, other: np.ndarray) -> float | None:
    return float(np.abs(one / one.sum() - other / other.sum()).sum() / 2) if other.any() else None


def rank_for(
    wanted: Wanted, cards: Mapping[str, Card], transfer: Sequence[Transfer]
) -> tuple[list[Ranked], str]:
    """The candidates in order, and the rule that ordered them."""
    to_mine = {cell.train: cell for cell in transfer if cell.test == wanted.name and cell.value is not None}
    entries = [_measure(wanted, name, card, to_mine.get(name)) for name, card in cards.items()]
    # Figures from different runs differ in more than their training data.
    runs = {to_mine[name].run if name in to_mine else None for name in cards}
    by_transfer = len(runs) == 1 and None not in runs

    def merit(entry: Ranked) -> tuple[float, ...]:
        assert entry.likeness is not None
        is_real = not cards[entry.name].sources.dataset.manifest.synthetic
        measured = (to_mine[entry.name].value or 0.0) if by_transfer else 0.0
        nearness = -(entry.likeness.distance or 0.0)
        usable = by_transfer or entry.images > 0
        # A model that was tested on the user's own films needs no other verdict.
        may_train = by_transfer or not is_unfit(cards[entry.name], wanted.diseases)
        return usable, is_real, may_train, measured, len(entry.likeness.enough), nearness, entry.patients

    entries.sort(key=merit, reverse=True)
    for place, entry in enumerate(entries, 1):
        entry.rank = place if by_transfer or entry.images else None
    order = (
        f"the AUROC that a model trained on each reached on {wanted.name}'s test split; where intervals "
        "overlap, the order may be chance"
        if by_transfer
        else f"how many of its diseases each has {ENOUGH_TO_TRAIN} matching patients for, then by mean "
        "distance, with those that are not fit for training after the rest"
    )
    rule = (
        f"Matching patients are like those of {wanted.name}: {wanted}. Ranked by {order}. Synthetic data "
        "comes last."
    )
    return entries, rule


def _measure(wanted: Wanted, name: str, card: Card, transfer: Transfer | None) -> Ranked:
    census = card.sources.census
    population = wanted.population(census)
    ill = {each: population & census.positive[each] for each in wanted.diseases if each in census.findings}
    cases = census.any_of(ill.values()) if wanted.diseases else population
    distances = wanted.distances(census)
    counted_in = [1.0 if value is None else value for value in distances.values()]
    likeness = Likeness(
        distances=distances,
        distance=float(np.mean(counted_in)) if counted_in else None,
        enough=[each for each, mask in ill.items() if census.patients(mask) >= ENOUGH_TO_TRAIN],
        not_labelled=[each for each in wanted.diseases if each not in ill],
        transfer=transfer,
    )
    matches = count_matches(census, population, cases, wanted.diseases)
    said = reason(card, wanted.need, _explain(wanted, likeness, matches.patients))
    return Ranked(name=name, reason=said, likeness=likeness, **dict(matches))


def _explain(wanted: Wanted, likeness: Likeness, patients: int) -> list[str]:
    enough = f"enough to train on for {len(likeness.enough)} of {counted(len(wanted.diseases), 'disease')}"
    said = [counted(patients, "matching patient") + f", {enough}" * bool(wanted.diseases) + "."]
    if cell := likeness.transfer:
        figure = interval(cell.value, cell.low, cell.high) + " (few patients)" * cell.few
        said.insert(0, f"A model trained on it reached an AUROC of {figure} on {wanted.name}.")
    if known := {aspect: value for aspect, value in likeness.distances.items() if value is not None}:
        farthest = max(known, key=known.__getitem__)
        said.append(f"Mean distance {decimal(likeness.distance)}; farthest in {farthest}.")
    if unknown := [aspect for aspect in likeness.distances if aspect not in (*known, "prevalence")]:
        said.append(f"Does not record {' or '.join(unknown)}.")
    if likeness.not_labelled:
        said.append(f"Has no labels for {listed(map(wanted.title, likeness.not_labelled), _MOST_NAMED)}.")
    return said


def cannot_know(wanted: Wanted, ranking: Sequence[Ranked]) -> list[str]:
    measured = wanted.distances(wanted.census)
    said = []
    if untried := [each.name for each in ranking if each.likeness and not each.likeness.transfer]:
        said.append(
            f"How a model trained on {listed(untried)} does on your images. Machines, processing and "
            "severity are in no table, and can matter more than all of this: `curate benchmark`, given "
            "these datasets together with their images, measures it.",
        )
    said.append(
        "Whether a finding's name means the same in each corpus, and whose labels are more often right."
    )
    if absent := [aspect for aspect in ASPECTS if aspect not in measured]:
        said.append(f"Anything of {listed(absent)}, which {wanted.name} does not record.")
    return [*said, "Whether your dataset is like the patients that a model will meet."]
