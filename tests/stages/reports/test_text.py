import pytest

from curate.stages.reports.lemmas import common_words, lemmatise
from curate.stages.reports.splitting import assign_parts
from curate.stages.reports.text import BLANK, CROSS_REFERENCE, body, reason_to_set_aside


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("Plain text.", "Plain text."),
        (" FINAL REPORT\n HISTORY: Cough.\n\n FINDINGS:\n One.\n\n IMPRESSION: Two.", "One.\n\nTwo."),
        ("Findings: LUNGS: One. HEART: Two. Comparison: None.", "LUNGS: One. HEART: Two."),
        ("History\nCough\nFindings\nOne\nConclusion\nTwo", "One\n\nTwo"),
        ("HISTORY: Cough. Known\n mass.\n\n One. Two.", "One. Two."),
        ("Indication: cough. One.", "One."),
        ("One. No acute findings: two.", "One. No acute findings: two."),
        ("One. Compared with the last study: two.", "One. Compared with the last study: two."),
        ("history: cough findings: one impression: two", "one\n\ntwo"),
        ("INDICATION: Cough.\nFINDINGS:\nIMPRESSION:", ""),
        ("INDCATION: Mass.\nIMPRESSION: Two.", "Two."),
        ("Clincal hisory: Mass. Fidnings: One.", "One."),
        ("HISTROY\nMass\nIMPRESION\nTwo", "Two"),
        ("REASON FOR EXMA - Mass.\nCONCLUSOIN - Two.", "Two."),
        ("FINDINGS: One.\nINDCATION: Mass.\nRECOMENDATIONS: Scan.", "One."),
        ("Induration: mild. Lesion: none.", "Induration: mild. Lesion: none."),
    ],
)
def test_only_findings_and_impression_are_read(report, expected):
    assert body(report) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *((text, BLANK) for text in ("", " .\n", "N/A", "___", "XXXX XXXX.", "nan")),
        ("Report to follow.", BLANK),
        *((text, CROSS_REFERENCE) for text in ("See previous report.", "Please see the chest CT report")),
        ("Effusion, see CT report.", None),
        *((text, CROSS_REFERENCE) for text in ("See above.", "SAME AS ABOVE", "As above. Please see below.")),
        *((text, None) for text in ("Normal.", "Effusion, as above.", "Tip above the carina.")),
    ],
)
def test_reports_that_say_nothing_are_set_aside(text, reason):
    assert reason_to_set_aside(text) == reason


def test_preprocessing_follows_the_paper():
    assert lemmatise(["2 Nodules WERE seen, 3.5!"], "en") == [["nodule", "be", "see"]]
    documents = [["a", "b", "c", "rare", "rare", "rare"], ["a", "b", "c", "rare"], ["c", "b", "a"]]
    assert common_words(documents) == ["a", "b", "c"]


def test_copies_of_a_report_share_a_part_whatever_else_is_in_the_table():
    texts = [
        f"report {first}{second}{third}"
        for first in "abcdefghij"
        for second in "abcdefghij"
        for third in "abcdefghij"
    ]
    parts = assign_parts(texts)
    assert list(assign_parts(f"1. {text.upper()}." for text in texts[::-3])) == list(parts[::-3])
    assert (parts == "test").mean() == pytest.approx(0.2, abs=0.04)
    assert (parts == "validation").mean() == pytest.approx(0.1, abs=0.03)
