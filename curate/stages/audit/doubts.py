"""From probabilities to ranked doubts, and a verdict on how far each finding's ranking can be trusted."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores

from curate.evidence.audit import FEWEST_OF_EACH, TOO_RARE, AuditedFinding, Trust
from curate.measure.metrics import auroc_interval

DIRECTIONS = {1: "doubtful_positive", 0: "possibly_missed"}
# The lower end of the AUROC's interval that each verdict needs.
GOOD, FAIR = 0.75, 0.60
# Past this many labels the whole table would take gigabytes, so each queue keeps its head and its flags.
MOST_LABELS, QUEUE_HEAD = 6_000_000, 1_000
_COLUMNS = {
    **{"image_id": "str", "finding": "str", "given": "int8", "probability": "float64", "doubt": "float64"},
    **{"flagged": "bool", "direction": "str", "rank": "int32", "split": "str"},
}


def rank_doubts(
    rows: pd.DataFrame,
    names: Sequence[str],
    targets: np.ndarray,
    probabilities: np.ndarray,
    from_images: np.ndarray,
) -> tuple[pd.DataFrame, dict[str, AuditedFinding]]:
    """The queues in order, and a summary of each finding. The arrays have a column for each of `names`.

    Trust rests on `from_images`: a patient's history can predict the labeller without seeing any disease.
    """
    patients = pd.factorize(rows["patient_id"])[0]
    queues, findings = [pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)], {}
    for column, finding in enumerate(names):
        known = ~np.isnan(targets[:, column] + probabilities[:, column])
        given = targets[known, column].astype(int)
        reason = _why_not(targets[:, column], given)
        positives, negatives = int(given.sum()), int((given == 0).sum())
        if reason:
            findings[finding] = AuditedFinding(
                positives=positives, negatives=negatives, trust="not_audited", reason=reason
            )
            continue
        queue = _queue(rows.loc[known, ["image_id", "split"]], given, probabilities[known, column])
        if targets.size > MOST_LABELS:
            queue = queue[queue["flagged"] | (queue["rank"] <= QUEUE_HEAD)]
        queues.append(queue.assign(finding=finding)[list(_COLUMNS)].astype(_COLUMNS))
        flagged = queue.loc[queue["flagged"], "given"]
        auroc, low, high = auroc_interval(given == 1, from_images[known, column], patients[known])
        trust: Trust = "good" if low >= GOOD else "fair" if low >= FAIR else "weak"
        findings[finding] = AuditedFinding(
            positives=positives,
            negatives=negatives,
            auroc=auroc,
            auroc_low=low,
            auroc_high=high,
            flagged_positives=int(flagged.sum()),
            flagged_negatives=int((flagged == 0).sum()),
            trust=trust,
            reason=f"its AUROC may be as low as {low:.2f}, so its flags say little" if low < FAIR else None,
        )
    return pd.concat(queues, ignore_index=True), findings


def common_enough(targets: np.ndarray) -> np.ndarray:
    """Whether each column has the positives and negatives that an audit needs."""
    return np.minimum((targets == 1).sum(axis=0), (targets == 0).sum(axis=0)) >= FEWEST_OF_EACH


def _why_not(target: np.ndarray, scored: np.ndarray) -> str | None:
    positives, negatives = int((target == 1).sum()), int((target == 0).sum())
    if not positives + negatives:
        return "the corpus does not label it"
    if not common_enough(target):
        return f"it {TOO_RARE}, and has {positives:,} and {negatives:,}"
    if not common_enough(scored):
        return "too few of its positives or negatives have a held-out probability"
    return None


def _queue(rows: pd.DataFrame, given: np.ndarray, probability: np.ndarray) -> pd.DataFrame:
    both = np.column_stack([1 - probability, probability])
    queue = rows.assign(
        given=given,
        probability=probability,
        doubt=1 - get_label_quality_scores(given, both),
        flagged=find_label_issues(given, both, n_jobs=1),
    )
    queue = queue.sort_values(["given", "doubt"], ascending=False, kind="stable")
    return queue.assign(direction=queue["given"].map(DIRECTIONS), rank=queue.groupby("given").cumcount() + 1)
