"""What readers made of the labels, which of their corrections were applied, and the paper's own review."""

from collections.abc import Sequence
from dataclasses import dataclass

from curate.evidence.review import ALL, Agreement, Change, CorrectedFinding, ErrorRate, HitRate, ReviewSummary
from curate.resources.reference import CITATION, published_table
from curate.schema import Schema
from curate.stages.cards.markdown import BLANK, count, listed, percent
from curate.stages.cards.section import Section, Use, caution
from curate.vocabulary import paper_schema

REJECTED = caution(
    "readers-reject-labels",
    "In a review's random sample, the 95% interval of a finding's error rate lies above 25%. "
    "Simulated verdicts never raise it.",
    "`curate review apply` corrects those that were read; `curate prune --labels N` drops doubted rows "
    "from train.",
    rules_out=(Use.TESTING, Use.ACCURACY),
    casts_doubt=True,
)
FLATTERED = caution(
    "queue-corrections-in-test",
    "Corrections that a queue of doubts led to were applied to validation or test.",
    "Run `curate review apply` again without `--all-splits`.",
    rules_out=(Use.TESTING,),
)
_WORRYING_ERROR_RATE = 0.25
_MOST_READER_COLUMNS = 4
_ORIGINS = {"random": "the random sample", "queue": "queues of doubts", "other": "images chosen elsewhere"}
_PAPER_CORPORA = {"mimic-cxr": "MIMIC-CXR", "chexpert": "CheXpert"}
_MOST_NAMED = 5
Cells = Sequence[object]


@dataclass(frozen=True)
class AgreementTable:
    header: list[str]
    rows: Sequence[Cells]
    text_columns: int


@dataclass(frozen=True)
class PublishedTable:
    of_this_corpus: bool
    source: str
    header: list[str]
    rows: Sequence[Cells]


def gather(section: Section) -> dict[str, object] | None:
    command = "curate review serve DATASET --reader NAME"
    if section.dataset.evidence(ReviewSummary):
        command = "curate review summary DATASET"
    evidence = section.evidence(ReviewSummary, "Readers' review", command, needs_images=True)
    schema = section.schema
    published = _published(section.dataset.manifest.name, schema)
    if evidence is None:
        return {"review": None, "published": published} if published and published.of_this_corpus else None
    review = evidence.summary
    _offer_findings(section, review)
    pairs = [row for row in review.between_readers if (row.sample, row.finding) == ("random", ALL)]
    error_rates, other_error_rates = _leading_and_rest(
        section,
        {
            row.finding: [_title(schema, row.finding), row.positives, row.judged, _share(row)]
            for row in review.error_rates
        },
    )
    return {
        "review": review,
        "published": published,
        "normal": schema.normal and schema.title(schema.normal),
        "reduced": sum(reader.reduced_images for reader in review.readers),
        "error_rates": error_rates,
        "other_error_rates": other_error_rates,
        "unjudged": len(set(section.census.findings) - {row.finding for row in review.error_rates}),
        "pairs": pairs if len(review.readers) <= _MOST_READER_COLUMNS else [],
        "agreement": _agreement(review.agreement, schema),
        "outside": _agreement(review.agreement_outside_sample, schema),
        "queues": _queues(review, schema),
        "changes": _changes(review.changes, schema),
        "estimated": _estimated(section, review),
        **_corrections(section, review),
    }


def _leading_and_rest(section: Section, rows: dict[str, Cells]) -> tuple[list[Cells], list[Cells]]:
    shown = {*section.leading, ALL}
    return [rows[name] for name in rows if name in shown], [rows[name] for name in rows if name not in shown]


def _offer_findings(section: Section, review: ReviewSummary) -> None:
    marking = " (simulated)" if review.simulated else ""
    for row in review.error_rates:
        about = None if row.finding == ALL else row.finding
        section.fact("label quality", "Positives that readers reject", _share(row) + marking, finding=about)
    worst = [
        row for row in review.error_rates if row.finding != ALL and (row.low or 0) > _WORRYING_ERROR_RATE
    ]
    if worst and not review.simulated:
        if len(worst) > _MOST_NAMED + 1:
            worst.sort(key=lambda row: -(row.rate or 0))
        shares = (f"{percent(row.rate, 0)} for {section.schema.title(row.finding)}" for row in worst)
        section.warn(
            REJECTED,
            f"Readers rejected many sampled positives: {listed(shares, most=_MOST_NAMED)}. Scores on these "
            "labels are unreliable.",
            [row.finding for row in worst],
        )


def _estimated(section: Section, review: ReviewSummary) -> list[Cells]:
    if review.corrections_sha256 != section.dataset.manifest.corrections_sha256:
        return []
    return [_changed(section, row) for row in review.corrections.estimated]


def _changed(section: Section, row: CorrectedFinding) -> Cells:
    return [section.schema.title(row.finding), row.added, row.removed, row.train, row.validation, row.test]


def _corrections(section: Section, review: ReviewSummary) -> dict[str, object]:
    built_with, applied = section.dataset.manifest.corrections_sha256, review.corrections
    if not (applied.labels and applied.built_in and review.corrections_sha256 == built_with):
        return {"corrections": None, "uncorrected": built_with is None}
    if flattering := applied.queued_outside_train:
        section.warn(
            FLATTERED,
            f"A queue of doubts chose {count(flattering)} of the corrections to validation and test, which "
            "flatters models like the one behind it.",
        )
    rows, other_rows = _leading_and_rest(
        section, {row.finding: _changed(section, row) for row in applied.by_finding}
    )
    return {
        "corrections": applied,
        "origins": [
            f"{count(applied.by_sample[sample])} from {words}"
            for sample, words in _ORIGINS.items()
            if sample in applied.by_sample
        ],
        "correction_rows": rows,
        "other_correction_rows": other_rows,
    }


def _agreement(rows: list[Agreement], schema: Schema) -> AgreementTable | None:
    """A column for each reader, as in the paper, or a long table where they would not fit."""
    if not rows:
        return None
    cells = {(row.reader, row.finding): f"{row.agreed}/{row.judged}: {_share(row)}" for row in rows}
    readers = list(dict.fromkeys(row.reader for row in rows))
    if len(readers) > _MOST_READER_COLUMNS:
        long = [[reader, _title(schema, name, "Total"), cell] for (reader, name), cell in cells.items()]
        return AgreementTable(["Reader", "Finding", "Agreed"], long, text_columns=2)
    wide = [
        [_title(schema, name, "Total"), *(cells.get((reader, name)) for reader in readers)]
        for name in (*schema.names, ALL)
        if any(row.finding == name for row in rows)
    ]
    return AgreementTable(["Finding", *readers], wide, text_columns=1)


def _queues(review: ReviewSummary, schema: Schema) -> list[Cells]:
    at_random = {row.finding: row.rate for row in review.error_rates if row.finding != ALL}
    return [
        [
            *(row.queue, row.direction.replace("_", " "), _title(schema, row.finding)),
            *(row.judged, _share(row)),
            percent(at_random.get(row.finding), 0) if row.direction == "doubtful_positive" else None,
        ]
        for row in review.queues
    ]


def _changes(changes: list[Change], schema: Schema) -> list[Cells]:
    targets: dict[str | None, list[str]] = {}
    for change in changes:
        name = "nothing in its place" if change.new is None else schema.title(change.new)
        targets.setdefault(change.old, []).append(f"{name} ({count(change.count)})")
    return [[schema.title(old or "Added to the labels"), ", ".join(new)] for old, new in targets.items()]


def _published(recipe: str, schema: Schema) -> PublishedTable | None:
    """The paper's rows for the findings that the dataset has, if a disease is among them."""
    paper = paper_schema()
    if set(paper.diseases).isdisjoint(schema.names):
        return None
    names = [name for name in paper.names if name in schema.names]
    total = [ALL] if len(names) == len(paper.names) else []
    table = published_table(7)
    of_this_corpus = recipe in _PAPER_CORPORA
    if of_this_corpus:
        table = table[table["dataset"] == recipe]
    wide = table.pivot(index="finding", columns=["dataset", "expert"], values="agreement")
    return PublishedTable(
        of_this_corpus,
        f"{CITATION}, Table 7",
        ["Finding", *(f"{_PAPER_CORPORA[corpus]}, expert {expert}" for corpus, expert in wide.columns)],
        [
            [
                _title(paper, name, "Total"),
                *(percent(share, 1 if name == ALL else 0) for share in wide.loc[name]),
            ]
            for name in (*names, *total)
        ],
    )


def _title(schema: Schema, name: str, total: str = "All") -> str:
    return total if name == ALL else schema.title(name)


def _share(row: Agreement | ErrorRate | HitRate) -> str:
    if row.rate is None:
        return BLANK
    return f"{percent(row.rate, 0)} ({percent(row.low, 0)} to {percent(row.high, 0)})"
