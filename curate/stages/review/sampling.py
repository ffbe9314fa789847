"""Drawing the cases: a random sample of each finding's positives, and the top of the queues of doubts."""

import hashlib
import heapq
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from curate.errors import DataError, UsageError
from curate.evidence.audit import AuditSummary
from curate.evidence.base import Summary
from curate.evidence.reports import ReportsSummary
from curate.readings.database import open_log
from curate.readings.records import AUDIT, RANDOM, REPORTS, UNIFORM, Case, Draw, Round, now
from curate.stages.review.next_films import NextFilms
from curate.stages.review.population import Population
from curate.store import CuratedDataset
from curate.vocabulary import MOST_LEADING

DEFAULT_PER_FINDING = 20
DEFAULT_PER_QUEUE = 5
# Findings share this many doubts of each queue and direction by default, once they are more than six.
_DOUBTS_SHARED = 30
_QUEUES: dict[str, tuple[type[Summary], str, str]] = {
    AUDIT: (AuditSummary, "labels", "curate audit"),
    REPORTS: (ReportsSummary, "contradictions", "curate reports check"),
}


@dataclass(frozen=True)
class Sample:
    """The cases whose image, and a finding that they were drawn for, the dataset has. In reading order."""

    cases: list[Case]
    draws: list[Draw]
    notices: list[str]

    def counts(self) -> dict[str, int]:
        image_ids = {case.image_id for case in self.cases}
        random = image_ids & {draw.image_id for draw in self.draws if draw.sample in (RANDOM, UNIFORM)}
        return {"images": len(image_ids), "random": len(random), "queued": len(image_ids - random)}


def draw_sample(
    population: Population,
    per_finding: int | None = None,
    per_queue: int | None = None,
    next_films: NextFilms | None = None,
) -> Sample:
    """Bring each stratum and queue up to its size, by default the size last asked for. Nothing is undrawn."""
    for option, size in (("--per-finding", per_finding), ("--per-queue", per_queue)):
        if size is not None and size < 0:
            raise UsageError(f"{option} must be 0 or more; got {size}.")
    dataset = population.dataset
    queues, queue_notices = _current_queues(population)
    with open_log(dataset, write=True) as log:
        rounds, earlier = log.all(Round), log.all(Draw)
        last = rounds[-1] if rounds else None
        if per_finding is None:
            per_finding = last.per_finding if last else 0 if next_films else DEFAULT_PER_FINDING
        if per_queue is None:
            share = _DOUBTS_SHARED // max(1, len(population.focus))
            per_queue = last.per_queue if last else 0 if next_films else min(DEFAULT_PER_QUEUE, share)
        new = [*_random_draws(population, per_finding, earlier), *_queue_draws(queues, per_queue, earlier)]
        if next_films:
            new += next_films.draws([*earlier, *new], _lottery(dataset, UNIFORM))
        log.add(
            Case(key=secrets.token_hex(8), image_id=draw.image_id, labels=population.labels_of(draw.image_id))
            for draw in new
        )
        log.add(new)
        if new or not last or (per_finding, per_queue) != (last.per_finding, last.per_queue):
            digest = population.digest
            log.add([Round(at=now(), per_finding=per_finding, per_queue=per_queue, population=digest)])
        draws = [draw for draw in (*earlier, *new) if draw.finding in population.labels]
        wanted = {draw.image_id for draw in draws if draw.image_id in population.rows.index}
        cases = [
            case.model_copy(update={"labels": population.restated(case.image_id, case.labels)})
            for case in log.all(Case)
            if case.image_id in wanted
        ]
        if not cases:
            raise DataError(
                f"{dataset.folder} has no labels to review at these sizes. Give --per-finding a number above "
                "0, and check on the card that the corpus labels at least one of its findings."
            )
    notices = queue_notices if per_queue else []
    if len(population.focus) == MOST_LEADING < len(population.schema.names):
        notices.append(
            f"Only the {MOST_LEADING} leading findings of {len(population.schema.names):,} are sampled. To "
            "measure others, build a dataset with just those in --findings, and review that."
        )
    if next_films:
        notices.append(
            "Each --next adds more films. To go on with these, or for another reader, leave it out."
        )
    elif earlier and new:
        notices.append(
            f"{len(new):,} labels were added to the sample drawn earlier. A reader who has finished that one "
            "will see them in a run of their own, and earlier packs lack them."
        )
    if last and (per_finding < last.per_finding or per_queue < last.per_queue):
        notices.append("A sample never shrinks: the cases drawn earlier at a larger size are all kept.")
    place = _lottery(dataset, "order")
    cases.sort(key=lambda case: place(case.image_id))
    return Sample(cases, draws, notices)


def queued_labels(dataset: CuratedDataset) -> set[tuple[str, str]]:
    """Every `(image_id, finding)` that a queue has pointed to, whether or not it was drawn."""
    pairs: set[tuple[str, str]] = set()
    for kind, table_name, _ in _QUEUES.values():
        if (evidence := dataset.evidence(kind)) and evidence.has_table(table_name):
            table = evidence.table(table_name)
            table = table[table["flagged"]] if "flagged" in table else table
            pairs.update(zip(table["image_id"], table["finding"], strict=True))
    return pairs


def _lottery(dataset: CuratedDataset, purpose: str) -> Callable[[str], bytes]:
    """A random order of images that depends on no row order, so a larger sample extends a smaller one."""
    prefix = f"{dataset.settings.seed}:review:{purpose}:"
    return lambda image_id: hashlib.sha256(f"{prefix}{image_id}".encode()).digest()


def _random_draws(population: Population, size: int, earlier: list[Draw]) -> Iterator[Draw]:
    for finding in population.focus:
        drawn = _drawn(earlier, RANDOM, finding, 1)
        if len(drawn) >= size:
            continue
        stratum = population.labels.index[population.labels[finding] == 1].tolist()
        ticket = _lottery(population.dataset, finding)
        for image_id in heapq.nsmallest(size - len(drawn), set(stratum) - drawn, key=ticket):
            yield Draw(image_id=image_id, sample=RANDOM, finding=finding, given=1, stratum_size=len(stratum))


def _queue_draws(queues: dict[str, pd.DataFrame], size: int, earlier: list[Draw]) -> Iterator[Draw]:
    for name, table in queues.items():
        for (finding, given), queue in table.groupby(["finding", "given"]):
            drawn = _drawn(earlier, name, finding, given)
            if len(drawn) >= size:
                continue
            waiting = queue[~queue["image_id"].isin(drawn)]
            ranked = waiting.sort_values(["doubt", "image_id"], ascending=[False, True])
            for image_id in ranked["image_id"].head(size - len(drawn)):
                yield Draw(
                    image_id=image_id, sample=name, finding=finding, given=int(given), stratum_size=len(queue)
                )


def _drawn(draws: Iterable[Draw], sample: str, finding: str, given: int) -> set[str]:
    return {d.image_id for d in draws if (d.sample, d.finding, d.given) == (sample, finding, given)}


def _current_queues(population: Population) -> tuple[dict[str, pd.DataFrame], list[str]]:
    dataset, queues, notices = population.dataset, {}, []
    for name, (kind, table_name, command) in _QUEUES.items():
        evidence = dataset.evidence(kind)
        if evidence is None or not evidence.has_table(table_name):
            if name == AUDIT or population.has_reports:
                notices.append(
                    f"There is no {name} queue, so its doubts are not in the sample. To include them "
                    f"unnoticed, run `{command} {dataset.folder}` before anyone starts reading."
                )
        elif evidence.out_of_date:
            notices.append(
                f"The {name} queue is out of date, so nothing more was drawn from it. "
                f"`{command} {dataset.folder}` renews it."
            )
        else:
            table = evidence.table(table_name)
            table = table[table["finding"].isin(population.focus)]
            if weak := _weak_findings(evidence.summary, population.focus):
                # Readers are spared the queues of findings that the probe cannot see, if there are others.
                trusted = table[~table["finding"].isin(weak)]
                table = trusted if len(trusted) else table
                notices.append(
                    f"The audit is too weak to trust on {', '.join(weak)}, so "
                    + ("nothing was drawn from those queues." if len(trusted) else "expect few hits.")
                )
            queues[name] = _about_original_labels(table, population)
    return queues, notices


def _weak_findings(summary: Summary, focus: list[str]) -> list[str]:
    audited = summary.findings if isinstance(summary, AuditSummary) else {}
    return [name for name, probe in audited.items() if probe.trust == "weak" and name in focus]


def _about_original_labels(table: pd.DataFrame, population: Population) -> pd.DataFrame:
    """Drop doubts about images outside the dataset, and about labels that readers have already corrected."""
    labels = population.labels
    rows, columns = labels.index.get_indexer(table["image_id"]), labels.columns.get_indexer(table["finding"])
    given = table["given"].to_numpy("float64", na_value=float("nan"))
    current = (rows >= 0) & (columns >= 0) & (labels.to_numpy()[rows, columns] == given)
    return table.loc[current, ["image_id", "finding", "given", "doubt"]]
