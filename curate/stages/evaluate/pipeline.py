"""An evaluation, from tables of predictions to results, a report and the card's evidence."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from curate.evidence.benchmark import MACRO, Interval
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import EVERYONE
from curate.files import hash_values
from curate.measure.grouping import grouped_rows
from curate.measure.shortfall_warnings import raise_warnings
from curate.stages.evaluate.evaluation import CORPUS_RESULTS, Evaluation
from curate.stages.evaluate.options import Options
from curate.stages.evaluate.reference import read_reference
from curate.stages.evaluate.result_files import FOLDER, REPORT, write_files
from curate.stages.evaluate.scored_models import ScoredModel, read_model_files
from curate.stages.evaluate.scored_set import ScoredSet
from curate.store import CuratedDataset


def run_evaluation(
    dataset: CuratedDataset, paths: Sequence[Path], options: Options, out: Path
) -> dict[str, object]:
    """Score each model, write `out` and file the evidence. Returns what `evaluation.json` holds."""
    FOLDER.refuse_foreign(out)
    rows = grouped_rows(dataset, estimates=False)
    files = read_model_files(dataset, rows, paths)
    reference = read_reference(options.reference, dataset, rows["image_id"]) if options.reference else None
    on = ScoredSet(dataset, rows, options, [each.predicted for each in files], reference)
    models = [ScoredModel(*each, on) for each in files]
    # Made now, so that a folder that cannot be written is found before the scoring.
    out.mkdir(parents=True, exist_ok=True)
    evaluation = Evaluation(on, models)
    summaries = [_summarise(model, evaluation) for model in models]
    frames = evaluation.frames

    def macro_rows(name: str) -> object:
        return frames[name][frames[name]["finding"] == MACRO].to_dict("records") if name in frames else []

    result = {
        "dataset": on.name,
        "synthetic": dataset.manifest.synthetic,
        "fingerprint": dataset.manifest.fingerprint,
        "split": options.split,
        "by": on.by,
        "unit": on.unit,
        "reference": on.reference_words,
        "models": summaries,
        "differences": macro_rows("differences"),
        "against_corpus_labels": macro_rows(CORPUS_RESULTS),
        "comparisons": len(evaluation.comparisons),
        "warnings": [warning for summary in summaries for warning in summary.warnings],
        "slices_searched": evaluation.searched,
        "slices": frames["slices"][frames["slices"]["significant"].astype(bool)].to_dict("records"),
        "notes": list(on.notes()),
    }
    write_files(out, result, evaluation, summaries)
    for summary in summaries:
        _file_evidence(summary, evaluation)
    return result | {"report": str(out / REPORT)}


def _summarise(model: ScoredModel, evaluation: Evaluation) -> EvaluationSummary:
    on, schema, results = model.on, model.on.schema, evaluation.frames["results"]
    is_macro = (results["subgroup"] == str(EVERYONE)) & (results["finding"] == MACRO)
    macro = results[is_macro & (results["model"] == model.name)].to_dict("records")
    own = [each for each in evaluation.comparisons if each.model == model.name]
    titles = {finding.name: finding.title for finding in schema.findings}
    return EvaluationSummary(
        model=model.name,
        predictions_sha256=model.sha256,
        dataset=on.name,
        split=on.options.split,
        images=model.images,
        missing_images=model.missing,
        unknown_images=model.predicted.unknown_images,
        in_training=model.in_training,
        unit=on.unit,
        reference=on.reference_words,
        thresholds=model.thresholds.source,
        threshold_source=model.thresholds.words,
        threshold_values=model.measured.thresholds,
        findings=list(model.measured.figures),
        normal=schema.normal if schema.normal in model.measured.findings("specificity") else None,
        macro={row["metric"]: Interval.model_validate(row) for row in macro},
        comparisons=len(evaluation.comparisons),
        warnings=raise_warnings(own, titles, subject=f"The model {model.name}"),
        notes=list(model.notes()),
        compared_with={each.name: each.sha256 for each in evaluation.models if each is not model},
    )


def _file_evidence(summary: EvaluationSummary, evaluation: Evaluation) -> None:
    """Under the model's name and the split, so that scoring it again replaces it and no other."""
    on, frames = evaluation.on, evaluation.frames
    tables: dict[str, pd.DataFrame] = {
        name: own
        for name in ("results", "gaps", "differences")
        if name in frames and len(own := frames[name][frames[name]["model"] == summary.model])
    }
    readable = re.sub(r"[^\w-]+", "-", summary.model)[:40].strip("-")
    on.dataset.file_evidence(
        summary,
        run=f"{readable}-{summary.split}-{hash_values(summary.model)[:6]}",
        depends_on=("labels", "selection", "attributes"),
        settings={"split": summary.split, "by": on.by},
        tables=tables,
    )
