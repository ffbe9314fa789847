"""Cards and comparisons of datasets that the other stages have measured."""

import json
import shutil

import pandas as pd
import pytest

import curate
from curate.phantoms import draw_corpus
from curate.stages.cards.document import Card
from curate.stages.cards.sources import Sources
from curate.stages.review import simulate_readers
from curate.store import CuratedDataset
from tests.stages.cards.clinic import Page
from tests.stored import reseal

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def measured(built_phantom, tmp_path_factory):
    root = tmp_path_factory.mktemp("measured")
    truth = draw_corpus("chestxray14", root / "raw").truth
    here, there = (shutil.copytree(built_phantom(name), root / name) for name in ("chestxray14", "mimic-cxr"))
    curate.audit(here, model="pixels")
    simulate_readers(CuratedDataset(here), truth)
    curate.review_summary(here)
    curate.benchmark([here, there], models="test_resnet", pretrained=False, size=32, out=root / "run")
    return root


def copies(summary, count):
    summary["images"]["copies_across_splits"] = count


def error_rate(simulated):
    def change(summary, low):
        summary["simulated"] = simulated
        for row in summary["error_rates"]:
            row |= {"rate": 0.5, "low": low if row["finding"] == "pneumonia" else 0.0, "high": 0.9}

    return change


def worse(kind):
    def change(summary, train):
        where = {"train": train, "test": "mimic-cxr", "subgroup": "F" if kind == "subgroup" else "all"}
        known = {"model": "test_resnet", "models": ["test_resnet"], "finding": "macro", "metric": "auroc"}
        summary["warnings"] = [{"kind": kind, "message": "It does worse.", **where, **known}]

    return change


def rules_after(folder, stage, change, amount):
    (path,) = (folder / "evidence" / stage).rglob("summary.json")
    summary = json.loads(path.read_text("utf-8"))
    change(summary, amount)
    path.write_text(json.dumps(summary))
    reseal(folder)
    return [alert.rule.name for alert in Card(Sources(CuratedDataset(folder))).alerts]


@pytest.mark.parametrize(
    ("rule", "stage", "change", "harmless", "harmful"),
    [
        ("copies-across-splits", "audit", copies, 0, 2),
        ("readers-reject-labels", "review", error_rate(simulated=False), 0.25, 0.26),
        ("domain-shift", "benchmark", worse("shift"), "mimic-cxr", "chestxray14"),
        ("subgroup-gap", "benchmark", worse("subgroup"), "mimic-cxr", "chestxray14"),
    ],
)
def test_a_rule_follows_its_evidence(measured, tmp_path, rule, stage, change, harmless, harmful):
    folder = shutil.copytree(measured / "chestxray14", tmp_path / "chestxray14")
    assert rule not in rules_after(folder, stage, change, harmless)
    assert rule in rules_after(folder, stage, change, harmful)


@pytest.mark.parametrize(("low", "raised"), [(0.74, False), (0.75, True)])
def test_a_border_that_tells_the_disease_is_a_shortcut(measured, tmp_path, low, raised):
    folder = shutil.copytree(measured / "chestxray14", tmp_path / "chestxray14")
    (path,) = (folder / "evidence").rglob("shortcuts.parquet")
    pd.read_parquet(path).assign(low=low).to_parquet(path)
    assert ("border-shortcut" in rules_after(folder, "benchmark", lambda *_: None, None)) == raised


def test_simulated_readers_raise_no_warning(measured, tmp_path):
    folder = shutil.copytree(measured / "chestxray14", tmp_path / "chestxray14")
    assert "readers-reject-labels" not in rules_after(folder, "review", error_rate(simulated=True), 0.4)


@pytest.mark.parametrize(
    ("need", "where"),
    [({}, ("all", "macro")), ({"finding": "no_finding", "sex": "M"}, ("M", "no_finding"))],
)
def test_the_transfer_grid_is_the_benchmarks_own(measured, need, where):
    results = pd.read_csv(measured / "run" / "results.csv").query("metric == 'auroc'")
    expected = results.set_index(["subgroup", "finding"]).sort_index().loc[where]
    grid = curate.compare(measured / "chestxray14", measured / "mimic-cxr", **need)["transfer"]
    assert len(grid) == 4
    assert {(cell["train"], cell["test"]): cell["value"] for cell in grid} == pytest.approx(
        expected.set_index(["train", "test"])["value"].to_dict(), abs=1e-4
    )


def test_a_rebuild_takes_a_dataset_out_of_the_grid_and_its_evidence_off_the_card(measured, tmp_path, drawn):
    folder = shutil.copytree(measured / "chestxray14", tmp_path / "chestxray14")
    assert "evidence/audit/" in Page(folder / "card.html").text
    curate.build("chestxray14", source=measured / "raw", out=folder, seed=1)

    missing = curate.card(folder)["missing"]
    stale = {gap["command"].split()[1] for gap in missing if gap["state"] == "out of date"}
    assert stale >= {"audit", "benchmark"}
    assert "evidence/audit/" not in Page(folder / "card.html").text
    assert not list(folder.glob("figures/card-shift-*"))
    grid = curate.compare(folder, measured / "mimic-cxr")["transfer"]
    assert [(cell["train"], cell["test"]) for cell in grid] == [("mimic-cxr", "mimic-cxr")]


def test_a_full_card_describes_every_figure_and_names_no_folder(measured):
    for name in ("chestxray14", "mimic-cxr"):
        page = Page(measured / name / "card.html")
        assert len(page.all("img")) >= 6
        assert all(image["src"].startswith("data:") and len(image["alt"]) > 40 for image in page.all("img"))
        assert str(measured.parent) not in page.text + (measured / name / "croissant.json").read_text("utf-8")
