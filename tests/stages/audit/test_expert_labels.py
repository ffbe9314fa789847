import subprocess
import sys

import pandas as pd
import pytest

import curate
from curate.corpora import bundled_file
from curate.evidence.expert_labels import ExpertLabelsSummary
from curate.stages.audit.expert_labels import check_flags, panel
from curate.store import CuratedDataset
from curate.vocabulary import paper_schema


@pytest.mark.slow
def test_a_labels_only_build_of_chestxray14_is_compared_with_the_panel(tmp_path):
    curate.build("chestxray14", out=tmp_path / "all", labels_only=True)
    findings = CuratedDataset(tmp_path / "all").evidence(ExpertLabelsSummary).summary.findings
    precisions = {name: (found.precision.count, found.precision.total) for name, found in findings.items()}
    assert precisions == {"pneumothorax": (61, 127), "lung_cancer": (91, 148)}
    card = (tmp_path / "all" / "README.md").read_text()
    assert "61 of 127" in card
    assert "Majkowska" in card


def test_rows_outside_the_cohort_count_and_other_views_do_not(tmp_path):
    table = pd.read_csv(bundled_file(panel().file), dtype="str").query("Pneumothorax == 'YES'").head(4)
    table["Finding Labels"], table["View Position"] = (
        ["Pneumothorax", "No Finding", "Hernia", "Mass"],
        ["PA", "PA", "PA", "AP"],
    )
    (tmp_path / "source").mkdir()
    table.iloc[:, :11].to_csv(tmp_path / "source" / "Data_Entry_2017_v2020.csv", index=False)
    curate.build("chestxray14", source=tmp_path / "source", out=tmp_path / "out", labels_only=True)
    summary = CuratedDataset(tmp_path / "out").evidence(ExpertLabelsSummary).summary
    sensitivity = summary.findings["pneumothorax"].sensitivity
    assert (sensitivity.count, sensitivity.total) == (1, 3)
    assert summary.no_finding_contradicted.value == 1
    assert summary.findings["lung_cancer"].precision.value is None


def test_mass_and_nodule_are_judged_together(tmp_path):
    table = pd.read_csv(bundled_file(panel().file), dtype="str").query("`Nodule or mass` == 'YES'").head(4)
    table["Finding Labels"], table["View Position"] = ["Mass", "Nodule", "Mass|Nodule", "Hernia"], "PA"
    table.iloc[:, :11].to_csv(tmp_path / "Data_Entry_2017_v2020.csv", index=False)
    curate.build(
        "chestxray14", source=tmp_path, out=tmp_path / "out", labels_only=True, findings="mass,nodule"
    )
    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "| Mass or Nodule | 3 of 3 (100%, 29% to 100%) | 3 of 4 " in card
    assert "pneumothorax" not in card.partition("### Against a radiologist")[2].partition("\n#")[0].lower()


def test_a_sample_keeps_the_whole_corpus_label_warning(tmp_path):
    table = pd.read_csv(bundled_file(panel().file), dtype="str").head(60)
    table.iloc[:, :11].to_csv(tmp_path / "Data_Entry_2017_v2020.csv", index=False)
    curate.build("chestxray14", source=tmp_path, out=tmp_path / "out", labels_only=True)
    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "confirmed only 61 of 127 Pneumothorax and 91 of 148 Lung Cancer" in card
    assert "These figures are the corpus's, not this sample's." in card


def test_phantoms_are_never_compared_with_the_panel(built_phantom):
    assert CuratedDataset(built_phantom("chestxray14")).evidence(ExpertLabelsSummary) is None


def test_flags_are_checked_on_the_images_that_the_panel_read():
    labels = pd.DataFrame({"image_id": list("abcd"), "flagged": [True, True, False, True]})
    labels = labels.assign(finding="pneumothorax", direction="doubtful_positive", given=1)
    (check,) = check_flags(
        labels, pd.DataFrame({"Pneumothorax": [False, True, True]}, index=list("abc")), paper_schema()
    )
    assert [(side.count, side.total) for side in (check.flagged, check.unflagged)] == [
        (1, 2),
        (0, 1),
    ]


def test_builds_do_not_pay_for_the_audits_libraries():
    code = "import sys, curate.stages.audit.expert_labels\n"
    code += "print(*{'torch', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
