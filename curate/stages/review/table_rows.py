"""What one row of a table of verdicts says. A row that cannot be understood raises `ValueError`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, get_args

from curate.corpora.words import MISSING, VALUE_WORDS, fold
from curate.files import hash_values
from curate.readings.database import ReviewLog
from curate.readings.finding_words import is_abnormal, normal_name, require_consistent, same_as, signs_of
from curate.readings.records import (
    DEFINITE,
    Answer,
    Case,
    Confidence,
    Support,
    Verdict,
    now,
    tidy_name,
)
from curate.schema import Schema
from curate.stages.review.population import Population
from curate.stages.review.sampling import queued_labels
from curate.vocabulary import MOST_LEADING, did_you_mean, word_key

_YES_OR_NO = {
    word: value for value, kind in enumerate(("negative", "positive")) for word in VALUE_WORDS[kind]
}


@dataclass(frozen=True)
class Row:
    number: int
    verdict: Verdict
    supports: Support | None
    says_label: bool

    @property
    def image_reading(self) -> tuple[bool, str, str]:
        return self.verdict.simulated, self.verdict.reader, self.verdict.image_id


def is_blank(cell: str) -> bool:
    return fold(cell) in MISSING


class RowParser:
    def __init__(
        self, log: ReviewLog, population: Population, table_id: str, reader: str | None, simulated: bool
    ) -> None:
        self._log, self._population, self._table_id = log, population, table_id
        self._reader, self._simulated = reader, simulated
        self._shown = {case.image_id: case.labels for case in log.all(Case)}
        self._schema = population.schema
        self._names, self._signs = same_as(self._schema), signs_of(self._schema)
        self._queued = queued_labels(population.dataset)

    def parse(self, number: int, cells: Mapping[str, str]) -> Row:
        image_id = self._image_id(cells["image_id"])
        # A worksheet from before a rebuild may name a finding that only the stored case still has.
        labels = self._shown.get(image_id, {})
        if image_id in self._population.rows.index:
            labels = self._population.labels_of(image_id) | labels
        finding = self._finding(cells["finding"], labels)
        if finding not in labels:
            raise ValueError(f"the corpus does not label {finding}, so there is nothing to agree with")
        answer = _choice(cells, "verdict", Answer)
        if answer is None:
            raise ValueError("corrected is filled in, but verdict is blank")
        judged = _yes_or_no(cells, "label", "present or absent")
        seen, others = self._corrected(cells["corrected"], labels)
        reading = None
        if answer in DEFINITE:
            value = (labels[finding] if judged is None else judged) ^ (answer == "disagree")
            implied = _reading(self._schema, finding, value, seen, others)
            reading = {name: implied[name] for name in labels if name in implied}
            answer = "agree" if value == labels[finding] else "disagree"
        elif seen or others:
            raise ValueError(f"corrected findings go with agree or disagree, not with {answer}")
        verdict = Verdict(
            id=hash_values(self._table_id, number)[:32],
            at=now(),
            image_id=image_id,
            reader=self._name(cells["reader"]),
            labels={name: labels[name] for name in reading or [finding]},
            finding=finding,
            answer=answer,
            reading=reading,
            other_findings=others,
            confidence=_choice(cells, "confidence", Confidence),
            note=cells["note"],
            via="table",
            queued=(image_id, finding) in self._queued,
            simulated=bool(_yes_or_no(cells, "simulated", "yes or no")) or self._simulated,
        )
        return Row(number, verdict, _choice(cells, "report_supports", Support), judged is not None)

    def _image_id(self, cell: str) -> str:
        for candidate in (cell, cell.removesuffix(PurePosixPath(cell).suffix)):
            if candidate in self._shown or candidate in self._population.rows.index:
                return candidate
            if status := self._population.ledger["status"].get(candidate):
                raise ValueError(f"the build left out {candidate!r} ({status}), so delete this row")
        example = self._population.rows.index[0]
        raise ValueError(f"image_id {cell!r} is not in the dataset, whose IDs look like {example!r}")

    def _name(self, cell: str) -> str:
        if not (cell or self._reader):
            raise ValueError("reader is blank; fill it in, or name the reader with --reader")
        return self._log.reader(tidy_name(cell or self._reader or ""))

    def _finding(self, cell: str, labels: Mapping[str, int]) -> str:
        names = self._schema.names
        name = cell if cell in labels else self._names.get(word_key(cell))
        if name is not None and (name in names or name in labels):
            return name
        choices = ", ".join(names) if len(names) <= MOST_LEADING else f"the dataset's {len(names):,}"
        raise ValueError(f"finding must be one of {choices}; got {cell!r}.{did_you_mean(cell, names)}")

    def _corrected(self, cell: str, labels: Mapping[str, int]) -> tuple[set[str], tuple[str, ...]]:
        """The findings named, as those that the corpus labels and the others."""
        words = [" ".join(word.lower().split()) for word in re.split(r"[;,|\n]", cell) if not is_blank(word)]
        named = dict.fromkeys(self._signs.get(word_key(word), word) for word in words)
        seen = {name for name in named if name in labels or name == normal_name(self._schema)}
        return seen, tuple(name for name in named if name not in seen)


def _choice(cells: Mapping[str, str], column: str, choices: Any) -> Any:
    if is_blank(cells[column]):
        return None
    if fold(cells[column]) not in get_args(choices):
        raise ValueError(f"{column} must be one of {', '.join(get_args(choices))}; got {cells[column]!r}")
    return fold(cells[column])


def _yes_or_no(cells: Mapping[str, str], column: str, permitted: str) -> int | None:
    if not is_blank(cells[column]) and fold(cells[column]) not in _YES_OR_NO:
        raise ValueError(f"{column} must be {permitted}; got {cells[column]!r}")
    return _YES_OR_NO.get(fold(cells[column]))


def _reading(
    schema: Schema, finding: str, value: int, seen: set[str], others: tuple[str, ...]
) -> dict[str, int]:
    """What a row says, with what follows: a normal image rules out the diseases, and they rule it out."""
    if finding in seen and not value:
        raise ValueError(f"the verdict says that {finding} is absent, but corrected names it")
    reading = {**dict.fromkeys(seen, 1), finding: value}
    try:
        require_consistent(schema, reading, others)
    except ValueError as error:
        raise ValueError(f"{error}; check verdict and corrected") from None
    if reading.get(normal := normal_name(schema)):
        return {**dict.fromkeys(schema.diseases, 0), **reading}
    return {normal: 0, **reading} if is_abnormal(schema, reading, others) else reading
