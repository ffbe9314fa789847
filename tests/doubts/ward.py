"""A made-up ward whose diseases last, and whose labeller misses half of the effusions."""

import numpy as np
import pandas as pd

import curate
from tests.stages.review.clinic import write_noise

RECIPE = """
name: ward
table: {file: t.csv, columns: {image: file, patient: patient, study: study, view: view, labels: labels}}
findings: {no_finding: normal, pleural_effusion: effusion, pneumothorax: air}
"""
FINDINGS = ["pleural_effusion", "pneumothorax"]


def draw_ward(patients=300, studies=6, seed=0):
    """The truth, and the labels. A patient's last study is AP, and so outside the cohort."""
    random, count = np.random.default_rng(seed), patients * studies
    truth = pd.DataFrame({"patient": np.arange(count) // studies, "study": np.arange(count)})
    truth["file"] = [f"f{number:04d}.png" for number in range(count)]
    truth["view"] = np.where(truth["study"] % studies == studies - 1, "AP", "PA")
    for name in FINDINGS:
        truth[name] = np.repeat(random.random(patients) < 0.25, studies) ^ (random.random(count) < 0.02)
    labels = truth.assign(pleural_effusion=truth["pleural_effusion"] & (random.random(count) < 0.5))
    return truth, labels


def build_ward(root, labels, *, images=False):
    source = root / "raw"
    source.mkdir(parents=True, exist_ok=True)
    words = [["effusion"] * wet + ["air"] * air for wet, air in labels[FINDINGS].to_numpy().tolist()]
    labels.assign(labels=["|".join(each) or "normal" for each in words]).to_csv(source / "t.csv", index=False)
    (source / "ward.yaml").write_text(RECIPE)
    if images:
        write_noise(source, labels["file"])
    curate.build(
        source / "ward.yaml", source=source, out=root / "ward", labels_only=not images, balance="none"
    )
    return root / "ward"


def import_readings(folder, truth, **options):
    path = folder.parent / "panel.csv"
    truth[["file", *FINDINGS]].to_csv(path, index=False)
    return curate.review_import(folder, path, **options)


def audited(folder, truth, **options):
    result = curate.audit(folder, **options)
    labels = pd.read_parquet(folder / "evidence/audit/labels.parquet")
    true = truth.assign(image_id=truth["file"].str[:-4]).melt("image_id", FINDINGS, "finding", "true")
    labels = labels.merge(true, on=["image_id", "finding"])
    return result, labels.assign(wrong=labels["given"] != labels["true"]).set_index(
        ["finding", "image_id"]
    ).sort_index()
