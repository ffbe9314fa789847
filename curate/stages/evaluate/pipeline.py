"""An evaluation, from tables of predictions to results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from curate.evidence.benchmark import MACRO, Interval
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import EVERYONE
from curate.files import hash_values
from curate.measure.prediction_scores import score_all
from curate.measure.sample_metrics import METRICS, Row, differences
from curate.measure.shortfall_warnings import Comparison, raise_warnings
from curate.measure.tables import as_frames
from curate.stages.evaluate.entrants import Entrant, Trial, read_entrants
from curate.stages.evaluate.result_files import check_output_folder, write_files
from curate.store import CuratedDataset

_COMPARED = tuple(metric for metric in METRICS if metric != "prevalence")


def run_evaluation(
    dataset: CuratedDataset, paths: Sequence[Path], *, split: str, by: str | Sequence[str] | None, out: Path
) -> dict[str, object]:
    """Score each model, write `out` and file the evidence. Returns what `evaluation.json` holds."""
    check_output_folder(out)
    trial = Trial(dataset, split, by)
    entrants = read_entrants(trial, paths)
    # Made now, so that a folder that cannot be written is found before the scoring.
    out.mkdir(parents=True, exist_ok=True)
    tables, comparisons = score_all((each.predictions for each in entrants), len(entrants))
    tables["differences"] = [row for pair in combinations(entrants, 2) for row in _paired(*pair)]
    # Nothing is known of what a user's model was trained on.
    frames = {
        name: frame.assign(train=None) if "train" in frame else frame
        for name, frame in as_frames(tables, comparisons).items()
    }
    summaries = [_summarise(each, entrants, frames["results"], comparisons) for each in entrants]
    result = {
        "dataset": trial.name,
        "synthetic": dataset.manifest.synthetic,
        "fingerprint": dataset.manifest.fingerprint,
        "split": split,
        "by": trial.by,
        "models": summaries,
        "differences": [row for row in tables["differences"] if row["finding"] == MACRO],
        "comparisons": len(comparisons),
        "warnings": [warning for summary in summaries for warning in summary.warnings],
    }
    write_files(out, result, frames, entrants)
    for summary in summaries:
        _file_evidence(trial, summary, frames)
    return result


def _paired(first: Entrant, second: Entrant) -> Iterator[Row]:
    """On the images that both predicted, each at its own thresholds."""
    lacking = np.isnan(first.probabilities + second.probabilities)
    left, right = (
        each.measured
        if np.array_equal(lacking, np.isnan(each.probabilities))
        else each.trial.sample.measure(np.where(lacking, np.nan, each.probabilities), each.thresholds)
        for each in (first, second)
    )
    for row in differences(left, right, ("model_value", "against_value"), _COMPARED, paired=True):
        counts = left.counts.get(str(row["finding"]))
        yield {"model": first.name, "against": second.name, **row, "n": (counts or left).images}


def _summarise(
    entrant: Entrant, entrants: Sequence[Entrant], results: pd.DataFrame, comparisons: Sequence[Comparison]
) -> EvaluationSummary:
    trial, schema = entrant.trial, entrant.trial.schema
    is_macro = (results["subgroup"] == str(EVERYONE)) & (results["finding"] == MACRO)
    macro = results[is_macro & (results["model"] == entrant.name)].to_dict("records")
    own = [each for each in comparisons if each.model == entrant.name]
    titles = {finding.name: finding.title for finding in schema.findings}
    return EvaluationSummary(
        model=entrant.name,
        predictions_sha256=entrant.sha256,
        dataset=trial.name,
        split=trial.split,
        images=entrant.images,
        missing_images=len(entrant.probabilities) - entrant.images,
        unknown_images=entrant.predicted.unknown_images,
        thresholds=entrant.threshold_source,
        findings=list(entrant.measured.figures),
        normal=schema.normal if schema.normal in entrant.measured.findings("specificity") else None,
        macro={row["metric"]: Interval.model_validate(row) for row in macro},
        comparisons=len(comparisons),
        warnings=[
            warning.model_copy(update={"train": ""})
            for warning in raise_warnings(own, titles, subject=f"The model {entrant.name}")
        ],
        notes=list(entrant.notes()),
        compared_with={each.name: each.sha256 for each in entrants if each is not entrant},
    )


def _file_evidence(trial: Trial, summary: EvaluationSummary, frames: Mapping[str, pd.DataFrame]) -> None:
    """Under the model's name and the split, so that scoring it again replaces it and no other."""
    tables = {
        name: own
        for name in ("results", "gaps", "differences")
        if name in frames and len(own := frames[name][frames[name]["model"] == summary.model])
    }
    readable = re.sub(r"[^\w-]+", "-", summary.model)[:40].strip("-")
    trial.dataset.file_evidence(
        summary,
        run=f"{readable}-{summary.split}-{hash_values(summary.model)[:6]}",
        depends_on=("labels", "selection", "attributes"),
        settings={"split": trial.split, "by": trial.by},
        tables=tables,
    )
