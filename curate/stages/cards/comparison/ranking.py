"""Which dataset best meets a need, and why."""

from collections.abc import Sequence

from curate.schema import UNCERTAIN
from curate.stages.cards.census import Census, Mask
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


def count_matches(census: Census, population: Mask, cases: Mask, findings: Sequence[str | None]) -> Matches:
    """`cases` are the images of the `population` that have one of the `findings`."""
    hedged = census.any_of(census.where(name, UNCERTAIN) for name in census.findings if name in findings)
    return Matches(
        images=int(cases.sum()),
        patients=census.patients(cases),
        train_patients=census.patients(cases & census.split("train")),
        test_patients=census.patients(cases & census.split("test")),
        uncertain=int((population & hedged).sum()),
    )


def rank(cards: dict[str, Card], need: Need) -> list[Ranked]:
    entries = []
    for name, card in cards.items():
        census = card.sources.census
        matches = count_matches(census, need.population(census), need.cases(census), [need.finding])
        said = reason(card, need, _explain(card, matches)) if matches.images else _why_none(card, need)
        entries.append(Ranked(name=name, reason=said, **dict(matches)))

    def merit(entry: Ranked) -> tuple[int, ...]:
        card = cards[entry.name]
        is_real, may_train = not card.sources.dataset.manifest.synthetic, not is_unfit(card, [need.finding])
        return entry.images > 0, is_real, may_train, entry.patients, entry.images

    entries.sort(key=merit, reverse=True)
    for place, entry in enumerate(entries, 1):
        entry.rank = place if entry.images else None
    return entries


def reason(card: Card, need: Need, sentences: list[str]) -> str:
    """A ranking's own `sentences`, with what every ranking says of a dataset."""
    manifest = card.sources.dataset.manifest
    if need.finding and need.finding in card.sources.census.findings:
        sentences += [] if manifest.synthetic else _verdict_words(card, need.finding)
        sentences += _label_evidence(card, need.finding)
    sharing = [] if manifest.about.licence.shareable else ["May not be shared."]
    return " ".join(["Synthetic."] * manifest.synthetic + sentences + sharing)


def is_unfit(card: Card, findings: Sequence[str | None]) -> bool:
    """Whether the card rules out training on every one of these that it has."""
    rulings = card.fitness.rulings
    return {
        each.verdict for (use, name), each in rulings.items() if use is Use.TRAINING and name in findings
    } == {"not_fit"}


def _verdict_words(card: Card, finding: str) -> list[str]:
    training, testing = (card.fitness.rulings[use, finding] for use in JUDGED)
    said = f"Training: {training.verdict}; testing: {testing.verdict}.".replace("_", " ")
    return [said, *[training.why] * (training.cause != "no images")]


def _explain(card: Card, matches: Matches) -> list[str]:
    manifest = card.sources.dataset.manifest
    tested, uncertain = matches.test_patients, matches.uncertain
    verdict = "" if tested >= ENOUGH_TO_TEST else ", too few to evaluate on"
    sentences = [
        f"{counted(matches.patients, 'matching patient')} with {counted(matches.images, 'image')} "
        f"({listed(manifest.settings.views)} only); the train split has {matches.train_patients:,} of those "
        f"patients and the test split {tested:,}{verdict}."
    ]
    if uncertain and manifest.settings.uncertain == "positive":
        sentences.append(f"Of those images, {counted(uncertain, '[is|are]')} only uncertain.")
    elif uncertain >= OFTEN_UNCERTAIN * (uncertain + matches.images):
        more = counted(uncertain, "more image[|s] of such patients [has|have]")
        sentences.append(f"{more} an uncertain label.")
    return sentences


def _label_evidence(card: Card, finding: str) -> list[str]:
    """What is known of a finding's labels. Silence would read as praise beside a corpus that was checked."""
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
