"""A second opinion on every label from the patient's history and the film's other findings.

It is learnt from the whole ledger, since the rows outside the cohort belong to the same patients. A study's
own label for the finding is never used, not even through its other images, which share its report.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from curate.doubts.logistic import fit_logistic
from curate.execution import map_arithmetic
from curate.schema import Schema, Status
from curate.stages.audit.probe import patient_folds
from curate.vocabulary import leading_findings

LEDGER_COLUMNS = ["image_id", "patient_id", "study_id", "status", "view", "age", "sex"]
# A history is drawn towards nothing by this many empty studies: the whole of it, and the part near the film.
_PRIOR_STUDIES, _PRIOR_NEIGHBOURS = 2, 1
_NEIGHBOURS = 4
_MOST_ROWS_FITTED = 30_000
_PENALTY = 1.0
# Labels of one report share that report's habits, so they say more of a label than of the patient.
_OWN_REPORT_COUNTS = 0.5


@dataclass(frozen=True)
class Context:
    """Logits for the rows that are asked for, from fits to the other folds' patients."""

    schema: Schema
    ledger: pd.DataFrame
    targets: np.ndarray
    folds: np.ndarray

    def logits(self, wanted: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`wanted` are positions in the ledger. Findings outside `columns` get NaN."""
        names, ledger = self.schema.names, self.ledger
        positives = dict(zip(names, np.nansum(self.targets, axis=0).astype(int).tolist(), strict=True))
        leading = [names.index(name) for name in leading_findings(positives, self.schema.normal)]
        # An exact copy carries the label of the picture that it repeats.
        usable = (ledger["status"] != Status.DUPLICATE).to_numpy(bool)
        histories, is_ap = _Histories(ledger, usable), (ledger["view"] == "AP").to_numpy(np.float32)
        age = ledger["age"].to_numpy(np.float32, na_value=50) / 50 - 1
        about = [np.ones(len(ledger)), histories.lengths, age, age**2, ledger["sex"] == "F", is_ap]
        pasts = [histories.of(values) for values in (is_ap, *self.targets[:, leading].T)]
        shared = np.hstack([np.column_stack(about), *pasts], dtype=np.float32)
        fitted = np.flatnonzero(usable)[:: len(ledger) // _MOST_ROWS_FITTED + 1]
        diseases = [at for at in leading if names[at] in self.schema.diseases]
        # Where a film has one class, as in class folders, its other labels would give its own away.
        is_multilabel = (np.nansum(self.targets[:, diseases], axis=1) > 1).mean() > 0.005

        def of_finding(column: int) -> np.ndarray:
            target = self.targets[:, column]
            # All of a rare finding's positives are fitted, and the negatives stand for those left out.
            rows = np.union1d(fitted, np.flatnonzero(usable & (target == 1))[:_MOST_ROWS_FITTED])
            rows = rows[~np.isnan(target[rows])]
            both = np.concatenate([rows, wanted])
            history = (
                shared[both] if column in leading else np.hstack([shared[both], histories.of(target)[both]])
            )
            others = [at for at in diseases if is_multilabel and _is_independent(target, self.targets[:, at])]
            report = np.nan_to_num(
                self.targets[:, [] if names[column] == self.schema.normal else others][both]
            )
            logits = _out_of_fold(history.astype(float), report, target[rows], self.folds[both])
            return logits - _logit_of_share(target[rows]) + _logit_of_share(target[~np.isnan(target)])

        found = np.full((len(wanted), len(names)), np.nan)
        for column, logits in zip(columns, map_arithmetic(of_finding, columns), strict=True):
            found[:, column] = logits
        return found


def folds_of_ledger(ledger: pd.DataFrame, rows: pd.DataFrame, folds: np.ndarray, seed: int) -> np.ndarray:
    """The patients of `rows` keep their `folds`, and the others are dealt too."""
    kept = pd.Series(folds, rows["patient_id"]).groupby(level=0).first().reindex(ledger["patient_id"])
    return np.where(kept.isna(), patient_folds(ledger["patient_id"], seed), kept)


class _Histories:
    """Each patient's studies, in the order of the age and then of the ID, since corpora give no dates."""

    def __init__(self, ledger: pd.DataFrame, usable: np.ndarray) -> None:
        studies = ledger[["patient_id", "age", "study_id"]].assign(digits=ledger["study_id"].str.len())
        studies = studies.sort_values(["patient_id", "age", "digits", "study_id"])
        numbers = studies.groupby(["patient_id", "study_id"], sort=False).ngroup()
        self._studies, self._usable = numbers.reindex(ledger.index).to_numpy(), usable
        self._patients = np.zeros(self._studies.max() + 1, int)
        self._patients[self._studies] = pd.factorize(ledger["patient_id"])[0]
        self.lengths = np.log(np.bincount(self._patients))[self._patients][self._studies] / 2

    def of(self, values: np.ndarray) -> np.ndarray:
        """For each row, how much of the patient's other studies has the value: all, and the nearest."""
        known = np.bincount(self._studies, self._usable & ~np.isnan(values)) > 0
        present = np.bincount(self._studies, self._usable & (values == 1)) > 0
        whole = self._of_others(present) / (self._of_others(known) + _PRIOR_STUDIES)
        near = self._of_neighbours(present) / (self._of_neighbours(known) + _PRIOR_NEIGHBOURS)
        # The first such study says more than the tenth.
        return np.sqrt(np.column_stack([whole, near]), dtype=np.float32)[self._studies]

    def _of_others(self, marks: np.ndarray) -> np.ndarray:
        return np.bincount(self._patients, marks)[self._patients] - marks

    def _of_neighbours(self, marks: np.ndarray) -> np.ndarray:
        total = np.zeros(len(marks))
        for step in range(1, _NEIGHBOURS + 1):
            weights = (self._patients[step:] == self._patients[:-step]) * np.exp(1 - step)
            total[step:] += weights * marks[:-step]
            total[:-step] += weights * marks[step:]
        return total


def _out_of_fold(
    history: np.ndarray, report: np.ndarray, target: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """The first `len(target)` rows are fitted, and the rest predicted."""
    is_fitted, logits = np.arange(len(folds)) < len(target), np.full(len(folds), np.nan)
    report = np.column_stack([np.ones(len(report)), report])
    for fold in np.unique(folds[~is_fitted]):
        fit, known = is_fitted & (folds != fold), target[folds[is_fitted] != fold]
        offset = np.full(len(folds), _logit_of_share(known))
        for features, share in ((history, 1), (report, _OWN_REPORT_COUNTS)):
            weights = fit_logistic(features[fit], known, offset[fit], np.full(features.shape[1], _PENALTY))
            offset += share * (features @ weights)
        logits[folds == fold] = offset[folds == fold]
    return logits[~is_fitted]


def _is_independent(label: np.ndarray, other: np.ndarray) -> bool:
    """Whether neither label all but implies or excludes the other, as a finding does the wider one."""
    both = ~np.isnan(label + other)
    counts = np.bincount((2 * label[both] + other[both]).astype(int), minlength=4).reshape(2, 2)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(1, counts.sum())
    return bool((counts > 0.1 * expected).all())


def _logit_of_share(labels: np.ndarray) -> float:
    return float(logit((labels.sum() + 0.5) / (len(labels) + 1)))
