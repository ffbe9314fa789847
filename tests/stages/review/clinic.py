"""A made-up corpus whose strata, doubts and reports are known, and ways to give made-up verdicts on it."""

import csv
import secrets

import cv2
import numpy as np
import pandas as pd

import curate
from curate.readings.database import open_log
from curate.readings.records import Journal, Verdict, now
from curate.stages.review.journals import store_journal
from curate.stages.review.population import Population
from curate.stages.review.sampling import draw_sample
from curate.stages.review.server import create_app
from curate.store import CuratedDataset
from curate.vocabulary import paper_schema
from tests.web.desk import TOKEN

SIX = paper_schema().names
ORIGINAL_SIDE, STORED_SIDE = 96, 32
# Each image is named after its group and number, as in `normal07`.
GROUPS = {
    "normal": (60, ["no_finding"], "Normal chest."),
    "pneumonia": (12, ["pneumonia"], "Right lower lobe pneumonia."),
    "pneumothorax": (3, ["pneumothorax"], "Small apical pneumothorax."),
    "heart": (15, ["cardiomegaly"], "Moderate cardiomegaly."),
    "both": (10, ["lung_cancer", "pleural_effusion"], "A pulmonary nodule. Left pleural effusion."),
    "effusion": (20, ["pleural_effusion"], "Left pleural effusion."),
}
POSITIVES = dict(zip(SIX, [60, 12, 3, 15, 10, 30], strict=True))
MARKUP = '</script><img src=x onerror="document.title=1"><b id="injected">&amp;</b>'
RECIPE = f"""
name: clinic
licence: {{name: Ours, shareable: true}}
table:
  file: labels.csv
  columns: {{image: image, patient: image, view: view, labels: labels, report: report}}
findings: {{{", ".join(f"{finding}: {finding}" for finding in SIX)}}}
"""
# The model's probabilities where it doubts a label. Elsewhere it agrees, less surely at higher numbers.
DOUBTS = {
    ("heart03", "cardiomegaly"): 0.01,
    ("heart08", "cardiomegaly"): 0.02,
    ("normal05", "pneumonia"): 0.99,
}
CONTRADICTED = "effusion04"


def build_clinic(root):
    """Build, audit and check the corpus. Its only AP image is left out of the dataset."""
    source, rows, predictions = root / "raw", [], []
    source.mkdir()
    for group, (count, findings, report) in GROUPS.items():
        for number in range(count):
            name = f"{group}{number:02}"
            text = "No pleural effusion." if name == CONTRADICTED else report
            rows.append([f"{name}.png", "PA", "|".join(findings), f"=1+1 {MARKUP}\n\nFINDINGS: {text}"])
            unsure = 0.1 + number / 1000
            chances = [DOUBTS.get((name, f), 1 - unsure if f in findings else unsure) for f in SIX]
            predictions.append([name, *chances])
    rows.append(["portable.png", "AP", "no_finding", "Normal chest."])
    write_noise(source, [row[0] for row in rows])
    pd.DataFrame(rows, columns=["image", "view", "labels", "report"]).to_csv(
        source / "labels.csv", index=False
    )
    pd.DataFrame(predictions, columns=["image_id", *SIX]).to_csv(root / "model.csv", index=False)
    (source / "clinic.yaml").write_text(RECIPE)
    folder = rebuild(root / "clinic", source)
    curate.audit(folder, predictions=root / "model.csv")
    curate.reports_check(folder)
    return folder


def write_noise(source, files):
    for seed, file in enumerate(files):
        coarse = np.random.default_rng(seed).integers(0, 256, (8, 8), dtype=np.uint8)
        cv2.imwrite(str(source / file), cv2.resize(coarse, (ORIGINAL_SIDE, ORIGINAL_SIDE)))


def rebuild(folder, source, **options):
    curate.build(
        source / "clinic.yaml", source=source, out=folder, size=STORED_SIDE, balance="none", **options
    )
    return folder


def draw(folder, per_finding=None, per_queue=None):
    return draw_sample(Population(CuratedDataset(folder)), per_finding, per_queue)


def app_for(folder, cases, reader="A", simulated=True):
    population = Population(CuratedDataset(folder))
    pictures = population.pictures(case.image_id for case in cases)
    return create_app(population, cases, pictures, reader, simulated, TOKEN)


def drawn(sample, source, finding):
    return [d.image_id for d in sample.draws if (d.sample, d.finding) == (source, finding)]


def entry(**fields):
    return {"id": secrets.token_hex(16), "at": now(), **fields}


def opinion(case, seen="agree", **more):
    """A verdict as the page sends it. `seen` is an answer, or the list of findings that the reader sees."""
    if isinstance(seen, str):
        return entry(case=case.key, answer=seen, reading=case.labels if seen == "agree" else None, **more)
    reading = {finding: int(finding in seen) for finding in case.labels}
    others = [name for name in seen if name not in case.labels]
    return entry(case=case.key, answer="disagree", reading=reading, other_findings=others, **more)


def read(folder, sample, reader, readings, supports=None, simulated=False, **more):
    """Store what the page would, for a dict from image to `seen`. Only throwaway datasets get these."""
    cases = {case.image_id: case for case in sample.cases}
    verdicts = {image: opinion(cases[image], seen, **more) for image, seen in readings.items()}
    checks = [
        entry(verdict_id=verdicts[image]["id"], supports=side) for image, side in (supports or {}).items()
    ]
    with open_log(CuratedDataset(folder), write=True) as log:
        store_journal(
            log, Journal(verdicts=verdicts.values(), report_checks=checks), reader, simulated, "page"
        )


def stored(folder, kind=Verdict, **equal_to):
    with open_log(CuratedDataset(folder)) as log:
        return log.all(kind, **equal_to)


def standing(folder):
    with open_log(CuratedDataset(folder)) as log:
        return list({verdict.image_id: verdict for verdict in log.standing_verdicts()}.values())


def answers(folder):
    return [verdict.answer for verdict in standing(folder)]


def table(folder, *rows, header="image_id,reader,finding,verdict"):
    path = folder.parent / f"table-{secrets.token_hex(4)}.csv"
    path.write_text("\n".join([header, *rows]) + "\n", "utf-8")
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def card_of(folder):
    return (folder / "README.md").read_text("utf-8")
