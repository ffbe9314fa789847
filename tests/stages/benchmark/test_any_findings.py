"""Runs on findings, attributes and splits that are the user's own. All the pictures are synthetic."""

import re
import shutil
from unittest.mock import patch

import cv2
import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

import curate
from curate.evidence.benchmark import BenchmarkSummary
from curate.evidence.subgroups import BY_AGE, BY_SEX, BY_SEX_AND_AGE, EVERYONE, Subgroup, read_subgroup
from curate.stages.benchmark import open_participants
from curate.stages.benchmark.participants import Examples
from curate.stages.cards.document import Card
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from curate.vocabulary import paper_schema

pytestmark = pytest.mark.slow

COMMON = [f"sign_{letter}" for letter in "abcdefghijklmnopqr"]
RARE = [f"oddity_{number}" for number in range(181)]


def write_corpus(folder, images=240, splits=("train", "train", "validation", "test")):
    """`sign_a` shows in the picture, and the ward gives `sign_b` away. Ten patients are in train and test."""
    generator = np.random.default_rng(0)
    labels = pd.DataFrame(generator.random((images, len(COMMON))) < 0.15, columns=COMMON)
    labels[:] &= (generator.random(images) < 0.8)[:, None]
    rare = pd.DataFrame(generator.random((images, len(RARE))) < 0.004, columns=RARE)
    labels = pd.concat([labels, rare], axis=1)
    labels = pd.concat([labels, (~labels.any(axis=1)).rename("healthy")], axis=1)
    patient = np.array([row - 3 if row < 40 and row % 4 == 3 else row for row in range(images)])
    table = pd.DataFrame(
        {
            "image": [f"{row}.png" for row in range(images)],
            "patient": patient,
            "view": "PA",
            "sex": generator.choice(["F", "M"], images)[patient],
            "split": np.resize(splits, images),
            "ward": np.where(labels["sign_b"], "North Wing", "South Wing"),
            "notes": np.where(labels["sign_c"], "seen", "not seen"),
        }
    )
    folder.mkdir(parents=True)
    for name, shows in zip(table["image"], labels["sign_a"], strict=True):
        pixels = generator.integers(100, size=(32, 32), dtype=np.uint8)
        pixels[8:24, 8:24] += np.uint8(100 * shows)
        cv2.imwrite(str(folder / name), pixels)
    pd.concat([table, labels.astype(int)], axis=1).to_csv(folder / "table.csv", index=False)
    columns = {name: name for name in ("image", "patient", "view", "sex", "split")}
    columns["attributes"] = {"ward": "ward", "notes": "notes"}
    recipe = {"name": "wards", "table": {"file": "table.csv", "columns": columns}}
    recipe["findings"] = {name: name for name in labels}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("wards")
    source = write_corpus(root / "raw")

    def build(name, findings):
        if not (root / name).exists():
            options = {"source": source, "findings": findings, "balance": "none", "size": 32}
            with patch("curate.stages.cards.write_card"):
                curate.build(source / "recipe.yaml", out=root / name, **options)
        return root / name

    return build


@pytest.fixture
def wards(built, tmp_path):
    findings = {"one": "sign_a", "other": "sign_b", "three": "sign_c,sign_b,sign_a", "every": "all"}
    return lambda name: shutil.copytree(built(name, findings[name]), tmp_path / name)


def card_of(folder):
    return Card(Sources(CuratedDataset(folder))).markdown()


def test_one_finding_with_no_normal_class_has_no_mean_and_no_under_diagnosis(wards, run, tmp_path):
    result = run(dataset := wards("one"), size=32, by="ward")
    assert (result["findings"], result["normal"], result["unshared"]) == (["sign_a"], None, {})
    assert result["macro"][0]["auroc"]["value"] > 0.9
    assert "underdiagnosis" not in set(pd.read_csv(tmp_path / "out" / "results.csv")["metric"])
    card = card_of(dataset)
    assert "| Sign A |" in card
    assert re.findall("(?i)under-diagnosis|macro", card) == []
    assert [finding.title for finding in paper_schema().findings if finding.title in card] == []
    assert "one has 10 of its 60 test patients in training or validation too" in card
    predicted = pd.read_parquet(tmp_path / "out" / "predictions.parquet")
    assert (predicted.groupby("patient_id")["split"].nunique() == 1).all()
    rows = CuratedDataset(dataset).rows("default")
    is_tested = rows["patient_id"].isin(rows["patient_id"][rows["split"] == "test"])
    assert result["datasets"][0]["images"]["train"] == ((rows["split"] == "train") & ~is_tested).sum()
    assert "| Ward South Wing |" in card
    gathered = Card(Sources(CuratedDataset(dataset)))
    assert "Transfer between datasets" in [gap.what for gap in gathered.gaps]
    (fact,) = (fact.text for fact in gathered.facts if fact.label.startswith("Subgroups"))
    assert (result["comparisons"], fact) == (0, "too few patients to test")


def test_of_200_findings_the_card_leads_with_15_and_one_line_covers_the_rare(wards, run, tmp_path):
    result = run(dataset := wards("every"), size=32)
    assert (len(result["findings"]), result["normal"]) == (200, "healthy")
    rows = pd.read_parquet(tmp_path / "out" / "predictions.parquet").query("split == 'test'")
    normal = rows.query("finding == 'healthy' and label == 0")
    missed = (normal["probability"] >= normal["threshold"]).mean()
    card = card_of(dataset)
    assert f"It called {missed:.0%} (" in card
    shown = card.split("### Each finding, on this")[1].split("<details>")[0]
    assert len(re.findall(r"^\| (Sign|No Finding|Healthy)", shown, re.MULTILINE)) == 15
    assert card.count("too rare to score in full") == 1
    assert "left out of all metrics" not in card


def test_datasets_are_benchmarked_on_the_findings_that_they_share(wards, run, tmp_path):
    three, one = wards("three"), wards("one")
    result = run(three, one, size=32)
    assert (result["findings"], result["unshared"]) == (["sign_a"], {"three": ["sign_c", "sign_b"]})
    rows = pd.read_parquet(tmp_path / "out" / "predictions.parquet").query("split == 'test'")
    truth = CuratedDataset(three).rows().set_index("image_id")["sign_a"]
    assert len(result["macro"]) == 4
    for cell in result["macro"]:
        own = rows[(rows["train"] == cell["train"]) & (rows["test"] == cell["test"])]
        expected = roc_auc_score(truth[own["image_id"]].astype(int), own["probability"])
        assert cell["auroc"]["value"] == pytest.approx(expected)
    assert "as another dataset lacks them: Sign C and Sign B." in card_of(three)
    assert "three has 2 unshared findings" in card_of(one)


def test_a_finding_is_shared_under_a_synonym_and_each_card_keeps_its_own_name(built, run, tmp_path):
    first, second = (
        shutil.copytree(built(name, f"{name},sign_a"), tmp_path / name) for name in ("healthy", "no_finding")
    )
    result = run(first, second, size=32)
    assert (result["findings"], result["normal"], result["unshared"]) == (
        ["healthy", "sign_a"],
        "healthy",
        {},
    )
    assert result["macro"][1]["drop_auroc"]["value"] == 0
    (evidence,) = CuratedDataset(second).evidence_runs(BenchmarkSummary)
    assert evidence.summary.normal == "no_finding"
    assert set(evidence.table("results")["finding"]) == {"no_finding", "sign_a", "macro"}


def test_sharing_no_finding_leaves_only_the_source_classifier(wards, run, write_protocol):
    datasets = wards("one"), wards("other")
    with pytest.raises(curate.DataError, match=r"share no finding.*one has sign_a; other has sign_b"):
        run(*datasets, size=32)
    result = run(*datasets, size=32, protocol=write_protocol(source_classifier={"enabled": True}))
    assert (result["macro"], result["source_classifier"]["datasets"]) == ([], ["one", "other"])
    assert "share no finding" in card_of(datasets[0])


def test_a_dataset_with_no_labels_has_no_say_in_the_findings(wards, built):
    unlabelled = built("unlabelled", "pneumonia")
    findings = open_participants([unlabelled, wards("three")])[0].findings
    assert (findings.names, findings.unshared) == (("sign_c", "sign_b", "sign_a"), {})


def test_the_metadata_baseline_sees_attributes_but_not_text(wards, run, write_protocol, tmp_path):
    run(wards("three"), size=32, protocol=write_protocol(shortcut_baselines=True))
    rows = pd.read_csv(tmp_path / "out" / "shortcuts.csv").query(
        "baseline == 'metadata' and metric == 'auroc'"
    )
    assert set(rows["inputs"]) == {"sex ward"}
    auroc = rows.set_index("finding")["value"]
    assert auroc["sign_b"] == 1 > auroc["sign_c"]


def test_a_split_with_no_test_rows_is_explained(run, tmp_path):
    source = write_corpus(tmp_path / "raw", 60, splits=("train", "train", "validation"))
    curate.build(source / "recipe.yaml", source=source, out=tmp_path / "untested", findings="sign_a", size=32)
    with pytest.raises(curate.DataError, match=r"untested: it has no test split.*--split hash"):
        run(tmp_path / "untested")


def test_a_cache_key_tells_findings_apart():
    six, targets = paper_schema().names, np.array([[1, 0, 0, 0, 0, np.nan]])
    keys = [Examples((), targets, names).key for names in (six, six[::-1], tuple("abcdef"))]
    assert len(set(keys)) == 3


def test_a_subgroup_is_read_back_from_its_label():
    assert [str(group) for group in (EVERYONE, BY_SEX[0], BY_AGE[2], BY_SEX_AND_AGE[0])] == [
        "all",
        "F",
        ">=65",
        "F <40",
    ]
    awkward = Subgroup(attribute="ward", value="F <40 = North Wing")
    groups = [EVERYONE, *BY_SEX, *BY_AGE, *BY_SEX_AND_AGE, awkward]
    assert [read_subgroup(str(group)) for group in groups] == groups
    assert awkward.parents == []
