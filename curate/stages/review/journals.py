"""Between the page's journal, which knows cases only by key, and the stored verdicts."""

from collections import defaultdict
from itertools import chain
from typing import Literal

from pydantic import ValidationError

from curate.errors import DataError
from curate.files import hash_values
from curate.readings.database import ReviewLog, in_order_given
from curate.readings.finding_words import require_consistent
from curate.readings.records import Case, Draw, Journal, Opinion, PageVerdict, Undo, Verdict


def load_journal(log: ReviewLog, reader: str, simulated: bool) -> Journal:
    """One reader's own work on whole cases, and nothing of anyone else's.

    A verdict is left out if its case has since been drawn for a finding that it did not cover, so that the
    reader gets that case again.
    """
    cases = {case.image_id: case for case in log.all(Case)}
    drawn_for = defaultdict(set)
    for draw in log.all(Draw):
        if draw.finding in log.schema.names:
            drawn_for[draw.image_id].add(draw.finding)
    verdicts = [
        verdict
        for verdict in in_order_given(_verdicts_by(log, reader, simulated))
        if verdict.via != "table" and drawn_for[verdict.image_id] <= verdict.labels.keys()
    ]
    own = {verdict.id for verdict in verdicts}
    return Journal(
        verdicts=tuple(_as_sent(verdict, cases[verdict.image_id]) for verdict in verdicts),
        undos=tuple(undo for undo in log.all(Undo) if undo.verdict_id in own),
        report_checks=tuple(check for check in log.report_checks() if check.verdict_id in own),
    )


def store_journal(
    log: ReviewLog, journal: Journal, reader: str, simulated: bool, via: Literal["page", "pack", "simulation"]
) -> dict[str, int]:
    """Add what is new in a journal, and return how many records of each kind that was."""
    reader = log.reader(reader)
    cases = {case.key: case for case in log.all(Case)}
    verdicts = []
    for sent in journal.verdicts:
        if sent.case not in cases:
            raise DataError(
                "It has verdicts on cases that were not drawn in this dataset. Use the folder that the cases "
                "came from."
            )
        case = cases[sent.case]
        labels = sent.labels or case.labels
        context = {"image_id": case.image_id, "labels": labels, "reader": reader, "simulated": simulated}
        try:
            if any(case.labels.get(name, value) != value for name, value in labels.items()):
                raise ValueError("its labels are not those of its case")
            if sent.answer == "disagree" and log.schema.normal:
                require_consistent(log.schema, sent.reading or {}, sent.other_findings)
            fields = sent.model_dump(exclude={"case"})
            verdicts.append(Verdict.model_validate({**fields, **context, "via": via}))
        except ValueError as error:
            raise DataError(f"Verdict {sent.id} contradicts itself: {first_problem(error)}.") from error
    added = log.add(verdicts)
    own = {verdict.id for verdict in _verdicts_by(log, reader, simulated)}
    named = {entry.verdict_id for entries in (journal.undos, journal.report_checks) for entry in entries}
    if foreign := (named | {verdict.id for verdict in verdicts}) - own:
        holders = [
            f", but as {held.reader}'s" for held in log.all(Verdict, id=min(foreign)) if held.reader != reader
        ]
        raise DataError(
            f"It refers to verdicts that are not stored as {reader}'s {'simulated' if simulated else 'real'} "
            f"ones{''.join(holders)}. A stored verdict keeps its reader and its marking."
        )
    undos, checks = log.add(journal.undos), log.add(journal.report_checks)
    return {"verdicts": added, "undos": undos, "report_checks": checks}


def with_own_ids(
    log: ReviewLog, journal: Journal, reader: str, simulated: bool, *, trial: bool, real: bool
) -> Journal:
    """Keep a `real` pack's entries apart from the copies that a `trial` import makes of them.

    A trial takes derived IDs. Where a stored trial has the file's own, the real import derives them instead.
    """
    made_up = {verdict.id for verdict in log.all(Verdict, simulated=True)}
    own = {verdict.id for verdict in _verdicts_by(log, reader, simulated)}

    def moved(entry_id: str, verdict_id: str) -> str:
        stays = verdict_id in own or not (trial or (real and verdict_id in made_up))
        return entry_id if stays else hash_values(entry_id, simulated, trial and reader.casefold())[:32]

    fields = journal.model_dump()
    for entry in chain(*fields.values()):
        verdict_id = entry.get("verdict_id", entry["id"])
        entry |= {key: moved(entry[key], verdict_id) for key in ("id", "verdict_id") if key in entry}
    return Journal.model_validate(fields)


def first_problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}{': ' if place else ''}{problem['msg'].removeprefix('Value error, ')}"


def _as_sent(verdict: Verdict, case: Case) -> PageVerdict:
    labels = None if verdict.labels == case.labels else verdict.labels
    return PageVerdict(case=case.key, labels=labels, **verdict.model_dump(include=set(Opinion.model_fields)))


def _verdicts_by(log: ReviewLog, reader: str, simulated: bool) -> list[Verdict]:
    return log.all(Verdict, reader=log.reader(reader), simulated=simulated)
