"""Verdicts as one table: what each reader currently holds about each label of each image."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from curate.readings.database import ReviewLog, open_log
from curate.readings.records import RANDOM, UNIFORM, Draw, ReportCheck, Round, Verdict
from curate.store import CuratedDataset

QUEUE, OTHER = "queue", "other"
LABEL = ["image_id", "finding"]
_FROM_VERDICT = (
    *("id", "at", "image_id", "reader", "other_findings", "confidence", "note", "width", "height"),
    *("full_resolution", "seconds", "after_report", "queued", "simulated"),
)


@dataclass(frozen=True)
class Review:
    """`opinions` has a row per reader, image and finding. Real and simulated verdicts are never mixed.

    Opinions and draws about `former_findings`, which the dataset no longer has, are stored but not here.
    `unlabelled` has what full readings say of findings for which an image has no label.
    """

    opinions: pd.DataFrame
    unlabelled: pd.DataFrame
    draws: pd.DataFrame
    rounds: list[Round]
    simulated: bool
    simulated_left_out: int
    former_findings: list[str]

    @property
    def readers(self) -> list[str]:
        return sorted(set(self.opinions["reader"]), key=str.casefold)

    @property
    def asked(self) -> pd.DataFrame:
        """The opinions that rates may count. A table implies others, but mostly where a label is wrong."""
        return self.opinions[self.opinions["asked"]]

    @property
    def queued(self) -> pd.DataFrame:
        """The draws that a doubt led to."""
        return self.draws[~self.draws["sample"].isin([RANDOM, UNIFORM])]

    def on(self, sample: str) -> pd.DataFrame:
        """The opinions on labels that were drawn at random, drawn from a queue, or only named in a table."""
        if sample == OTHER:
            drawn = pd.MultiIndex.from_frame(self.draws[LABEL])
            undrawn = ~pd.MultiIndex.from_frame(self.opinions[LABEL]).isin(drawn)
            return self.opinions[self.opinions["named"] & undrawn]
        draws = self.draws[self.draws["sample"] == RANDOM] if sample == RANDOM else self.queued
        return self.asked.merge(draws[LABEL].drop_duplicates(), on=LABEL)

    def origins(self) -> pd.Series:
        """Why each opinion's image was read. One drawn at random was read whatever a model thought."""
        image_ids = self.opinions["image_id"]
        at_random = image_ids.isin(self.draws["image_id"].drop(self.queued.index))
        pointed_to = self.opinions.loc[self.opinions["queued"], "image_id"]
        queued = image_ids.isin(self.draws["image_id"]) | image_ids.isin(pointed_to)
        return pd.Series(OTHER, index=image_ids.index).mask(queued, QUEUE).mask(at_random, RANDOM)


def review_of(dataset: CuratedDataset) -> Review:
    with open_log(dataset) as log:
        return read_review(log)


def read_review(log: ReviewLog) -> Review:
    """Simulated verdicts count only until there is a real one."""
    standing = log.standing_verdicts()
    real = [verdict for verdict in standing if not verdict.simulated]
    draws = pd.DataFrame([dict(draw) for draw in log.all(Draw)], columns=list(Draw.model_fields))
    draws = draws[draws["finding"].isin(log.schema.names)]
    opinions = opinions_of(real or standing, log.report_checks())
    current = opinions["finding"].isin(log.schema.names)
    return Review(
        opinions=opinions[current],
        unlabelled=_unlabelled(real or standing, log.schema.names),
        former_findings=sorted(set(opinions.loc[~current, "finding"])),
        draws=draws.astype({"image_id": "str", "finding": "str", "given": "int64"}),
        rounds=log.all(Round),
        simulated=bool(standing) and not real,
        simulated_left_out=len(standing) - len(real) if real else 0,
    )


def _unlabelled(verdicts: list[Verdict], names: Collection[str]) -> pd.DataFrame:
    latest = {(verdict.reader, verdict.image_id): verdict for verdict in verdicts if verdict.via != "table"}
    rows = [
        [verdict.image_id, verdict.reader, finding, read]
        for verdict in latest.values()
        for finding, read in (verdict.reading or {}).items()
        if finding not in verdict.labels and finding in names
    ]
    kinds = {"image_id": "str", "reader": "str", "finding": "str", "read": "float64"}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def opinions_of(verdicts: list[Verdict], checks: list[ReportCheck]) -> pd.DataFrame:
    """A reader's latest verdict on a label replaces their earlier ones.

    `read` is the reader's value for the label and `wrong` whether it differs from `given`; both are NaN when
    the reader could not tell. `answer` is about the label, and `case_answer` about all that was shown.
    `named` is whether a table's row was ever about this label, and `asked` whether that or the page was.
    `published` is whether the opinion came from a table of readings.
    """
    supports = {check.verdict_id: check.supports for check in checks}
    named = {(verdict.reader, verdict.image_id, verdict.finding): verdict for verdict in verdicts}
    latest = {}
    for verdict in verdicts:
        # A row that was sent again takes with it all that it implied.
        last = named[verdict.reader, verdict.image_id, verdict.finding]
        if last is not verdict and verdict.finding is not None:
            continue
        shared = [getattr(verdict, column) for column in _FROM_VERDICT]
        whole_case = (verdict.reader, verdict.image_id, None) in named
        published = verdict.via == "table" and verdict.finding is None
        for finding, given in verdict.labels.items():
            key = verdict.reader, verdict.image_id, finding
            read = None if verdict.reading is None else verdict.reading[finding]
            # A case read again, after the dataset's findings changed, leaves standing the positives that
            # were not shown again. What the reader had added or ruled out goes, as with any new verdict.
            if last is not verdict and (finding in last.labels or not (given or verdict.via == "table")):
                continue
            answer = verdict.answer if read is None else "agree" if read == given else "disagree"
            latest[key] = [
                *shared,
                *(finding, given, read, answer, verdict.answer, supports.get(verdict.id)),
                *(key in named or published, key in named or whole_case, published),
            ]
    columns = [
        *_FROM_VERDICT,
        *("finding", "given", "read", "answer", "case_answer", "supports", "named", "asked", "published"),
    ]
    opinions = pd.DataFrame(list(latest.values()), columns=columns).astype(
        {
            **dict.fromkeys(["image_id", "finding", "reader"], "str"),
            **dict.fromkeys(["named", "asked", "published", "queued", "after_report"], "bool"),
            **dict.fromkeys(["read", "seconds"], "float64"),
            "given": "int64",
        }
    )
    return opinions.assign(wrong=(opinions["read"] - opinions["given"]).abs())
