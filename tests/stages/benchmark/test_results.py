"""A whole run's files, checked against scikit-learn from the saved predictions alone."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import metrics

import curate
from curate.evidence.benchmark import BenchmarkSummary
from curate.stages.cards.document import Card
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset


def expected_metrics(rows):
    truth, called = rows["label"].to_numpy(), (rows["probability"] >= rows["threshold"]).to_numpy()
    expected = {
        "auroc": metrics.roc_auc_score(truth, rows["probability"]),
        "auprc": metrics.average_precision_score(truth, rows["probability"]),
        "prevalence": truth.mean(),
    }
    if rows["threshold"].notna().all():
        _, (specificity, sensitivity), (_, f1), _ = metrics.precision_recall_fscore_support(
            truth, called, zero_division=0
        )
        expected |= {"sensitivity": sensitivity, "specificity": specificity, "f1": f1}
        expected["ber"] = 1 - (sensitivity + specificity) / 2
        if rows["finding"].iloc[0] == "no_finding":
            expected["underdiagnosis"] = called[truth == 0].mean()
    return expected


def read(finished, name):
    path = finished[0] / "out" / name
    return pd.read_csv(path) if name.endswith(".csv") else pd.read_parquet(path)


@sklearn.config_context(skip_parameter_validation=True)
def test_every_figure_equals_scikit_learns_and_none_is_missing(finished):
    tested = read(finished, "predictions.parquet").query("split == 'test'")
    subgroups = ["all", tested["sex"], tested["age_group"], tested["sex"] + " " + tested["age_group"]]
    rows = pd.concat(tested.assign(subgroup=subgroup) for subgroup in subgroups)
    keys = ["model", "train", "test", "subgroup", "finding", "metric"]
    expected = pd.DataFrame(
        [
            (*key, metric, value)
            for key, group in rows.groupby(keys[:-1])
            if group["label"].nunique() == 2
            for metric, value in expected_metrics(group).items()
        ],
        columns=[*keys, "value"],
    )
    macro = expected.query("metric != 'underdiagnosis'").assign(finding="macro").groupby(keys)["value"].mean()
    expected = pd.concat([expected.set_index(keys)["value"], macro])
    results = read(finished, "results.csv").set_index(keys)
    # The other metrics come from the same code, and the tests of `evaluate` check them.
    results = results[results.index.isin(expected.index.unique("metric"), level="metric")]
    assert len(expected) > 1000
    assert results["value"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-12)
    given = results["low"].notna()
    assert (results["low"] <= results["high"])[given].all()
    assert results["few"][~given].all()


def test_a_threshold_is_the_best_on_validation_and_the_same_for_every_test_set(finished):
    for (train, _), rows in read(finished, "predictions.parquet").groupby(["train", "finding"]):
        (threshold,) = rows["threshold"].unique()
        validation = rows.query("split == 'validation'")
        assert set(validation["test"]) == {train}
        if validation["label"].nunique() < 2:
            assert np.isnan(threshold)
            continue
        precision, recall, _ = metrics.precision_recall_curve(validation["label"], validation["probability"])
        best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
        assert metrics.f1_score(validation["label"], validation["probability"] >= threshold) == pytest.approx(
            best
        )


def test_baselines_equal_scikit_learns(finished):
    predictions = read(finished, "baseline_predictions.parquet").set_index(
        ["model", "train", "test", "finding"]
    )
    predictions = predictions.sort_index()

    def auroc(*key):
        return metrics.roc_auc_score(predictions.loc[key, "label"], predictions.loc[key, "probability"])

    shortcuts = read(finished, "shortcuts.csv").query("metric == 'auroc' and finding != 'macro'")
    assert set(shortcuts["baseline"]) == {"metadata", "border"}
    for row in shortcuts.itertuples():
        assert row.value == pytest.approx(auroc(row.baseline, row.dataset, row.dataset, row.finding))
    gains = read(finished, "balancing.csv").query("metric == 'auroc' and finding != 'macro'")
    assert set(gains["test"]) == {"chestxray14", "chexpert"}
    for row in gains.itertuples():
        assert row.value == pytest.approx(row.default - auroc("unbalanced", row.train, row.test, row.finding))


def test_the_source_classifier_equals_scikit_learns_and_finds_the_sites(finished):
    rows, source = read(finished, "source_predictions.parquet"), finished[1]["source_classifier"]
    assert source["confusion"] == metrics.confusion_matrix(rows["dataset"], rows["called"]).tolist()
    for figure in source["metrics"][:6]:
        truth, called = rows["dataset"] == figure["dataset"], rows["called"] == figure["dataset"]
        expected = {
            "sensitivity": metrics.recall_score(truth, called),
            "specificity": metrics.recall_score(~truth, ~called),
            "f1": metrics.f1_score(truth, called),
        }
        assert figure["value"] == pytest.approx(expected[figure["metric"]])
    assert source["accuracy"]["low"] > source["chance"]


def test_support_devices_are_counted_where_the_corpus_records_them(finished):
    devices, rows = read(finished, "devices.csv"), CuratedDataset(finished[0] / "chexpert").rows()
    assert set(devices["dataset"]) == {"chexpert"}
    share = devices.query("finding == 'pneumothorax' and share == 'with'")["value"].item()
    assert share == pytest.approx((rows.query("pneumothorax == 1")["support_devices"] == 1).mean())


def test_results_record_how_they_were_made(finished):
    results, summary = read(finished, "results.csv"), finished[1]
    assert results[["protocol", "initialisation"]].drop_duplicates().values.tolist() == [["quick", "random"]]
    assert set(results["device"]) == {summary["device"]}
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary


def test_evidence_names_the_other_datasets_fingerprint_and_none_of_its_images(finished):
    ours, other = (CuratedDataset(finished[0] / name) for name in ("chestxray14", "chexpert"))
    (evidence,) = ours.evidence_runs(BenchmarkSummary)
    assert evidence.summary.datasets[1].fingerprint == other.manifest.fingerprint
    text = (evidence.folder / "summary.json").read_text("utf-8") + "".join(
        pd.read_parquet(path).to_csv() for path in evidence.folder.glob("*.parquet")
    )
    assert not any(patient in text for patient in other.rows()["patient_id"] if not patient.isdigit())
    assert not any(image in text for image in other.rows()["image_id"])
    assert str(finished[0]) not in text


def test_the_card_shows_our_figures_and_sets_the_papers_apart(finished):
    folder = finished[0] / "chestxray14"
    card = (folder / "README.md").read_text("utf-8")
    auroc = finished[1]["macro"][0]["auroc"]
    assert f"| here → here | {auroc['value']:.2f} ({auroc['low']:.2f} to" in card
    (published,) = [line for line in card.splitlines() if "0.914 / 0.754 / 0.758" in line]
    assert published.startswith("> | resnet50")
    for figure in ("shift-drop-auprc-and-f1", "shift-thresholds", "bias-subgroups"):
        assert f"figures/card-{figure}.png" in card
        assert (folder / "figures" / f"card-{figure}.png").stat().st_size > 5000


@pytest.mark.parametrize(("margin", "is_raised"), [(-0.01, False), (0.01, True)])
def test_a_site_signature_and_a_device_shortcut_head_the_card(finished, tmp_path, margin, is_raised):
    folder = shutil.copytree(finished[0] / "chexpert", tmp_path / "chexpert")
    (evidence,) = (dataset := CuratedDataset(folder)).evidence_runs(BenchmarkSummary)
    summary = evidence.summary.model_dump()
    summary["source_classifier"]["accuracy"]["low"] = 0.75 + margin
    tables = {path.stem: evidence.table(path.stem) for path in evidence.folder.glob("*.parquet")}
    tables["devices"] = tables["devices"].assign(low=0.2 + margin, few=False)
    dataset.file_evidence(
        BenchmarkSummary.model_validate(summary),
        depends_on=list(evidence.inputs),
        run=evidence.folder.name,
        settings=evidence.settings,
        tables=tables,
    )
    rules = {alert.rule.name for alert in Card(Sources(CuratedDataset(folder))).alerts}
    assert ("site-signature" in rules, "device-shortcut" in rules) == (is_raised, is_raised)


def test_evaluate_gives_the_runs_own_figures_from_its_predictions(finished, tmp_path, monkeypatch):
    monkeypatch.setattr("curate.api.evaluating.write_card", lambda dataset: None)
    monkeypatch.setattr("curate.stages.evaluate.result_files.draw_plot", lambda *_: {})
    root, folder = finished[0], shutil.copytree(finished[0] / "chexpert", tmp_path / "chexpert")
    curate.evaluate(folder, root / "out" / "predictions.parquet", out=tmp_path / "out")
    theirs = pd.read_csv(root / "out" / "results.csv").query("test == 'chexpert'")
    ours = pd.read_csv(tmp_path / "out" / "results.csv")
    assert list(ours) == list(theirs)
    assert ours["model"].tolist() == ("predictions-" + theirs["train"]).tolist()
    figures = slice("test", "findings")
    pd.testing.assert_frame_equal(ours.loc[:, figures], theirs.loc[:, figures].reset_index(drop=True))
