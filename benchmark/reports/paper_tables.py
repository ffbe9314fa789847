"""Remake Tables 1 and 2 of Drozdov et al. (2020) on Open-I's reports, normal against abnormal.

    python -m benchmark.reports.paper_tables [--work DIR] [--models A,B] [--external TABLE]

Each trained model is kept under --work and not trained again: empty that folder after changing one. TABLE
is a second source of English reports, with the columns `report` and `label`. `published.csv` holds the
paper's own figures, which were measured on other reports.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmark.reports.figures import f1_with_interval, print_table
from benchmark.reports.open_i import in_development_half, load_reports
from benchmark.reports.runs import CLASSES, run, run_folder, settings_for
from curate.errors import CurateError
from curate.stages.reports.classifiers import SUPERVISED, UNSUPERVISED, classifier_type
from curate.stages.reports.labelling import evaluate, read_by_rules
from curate.stages.reports.saving import remember
from curate.stages.reports.scoring import Scores, score
from curate.stages.reports.sources import read_reports
from curate.stages.reports.splitting import assign_parts

PUBLISHED = pd.read_csv(Path(__file__).with_name("published.csv"), index_col="model", dtype=str)
HEADER = [
    "Model",
    "Validation F1",
    "Precision",
    "Recall",
    "F1 (95% interval)",
    "AUROC",
    "CPU seconds",
    "Paper's P / R / F1",
]


class ScoresWithInterval(Scores):
    interval: str


def scores(rows: pd.DataFrame, abnormal: ArrayLike, *, ranked: bool = True) -> ScoresWithInterval:
    names, abnormal = np.array(CLASSES), np.asarray(abnormal, float)
    probabilities = np.column_stack([1 - abnormal, abnormal]) if ranked else None
    found = score(
        names[rows["abnormal"].astype(int)], names[(abnormal > 0.5).astype(int)], probabilities, CLASSES
    )
    return {
        **found,
        "interval": f1_with_interval(rows["text"], rows["abnormal"], abnormal > 0.5, weighted=True),
    }


def table_row(
    model: str, validation: float | None, test: ScoresWithInterval, seconds: float, paper: str
) -> list[object]:
    published = " / ".join(PUBLISHED.loc[paper, ["precision", "recall", "f1"]])
    figures = [test[name] for name in ("precision", "recall", "interval", "auroc")]
    return [f"`{model}`", validation, *figures, f"{seconds:,.0f}" if seconds >= 1 else "<1", published]


def rules_row(test: pd.DataFrame) -> list[object]:
    unseen = test[~in_development_half(test)]
    started = time.process_time()
    flagged = read_by_rules(unseen["text"]).map(lambda labels: labels.triage != "normal")
    seconds = time.process_time() - started
    print(f"The rules are scored on the {len(unseen)} test reports outside their development half.")
    return table_row("rules", None, scores(unseen, flagged, ranked=False), seconds, "chexpert-labeller")


def main(options: argparse.Namespace) -> None:
    reports = load_reports()
    parts = dict(list(reports.groupby(assign_parts(reports["text"]))))
    for name, rows in parts.items():
        print(f"{name}: {len(rows):,} reports, {rows['abnormal'].sum():,} abnormal")
    rows, validation_f1, external = {}, {}, []
    for model in options.models.split(","):
        settings = settings_for(model, options.transformer_epochs)
        try:
            result = run(settings, reports, options.work)
        except CurateError as error:
            print(f"{model} was not run. {error}")
            continue
        validation_f1[model] = scores(parts["validation"], result["validation"])["f1"]
        test = scores(parts["test"], result["test"])
        rows[model] = table_row(model, validation_f1[model], test, result["training_seconds"], model)
        if options.external:
            classifier = classifier_type(model)(settings)
            classifier.load(run_folder(settings, reports, options.work))
            found = evaluate(read_reports(options.external, "report"), "label", remember(classifier, []))
            figures = [found[name] for name in ("precision", "recall", "f1", "auroc")]
            external.append([f"`{model}`", *figures, PUBLISHED.loc[model, "external_f1"]])
    for family, more in ((SUPERVISED, []), (UNSUPERVISED, [rules_row(parts["test"])])):
        if ran := [model for model in family if model in rows]:
            print_table(HEADER, [*(rows[model] for model in ran), *more])
            print(f"Best on the validation part: {max(ran, key=validation_f1.__getitem__)}")
    if external:
        print_table(["Model", "Precision", "Recall", "F1", "AUROC", "Paper's F1"], external)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--work", type=Path, default=Path("benchmark-results/reports"))
    parser.add_argument("--models", default=",".join((*SUPERVISED, *UNSUPERVISED)))
    parser.add_argument("--transformer-epochs", type=int, default=1)
    parser.add_argument("--external", type=Path)
    main(parser.parse_args())
