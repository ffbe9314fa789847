"""The tables that a review hands out: a blank worksheet, and every verdict. Both can be imported."""

from pathlib import Path

import pandas as pd

from curate.readings.opinions import LABEL, OTHER, Review
from curate.readings.records import DEFINITE, Case
from curate.spreadsheet import as_csv
from curate.stages.review.population import Population

LABEL_WORDS = ("absent", "present")
_ANSWER_COLUMNS = ("image_id", "reader", "finding", "label", "verdict", "corrected", "confidence", "note")
_CONTEXT_COLUMNS = ("report_supports", "report", "sample", "stratum_size", "resolution", "after_report")
_VERDICT_COLUMNS = (*_ANSWER_COLUMNS, *_CONTEXT_COLUMNS, "time", "simulated")


def is_verdict_table(path: Path) -> bool:
    """Whether a file starts as `verdict_table` does, and so holds nothing that cannot be written again."""
    header = as_csv(_VERDICT_COLUMNS, [])
    with path.open("rb") as file:
        return file.read(len(header)) == header


def worksheet(
    population: Population, cases: list[Case], files: list[str], reader: str | None, simulated: bool
) -> bytes:
    """A row for each label that the page would show, so it too hides why an image was drawn."""
    marking, rows = {"simulated": "yes"} if simulated else {}, []
    for case, file in zip(cases, files, strict=True):
        positives = [finding for finding, value in case.labels.items() if value]
        for finding in positives or population.listed(case.labels):
            label = LABEL_WORDS[case.labels[finding]]
            rows.append([file, case.image_id, reader, finding, label, *[""] * 4, *marking.values()])
    return as_csv(["image", *_ANSWER_COLUMNS, *marking], rows)


def verdict_table(review: Review, population: Population) -> bytes:
    """A row for each reader's opinion on a label that is positive, was drawn or named, or was changed."""
    draws = dict(iter(review.draws.groupby(LABEL)))
    opinions = review.opinions.assign(order=review.opinions["finding"].map(population.schema.names.index))
    added = opinions[(opinions["given"] == 0) & (opinions["read"] == 1)]
    additions = added.groupby(["reader", "image_id"])["finding"].agg(list)
    reports = population.texts("report", set(opinions["image_id"]))
    rows = []
    for row in opinions.sort_values(["image_id", "reader", "order"]).itertuples():
        drawn = draws.get((row.image_id, row.finding))
        if not (row.asked and (row.given or row.named or row.wrong == 1 or drawn is not None)):
            continue
        # By reader and image, since an import stores each of a verdict's rows as a verdict of its own.
        seen = additions.get((row.reader, row.image_id), []) if row.answer in DEFINITE else []
        corrected = [finding for finding in seen if finding != row.finding]
        rows.append(
            {
                "image_id": row.image_id,
                "reader": row.reader,
                "finding": row.finding,
                "label": LABEL_WORDS[row.given],
                "verdict": row.answer,
                "corrected": "; ".join([*corrected, *row.other_findings]),
                "confidence": row.confidence,
                "note": row.note,
                "report_supports": row.supports,
                "report": reports.get(row.image_id),
                "sample": (OTHER if row.named else "") if drawn is None else "; ".join(drawn["sample"]),
                "stratum_size": "" if drawn is None else "; ".join(map(str, drawn["stratum_size"])),
                "resolution": "" if pd.isna(row.width) else f"{row.width:.0f}x{row.height:.0f}",
                "after_report": "yes" if row.after_report else "no",
                "time": row.at,
                "simulated": "yes" if row.simulated else "no",
            }
        )
    return as_csv(_VERDICT_COLUMNS, ([row[column] for column in _VERDICT_COLUMNS] for row in rows))
