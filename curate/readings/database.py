"""`reviews/reviews.sqlite`: append-only, and on disk before a verdict is acknowledged.

It has its own locking, so any number of servers can add to it while another command holds the folder.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from curate.errors import DataError
from curate.evidence.review import ReviewSummary
from curate.readings import names
from curate.readings.records import (
    Case,
    Draw,
    Record,
    ReportCheck,
    Round,
    Time,
    Undo,
    Verdict,
)
from curate.store import CuratedDataset, migrate

DATABASE_FORMAT = 2
Kind = TypeVar("Kind", bound=Record)


class ImportedTable(Record):
    """A table that has been taken in, known by the hash of its rows."""

    id: str
    at: Time


_TABLES: dict[type[Record], tuple[str, str]] = {
    Round: (
        "rounds",
        """at TEXT NOT NULL, per_finding INTEGER NOT NULL, per_queue INTEGER NOT NULL,
        population TEXT NOT NULL""",
    ),
    Case: ("cases", "key TEXT NOT NULL UNIQUE, image_id TEXT NOT NULL UNIQUE, labels TEXT NOT NULL"),
    Draw: (
        "draws",
        """image_id TEXT NOT NULL REFERENCES cases (image_id), sample TEXT NOT NULL, finding TEXT NOT NULL,
        given INTEGER NOT NULL, stratum_size INTEGER NOT NULL, UNIQUE (image_id, sample, finding)""",
    ),
    Verdict: (
        "verdicts",
        """id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, image_id TEXT NOT NULL, reader TEXT NOT NULL,
        labels TEXT NOT NULL, finding TEXT, answer TEXT NOT NULL, reading TEXT, other_findings TEXT NOT NULL,
        confidence TEXT, note TEXT NOT NULL, width INTEGER, height INTEGER, full_resolution INTEGER,
        seconds REAL, after_report INTEGER NOT NULL, via TEXT NOT NULL, queued INTEGER NOT NULL,
        simulated INTEGER NOT NULL""",
    ),
    Undo: (
        "undos",
        "id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, verdict_id TEXT NOT NULL REFERENCES verdicts (id)",
    ),
    ReportCheck: (
        "report_checks",
        """id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, verdict_id TEXT NOT NULL REFERENCES verdicts (id),
        supports TEXT NOT NULL""",
    ),
    ImportedTable: ("imported_tables", "id TEXT NOT NULL UNIQUE, at TEXT NOT NULL"),
}
_JSON_COLUMNS = ("labels", "reading", "other_findings")
_SECONDS_TO_WAIT_FOR_A_WRITER = 60
_NOT_THE_FILES_FAULT = ("BUSY", "LOCKED", "FULL", "READONLY", "CANTOPEN", "IOERR", "PERM")
_WITNESS_TEXT = (
    "reviews.sqlite holds readers' verdicts, which cannot be made again: back it up.\n"
    "While this note is here, curate stops if that file is lost.\n"
)


class _Damage(Exception):
    """What is wrong with the file, in a few words."""


class ReviewLog:
    """One transaction on a dataset's reviews. Records may name findings that `schema` no longer has."""

    def __init__(self, connection: sqlite3.Connection, dataset: CuratedDataset) -> None:
        self._connection, self.schema = connection, dataset.schema
        self.names = names.Names(connection, dataset)

    def all(self, kind: type[Kind], **equal_to: object) -> list[Kind]:
        """The records of one kind, in the order in which they arrived."""
        columns = list(kind.model_fields)
        condition = " AND ".join(f"{column} = :{column}" for column in equal_to) or "1"
        query = f"SELECT {', '.join(columns)} FROM {_TABLES[kind][0]} WHERE {condition} ORDER BY position"
        rows = self._connection.execute(query, equal_to).fetchall()
        try:
            return [kind(**dict(zip(columns, map(self._decode, columns, row), strict=True))) for row in rows]
        except (ValueError, TypeError, KeyError) as error:
            raise _Damage(f"one of its {_TABLES[kind][0]} cannot be read") from error

    def add(self, records: Iterable[Record]) -> int:
        """Store the records that are not here yet, and return how many those were."""
        added = 0
        for record in records:
            values = {column: self._encode(column, value) for column, value in record}
            added += self._connection.execute(
                f"INSERT INTO {_TABLES[type(record)][0]} ({', '.join(values)}) "
                f"VALUES ({', '.join(f':{column}' for column in values)}) ON CONFLICT DO NOTHING",
                values,
            ).rowcount
        return added

    def reader(self, name: str) -> str:
        """A reader's name as it was first spelt, so that "dr lee" never seconds "Dr Lee"."""
        return self._spellings.setdefault(name.casefold(), name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        readers = self._connection.execute("SELECT DISTINCT reader FROM verdicts")
        return {name.casefold(): name for (name,) in readers}

    def standing_verdicts(self) -> list[Verdict]:
        undone = {undo.verdict_id for undo in self.all(Undo)}
        return [verdict for verdict in in_order_given(self.all(Verdict)) if verdict.id not in undone]

    def report_checks(self) -> list[ReportCheck]:
        return sorted(self.all(ReportCheck), key=_time)

    def _encode(self, column: str, value: Any) -> Any:
        if column == "image_id":
            return self.names.name(value)
        is_json = column in _JSON_COLUMNS and value is not None
        return json.dumps(value, ensure_ascii=False) if is_json else value

    def _decode(self, column: str, value: Any) -> Any:
        if column == "image_id":
            return self.names.image_id(value)
        return json.loads(value) if column in _JSON_COLUMNS and value is not None else value


def in_order_given(verdicts: list[Verdict]) -> list[Verdict]:
    """A pack's files arrive in any order, so where one speaks of a case, the reader's clock decides.

    All other verdicts keep the order in which they arrived.
    """
    places = defaultdict(list)
    for place, verdict in enumerate(verdicts):
        if verdict.finding is None:
            places[verdict.reader, verdict.simulated, verdict.image_id].append(place)
    ordered = list(verdicts)
    for same_case in places.values():
        given = [verdicts[place] for place in same_case]
        if any(verdict.via == "pack" for verdict in given):
            for place, verdict in zip(same_case, sorted(given, key=_time), strict=True):
                ordered[place] = verdict
    return ordered


def _time(entry: Verdict | ReportCheck) -> str:
    # Without the Z, whole seconds sort before their fractions.
    return entry.at.removesuffix("Z")


@contextmanager
def open_log(dataset: CuratedDataset, *, write: bool = False) -> Iterator[ReviewLog]:
    """Yield a transaction, committed if the block ends without an error. Reading creates no file."""
    path, witness = dataset.layout.verdicts, dataset.layout.verdicts_note
    # Learnt before the transaction starts, so that another writer's work cannot look like a loss.
    expected = max(_verdicts_summarised(dataset), int(witness.exists()))
    if write:
        path.parent.mkdir(exist_ok=True)
    try:
        if expected and not (path.exists() and path.stat().st_size):
            raise _Damage("it is empty" if path.exists() else "it is missing")
        with closing(_connect(path, write)) as connection:
            with connection:
                if (held := _count(connection)) < expected:
                    raise _Damage(f"it holds {held:,} verdicts, and once held at least {expected:,}")
                yield (log := ReviewLog(connection, dataset))
                if write:
                    log.names.store_hashes()
                held = _count(connection)
            if write and held and not witness.exists():
                with suppress(OSError):  # The verdict is stored, and must not be reported as lost.
                    witness.write_text(_WITNESS_TEXT, "utf-8")
    except (sqlite3.DatabaseError, _Damage) as error:
        if any(cause in getattr(error, "sqlite_errorname", "") for cause in _NOT_THE_FILES_FAULT):
            raise DataError(
                f"{path} could not be used ({error}). Check that its disk has space and can be written to, "
                "and that no other program has it open; earlier verdicts are kept."
            ) from error
        traces = [path, witness, dataset.layout.evidence / ReviewSummary.stage]
        raise DataError(
            f"{path} is damaged or lost ({error}); curate changed nothing. Restore it from a copy. Without "
            "one, move these out of the dataset, then import any tables of verdicts again: "
            + ", ".join(str(trace) for trace in traces if trace.exists())
        ) from error


def _verdicts_summarised(dataset: CuratedDataset) -> int:
    # Damaged evidence is renewed from the verdicts, so it must not stand between curate and them.
    with suppress(DataError, ValueError, OSError):
        if evidence := dataset.evidence(ReviewSummary):
            return evidence.summary.verdicts
    return 0


def _count(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count(*) FROM verdicts").fetchone()[0])


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    stored = write or path.exists()
    connection = sqlite3.connect(
        path if stored else ":memory:", timeout=_SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None
    )
    try:
        # The rollback journal keeps all in one file that can be copied; EXTRA also syncs its removal.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        migrate.require_known_format(path, version, DATABASE_FORMAT, "restore it from a copy")
        if stored and path.stat().st_size:
            _require_whole(connection, path)
        if version == 0:
            _create_tables(connection)
        elif version < DATABASE_FORMAT:
            migrate.review_tables(connection, names.TABLE, write=write)
        if version < DATABASE_FORMAT and (write or version == 0):
            connection.execute(f"PRAGMA user_version = {DATABASE_FORMAT}")
    except BaseException as error:
        connection.close()
        if isinstance(error, UnicodeDecodeError):  # SQLite's complaint quotes the damaged bytes.
            raise _Damage("its tables cannot be read") from error
        raise
    return connection


def _require_whole(connection: sqlite3.Connection, path: Path) -> None:
    # SQLite fills a last page that is cut short with zeros, and says nothing.
    (page_size,) = connection.execute("PRAGMA page_size").fetchone()
    if path.stat().st_size % page_size:
        raise _Damage("it is cut short")
    if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise _Damage("it fails SQLite's integrity check")
    strays = """SELECT 1 FROM verdicts
        WHERE finding IS NULL AND via != 'table' AND image_id NOT IN (SELECT image_id FROM cases)"""
    if connection.execute("PRAGMA user_version").fetchone()[0] and (
        connection.execute("PRAGMA foreign_key_check").fetchone() or connection.execute(strays).fetchone()
    ):
        raise _Damage("its tables contradict each other")


def _create_tables(connection: sqlite3.Connection) -> None:
    for name, columns in _TABLES.values():
        connection.execute(f"CREATE TABLE {name} (position INTEGER PRIMARY KEY, {columns})")
        for change in ("update", "delete"):
            connection.execute(
                f"CREATE TRIGGER {name}_refuse_{change} BEFORE {change} ON {name} "
                "BEGIN SELECT RAISE(ABORT, 'reviews are append-only'); END"
            )
    connection.execute(f"CREATE TABLE {names.TABLE}")
