"""`curate evaluate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curate.api.arguments import Paths, as_paths
from curate.measure.planning import AUROC_WIDTH
from curate.measure.thresholds import ThresholdRule
from curate.stages.cards import write_card
from curate.stages.evaluate import Options, run_evaluation
from curate.store import CuratedDataset
from curate.store.evidence import as_json


def evaluate(
    dataset: str | Path,
    predictions: Paths,
    *,
    split: str = "test",
    by: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    reference: str | Path | None = None,
    unit: str | None = None,
    threshold: str | float | None = None,
    prevalence: float | None = None,
    precision: float = AUROC_WIDTH,
) -> dict[str, Any]:
    """Run a validation study of your own model's predictions, write its report, and add it to the card.

    Args:
        dataset: A folder written by `curate build`. It may be labels-only.
        predictions: A table of image IDs and probabilities, or several to compare. Images that it marks
            `in_training` are left out, with their patients.
        split: `test`, `validation`, `train` or `all`.
        by: Attributes whose groups are scored apart, as sex and age always are.
        out: The folder for the report, tables and plots; by default `evaluation-results/DATASET`.
        reference: A table of readings, or `reviews` for the dataset's own, to score against.
        unit: `image`, `study` or `patient`; by default, what the predictions' rows name.
        threshold: `f1`, `youden`, `sensitivity=S`, `specificity=S` or a number. A rule is applied to the
            validation split. By default, the thresholds in the predictions, or else `f1`.
        prevalence: Where predictive values are wanted too, from 0 to 1.
        precision: The width of the AUROC's 95% interval for which the patients needed are counted.

    Returns:
        For each of the `models`, its `macro` figures, its `threshold_values` and `threshold_source`, its
        counts of images `in_training`, `missing_images` and `unknown_images`, and `notes` on what was not
        scored; the macro `differences` between them; `warnings` of subgroup gaps; the significant `slices`;
        and the path of the `report`.
    """
    rule = None if threshold is None else ThresholdRule.parse(threshold)
    options = Options(split, by, unit, rule, prevalence, precision, reference)
    curated = CuratedDataset(dataset)
    out = Path("evaluation-results", curated.name) if out is None else Path(out)
    with curated.writing():
        result = run_evaluation(curated, as_paths(predictions), options, out)
        write_card(curated)
    return json.loads(as_json({**result, "out": str(out), "folder": str(curated.folder)}))
