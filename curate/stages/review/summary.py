"""What a review shows. Error rates come from the random sample alone; the queues give hit rates."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TypeVar

import pandas as pd

from curate.evidence.review import (
    ALL,
    Agreement,
    Change,
    Direction,
    ErrorRate,
    HitRate,
    Rate,
    Reader,
    ReaderPair,
    ReportSides,
    ReviewSummary,
    StoredCorrections,
)
from curate.measure.agreement import cohen_kappa, fleiss_kappa, share_by_patient, stratified_proportion
from curate.readings.finding_words import offered_findings
from curate.readings.opinions import LABEL, OTHER, QUEUE, Review, review_of
from curate.readings.records import RANDOM
from curate.schema import Schema
from curate.stages.review.corrections import count_corrections
from curate.stages.review.population import Population
from curate.store import CuratedDataset
from curate.store.decisions import CORRECTIONS

_DIRECTIONS: dict[int, Direction] = {1: "doubtful_positive", 0: "possibly_missed"}
Named = TypeVar("Named", Reader, Agreement, ReaderPair)
Changes = Counter[tuple[str | None, str | None]]
# The fields of a `Rate`, to build one with.
Estimate = dict[str, Any]


def file_summary(dataset: CuratedDataset) -> ReviewSummary:
    """Summarise the review and, once there is anything to tell, file that for the card."""
    summary = summarise(review_of(dataset), Population(dataset))
    if summary.verdicts or summary.corrections.estimated or dataset.evidence(ReviewSummary):
        dataset.file_evidence(anonymous(summary, dataset.schema), depends_on=["labels"])
    return summary


def summarise(review: Review, population: Population) -> ReviewSummary:
    dataset, draws, names = population.dataset, review.draws, population.schema.names
    random = review.on(RANDOM)
    sizes = draws[draws["sample"] == RANDOM].groupby("finding")["stratum_size"].last()
    CORRECTIONS.require_intact(dataset)
    corrections = count_corrections(CORRECTIONS.read(dataset), population)
    return ReviewSummary(
        simulated=review.simulated,
        simulated_left_out=review.simulated_left_out,
        verdicts=review.opinions["id"].nunique(),
        images_drawn=draws["image_id"].nunique(),
        images_read=review.opinions["image_id"].nunique(),
        dataset_changed=any(round_.population != population.digest for round_ in review.rounds),
        readers=[_reader(review, name, random, sizes) for name in review.readers],
        agreement=list(_agreement(review, random, population)),
        error_rates=_error_rates(random, sizes, names),
        queues=list(_hit_rates(review, population)),
        agreement_outside_sample=list(_agreement(review, review.on(OTHER), population)),
        between_readers=list(_between_readers(review, population)),
        fleiss_kappa=_fleiss(random) if len(review.readers) > 2 else None,
        changes=_change_rows(_changes(review.opinions), names),
        reports=_report_checks(review.opinions),
        corrections=StoredCorrections(**dict(corrections), built_in=CORRECTIONS.is_built_in(dataset)),
        corrections_sha256=dataset.manifest.corrections_sha256,
        former_findings=review.former_findings,
    )


def anonymous(summary: ReviewSummary, schema: Schema) -> ReviewSummary:
    """The summary as a card may publish it: readers by number, and none of the words that they typed."""
    alias = {row.reader: f"Reader {number}" for number, row in enumerate(summary.readers, 1)}

    def numbered(row: Named) -> Named:
        return row.model_copy(update={key: alias[name] for key, name in row if key.endswith("reader")})

    known = {None, *schema.names, *offered_findings(schema)}
    changes: Changes = Counter()
    for change in summary.changes:
        changes[change.old, change.new if change.new in known else OTHER] += change.count
    named = ("readers", "agreement", "agreement_outside_sample", "between_readers")
    tables = {name: list(map(numbered, getattr(summary, name))) for name in named}
    return summary.model_copy(update={**tables, "changes": _change_rows(changes, schema.names)})


def _rate(hits: pd.Series, rows: pd.DataFrame, population: Population) -> Estimate:
    return _estimate(*share_by_patient(hits, population.patients_of(rows["image_id"])))


def _estimate(rate: float, low: float, high: float) -> Estimate:
    return {"rate": _number(rate), "low": _number(low), "high": _number(high)}


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _by_finding(table: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each finding that has rows, in the schema's order, and then all of them together."""
    groups = dict(iter(table.groupby("finding")))
    yield from ((name, groups[name]) for name in names if name in groups)
    if len(table):
        yield ALL, table


def _per_label(opinions: pd.DataFrame) -> pd.DataFrame:
    """Average over readers first: a second reader of the same image is not a second image."""
    return opinions.dropna(subset="wrong").groupby(LABEL, as_index=False)["wrong"].mean()


def _weighted(labels: pd.DataFrame, sizes: pd.Series) -> Estimate:
    strata = labels.groupby("finding")["wrong"].agg(["sum", "count"])
    return _estimate(*stratified_proportion(strata["sum"], strata["count"], sizes[strata.index]))


def _reader(review: Review, name: str, random: pd.DataFrame, sizes: pd.Series) -> Reader:
    verdicts = review.opinions[review.opinions["reader"] == name].drop_duplicates("id")
    return Reader(
        reader=name,
        images=verdicts["image_id"].nunique(),
        reduced_images=int(verdicts["full_resolution"].eq(False).sum()),
        median_seconds=_number(verdicts["seconds"].median()),
        error_rate=Rate(**_weighted(_per_label(random[random["reader"] == name]), sizes)),
    )


def _agreement(review: Review, opinions: pd.DataFrame, population: Population) -> Iterator[Agreement]:
    """The paper's Table 7. Its total is unweighted, so this one is too."""
    for reader in review.readers:
        for finding, rows in _by_finding(opinions[opinions["reader"] == reader], population.schema.names):
            answers = Counter(rows["answer"])
            judged = rows[rows["answer"].isin(["agree", "disagree"])]
            yield Agreement(
                reader=reader,
                finding=finding,
                agreed=answers["agree"],
                judged=len(judged),
                unsure=answers["unsure"],
                unreadable=answers["unreadable"],
                **_rate(judged["answer"] == "agree", judged, population),
            )


def _error_rates(random: pd.DataFrame, sizes: pd.Series, names: Sequence[str]) -> list[ErrorRate]:
    """The share of positive labels that a reader rejects."""
    return [
        ErrorRate(
            finding=finding,
            positives=int(sizes[labels["finding"].unique()].sum()),
            judged=len(labels),
            **_weighted(labels, sizes),
        )
        for finding, labels in _by_finding(_per_label(random), names)
    ]


def _hit_rates(review: Review, population: Population) -> Iterator[HitRate]:
    names = population.schema.names
    queued = review.queued.merge(_per_label(review.asked), on=LABEL)
    for queue, from_queue in queued.groupby("sample"):
        for given, direction in _DIRECTIONS.items():
            for finding, labels in _by_finding(from_queue[from_queue["given"] == given], names):
                yield HitRate(
                    queue=queue,
                    direction=direction,
                    finding=finding,
                    judged=len(labels),
                    **_rate(labels["wrong"], labels, population),
                )


def _between_readers(review: Review, population: Population) -> Iterator[ReaderPair]:
    for sample in (RANDOM, QUEUE, OTHER):
        votes = review.on(sample).pivot(index=LABEL, columns="reader", values="wrong")
        for first, second in combinations([name for name in review.readers if name in votes], 2):
            both = votes[[first, second]].dropna().set_axis(["first", "second"], axis=1).reset_index()
            for finding, labels in _by_finding(both, population.schema.names):
                differed = labels["first"] != labels["second"]
                yield ReaderPair(
                    sample=sample,
                    reader=first,
                    other_reader=second,
                    finding=finding,
                    differed=int(differed.sum()),
                    judged=len(labels),
                    **_rate(differed, labels, population),
                    kappa=_number(cohen_kappa(labels["first"], labels["second"])),
                )


def _fleiss(random: pd.DataFrame) -> float | None:
    votes = random.groupby(LABEL)["wrong"].agg(["sum", "count"])
    return _number(fleiss_kappa(votes.assign(count=votes["count"] - votes["sum"])))


def _changes(opinions: pd.DataFrame) -> Changes:
    changes: Changes = Counter()
    changed = opinions[(opinions["wrong"] == 1) | (opinions["other_findings"].map(len) > 0)]
    for _, rows in changed.groupby(["reader", "image_id"]):
        wrong = rows[rows["wrong"] == 1]
        removed = wrong.loc[wrong["given"] == 1, "finding"].tolist()
        others = sorted(set().union(*rows["other_findings"]))
        added = wrong.loc[wrong["given"] == 0, "finding"].tolist() + others
        changes.update((old, new) for old in removed or [None] for new in added or [None])
    return changes


def _change_rows(changes: Changes, names: Sequence[str]) -> list[Change]:
    order = [*names, None]
    pairs = sorted(changes, key=lambda pair: (order.index(pair[0]), -changes[pair], pair[1] or ""))
    return [Change(old=old, new=new, count=changes[old, new]) for old, new in pairs]


def _report_checks(opinions: pd.DataFrame) -> ReportSides:
    verdicts = opinions.drop_duplicates("id")
    disagreed = Counter(verdicts.loc[verdicts["case_answer"] == "disagree", "supports"].dropna())
    agreed = verdicts.loc[verdicts["case_answer"] == "agree", "supports"].dropna()
    neither = int((agreed == "neither").sum())
    return ReportSides(
        after_disagreeing={side: disagreed[side] for side in ("reader", "dataset", "neither")},
        after_agreeing={"both": len(agreed) - neither, "neither": neither},
        given_after_report=int(verdicts["after_report"].sum()),
    )
