"""The rule labeller, on sentences made up for the purpose."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.reports.hard_texts import read_cases
from curate.stages.reports.rules import is_english, label_report, readable_findings
from curate.stages.reports.rules.spelling import spelt_out
from curate.stages.reports.text import body
from curate.vocabulary import vocabulary

SHORT = {
    "pna": "pneumonia",
    "ptx": "pneumothorax",
    "heart": "cardiomegaly",
    "mass": "lung_cancer",
    "fluid": "pleural_effusion",
}


def diseases(text):
    found = label_report(body(text)).findings
    return {short: found[name].value for short, name in SHORT.items() if name in found}


CASES = {
    # Lists under one negation
    "No lung mass, pneumonia, effusion or pneumothorax today.": {"mass": 0, "pna": 0, "fluid": 0, "ptx": 0},
    "There is no nodule, large effusion, or apical pneumothorax.": {"mass": 0, "fluid": 0, "ptx": 0},
    "No nodule, left effusion or right pneumothorax.": {"mass": 0, "fluid": 0, "ptx": 0},
    "Neither effusion nor pneumothorax is shown.": {"fluid": 0, "ptx": 0},
    "No pneumonia, effusion, pneumothorax.": {"pna": 0, "fluid": 0, "ptx": 0},
    "No pneumonia and no effusion.": {"pna": 0, "fluid": 0},
    "No patch suspicious for pneumonia.": {"pna": 0},
    "Had pneumonia in 2015. No pneumonia.": {"pna": 0},
    "Had pneumonia in 2015 that has returned.": {"pna": 1},
    "No shadow consistent with pneumonia.": {"pna": 0},
    "Effusion and pneumothorax are not seen.": {"fluid": 0, "ptx": 0},
    "Pneumonia, effusion and pneumothorax are absent.": {"pna": 0, "fluid": 0, "ptx": 0},
    "I don't see a pneumothorax.": {"ptx": 0},
    "No pneumothorax or pleural effusion is present on the left.": {"ptx": 0, "fluid": 0},
    "Nothing to suggest pneumonia.": {"pna": 0},
    "Clear, w/o effusion.": {"fluid": 0},
    "I cannot see a pneumothorax.": {"ptx": 0},
    "An effusion can't be seen.": {"fluid": 0},
    "Pneumothorax and effusion have not been demonstrated.": {"ptx": 0, "fluid": 0},
    "Pneumonia ruled out.": {"pna": 0},
    # Where a negation ends
    "No pneumothorax but a left effusion.": {"ptx": 0, "fluid": 1},
    "No pneumothorax; effusion on the left.": {"ptx": 0, "fluid": 1},
    "No pneumothorax, small effusion on the left.": {"ptx": 0, "fluid": 1},
    "No pneumothorax, effusion persists.": {"ptx": 0, "fluid": 1},
    "No pneumothorax, possible effusion.": {"ptx": 0, "fluid": -1},
    "No effusion and the heart is enlarged.": {"fluid": 0, "heart": 1},
    "No effusion, heart enlarged.": {"fluid": 0, "heart": 1},
    "Gross cardiomegaly without any effusion.": {"heart": 1, "fluid": 0},
    "No right effusion. Tiny left effusion.": {"fluid": 1},
    "Pneumothorax is not seen and there is an effusion.": {"ptx": 0, "fluid": 1},
    "Effusion not seen, pneumothorax present.": {"fluid": 0, "ptx": 1},
    # Resolved
    "Yesterday's pneumothorax has resolved.": {"ptx": 0},
    "Resolved basal pneumonia.": {"pna": 0},
    "Pneumonia now resolved.": {"pna": 0},
    "Complete resolution of the apical pneumothorax.": {"ptx": 0},
    "The effusion and the pneumonia have cleared.": {"fluid": 0, "pna": 0},
    "Cardiomegaly, pneumothorax has resolved.": {"heart": 1, "ptx": 0},
    "Effusion persists and the pneumothorax has resolved.": {"fluid": 1, "ptx": 0},
    "The effusion has not resolved.": {"fluid": 1},
    "The effusion has almost completely resolved.": {"fluid": 1},
    "Partial resolution of the pneumonia.": {"pna": 1},
    "Resolving pneumonia.": {"pna": 1},
    "The pneumothorax is no longer visible.": {"ptx": 0},
    "Removal of the drain with a new pneumothorax.": {"ptx": 1},
    "After removal of the drain, pneumothorax is present.": {"ptx": 1},
    "The drain has been removed and a pneumothorax is seen.": {"ptx": 1},
    "Follow the pneumonia to resolution.": {"pna": 1},
    "Repeat the film to document resolution of the pneumonia.": {"pna": 1},
    # No change in
    "No change in the basal effusion.": {"fluid": 1},
    "No significant interval change in cardiomegaly or effusion.": {"heart": 1, "fluid": 1},
    "There is no increase in the pneumothorax.": {"ptx": 1},
    "The nodule has not changed, and no effusion.": {"mass": 1, "fluid": 0},
    "No new nodule.": {"mass": 0},
    # Doubt
    "Cannot exclude early pneumonia.": {"pna": -1},
    "We can't rule out a tiny pneumothorax.": {"ptx": -1},
    "Early pneumonia cannot be entirely excluded.": {"pna": -1},
    "Pneumonia is not excluded.": {"pna": -1},
    "Pneumonia is excluded.": {"pna": 0},
    "Left effusion, pneumonia cannot be excluded.": {"fluid": 1, "pna": -1},
    "No effusion, although pneumonia cannot be ruled out.": {"fluid": 0, "pna": -1},
    "No effusion, pneumonia cannot be ruled out.": {"fluid": 0, "pna": -1},
    "A left effusion and a patch that may be collapse or pneumonia.": {"fluid": 1, "pna": -1},
    "Collapse vs. pneumonia.": {"pna": -1},
    "Basal collapse or pneumonia.": {"pna": -1},
    "? pneumonia": {"pna": -1},
    "Possible pneumonia, small effusion.": {"pna": -1, "fluid": 1},
    "Radiographs are insensitive for pneumothorax.": {},
    "If pneumonia is a worry, repeat the film.": {},
    "History of lung cancer.": {},
    "Collapse, less likely pneumonia.": {"pna": -1},
    "Pneumonia is less likely.": {"pna": -1},
    "Pneumonia should be ruled out.": {"pna": -1},
    "Pneumonia has not been excluded.": {"pna": -1},
    "Small if any effusion.": {"fluid": -1},
    "Effusion cannot be assessed.": {},
    # Look-alikes
    "A nipple simulating a nodule.": {},
    "Large pericardial effusion.": {},
    "Pericardial effusion but no pleural effusion.": {"fluid": 0},
    "No pericardial effusion. Right pleural effusion.": {"fluid": 1},
    "Pleural and pericardial effusions.": {"fluid": 1},
    "Pericardial and pleural effusions.": {"fluid": 1},
    "Shoulder joint effusion.": {},
    "A breast mass, and a nodule in the thyroid.": {},
    "Mass effect on the trachea.": {},
    "A 2.5 cm mass in the lingula.": {"mass": 1},
    "Hydropneumothorax on the right.": {"ptx": 1},
    # The heart
    "Gross enlargement of the cardiac shadow.": {"heart": 1},
    "The heart and the pulmonary arteries are enlarged.": {"heart": 1},
    "The heart is not at all enlarged.": {"heart": 0},
    "The heart is normal and the hila are enlarged.": {"heart": 0},
    "Normal heart, enlarged pulmonary arteries.": {"heart": 0},
    "The heart is rather large.": {"heart": 1},
    "The heart is hidden by a large effusion.": {"fluid": 1},
    "Heart size is top normal.": {"heart": 0},
    "The heart looks borderline enlarged.": {"heart": -1},
    "Today shows borderline cardiomegaly.": {"heart": -1},
    "The cardiothoracic ratio is increased.": {"heart": 1},
    "Heart size is mildly increased.": {"heart": 1},
    # Layout
    "There is no sign of\npneumonia, pleural\neffusion or\npneumothorax": {"pna": 0, "fluid": 0, "ptx": 0},
    "THERE IS NO SIGN OF PLEURAL\r\n EFFUSION OR\r\n PNEUMOTHORAX.": {"fluid": 0, "ptx": 0},
    "No pneumothorax\nEffusion on the left": {"ptx": 0, "fluid": 1},
    r"Cardiomegaly.\r\nNo effusion\.br\No mass<BR>Pneumonia": {"heart": 1, "fluid": 0, "mass": 0, "pna": 1},
    "There is no\nPneumothorax.": {"ptx": 0},
    "1. No pneumothorax 2. Effusion": {"ptx": 0, "fluid": 1},
    "- no pneumothorax\n- effusion": {"ptx": 0, "fluid": 1},
    "No 1.5 cm nodule or effusion.": {"mass": 0, "fluid": 0},
    "Pneumothorax: none. Effusion: No. Heart: enlarged.": {"ptx": 0, "fluid": 0, "heart": 1},
    "FINDINGS: no pneumothorax IMPRESSION: cardiomegaly": {"ptx": 0, "heart": 1},
    "INDICATION: Pneumonia.\nFINDINGS: Effusion.\nRECOMMENDATION: CT for the mass.": {"fluid": 1},
}


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_diseases(text, expected):
    assert diseases(text) == expected


@pytest.mark.parametrize(
    ("text", "triage", "no_finding"),
    [
        ("Both lungs look clear. No effusion.", "normal", 1),
        ("No acute process in the chest", "normal", 1),
        ("Both lungs look clear. A pacemaker is in place.", "abnormal", 1),
        ("Both lungs look clear. Old apical scars.", "abnormal", None),
        ("Normal heart. Basal edema.", "abnormal", 0),
        ("Large pericardial effusion.", "abnormal", 0),
        ("Normal heart. Possible pneumonia.", "uncertain", -1),
        ("The film is too dark to read.", "uncertain", None),
        ("Unchanged since Monday.", "uncertain", None),
        ("The lungs are not clear.", "uncertain", None),
        ("Normal heart. Lymphangioleiomyomatosis.", "uncertain", None),
        ("No effusion. There is a coin in the gullet.", "uncertain", None),
    ],
)
def test_triage_and_no_finding(text, triage, no_finding):
    labels = label_report(text)
    found = labels.findings.get("no_finding")
    assert (labels.triage, found and found.value) == (triage, no_finding)


WORDINGS = Path(__file__).with_name("wordings.txt").read_text().strip().split("\n\n")[1:]


@pytest.mark.parametrize("paragraph", WORDINGS, ids=lambda paragraph: paragraph.partition("\n")[0])
def test_reports_as_they_are_written(paragraph):
    heading, *texts = paragraph.splitlines()
    finding, right = heading.split()

    def value(text):
        label = label_report(body(text.replace("\\n", "\n"))).findings.get(finding)
        return str(label.value) if label else "blank"

    assert {text: value(text) for text in texts if value(text) not in right.split("|")} == {}


def test_the_hard_cases_beside_the_sample_data(sample_data):
    table = sample_data.parent / "cases" / "reports" / "sentences.csv"
    if not table.is_file():
        pytest.skip(f"needs {table}")
    cases = read_cases(table)
    assert cases["wrong"].mean() <= 0.03
    assert not (cases["present"] & cases["wrong"]).any()


def test_every_observation_of_chexpert_is_affirmed_and_denied_by_its_title():
    sets, entries = vocabulary().sets, vocabulary().findings
    assert set(readable_findings()) == {*sets["chexpert14"], *sets["paper"]}
    for name in readable_findings()[1:]:
        words = entries[name].title.replace("Pleural Other", "Pleural thickening")
        for text, value in ((words, 1), (f"No {words}", 0), (f"Possible {words}", -1)):
            assert label_report(text).findings[name].value == value, text


@pytest.mark.parametrize("word", ["hemithorax", "lobulated", "infusion", "module", "nodal", "unresolved"])
def test_a_real_word_is_not_mended_into_a_finding(word):
    assert spelt_out(word) == (word,)


def test_a_long_report_without_stops_is_read_to_its_end():
    assert diseases("no pleural effusion heart normal " * 300 + "small left pneumothorax") == {
        "fluid": 0,
        "ptx": 1,
    }


def test_each_label_carries_its_sentence_unwrapped():
    labels = label_report("No right effusion. There is a small\n left effusion. No pneumothorax")
    assert labels.findings["pleural_effusion"].sentence == "There is a small left effusion"
    assert labels.findings["pleural_effusion"].support == 0.5
    assert labels.findings["pneumothorax"].sentence == "No pneumothorax"
    assert labels.triage_sentence == "There is a small left effusion"


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Cardiomediastinal contour unremarkable, bibasilar atelectasis.", True),
        ("No pnemothorax.", True),
        ("XXXX XXXX XXXX effusion ___.", True),
        ("Pas de pneumothorax.", False),
        ("Kein Pneumothorax.", False),
        ("No se observa derrame pleural ni neumotórax.", False),
        ("Легкие без очаговых теней.", False),
        ("両肺に異常を認めない", False),
    ],
)
def test_language(text, english):
    assert is_english(text) is english


WORDS = (
    "no not or and but , ; ? : . \n heart enlarged effusion resolved possible large normal versus has mass"
)


@given(st.one_of(st.text(), st.lists(st.sampled_from(WORDS.split(" "))).map(" ".join)))
def test_any_text_is_labelled_from_its_own_sentences(text):
    labels = label_report(text)
    assert set(labels.findings) <= set(readable_findings())
    for label in labels.findings.values():
        assert label.value in (1, 0, -1)
        assert all(word in text for word in label.sentence.split())
