"""What gives a finding away without a look at the lungs: metadata, and support devices."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from curate.evidence.benchmark import FEW_PATIENTS
from curate.measure.bootstrap import Resamples
from curate.measure.intervals import difference
from curate.measure.metrics import share_of
from curate.measure.sample_metrics import Row
from curate.models.heads import fit_head
from curate.stages.benchmark.participants import Participant
from curate.vocabulary import vocabulary

NUMBERS = ("age", "original_width", "original_height")
CATEGORIES = ("sex", "age_group", "view")
MOST_CATEGORIES = 20
# The share of each side that the border baseline cannot see.
HIDDEN_CENTRE = 0.8


def metadata_columns(member: Participant) -> dict[str, str]:
    """The kind of each column that varies in training. Free text is no metadata."""
    kinds = dict.fromkeys(NUMBERS, "number") | dict.fromkeys(CATEGORIES, "category")
    kinds |= {attribute.name: attribute.kind for attribute in member.dataset.schema.attributes}
    return {
        name: kind
        for name, kind in kinds.items()
        if kind != "text" and name in member.train and member.train[name].nunique() > 1
    }


def predict_from_metadata(member: Participant) -> np.ndarray | None:
    """Test probabilities of a linear head that sees no pixels; None if the metadata never varies."""
    if not (columns := metadata_columns(member)):
        return None
    train, validation, test = (
        _encode(rows, member.train, columns) for rows in (member.train, member.validation, member.test)
    )
    return fit_head(
        train, member.targets(member.train), validation, member.targets(member.validation)
    ).predict(test)


def _encode(rows: pd.DataFrame, train: pd.DataFrame, columns: dict[str, str]) -> np.ndarray:
    features = []
    for name, kind in columns.items():
        values, seen = rows[name], train[name]
        if kind == "number":
            features += [values.astype(float).fillna(seen.astype(float).median()), values.isna()]
        else:
            features += [values.isin([value]) for value in seen.value_counts().index[:MOST_CATEGORIES]]
    return np.column_stack(features).astype(np.float32)


def device_shares(member: Participant, count: int, seed: int) -> Iterator[Row]:
    """How often a support device is recorded with each finding and without it, over all splits."""
    devices = vocabulary().roles.devices
    if devices not in member.rows or member.rows[devices].isna().all():
        return
    rows = member.rows[member.rows[devices].notna()]
    has_device = rows[devices].to_numpy(dtype=int) == 1
    resamples = Resamples(rows["patient_id"], count, seed)
    for finding, labels in zip(member.findings.names, member.targets(rows).T, strict=True):
        patients = [resamples.count_patients(labels == label) for label in (1, 0)]
        if finding == devices or not all(patients):
            continue
        present, absent = (share_of(has_device, labels == label, resamples) for label in (1, 0))
        figures = {"with": present, "without": absent, "difference": difference(present, absent)}
        for name, figure in figures.items():
            yield {
                "dataset": member.name,
                "finding": finding,
                "share": name,
                **figure.estimate._asdict(),
                "positives": int((labels == 1).sum()),
                "few": min(patients) < FEW_PATIENTS,
            }
