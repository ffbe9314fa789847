"""How well the audit finds the labels that radiologists reject, and how far their readings mend them.

    CURATE_SAMPLE_DATA=DIR python -m benchmark.audit.real_errors WORK_FOLDER

It pools `nih-panel` with `nih-256` under ChestX-ray14's complete table. The reference is the published
majority of three radiologists (Nabulsi et al. 2021) on seven findings. The four-finding panel covers the same
films, so it is kept out. The audit's settings were chosen on the `choosing` half of the patients.
"""

import hashlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.metrics import roc_auc_score

import curate
from benchmark.speed.harness import sample_data
from curate.corpora import bundled_file
from curate.doubts.second_opinions import SecondOpinions
from curate.evidence.audit import AuditSummary
from curate.measure.readings_file import read_readings
from curate.readings.opinions import LABEL, review_of
from curate.stages.audit import probe
from curate.stages.review.next_films import NextFilms
from curate.stages.review.population import Population
from curate.stages.review.sampling import draw_sample
from curate.store import CuratedDataset

SEVEN = ["atelectasis", "pleural_effusion", "pneumothorax", "nodule", "mass", "cardiomegaly", "consolidation"]
ROUNDS, ROUND = 4, 25


def build(work: Path, name: str, samples: list[str], **options: object) -> Path:
    source = work / f"raw-{name}"
    for sample in samples:
        shutil.copytree(sample_data() / sample / "images", source / "images", dirs_exist_ok=True)
    shutil.copy(bundled_file("Data_Entry_2017_v2020.csv.gz"), source)
    curate.build("chestxray14", source=source, out=work / name, findings="nih14", balance="none", **options)
    forget_readings(work / name)
    return work / name


def forget_readings(folder: Path) -> None:
    for earlier in ("reviews", "evidence/review"):
        shutil.rmtree(folder / earlier, ignore_errors=True)


def audited(folder: Path, panel: pd.DataFrame, **options: object) -> pd.DataFrame:
    curate.audit(folder, published_readings=False, **options)
    labels = pd.read_parquet(folder / "evidence/audit/labels.parquet").merge(panel, on=LABEL)
    return labels.assign(wrong=labels["present"] != labels["given"])


def describe(labels: pd.DataFrame) -> dict[str, float]:
    queues = [queue for _, queue in labels.groupby(["finding", "given"]) if queue["wrong"].nunique() == 2]
    flagged, wrong = labels["flagged"], labels["wrong"]
    return {
        "AUROC": np.mean([roc_auc_score(queue["wrong"], queue["doubt"]) for queue in queues]),
        "pooled AUROC": roc_auc_score(wrong, labels["doubt"]),
        "errors flagged": flagged[wrong].mean(),
        "flags that are errors": wrong[flagged].mean(),
    }


def with_cleanlab(folder: Path, labels: pd.DataFrame) -> pd.DataFrame:
    """The same probabilities, ranked and flagged by cleanlab over all of the dataset's labels."""
    every = pd.read_parquet(folder / "evidence/audit/labels.parquet")
    for _, rows in every.groupby("finding"):
        both = np.column_stack([1 - rows["probability"], rows["probability"]])
        every.loc[rows.index, "flagged"] = find_label_issues(rows["given"].to_numpy(int), both, n_jobs=1)
    every["doubt"] = (every["given"] - every["probability"]).abs()
    return labels.drop(columns=["flagged", "doubt"]).merge(every[[*LABEL, "flagged", "doubt"]], on=LABEL)


def estimated(folder: Path, table: pd.DataFrame, panel: pd.DataFrame) -> pd.DataFrame:
    """Import one half's readings, relabel, and score the other half's labels and a probe."""
    results, opinions = [], SecondOpinions.of_last_audit(CuratedDataset(folder), "This")
    for half in ("choosing", "reporting"):
        table[table["half"] != half].to_csv(folder.parent / "readings.csv", index=False)
        curate.review_import(folder, folder.parent / "readings.csv")
        curate.review_apply(folder, estimate=True, all_splits=True)
        dataset, scored = CuratedDataset(folder), panel[panel["half"] == half]
        rows = dataset.rows()
        places = pd.Index(rows["image_id"]).get_indexer(scored["image_id"])
        columns = pd.Index(dataset.schema.names).get_indexer(scored["finding"])
        # The scored patients are one fold, so their own labels, estimated or not, train nothing.
        unseen = rows["patient_id"].isin(rows["patient_id"][places]).to_numpy()
        folds = np.where(unseen, 0, 1 + opinions.rows["fold"] % (probe.FOLDS - 1))
        for name, targets in (("corpus", opinions.labels), ("estimated", dataset.targets(rows))):
            scores = probe.from_images(opinions.components, targets, folds)[places, columns]
            results.append(scored.assign(labels=name, label=targets[places, columns] == 1, score=scores))
        curate.review_apply(folder, revert=True)
        forget_readings(folder)

    def figures(rows: pd.DataFrame) -> pd.Series:
        aurocs = [roc_auc_score(each["present"], each["score"]) for _, each in rows.groupby("finding")]
        errors, sensitivity = (rows["label"] != rows["present"]).sum(), rows["label"][rows["present"]].mean()
        return pd.Series({"errors": errors, "sensitivity": sensitivity, "probe AUROC": np.mean(aurocs)})

    return pd.concat(results).groupby(["half", "labels"]).apply(figures)


def replay(folder: Path, table: pd.DataFrame, errors: pd.Series) -> str:
    """How many times a random film's errors the films of `--next` hold, reading in rounds."""
    dataset = CuratedDataset(folder)
    for _ in range(ROUNDS):
        population = Population(dataset)
        films = NextFilms(population, ROUND)
        # Only the panel's films have answers.
        films.labels, films.doubts = films.labels.loc[errors.index], films.doubts.loc[errors.index]
        drawn = [case.image_id for case in draw_sample(population, next_films=films).cases]
        table[table["Image ID"].str[:-4].isin(drawn)].to_csv(folder.parent / "readings.csv", index=False)
        curate.review_import(folder, folder.parent / "readings.csv")
    assert review_of(dataset).opinions["image_id"].nunique() == len(drawn) == ROUNDS * ROUND
    forget_readings(folder)
    richer, most = (films.mean() / errors.mean() for films in (errors[drawn], errors.nlargest(len(drawn))))
    return f"--next: {richer:.2f} times the errors of random films; the best possible choice gives {most:.2f}"


def main(work: Path) -> None:
    path, pooled = (
        sample_data() / "nih-panel/test_labels.csv",
        build(work, "pooled", ["nih-256", "nih-panel"]),
    )
    table = pd.read_csv(path, dtype="str")
    digests = table["Patient ID"].map(lambda patient: hashlib.sha256(f"half:{patient}".encode()).digest()[3])
    table["half"] = np.where(digests % 2, "reporting", "choosing")
    panel = read_readings(path, CuratedDataset(pooled)).readings.query("finding in @SEVEN")
    panel["half"] = panel["image_id"].map(table.set_index(table["Image ID"].str[:-4])["half"])

    found = {"no images": audited(build(work, "labels", ["nih-panel"], labels_only=True), panel)}
    found["images alone"] = audited(pooled, panel, other_studies=False)
    found["no readings"] = audited(pooled, panel)
    found["no readings, cleanlab"] = with_cleanlab(pooled, found["no readings"])
    richer = replay(pooled, table, found["no readings"].groupby("image_id")["wrong"].sum())
    relabelled = estimated(pooled, table, panel)
    curate.review_import(pooled, path)
    found["readings of other patients"] = audited(pooled, panel)
    read = [CuratedDataset(pooled).evidence(AuditSummary).summary.findings[name].readers for name in SEVEN]
    errors = sum(each.wrong_if_estimated if each.estimate_helps else each.wrong for each in read)
    cases = sum(each.seen_and_estimated if each.estimate_helps else each.seen_and_labelled for each in read)
    print(f"Estimated from all readings, cross-validated: {errors} errors and {cases} cases found\n")
    for half in ("reporting", "choosing|reporting"):
        figures = {name: describe(labels[labels["half"].str.match(half)]) for name, labels in found.items()}
        print(f"Patients: {half}", pd.DataFrame(figures).T.round(3).to_string(), "", sep="\n")
    print(relabelled.round(3).to_string(), richer, sep="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
