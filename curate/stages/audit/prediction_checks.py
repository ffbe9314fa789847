"""What is amiss with a user's predictions: gaps in the file, or a model that has learnt these labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from curate.measure.metrics import auroc_interval
from curate.measure.predictions_file import MOST_NAMED, Predicted
from curate.stages.audit.doubts import common_enough
from curate.wording import listed

# How much better a model may do on train than elsewhere before it looks fitted to those labels.
MEMORISED_GAP = 0.05


def gap_warnings(predicted: Predicted, findings: Sequence[str]) -> list[str]:
    ignored = {"Findings": predicted.unknown_findings, "Images": predicted.unknown_images}
    warnings = predicted.notes + [
        f"{what} of the predictions file that the dataset lacks were ignored: {count:,}."
        for what, count in ignored.items()
        if count
    ]
    is_blank = np.isnan(predicted.probabilities)
    if (is_absent := is_blank.all(axis=1)).any():
        warnings.append(
            f"Images with no prediction were not audited: {is_absent.sum():,} of {is_absent.size:,}."
        )
    blanks = zip(findings, is_blank[~is_absent].T, strict=True)
    if partly := [f"{blank.sum():,} of {finding}" for finding, blank in blanks if 0 < blank.mean() < 1]:
        warnings.append(f"Labels with no probability were not audited: {listed(partly, MOST_NAMED)}.")
    return warnings


def memorisation_warnings(
    rows: pd.DataFrame, names: Sequence[str], targets: np.ndarray, probabilities: np.ndarray
) -> list[str]:
    """Warn where the model does clearly better on train, whose mistakes it has then learnt."""
    train, patients = (rows["split"] == "train").to_numpy(), pd.factorize(rows["patient_id"])[0]
    fitted = []
    for finding, target, probability in zip(names, targets.T, probabilities.T, strict=True):
        sides = [side & ~np.isnan(target + probability) for side in (train, ~train)]
        if all(common_enough(target[side]) for side in sides):
            inside, outside = (
                auroc_interval(target[side] == 1, probability[side], patients[side]) for side in sides
            )
            if inside[1] > outside[2] and inside[0] - outside[0] > MEMORISED_GAP:
                fitted.append(finding)
    warning = (
        f"The predictions fit train far better than the other splits for {listed(fitted, MOST_NAMED)}. "
        "A model repeats the mistakes it was trained on: use out-of-fold predictions, or a model of other "
        "data."
    )
    return [warning] if fitted else []
