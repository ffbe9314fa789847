"""Which dataset best meets a need, and why."""

from collections.abc import Sequence

from curate.schema import UNCERTAIN
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.results import Matches, Ranked
from curate.stages.cards.document import Card
from curate.stages.cards.fitness import JUDGED
from curate.stages.cards.markdown import counted, listed
from curate.stages.cards.rules import Use
from curate.stages.cards.sections.composition import ENOUGH_TO_TEST
from curate.stages.cards.sections.label_quality import CONFIRMED
from curate.stages.cards.sections.labels import OFTEN_UNCERTAIN

RULE = (
    "Ranked by the number of matching patients in the views that each was built with. Datasets that are not "
    "fit for training on the finding come after the rest, and synthetic data last. Label quality is measured "
    "in different ways for different corpora, so it is reported beside the rank."
)


def count_matches(card: Card, need: Need) -> Matches:
    census = card.sources.census
    population, cases = need.population(census), need.cases(census)
    is_labelled = need.finding in census.findings
    return Matches(
        images=int(cases.sum()),
        patients=census.patients(cases),
        train_patients=census.patients(cases & census.split("train")),
        test_patients=census.patients(cases & census.split("test")),
        uncertain=int((population & census.where(str(need.finding), UNCERTAIN)).sum()) if is_labelled else 0,
    )


def rank(cards: dict[str, Card], need: Need) -> list[Ranked]:
    matches = {name: count_matches(card, need) for name, card in cards.items()}

    def merit(name: str) -> tuple[int, ...]:
        is_real, found = not cards[name].sources.dataset.manifest.synthetic, matches[name]
        return (
            found.images > 0,
            is_real,
            not is_unfit(cards[name], [need.finding]),
            found.patients,
            found.images,
        )

    return [
        Ranked(
            rank=place if matches[name].images else None,
            name=name,
            reason=_reason(cards[name], need, matches[name]),
            **dict(matches[name]),
        )
        for place, name in enumerate(sorted(cards, key=merit, reverse=True), 1)
    ]


def is_unfit(card: Card, findings: Sequence[str | None]) -> bool:
    """Whether the card rules out training on every one of these that it has."""
    rulings = card.fitness.rulings
    return {
        each.verdict for (use, name), each in rulings.items() if use is Use.TRAINING and name in findings
    } == {"not_fit"}


def verdict_words(card: Card, finding: str | None) -> list[str]:
    if finding not in card.sources.census.findings or card.sources.dataset.manifest.synthetic:
        return []
    training, testing = (card.fitness.rulings[use, str(finding)] for use in JUDGED)
    said = f"Training: {training.verdict}; testing: {testing.verdict}.".replace("_", " ")
    return [said, *[training.why] * (training.cause != "no images")]


def _reason(card: Card, need: Need, matches: Matches) -> str:
    if not matches.images:
        return _why_none(card, need)
    manifest = card.sources.dataset.manifest
    tested, uncertain = matches.test_patients, matches.uncertain
    verdict = "" if tested >= ENOUGH_TO_TEST else ", too few to evaluate on"
    sentences = ["Synthetic."] * manifest.synthetic + [
        f"{counted(matches.patients, 'matching patient')} with {counted(matches.images, 'image')} "
        f"({listed(manifest.settings.views)} only); the train split has {matches.train_patients:,} of those "
        f"patients and the test split {tested:,}{verdict}."
    ]
    if uncertain and manifest.settings.uncertain == "positive":
        sentences.append(f"Of those images, {counted(uncertain, '[is|are]')} only uncertain.")
    elif uncertain >= OFTEN_UNCERTAIN * (uncertain + matches.images):
        more = counted(uncertain, "more image[|s] of such patients [has|have]")
        sentences.append(f"{more} an uncertain label.")
    sentences += verdict_words(card, need.finding) + label_evidence(card, need.finding)
    if not manifest.about.licence.shareable:
        sentences.append("May not be shared.")
    return " ".join(sentences)


def label_evidence(card: Card, finding: str | None) -> list[str]:
    """What is known of a finding's labels. Silence would read as praise beside a corpus that was checked."""
    if finding not in card.sources.census.findings:
        return []
    facts = [fact for fact in card.facts if (fact.topic, fact.finding) == ("label quality", finding)]
    said = [f"{fact.label}: {fact.text}." for fact in facts]
    if all(fact.label != CONFIRMED for fact in facts):
        said.append("curate knows of no published reading of these labels, so they may be better or worse.")
    return said


def _why_none(card: Card, need: Need) -> str:
    census = card.sources.census
    if need.finding and need.finding not in census.findings:
        is_built_in = need.finding in card.sources.dataset.schema.names
        return f"{'Does not label' if is_built_in else 'Was built without'} {need.title}."
    for column, wanted in (("sex", need.sex), ("age", need.ages)):
        if wanted and census.rows[column].isna().all():
            return f"Does not record {column}."
    return "No image matches."
