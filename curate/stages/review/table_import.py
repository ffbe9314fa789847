"""Verdicts from a table, each row about one label of one image. A table goes in whole or not at all."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import get_args

from curate.corpora.tables import read_columns, read_table
from curate.errors import DataError
from curate.files import hash_values
from curate.privacy import local_ids
from curate.readings.database import ImportedTable, ReviewLog
from curate.readings.finding_words import offered_findings, same_as
from curate.readings.opinions import LABEL, opinions_of
from curate.readings.records import Answer, Imported, ReportCheck, Verdict, now
from curate.spreadsheet import unguarded
from curate.stages.review.journals import first_problem
from curate.stages.review.population import Population
from curate.stages.review.readings_import import import_readings
from curate.stages.review.table_rows import Row, RowParser, is_blank
from curate.store.decisions import CORRECTIONS
from curate.vocabulary import word_key
from curate.wording import listed

_COLUMNS = {
    "image_id": ["image_id", "Image Index"],
    **{name: [name] for name in ("reader", "finding", "verdict", "label", "confidence")},
    "corrected": ["corrected", "correction", "corrected_findings", "corrected_finding"],
    "note": ["note", "notes", "comment", "comments"],
    **{name: [name] for name in ("report_supports", "simulated")},
}
_MOST_LISTED = 5


def import_table(
    log: ReviewLog, population: Population, path: Path, reader: str | None, simulated: bool
) -> Imported:
    whole = read_table(path, [*(name for names in _COLUMNS.values() for name in names), *same_as(log.schema)])
    if not {"finding", "verdict"} & set(map(word_key, whole)):
        return import_readings(log, population, path, whole, reader, simulated)
    required = {name: _COLUMNS[name] for name in ("image_id", "finding", "verdict")}
    optional = {name: names for name, names in _COLUMNS.items() if name not in required}
    table = read_columns(path, required, optional)
    cells = table.reindex(columns=list(_COLUMNS), fill_value="").map(unguarded)
    cells["image_id"] = local_ids(population.dataset.folder, cells["image_id"])
    filled = cells[~cells[["verdict", "corrected"]].map(is_blank).all(axis=1)]
    if filled.empty:
        raise DataError(
            f"{path} has no verdicts. Fill its verdict column with {', '.join(get_args(Answer))}."
        )
    if reader is None and (filled["reader"] == "").all():
        raise DataError(f"{path} names no reader. Fill a `reader` column, or give the name with --reader.")
    table_id = hash_values(sorted(filled.to_numpy().tolist()), reader, simulated)
    parser = RowParser(log, population, table_id, reader, simulated)
    rows, problems = [], []
    for number, row in filled.to_dict("index").items():
        try:
            rows.append(parser.parse(number, row))
        except ValueError as error:
            problems.append(f"row {number}: {first_problem(error)}")
    rows = _without_implied_overrides(rows)
    if problems := problems or _contradictions(rows):
        more = [f"and {len(problems) - _MOST_LISTED:,} more"] * (len(problems) > _MOST_LISTED)
        listing = "\n  ".join([*problems[:_MOST_LISTED], *more])
        raise DataError(f"Nothing was imported. Correct {path} and import it again:\n  {listing}")
    # A table seen before adds nothing, even if the reader has changed their mind since.
    new = _not_yet_held(log, rows) if log.add([ImportedTable(id=table_id, at=now())]) else []
    log.add(row.verdict for row in new)
    log.add(
        ReportCheck(id=row.verdict.id, at=row.verdict.at, verdict_id=row.verdict.id, supports=row.supports)
        for row in new
        if row.supports
    )
    return Imported(
        readers=sorted({row.verdict.reader for row in rows}),
        simulated=any(row.verdict.simulated for row in rows),
        added=(added := len({row.image_reading for row in new})),
        already_present=len({row.image_reading for row in rows}) - added,
        blank=len(cells) - len(filled),
        warnings=_warnings(path, new, population),
    )


def _warnings(path: Path, rows: list[Row], population: Population) -> list[str]:
    warnings = []
    corrected = set(CORRECTIONS.read(population.dataset)[LABEL].itertuples(index=False, name=None))
    if ambiguous := corrected & {(r.verdict.image_id, r.verdict.finding) for r in rows if not r.says_label}:
        warnings.append(
            f"{path} speaks of {len(ambiguous):,} labels that have been corrected. Its verdicts were taken "
            "to be about the originals; if not, add a `label` column (present or absent) with what the "
            "reader saw, and import it again."
        )
    typed = {name for row in rows for name in row.verdict.other_findings}
    if others := typed - set(offered_findings(population.schema)):
        warnings.append(
            f"In {path}, these were taken as findings outside the dataset's: "
            f"{listed(sorted(map(repr, others)), _MOST_LISTED)}. If one is a misspelling, correct it and "
            "import the table again."
        )
    if former := {str(row.verdict.finding) for row in rows} - set(population.schema.names):
        warnings.append(
            f"{path} has verdicts on findings that the dataset no longer has: "
            f"{listed(sorted(former), _MOST_LISTED)}. They are kept, and count once a build has those again."
        )
    return warnings


def _without_implied_overrides(rows: list[Row]) -> list[Row]:
    """Let a label's own row alone speak for it, unless another row contradicts that one."""
    own = {(*row.image_reading, row.verdict.finding): row.verdict for row in rows}
    trimmed = []
    for row in rows:
        verdict = row.verdict
        if verdict.reading is not None:
            reading = {
                finding: value
                for finding, value in verdict.reading.items()
                if finding == verdict.finding
                or (other := own.get((*row.image_reading, finding))) is None
                or (other.reading is not None and other.reading[finding] != value)
            }
            labels = {finding: verdict.labels[finding] for finding in reading}
            verdict = verdict.model_copy(update={"reading": reading, "labels": labels})
        trimmed.append(replace(row, verdict=verdict))
    return trimmed


def _contradictions(rows: list[Row]) -> list[str]:
    stated: dict[tuple[bool, str, str, str], dict[object, int]] = defaultdict(dict)
    for row in rows:
        for finding in row.verdict.labels:
            value = row.verdict.answer if row.verdict.reading is None else row.verdict.reading[finding]
            stated[*row.image_reading, finding].setdefault(value, row.number)
    clashes = {
        tuple(numbers.values()): f"{reader} says different things about {finding} on {image_id}"
        for (_, reader, image_id, finding), numbers in stated.items()
        if len(numbers) > 1
    }
    return [f"rows {' and '.join(map(str, numbers))}: {clash}" for numbers, clash in clashes.items()]


def _not_yet_held(log: ReviewLog, rows: list[Row]) -> list[Row]:
    """Leave out rows that repeat the reader's standing opinion, which may be the page's richer record."""
    standing, checks, held = log.standing_verdicts(), log.report_checks(), {}
    for simulated in (False, True):
        opinions = opinions_of([verdict for verdict in standing if verdict.simulated == simulated], checks)
        held.update({(simulated, o.reader, o.image_id, o.finding): o for o in opinions.itertuples()})

    by_id = {verdict.id: verdict for verdict in standing}
    stated = {(*row.image_reading, finding) for row in rows for finding in row.verdict.labels}

    def withdraws_a_finding(row: Row, earlier: Verdict) -> bool:
        changed = [name for name, value in (earlier.reading or {}).items() if value != earlier.labels[name]]
        return not set(earlier.other_findings) <= set(row.verdict.other_findings) or any(
            (*row.image_reading, name) not in stated for name in changed
        )

    def repeats(row: Row) -> bool:
        verdict = row.verdict
        if (own := held.get((*row.image_reading, verdict.finding))) is None:
            return False
        earlier = by_id[own.id]
        if earlier.finding and (earlier.finding != verdict.finding or withdraws_a_finding(row, earlier)):
            return False
        return (
            own.answer == verdict.answer
            and verdict.note in ("", own.note.strip())
            and verdict.confidence in (None, own.confidence)
            and row.supports in (None, own.supports)
            and set(verdict.other_findings) <= set(own.other_findings)
            and all(
                (known := held.get((*row.image_reading, finding))) is not None and known.read == value
                for finding, value in (verdict.reading or {}).items()
            )
        )

    return [row for row in rows if not repeats(row)]
