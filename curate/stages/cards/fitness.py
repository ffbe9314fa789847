"""What a dataset is fit for and what not, from its counts and its warnings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from curate.schema import Status
from curate.stages.cards.census import Mask
from curate.stages.cards.section import Alert, Sources, Use
from curate.stages.cards.sections.composition import ENOUGH_TO_TEST, ENOUGH_TO_TRAIN
from curate.wording import agree, listed

_MOST_NAMED = 3


@dataclass
class Fitness:
    fit: list[str] = field(default_factory=list)
    unfit: list[str] = field(default_factory=list)


def judge_fitness(sources: Sources, alerts: Sequence[Alert]) -> Fitness:
    """`alerts` are in the card's order, since a use that one rules out cites its number."""
    if sources.dataset.manifest.synthetic:
        return Fitness(["trying the tool"], [Use.ANY])
    against = {
        use: numbers
        for use in Use
        if (numbers := [number for number, alert in enumerate(alerts, 1) if alert.rule.rules_out is use])
    }
    fitness = Fitness() if Use.ANY in against else _by_counts(sources, may_test=Use.TESTING not in against)
    fitness.unfit += [f"{use} ({agree(len(n), 'warning[|s]')} {listed(n)})" for use, n in against.items()]
    return fitness


def _by_counts(sources: Sources, *, may_test: bool) -> Fitness:
    census, fitness = sources.census, Fitness()
    if not (diseases := census.diseases or census.findings):
        return Fitness(["studies of the images alone"], ["training or testing, having no labels"])
    kept = census.where("status", Status.KEPT)
    train, test = (kept & census.where("split", split) for split in ("train", "test"))

    def with_enough(among: Mask, enough: int) -> list[str]:
        """With the disease and without it."""
        return [
            name
            for name in diseases
            if census.patients(among & census.positive[name]) >= enough
            and census.patients(among & census.known[name] & ~census.positive[name]) >= enough
        ]

    def named(names: list[str]) -> str:
        if len(names) == len(diseases) > 1:
            return "every disease"
        leading_first = sorted(names, key=lambda name: name not in sources.leading)
        return listed(map(sources.dataset.schema.title, leading_first), _MOST_NAMED)

    found = {"training": with_enough(train, ENOUGH_TO_TRAIN)}
    if may_test:
        found["testing"] = tested = with_enough(test, ENOUGH_TO_TEST)
        for use, groups in (("sexes", census.sexes()), ("age groups", census.age_groups())):
            enough = [with_enough(test & mask, ENOUGH_TO_TEST) for mask in groups.values()] if tested else []
            if compared := [name for name in tested if all(name in each for each in enough)]:
                found[f"comparing {use}"] = compared
    for names in dict.fromkeys(map(tuple, found.values())):
        uses = [use for use in found if tuple(found[use]) == names]
        if names:
            fitness.fit.append(f"{listed(uses)} on {named(list(names))}")
        lacking = [name for name in diseases if name not in names]
        if lacking and (basic := [use for use in uses if use in ("training", "testing")]):
            which = named(lacking).replace("every disease", "any disease")
            fitness.unfit.append(f"{' or '.join(basic)} on {which} (too few patients)")
    return fitness
