"""From second opinions to ranked doubts, and a verdict on how far each finding's ranking can be trusted."""

from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from curate.doubts.chances import ReaderModel
from curate.doubts.checking import against_readers
from curate.evidence.audit import FEWEST_OF_EACH, TOO_RARE, AuditedFinding, Trust
from curate.execution import map_arithmetic
from curate.measure.metrics import auroc_interval

DIRECTIONS = {1: "doubtful_positive", 0: "possibly_missed"}
# The lower end of the AUROC's interval that each verdict needs.
GOOD, FAIR = 0.75, 0.60
# Past this many labels the whole table would take gigabytes, so each queue keeps its head and its flags.
MOST_LABELS, QUEUE_HEAD = 6_000_000, 1_000
# cleanlab keeps the arrays that it works on in global variables, so threads must take turns.
_CLEANLAB = Lock()
_COLUMNS = {
    **{"image_id": "str", "finding": "str", "given": "int8", "probability": "float64", "doubt": "float64"},
    **{"flagged": "bool", "direction": "str", "rank": "int32", "split": "str"},
}


def rank_doubts(
    model: ReaderModel, labels: np.ndarray, *, supplied: bool = False
) -> tuple[pd.DataFrame, dict[str, AuditedFinding]]:
    """The queues in order, and a summary of each finding. `labels` are the dataset's, corrections included.

    Probabilities that the user `supplied` are taken as they are, unless readings say otherwise.
    """
    opinions, names = model.opinions, model.schema.names

    def of_finding(column: int) -> tuple[pd.DataFrame | None, AuditedFinding]:
        original, opinion = opinions.labels[:, column], opinions.logits[:, column]
        known = ~np.isnan(original + opinion)
        given = labels[known, column].astype(int)
        counts: dict[str, Any] = {"positives": int(given.sum()), "negatives": int((given == 0).sum())}
        if reason := _why_not(original, original[known]):
            return None, AuditedFinding(**counts, trust="not_audited", reason=reason)
        fitted = model.fit(column)
        probability = (fitted.chance if fitted else expit(opinion))[known]
        if supplied and not fitted:
            doubt, flagged = np.abs(given - probability), _cleanlab_flags(given, probability)
        else:
            doubt = np.abs(given - (probability if fitted else expit(model.unread_logits(column)[known])))
            flagged = doubt > 0.5
        queue = opinions.rows.loc[known, ["image_id", "split"]].assign(
            finding=names[column], given=given, probability=probability, doubt=doubt, flagged=flagged
        )
        # Trust rests on the images if there are any: a history can predict the labeller and see no disease.
        seen = opinions.from_images[known, column]
        scores = opinion[known] if np.isnan(seen).all() else seen
        auroc, low, high = auroc_interval(original[known] == 1, scores, model.patients[known])
        trust: Trust = "good" if low >= GOOD else "fair" if low >= FAIR else "weak"
        return _ranked(queue, whole=labels.size <= MOST_LABELS), AuditedFinding(
            **counts,
            auroc=auroc,
            auroc_low=low,
            auroc_high=high,
            flagged_positives=int((flagged & (given == 1)).sum()),
            flagged_negatives=int((flagged & (given == 0)).sum()),
            trust=trust,
            reason=f"its AUROC may be as low as {low:.2f}, so its flags say little" if low < FAIR else None,
            readers=against_readers(model, column, fitted) if fitted else None,
        )

    queues, findings = zip(*map_arithmetic(of_finding, range(len(names))), strict=True)
    empty = pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    return pd.concat([empty, *queues], ignore_index=True), dict(zip(names, findings, strict=True))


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


def _cleanlab_flags(given: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Confident learning finds its own thresholds, which suits a model of unknown calibration."""
    from cleanlab.filter import find_label_issues

    with _CLEANLAB:
        return find_label_issues(given, np.column_stack([1 - probability, probability]), n_jobs=1)


def _ranked(queue: pd.DataFrame, *, whole: bool) -> pd.DataFrame:
    queue = queue.sort_values(["given", "doubt"], ascending=False, kind="stable")
    queue = queue.assign(direction=queue["given"].map(DIRECTIONS), rank=queue.groupby("given").cumcount() + 1)
    queue = queue if whole else queue[queue["flagged"] | (queue["rank"] <= QUEUE_HEAD)]
    return queue[list(_COLUMNS)].astype(_COLUMNS)
