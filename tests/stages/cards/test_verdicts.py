"""Verdicts from evidence, which the tests give the clinic in memory."""

import json
from dataclasses import replace

import pytest

import curate
from curate.evidence.audit import AuditedFinding, AuditSummary
from curate.evidence.shortcuts import Shortcut, ShortcutsSummary
from curate.stages.cards.document import Card
from curate.stages.cards.sources import Sources
from tests.paper import FINDINGS
from tests.stages.cards.clinic import readme
from tests.stages.cards.test_rules import Scene, keep_positives, panel_confirms

PROBE = {"model": "a network", "pretrained": True, "other_studies": False}


def card_of(scene, auroc=0.85, border=0.6, settings=PROBE, saw_images=True):
    figures = {"auroc": auroc, "auroc_low": auroc - 0.04, "auroc_high": auroc + 0.04}
    found = AuditedFinding(positives=500, negatives=4500, trust="good", **figures)
    audit = AuditSummary(rows=5000, findings={"pneumothorax": found}, saw_images=saw_images)
    shortcut = Shortcut(finding="pneumothorax", cue="border", auroc=border, low=border - 0.04)
    tested = ShortcutsSummary(shortcuts=[shortcut], sources=[], files_known=True)
    filed = {"build": scene.build, **scene.filed} | {
        summary.stage: replace(scene.build, summary=summary, settings=settings) for summary in (audit, tested)
    }
    scene.dataset.evidence = lambda kind: filed.get(kind.stage)
    scene.dataset.settings = scene.dataset.settings.model_copy(update={"labels_only": False})
    sources = Sources(scene.dataset)
    sources.rows, sources.restricted = scene.rows, True
    return Card(sources)


def verdicts(card):
    return [each["verdict"] for each in card.fitness.records() if each["finding"] == "pneumothorax"]


def test_counts_alone_show_nothing_to_be_fit(clinic):
    found = curate.card(clinic)["verdicts"]
    assert [(each["finding"], each["use"]) for each in found] == [
        (name, use) for name in FINDINGS for use in ("training", "testing")
    ]
    assert all(each["verdict"] == "not_shown" and "`curate audit" in each["reason"] for each in found)
    assert "**Not shown to be fit for:** training and testing on every disease" in readme(clinic)
    assert "**Fit for" not in readme(clinic)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ({}, ["fit", "fit"]),
        ({"auroc": 0.72}, ["not_shown", "not_shown"]),
        ({"auroc": 0.62}, ["not_fit", "not_shown"]),
        ({"auroc": 0.62, "settings": {"model": "pixels", "pretrained": False}}, ["not_shown", "not_shown"]),
        ({"auroc": 0.77, "border": 0.74}, ["not_shown", "not_shown"]),
        ({"saw_images": False}, ["not_shown", "not_shown"]),
        ({"settings": {"model": None, "predictions_sha256": "0"}}, ["not_shown", "not_shown"]),
    ],
)
def test_fit_needs_a_model_that_beats_the_shortcuts(shared_clinic, evidence, expected):
    assert verdicts(card_of(Scene(shared_clinic), **evidence)) == expected


def test_counts_leaks_and_radiologists_speak_against_a_good_model(shared_clinic):
    few, leaking, rejected = (Scene(shared_clinic) for _ in range(3))
    keep_positives("test")(few, 29)
    for split in ("train", "test"):
        leaking.set(f"split == '{split}'", 1, patient_id="both")
    panel_confirms(rejected, 50)
    assert verdicts(card_of(few)) == verdicts(card_of(leaking)) == ["fit", "not_fit"]
    assert "testing on Pneumothorax (too few patients)" in card_of(few).fitness.phrases("not_fit")
    assert verdicts(card_of(rejected)) == ["not_shown", "not_fit"]


def test_a_model_at_chance_is_on_the_first_screen(shared_clinic):
    first_screen = (
        card_of(Scene(shared_clinic), auroc=0.51).markdown().split("<details>")[0].split("## Verd")[0]
    )
    assert "On Pneumothorax, the audit's model is no better than chance" in first_screen


def test_compare_gives_the_cards_verdicts_and_no_rank_without_a_match(clinic):
    result = curate.compare(clinic, finding="pneumothorax")
    assert result["datasets"][0]["verdicts"] == curate.card(clinic)["verdicts"]
    reason = result["ranking"][0]["reason"]
    assert all(words in reason for words in ("(PA only)", "the train split has", "Training: not shown"))
    result = curate.compare(clinic, finding="edema", out=clinic.parent / "page.md")
    assert result["ranking"][0]["rank"] is None
    assert result["tables"]["findings"]["rows"][0] == ["Edema", "Built without it"]
    assert "\n- **clinic.** Was built without Edema." in (clinic.parent / "page.md").read_text()


def test_the_card_names_unlabelled_drains_and_its_record_has_what_neurips_asks(shared_clinic):
    assert "**Not labelled here:** chest drain" in readme(shared_clinic)
    record = json.loads((shared_clinic / "croissant.json").read_text())
    assert record["rai:hasSyntheticData"] is False
    assert record["prov:wasDerivedFrom"][0]["url"] == "https://example.org/clinic"
    assert record["rai:dataSocialImpact"] and record["prov:wasGeneratedBy"]
