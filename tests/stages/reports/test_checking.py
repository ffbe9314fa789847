"""`curate reports check`, on corpora with mistakes planted in their labels."""

import numpy as np
import pandas as pd
import pytest

import curate
from curate.evidence.reports import CheckedFinding, ReportsSummary, Tally
from curate.phantoms import draw_corpus
from curate.stages.cards.sections.reports import is_beyond_error, is_notable
from curate.stages.reports.second_opinion import SecondOpinion
from curate.store import CuratedDataset

COLUMNS = ["image_id", "finding", "given", "report_label", "sentence", "doubt"]
RECIPE = """
name: clinic
licence: {{name: Ours, shareable: {shareable}}}
table:
  file: labels.csv
  columns: {{image: image, patient: image, view: view, labels: labels, report: report}}
findings: {{no_finding: Normal, pneumothorax: Pneumothorax, pleural_effusion: Effusion}}
"""
STUDIES = {
    "agrees": ("Effusion", "HISTORY: Pneumothorax.\nFINDINGS: Left effusion."),
    "denied": (
        "Pneumothorax",
        "The <b>pneumothorax</b> has resolved. Left effusion, right effusion, no effusion.",
    ),
    "missed": ("Normal", "Clear lungs. Small *apical* pneumothorax."),
    "hedged": ("Effusion", "Cannot exclude effusion."),
    "scarred": ("Normal", "Clear lungs but for an old scar."),
    "blank": ("Effusion", "See above."),
}


def build_clinic(folder, studies=STUDIES, shareable=True, findings=None):
    rows = [(f"{name}.png", "PA", *study) for name, study in studies.items()]
    pd.DataFrame(rows, columns=["image", "view", "labels", "report"]).to_csv(
        folder / "labels.csv", index=False
    )
    recipe = RECIPE.format(shareable=shareable)
    (folder / "clinic.yaml").write_text(recipe.partition("findings:")[0] + findings if findings else recipe)
    curate.build(folder / "clinic.yaml", source=folder, labels_only=True, out=folder / "clinic")
    return folder / "clinic"


def contradictions(folder):
    return CuratedDataset(folder).evidence(ReportsSummary).table("contradictions")


def card(folder):
    return (folder / "README.md").read_text()


def test_rules_find_the_contradictions_and_only_those(cli, tmp_path):
    folder = build_clinic(tmp_path)
    assert "curate reports check" in card(folder)
    result = cli("reports", "check", folder, "--json").json()
    found = contradictions(folder)
    assert list(found.columns) == COLUMNS
    assert found.drop(columns="sentence").to_numpy().tolist() == [
        ["denied", "pneumothorax", 1, 0, 1.0],
        ["missed", "no_finding", 1, 0, 1.0],
        ["missed", "pneumothorax", 0, 1, 1.0],
        ["denied", "pleural_effusion", 0, 1, 2 / 3],
    ]
    assert result["set_aside"] == {"cross_reference": 1}
    assert result["findings"]["pleural_effusion"]["unsupported"] == 1
    assert "pneumonia" not in result["findings"]
    assert "contradicts a label on 2 (40.0%)" in card(folder)
    assert "has resolved" not in card(folder) and "This card quotes no report" in card(folder)


def test_the_rules_check_what_they_can_read_under_any_name_and_name_the_rest(cli, tmp_path):
    folder = build_clinic(tmp_path, findings="findings: {ptx: Pneumothorax, wet: Effusion, healthy: Normal}")
    assert "do not read them: Wet." in cli("reports", "check", folder).stdout
    assert set(contradictions(folder)["finding"]) == {"ptx", "healthy"}
    assert "do not read them: Wet." in card(folder)


def test_any_observation_of_chexpert_is_checked(tmp_path):
    studies = {"wet": ("Oedema", "No edema. A drain is in place."), "tubed": ("Device", "ETT in situ.")}
    folder = build_clinic(tmp_path, studies, findings="findings: {oedema: Oedema, support_devices: Device}")
    assert curate.reports_check(folder)["not_checked"] == []
    found = contradictions(folder)[["image_id", "finding", "report_label"]]
    assert found.to_numpy().tolist() == [["wet", "oedema", 0], ["wet", "support_devices", 1]]


def test_it_is_said_when_the_rules_can_read_no_finding(cli, tmp_path):
    folder = build_clinic(tmp_path, findings="findings: {wet: Effusion}\nother_terms: [Normal, Pneumothorax]")
    assert "No label was checked. The rules read only No Finding," in cli("reports", "check", folder).stdout
    assert "reads none of this dataset's findings" in card(folder)
    assert contradictions(folder).empty


def test_a_restricted_card_has_the_counts_but_no_sentence(cli, tmp_path):
    folder = build_clinic(tmp_path, shareable=False)
    assert "differed from a label on 2" in cli("reports", "check", folder).stdout
    assert "contradicts a label on 2" in card(folder)
    assert "apical" not in card(folder) + (folder / "card.html").read_text()


@pytest.mark.parametrize(("report", "warned"), [("No effusion.", True), ("Effusion.", False)])
def test_the_card_warns_when_reports_deny_many_positives(report, warned, tmp_path):
    folder = build_clinic(tmp_path, {f"film{number}": ("Effusion", report) for number in range(8)})
    curate.reports_check(folder)
    assert ("reports deny 100% of Pleural Effusion labels" in card(folder)) is warned
    assert list(contradictions(folder).columns) == COLUMNS


def test_wrapped_reports_in_the_mimic_layout_agree_with_their_labels(phantom_dataset):
    result = curate.reports_check(phantom_dataset("mimic-cxr"))
    assert result["method"] == "rules"
    assert result["checked_images"] > 100
    assert result["contradicted_images"] < 0.15 * result["checked_images"]


def test_a_classifier_finds_planted_machine_errors_in_padchest(tmp_path):
    draw_corpus("padchest", tmp_path / "raw", patients=300, size=16)
    path = next((tmp_path / "raw").glob("PADCHEST*"))
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    # Ten wordings of each report, since the classifier needs more than a phantom corpus's dozen positives.
    table = pd.concat(
        [
            table.assign(ImageID=word + table["ImageID"], Report=table["Report"] + f" {word} .")
            for word in "abcdefghij"
        ],
        ignore_index=True,
    )
    normal = table[(table["Labels"] == "['normal']") & (table["Projection"] == "PA")]
    planted = normal[normal["MethodLabel"] == "RNN_model"].drop_duplicates("PatientID").head(3)
    table.loc[planted.index, "Report"] = " observ derram pleural . fantom bien centr ."
    table.to_csv(path, index=False)
    curate.build("padchest", source=tmp_path / "raw", labels_only=True, out=tmp_path / "pad")
    result = curate.reports_check(tmp_path / "pad")
    found = contradictions(tmp_path / "pad").query("finding == 'pleural_effusion'")
    sentences = found.set_index("image_id")["sentence"]
    assert list(sentences[planted["ImageID"].str.removesuffix(".png")]) == ["observ derram pleural"] * 3
    assert len(found) < 0.05 * result["checked_images"]
    assert result["findings"]["pleural_effusion"]["held_out"]["positives"] > 0
    assert "**disagreement**" in card(tmp_path / "pad")
    assert "derram" not in card(tmp_path / "pad")


@pytest.mark.parametrize(("own_errors", "beyond"), [(2, True), (15, False)])
def test_disagreement_counts_only_where_it_is_beyond_our_own_error(own_errors, beyond):
    counts = {"checked": 300, "positives": 100, "denied": 20, "missed": 0}
    held_out = Tally(**counts | {"denied": own_errors})
    found = CheckedFinding(**counts, held_out=held_out)
    assert (is_beyond_error(found, "present"), is_notable(found)) == (beyond, beyond)
    assert not is_beyond_error(found, "absent")


def test_no_report_is_judged_by_a_model_that_saw_a_copy_of_it():
    # Each text has its own words and a random label: only a leak could do better than chance.
    rng = np.random.default_rng(0)
    texts = pd.Series([" ".join(map("".join, rng.choice(list("abcdefgh"), (3, 7)))) for _ in range(200)])
    texts = pd.concat([texts + " " + "." * copy for copy in range(8)], ignore_index=True)
    labels = pd.Series(np.tile(rng.integers(2, size=200), 8))
    opinion = SecondOpinion(texts, texts)
    assert opinion.learn(labels)
    assert ((opinion.margins() > 0) == labels).mean() < 0.65
    assert not opinion.learn((labels.index < 3) * labels)


def test_datasets_that_cannot_be_checked_are_told_why(cli, tmp_path_factory, tmp_path):
    without = build_clinic(tmp_path_factory.mktemp("without"), {"film": ("Normal", "")})
    assert "holds no reports" in cli("reports", "check", without).stderr
    assert "against their reports" not in card(without)
    french = build_clinic(tmp_path, {"film": ("Normal", "Pas de pneumothorax.")})
    assert "not in English" in cli("reports", "check", french).stderr
