"""Whether a patient's other studies point to real label errors, as they do to planted ones.

    python -m benchmark.audit.history DATASET

DATASET is a labels-only build of ChestX-ray14. No image is used: the errors are the labels that the
radiologist panel of Majkowska et al. (2020) contradicts.
"""

import sys

import numpy as np
import pandas as pd

from curate.measure.metrics import auroc_interval
from curate.stages.audit.doubts import DIRECTIONS
from curate.stages.audit.expert_labels import panel, read_answers
from curate.stages.audit.probe import mean_of_other_studies
from curate.store import CuratedDataset


def main(folder: str) -> None:
    dataset = CuratedDataset(folder)
    rows, answers = dataset.rows(), read_answers(dataset)
    if answers is None:
        raise SystemExit(f"{folder} is not a build of ChestX-ray14.")
    patients = pd.factorize(rows["patient_id"])[0]
    studies = rows.groupby(["patient_id", "study_id"]).ngroup().to_numpy()
    for finding, column in panel().question_of(dataset.schema).items():
        target = dataset.targets(rows)[:, dataset.schema.names.index(finding)]
        history = mean_of_other_studies(target - target.mean(), patients, studies)
        expert = rows["image_id"].map(answers[column].astype(float)).to_numpy()
        for given, direction in DIRECTIONS.items():
            read = (target == given) & ~np.isnan(expert)
            wrong = expert[read] != given
            auroc, low, high = auroc_interval(wrong, history[read] * (-1 if given else 1), patients[read])
            print(
                f"{finding}, {direction}: {wrong.sum()} wrong of {read.sum()}, "
                f"AUROC {auroc:.2f} ({low:.2f} to {high:.2f})"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
