"""Label a table's reports with the rules or a trained model, and score either against given labels."""

from pathlib import Path

import pandas as pd

from curate.errors import DataError
from curate.files import atomic_path
from curate.progress import track
from curate.schema import NO_FINDING
from curate.spreadsheet import guarded
from curate.stages.reports.rules import is_english, label_report, readable_findings
from curate.stages.reports.saving import SavedModel
from curate.stages.reports.scoring import score
from curate.stages.reports.sources import Reports
from curate.vocabulary import name_of, paper_schema

_CLASS_OF_VALUE = {1: "abnormal", 0: "normal", -1: "uncertain"}


def _reads_english_only(model: SavedModel | None) -> bool:
    return model is None or model.classifier.settings.language == "en"


def _set_aside_unreadable(reports: Reports, model: SavedModel | None) -> None:
    """Set aside the odd report in a language that the labeller cannot read, and stop if most are."""
    if not _reads_english_only(model):
        return
    if not reports.mostly_english():
        reader = "this model reads" if model else "the rules read"
        raise DataError(
            f"The reports of {reports.origin} are not in English, and {reader} English only. Train a "
            "model in their language with `curate reports train`, and give its folder to --model."
        )
    reports.set_aside_other_languages()


def read_by_rules(texts: pd.Series) -> pd.Series:
    """The `ReportLabels` of each text."""
    distinct = texts.unique().tolist()
    found = {text: label_report(text) for text in track(distinct, "Reading", len(distinct), "reports")}
    return pd.Series([found[text] for text in texts.tolist()], texts.index, dtype=object)


def label_table(reports: Reports, model: SavedModel | None) -> pd.DataFrame:
    """One row per row of the table. A model gives the triage class; findings always come from the rules."""
    _set_aside_unreadable(reports, model)
    texts = reports.readable
    if not _reads_english_only(model):
        texts = texts[texts.map(is_english) & reports.mostly_english()]
    by_rules = read_by_rules(texts)
    columns = {"triage": by_rules.map(lambda labels: labels.triage)}
    reasons = {"triage_sentence": by_rules.map(lambda labels: labels.triage_sentence)}
    if model:
        probabilities = model.classify(reports.readable)
        columns["triage"] = probabilities.idxmax(axis=1)
        reasons = dict(probabilities.astype("float64").round(4).add_prefix("probability_").items())
    found = [labels.findings for labels in by_rules]
    for finding in readable_findings():
        labels = [findings.get(finding) for findings in found]
        columns[finding] = pd.Series([label and label.value for label in labels], texts.index, "Int8")
        sentences = [label and label.sentence for label in labels]
        reasons[f"{finding}_sentence"] = pd.Series(sentences, texts.index, "str")
    table = pd.DataFrame({**columns, **reasons, "set_aside": reports.set_aside}, reports.table.index)
    # The paper's findings keep the places where programs expect them, and the others follow.
    others = [name for name in readable_findings() if name not in paper_schema().names]
    last = [*others, *(f"{name}_sentence" for name in others)]
    return table[[*table.columns.drop(last), *last]]


def label_columns(texts: pd.DataFrame) -> pd.DataFrame:
    """For `curate build --label-reports`: the rules' labels of these columns of text, as a CSV holds them."""
    reports = Reports.of(Path("--label-reports"), texts, *texts.columns)
    return label_table(reports, None).astype("str").fillna("")


def evaluate(reports: Reports, label: str, model: SavedModel | None) -> dict[str, object]:
    """Score the triage class, or the rules' own finding where the label column is named after a disease."""
    _set_aside_unreadable(reports, model)
    truth = reports.classes(label)[reports.readable.index]
    texts = reports.readable[truth != ""]
    if texts.empty:
        raise DataError(f"No report of {reports.origin} has a label in {label!r}. Check the column's name.")
    named = name_of(label)
    disease = named if not model and named != NO_FINDING and named in readable_findings() else None
    if model:
        seen = model.has_seen(texts)
        if seen.all():
            raise DataError(
                f"The model was trained on every labelled report of {reports.origin}, so a score would say "
                "nothing. Evaluate it on other reports."
            )
        probabilities = model.classify(texts[~seen])
        answers = probabilities.idxmax(axis=1)
    elif disease:
        found = read_by_rules(texts).map(lambda labels: labels.findings.get(disease))
        answers = found.map(lambda label: _CLASS_OF_VALUE[label.value if label else 0])
    else:
        answers = read_by_rules(texts).map(lambda labels: labels.triage)
    truth = truth[answers.index]
    # Two-class labels leave no room for doubt: a doubtful report is not cleared, nor its disease found.
    merged_into = None if (truth == "uncertain").any() else "normal" if disease else "abnormal"
    merged = int((answers == "uncertain").sum()) if merged_into else 0
    answers = answers.replace("uncertain", merged_into or "uncertain")
    ranking = (probabilities.to_numpy(), probabilities.columns) if model else ()
    return {
        "rows": len(reports.table),
        "set_aside": reports.counts(),
        "unlabelled": len(reports.readable) - len(texts),
        "target": disease or "triage",
        "seen_in_training": len(texts) - len(answers),
        "uncertain_answers": {"count": merged, "scored_as": merged_into} if merged else None,
        **score(truth, answers, *ranking),
    }


def write_labelled(table: pd.DataFrame, labels: pd.DataFrame, out: Path) -> dict[str, str]:
    """Write the input's columns, then the labels. Returns the input's columns that had to be renamed."""
    renamed = {}
    for name in table.columns.intersection(labels.columns):
        renamed[name] = f"input_{name}"
        while renamed[name] in table:
            renamed[name] = f"input_{renamed[name]}"
    labelled = pd.concat([table.rename(columns=renamed), labels], axis=1)
    with atomic_path(out) as temporary:
        if out.suffix.lower() == ".parquet":
            labelled.to_parquet(temporary, index=False)
        else:
            guarded(labelled).to_csv(temporary, index=False)
    return renamed
