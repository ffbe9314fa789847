"""`--estimate`: new labels for unread films, from the model of the readers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from curate.doubts.chances import ReaderModel
from curate.doubts.checking import against_readers
from curate.doubts.readings import readings_of
from curate.doubts.second_opinions import SecondOpinions
from curate.evidence.audit import AgainstReaders
from curate.schema import ESTIMATED
from curate.store import CuratedDataset


@dataclass(frozen=True)
class Estimates:
    corrections: pd.DataFrame
    checks: dict[str, AgainstReaders]
    """By finding, the cross-validation that decided whether it is relabelled."""


def estimate_labels(dataset: CuratedDataset, *, all_splits: bool) -> Estimates:
    """Films that anyone read here are left to their readers."""
    opinions, schema = SecondOpinions.of_last_audit(dataset, "--estimate"), dataset.schema
    readings, rows = readings_of(dataset, published=opinions.with_panel), opinions.rows
    model, before = ReaderModel(opinions, readings.all), opinions.labels
    unread = ~rows["image_id"].isin(readings.stored["image_id"])
    open_to_change = (unread & ((rows["split"] == "train") | all_splits)).to_numpy(bool)
    after, checks = before.copy(), {}
    for column, name in enumerate(schema.names):
        if name != schema.normal and (fitted := model.fit(column)):
            checks[name] = against_readers(model, column, fitted)
            if checks[name].estimate_helps:
                places = open_to_change & np.isnan(fitted.votes) & ~np.isnan(fitted.chance)
                after[places, column] = fitted.chance[places] > 0.5
    if schema.normal:
        # A film that gains a disease is no longer normal. One that loses its last may show something else.
        gained = (after > before)[:, np.isin(schema.names, schema.diseases)].any(axis=1)
        normal = schema.names.index(schema.normal)
        after[gained & (before[:, normal] == 1), normal] = 0
    places, columns = np.nonzero(np.abs(after - before) == 1)
    corrections = {
        "image_id": rows["image_id"].array[places],
        "finding": np.array(schema.names)[columns],
        "value": after[places, columns].astype(int),
        "original": before[places, columns].astype(int),
        "readers": 0,
        "sample": ESTIMATED,
        "simulated": readings.simulated,
    }
    return Estimates(pd.DataFrame(corrections), checks)
