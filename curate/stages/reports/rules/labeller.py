"""Aggregate a report's mentions into findings and the triage class."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from curate.schema import NO_FINDING, UNCERTAIN
from curate.stages.reports.rules.clauses import ABSENT, NORMAL, PRESENT, UNREAD
from curate.stages.reports.rules.mentions import find_mentions
from curate.stages.reports.rules.phrases import lexicon
from curate.stages.reports.rules.requests import Reading, without_the_request
from curate.stages.reports.rules.sentences import sentences
from curate.stages.reports.rules.spelling import tokenise

_TRIAGE = {PRESENT: "abnormal", UNCERTAIN: "uncertain", ABSENT: "normal"}
_OPPOSITE = {PRESENT: ABSENT, UNCERTAIN: UNCERTAIN, ABSENT: PRESENT}
_ILLNESS, _HARMLESS, _ANYTHING = "any illness", "anything harmless", "anything"


class Label(NamedTuple):
    """`value` is 1, 0 or -1. `support` is the share of the report's mentions that have that value."""

    value: int
    sentence: str
    support: float = 1.0


@dataclass(frozen=True)
class ReportLabels:
    """A finding that the report does not mention is missing from `findings`."""

    triage: str
    triage_sentence: str
    findings: dict[str, Label]


def readable_findings() -> tuple[str, ...]:
    """What the rules label, with the normal class first."""
    return (NO_FINDING, *lexicon().findings)


@lru_cache(maxsize=50_000)  # radiologists repeat their sentences far more often than their reports
def _read(sentence: str) -> Reading:
    tokens = tokenise(sentence)
    return Reading(sentence, tokens, [(mention.topic, mention.value) for mention in find_mentions(tokens)])


@cache
def _bears_on(topic: str) -> tuple[str, ...]:
    if topic in (NORMAL, UNREAD):
        return (topic,)
    findings = [finding for finding, topics in lexicon().findings.items() if topic in topics]
    if topic in lexicon().devices:
        return (*findings, _ANYTHING)
    return (*findings, _ANYTHING, _HARMLESS if topic in lexicon().harmless else _ILLNESS)


def _strongest(statements: list[tuple[int | None, str]]) -> Label:
    values = [value for value, _ in statements]
    value = PRESENT if PRESENT in values else UNCERTAIN if UNCERTAIN in values else ABSENT
    _, last = statements[-1 - values[::-1].index(value)]
    return Label(value, last, values.count(value) / len(values))


def label_report(text: str) -> ReportLabels:
    """Label the findings and impression of an English report."""
    said: dict[str, list[tuple[int | None, str]]] = defaultdict(list)
    for reading in without_the_request([_read(sentence) for sentence in sentences(text)]):
        for topic, value in reading.statements:
            for subject in _bears_on(topic):
                said[subject].append((value, reading.sentence))
    labels = {subject: _strongest(statements) for subject, statements in said.items()}

    findings = {name: labels[name] for name in lexicon().findings if name in labels}
    illness, harmless, anything, unread = map(labels.get, (_ILLNESS, _HARMLESS, _ANYTHING, UNREAD))
    healthy = Label(ABSENT, labels[NORMAL].sentence) if NORMAL in labels else None
    if anything is None or anything.value == ABSENT:
        anything = unread or healthy or anything
    clear = healthy or illness or harmless
    if illness and illness.value != ABSENT:
        findings[NO_FINDING] = Label(_OPPOSITE[illness.value], illness.sentence)
    elif clear and not unread and not (harmless and harmless.value != ABSENT):
        # Corpora agree that a device leaves No Finding true, but not on scars or a degenerate spine.
        findings[NO_FINDING] = Label(PRESENT, clear.sentence)
    if anything is None:
        return ReportLabels("uncertain", "", findings)
    return ReportLabels(_TRIAGE[anything.value], anything.sentence, findings)
