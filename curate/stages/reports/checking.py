"""Find labels that their own report contradicts.

English reports are read by the rules. Others are read by a classifier trained on the rows that physicians
labelled, if the corpus has any. Both judge the labels as the corpus gave them, before any correction.
"""

from dataclasses import dataclass
from typing import NamedTuple, get_type_hints

import pandas as pd

from curate.errors import DataError
from curate.evidence.reports import CheckedFinding, ReportsSummary, Tally
from curate.progress import track
from curate.schema import IN_DATASET, NO_FINDING, UNCERTAIN, Schema, Status
from curate.stages.reports.labelling import read_by_rules
from curate.stages.reports.rules import Label, ReportLabels, readable_findings
from curate.stages.reports.second_opinion import FEWEST_PER_CLASS, FOLDS, SecondOpinion
from curate.stages.reports.sources import Reports, require_reports
from curate.store import CuratedDataset
from curate.vocabulary import describe, name_of

PHYSICIAN = "physician"


class Contradiction(NamedTuple):
    image_id: str
    finding: str
    given: int
    report_label: int
    sentence: str
    doubt: float


@dataclass(frozen=True)
class Check:
    summary: ReportsSummary
    contradictions: pd.DataFrame


def check(dataset: CuratedDataset) -> Check:
    ledger = dataset.ledger()
    in_dataset = ledger["status"].isin(IN_DATASET)
    require_reports(ledger[in_dataset], dataset.folder)
    reports = Reports.of(dataset.folder, ledger[in_dataset], "report")
    if reports.mostly_english():
        reports.set_aside_other_languages()
        return _check_by_rules(reports, dataset.schema)
    # Physicians' labels teach just as well on views and findings that the dataset leaves out.
    teaches = (ledger["label_source"] == PHYSICIAN) & (ledger["status"] != Status.EXCLUDED_BY_SOURCE)
    if not teaches.any() or teaches[in_dataset].all():
        raise DataError(
            f"The reports of {dataset.folder} are not in English, which is all that the rules read. A "
            f"classifier can check them only where some rows have the label_source '{PHYSICIAN}' and "
            "others do not."
        )
    teaching = Reports.of(dataset.folder, ledger[teaches], "report")
    return _check_by_classifier(reports, teaching, dataset.schema)


def _conclude(reports: Reports, found: list[Contradiction], **measured: object) -> Check:
    types = get_type_hints(Contradiction) | {"given": "int8", "report_label": "int8"}
    table = pd.DataFrame(found, columns=list(types)).astype(types)
    totals = {
        "images": len(reports.table),
        "set_aside": reports.counts(),
        "contradictions": len(table),
        "contradicted_images": table["image_id"].nunique(),
    }
    table = table.sort_values(["doubt", "image_id", "finding"], ascending=[False, True, True])
    return Check(ReportsSummary.model_validate(measured | totals), table.reset_index(drop=True))


def _tally(given: pd.Series, differs: pd.Series) -> Tally:
    wrong = given[differs[given.index]]
    denied, missed = int(wrong.sum()), int((wrong == 0).sum())
    return Tally(checked=len(given), positives=int(given.sum()), denied=denied, missed=missed)


def _definite(rows: pd.DataFrame, finding: str) -> pd.Series:
    """The labels that are 1 or 0. An uncertain label cannot be contradicted."""
    labels = rows[finding].dropna()
    return labels[labels != UNCERTAIN].astype(int)


def _check_by_rules(reports: Reports, schema: Schema) -> Check:
    rows = reports.table.loc[reports.readable.index]
    labelled = {name: given for name in schema.names if len(given := _definite(rows, name))}
    topics = {name: NO_FINDING if name == schema.normal else name_of(name) for name in labelled}
    topics = {name: topic for name, topic in topics.items() if topic in readable_findings()}
    read = read_by_rules(reports.readable if topics else reports.readable[:0])
    findings, found = {}, []
    for finding, topic in topics.items():
        given, differs, unsupported = labelled[finding], [], 0
        for row, value, labels in zip(given.index, given, read[given.index], strict=True):
            label = labels.findings.get(topic)
            differs.append(label is not None and label.value == 1 - value)
            if differs[-1]:
                image_id, doubt = rows.at[row, "image_id"], _doubt(topic, labels, label)
                found.append(Contradiction(image_id, finding, value, label.value, label.sentence, doubt))
            elif value == 1 and (label is None or label.value == UNCERTAIN):
                unsupported += 1
        tally = _tally(given, pd.Series(differs, given.index))
        findings[finding] = CheckedFinding(**dict(tally), unsupported=unsupported)
    others = [name for name in labelled if name not in topics]
    return _conclude(
        reports, found, method="rules", checked_images=len(read), findings=findings, not_checked=others
    )


def _doubt(topic: str, labels: ReportLabels, label: Label) -> float:
    """Less where the report's mentions differ, or the normal class fails on none of the rules' diseases."""
    diseased = any(each.value == 1 for name, each in labels.findings.items() if describe(name).disease)
    return 0.5 if topic == NO_FINDING and label.value == 0 and not diseased else label.support


def _check_by_classifier(reports: Reports, teaching: Reports, schema: Schema) -> Check:
    rows, lessons = (each.table.loc[each.readable.index] for each in (reports, teaching))
    by_physician = rows["label_source"] == PHYSICIAN
    opinion = SecondOpinion(teaching.readable, reports.readable)
    findings, found = {}, []
    for finding in track(schema.names, "Training", len(schema.names), "findings"):
        given = _definite(rows, finding)
        held_out, checked = given[by_physician], given[~by_physician]
        if len(checked) and opinion.learn(_definite(lessons, finding)):
            margins = opinion.margins()[given.index]
            differs = (margins > 0) != (given == 1)
            for row, value in checked[differs].items():
                sentence = opinion.weightiest_sentence(row, against=finding == schema.normal and value == 1)
                image_id, doubt = rows.at[row, "image_id"], abs(margins[row]) / (1 + abs(margins[row]))
                found.append(Contradiction(image_id, finding, value, 1 - value, sentence, doubt))
            tally = _tally(checked, differs)
            findings[finding] = CheckedFinding(**dict(tally), held_out=_tally(held_out, differs))
    if not findings:
        raise DataError(
            f"{reports.origin} has too few physician-labelled reports to train on: a finding needs "
            f"{FEWEST_PER_CLASS} distinct reports with it and {FEWEST_PER_CLASS} without. Build it from the "
            "corpus's whole table."
        )
    return _conclude(
        reports,
        found,
        method="classifier",
        checked_images=int((~by_physician).sum()),
        held_out_images=int(by_physician.sum()),
        training_reports=teaching.readable.nunique(),
        folds=FOLDS,
        findings=findings,
        not_checked=[name for name in schema.names if name not in findings],
    )
