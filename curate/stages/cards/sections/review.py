"""What readers made of the labels, which of their corrections were applied, and the paper's own review."""

from collections.abc import Sequence

from curate.evidence.review import (
    ALL,
    Agreement,
    Change,
    CorrectedFinding,
    ErrorRate,
    HitRate,
    ReviewSummary,
    StoredCorrections,
)
from curate.resources.reference import CITATION, published_table
from curate.schema import Schema
from curate.stages.cards.markdown import BLANK, count, listed, percent
from curate.stages.cards.rules import Said, Use, caution
from curate.stages.cards.section import Section, Values
from curate.vocabulary import paper_schema
from curate.wording import counted

_WORRYING_ERROR_RATE = 0.25
_MOST_READER_COLUMNS = 4
_ORIGINS = {"random": "the random sample", "queue": "queues of doubts", "other": "images chosen elsewhere"}
_PAPER_CORPORA = {"mimic-cxr": "MIMIC-CXR", "chexpert": "CheXpert"}
_MOST_NAMED = 5
Cells = Sequence[object]


class Review(Section):
    review: ReviewSummary | None = None
    applied: StoredCorrections | None = None

    def gather(self) -> Values | None:
        step = "summary DATASET" if self.dataset.evidence(ReviewSummary) else "serve DATASET --reader NAME"
        evidence = self.evidence(ReviewSummary, "Readers' review", f"curate review {step}", needs_images=True)
        schema, published = self.schema, _published(self.manifest.name, self.schema)
        if evidence is None:
            return (
                {"review": None, "published": published}
                if published and published["of_this_corpus"]
                else None
            )
        self.review = review = evidence.summary
        rates = {}
        for row in review.error_rates:
            rates[row.finding] = [_title(schema, row.finding), row.positives, row.judged, _share(row)]
            text = _share(row) + " (simulated)" * review.simulated
            about = None if row.finding == ALL else row.finding
            self.fact("label quality", "Positives that readers reject", text, finding=about)
        pairs = [row for row in review.between_readers if (row.sample, row.finding) == ("random", ALL)]
        error_rates, other_error_rates = self.shown_and_folded(rates)
        is_built_in = review.corrections_sha256 == self.manifest.corrections_sha256
        if is_built_in and review.corrections.labels and review.corrections.built_in:
            self.applied = review.corrections
        return {
            "review": review,
            "published": published,
            "reduced": sum(reader.reduced_images for reader in review.readers),
            "error_rates": error_rates,
            "other_error_rates": other_error_rates,
            "unjudged": len(set(self.census.findings) - set(rates)),
            "pairs": pairs if len(review.readers) <= _MOST_READER_COLUMNS else [],
            "agreement": _agreement(review.agreement, schema),
            "outside": _agreement(review.agreement_outside_sample, schema),
            "queues": _queues(review, schema),
            "changes": _changes(review.changes, schema),
            "estimated": list(map(self._changed, review.corrections.estimated)) if is_built_in else [],
            "corrections": self.applied,
            "uncorrected": self.manifest.corrections_sha256 is None,
            **(self._corrections(self.applied) if self.applied else {}),
        }

    @caution(
        "In a review's random sample, the 95% interval of a finding's error rate lies above "
        f"{_WORRYING_ERROR_RATE:.0%}. Simulated verdicts never raise it.",
        "`curate review apply` corrects those that were read; `curate prune --labels N` drops doubted rows "
        "from train.",
        rules_out=(Use.TESTING, Use.ACCURACY),
        casts_doubt=True,
    )
    def readers_reject_labels(self) -> Said:
        rates = self.review.error_rates if self.review and not self.review.simulated else []
        if worst := [row for row in rates if row.finding != ALL and (row.low or 0) > _WORRYING_ERROR_RATE]:
            if len(worst) > _MOST_NAMED + 1:
                worst.sort(key=lambda row: -(row.rate or 0))
            shares = listed(
                (f"{percent(row.rate, 0)} for {self.title(row.finding)}" for row in worst), _MOST_NAMED
            )
            said = (
                f"Readers rejected many sampled positives: {shares}. Scores on these labels are unreliable."
            )
            yield said, [row.finding for row in worst]

    @caution(
        "Corrections that a queue of doubts led to were applied to validation or test.",
        "Run `curate review apply` again without `--all-splits`.",
        rules_out=(Use.TESTING,),
    )
    def queue_corrections_in_test(self) -> Said:
        if self.applied and (queued := self.applied.queued_outside_train):
            yield (
                f"Validation and test have {counted(queued, 'correction')} to labels that were read because "
                "a model doubted them. That inflates the scores of similar models."
            )

    def _changed(self, row: CorrectedFinding) -> Cells:
        return [self.title(row.finding), row.added, row.removed, row.train, row.validation, row.test]

    def _corrections(self, applied: StoredCorrections) -> Values:
        shown, folded = self.shown_and_folded({row.finding: self._changed(row) for row in applied.by_finding})
        counts = applied.by_sample
        origins = [
            f"{counts[sample]:,} from {words}" for sample, words in _ORIGINS.items() if sample in counts
        ]
        return {"origins": origins, "correction_rows": shown, "other_correction_rows": folded}


def _agreement(rows: list[Agreement], schema: Schema) -> Values | None:
    """A column for each reader, as in the paper, or a long table where they would not fit."""
    if not rows:
        return None
    cells = {(row.reader, row.finding): f"{row.agreed}/{row.judged}: {_share(row)}" for row in rows}
    readers = list(dict.fromkeys(row.reader for row in rows))
    if len(readers) > _MOST_READER_COLUMNS:
        long = [[reader, _title(schema, name, "Total"), cell] for (reader, name), cell in cells.items()]
        return {"header": ["Reader", "Finding", "Agreed"], "rows": long, "text_columns": 2}
    wide = [
        [_title(schema, name, "Total"), *(cells.get((reader, name)) for reader in readers)]
        for name in (*schema.names, ALL)
        if any(row.finding == name for row in rows)
    ]
    return {"header": ["Finding", *readers], "rows": wide, "text_columns": 1}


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


def _published(recipe: str, schema: Schema) -> Values | None:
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
    header = ["Finding", *(f"{_PAPER_CORPORA[corpus]}, expert {expert}" for corpus, expert in wide.columns)]
    rows = [
        [_title(paper, name, "Total"), *(percent(share, 1 if name == ALL else 0) for share in wide.loc[name])]
        for name in (*names, *total)
    ]
    return {
        "of_this_corpus": of_this_corpus,
        "source": f"{CITATION}, Table 7",
        "header": header,
        "rows": rows,
    }


def _title(schema: Schema, name: str, total: str = "All") -> str:
    return total if name == ALL else schema.title(name)


def _share(row: Agreement | ErrorRate | HitRate) -> str:
    if row.rate is None:
        return BLANK
    return f"{percent(row.rate, 0)} ({percent(row.low, 0)} to {percent(row.high, 0)})"
