"""A hospital's tables joined to its export: the keys, what is left out, and labels from reports."""

import pandas as pd
import pytest

import curate
from curate.errors import DataError, UsageError
from tests.corpora.downloads import images, write_files
from tests.corpora.helpers import cells, film, notices, rows

pytestmark = pytest.mark.usefixtures("unchecked")
EXPORT = {
    f"f{n}.dcm": film(n, PatientID=f"H{n // 2}", AccessionNumber=f"00{70 + n}", ViewPosition="PA")
    for n in range(6)
}
REPORTS = {
    "70": "Small left pleural effusion. No pneumothorax.",
    "71": "INDICATION: Effusion?\nIMPRESSION: Normal chest.",
    "72": "",
    "73": "See above.",
    "74": "Zxqv blorp.",
}
FROM_REPORTS = [[1, 0, 0], [0, 0, 1], *[[None] * 3] * 4]
FINDINGS = ["pleural_effusion", "edema", "no_finding"]


def ris(**columns):
    return pd.DataFrame({"Accession No": list(REPORTS), **columns}).to_csv(index=False)


def test_the_accession_number_is_a_finer_key_than_the_patient(guess):
    corpus = guess(EXPORT, "PatientID,StudyID,AccessionNumber,edema\nH0,1,0070,1\nH0,2,71,0\nH9,3,99,1\n")
    assert rows(corpus, "edema")[:3] == [[1], [0], [None]]
    assert notices(corpus)["join_unused"].examples == ("99",)
    assert not any("accession" in name for name in corpus.table)
    with pytest.raises(DataError, match=r"No accession number of .* begin 'A1'"):
        guess(EXPORT, "AccessionNumber,edema\nA1,1\n")


@pytest.mark.parametrize("named_in", ["tags", "the table"])
def test_a_table_of_images_is_joined_by_accession_number_too(guess, named_in):
    table = (
        "file,edema\nf0.dcm,1\nf1.dcm,0\n"
        if named_in == "tags"
        else "file,edema,accession\nf0,1,70\nf1,0,71\n"
    )
    files = EXPORT if named_in == "tags" else images("f0.png", "f1.png")
    assert rows(guess(files | {"t.csv": table}, "AccessionNumber,ward\n71,B\n"), "ward") == [[None], ["B"]]


PRIVATE = {
    "PatientName": ["Ann"] * 5,
    "Nachname": list("ABCDE"),
    "who": ["Ann Lee", "Bo Ray", "Cy Dee", "Di Fox", "Ed Orr"],
    "sent by": ["Dr Ash"] * 5,
    "PatientBirthDate": ["1950"] * 5,
    "seen": ["3 Jan 2020"] * 5,
    "Post Code": ["X"] * 5,
    "home": ["12 Mill Lane"] * 5,
    "hospital_no": range(100, 105),
    "contact": [f"0131 496 000{n}" for n in range(5)],
    "report_text": ["Clear"] * 5,
    "Status": ["Final"] * 5,
    "Befund": ["Die Lunge ist frei."] * 5,
}


def test_a_join_leaves_out_what_could_identify_someone_and_says_just_that(guess):
    table = ris(edema=[1, 0, 0, 1, 0], ward=list("ABABA"), self_reported_race=["White"] * 5, **PRIVATE)
    corpus = guess(EXPORT, table)
    assert [each.name for each in corpus.schema.attributes] == ["ward", "self_reported_race"]
    assert set(notices(corpus)["join_left_out"].examples[0].split(", ")) == PRIVATE.keys()
    chosen = guess(EXPORT, table, only=["edema", "report_text"])
    assert (cells(chosen.table["report_text"])[0], "join_left_out" in notices(chosen)) == ("Clear", False)


@pytest.mark.parametrize(
    ("header", "only"),
    [("gender,Patient Age", ()), ("Geschlecht,age_years", ()), ("Gender,Age", ("gender", "age"))],
)
def test_what_a_draft_takes_for_sex_or_age_fills_that_column(guess, header, only):
    files = images("a.png", "b.png") | {"t.csv": "file,edema\na.png,1\nb.png,0\n"}
    corpus = guess(files, f"image_id,{header}\na,F,058Y\nb,male,7\n", only=only)
    assert (rows(corpus, "sex", "age"), corpus.schema.attributes) == ([["F", 58], ["M", 7]], ())


def test_one_stray_word_leaves_a_column_numbers(guess):
    names = [f"f{n}.png" for n in range(20)]
    files = images(*names) | {"t.csv": "file,edema\n" + "".join(f"{name},1\n" for name in names)}
    corpus = guess(files, "image_id,bmi\nf0,refused\n" + "".join(f"f{n},{20 + n}.5\n" for n in range(1, 20)))
    assert (corpus.schema.attributes[0].kind, cells(corpus.table["bmi"])[:2]) == ("number", [None, 21.5])


def test_a_report_that_was_set_aside_gives_no_labels_when_joined(guess, tmp_path):
    write_files(tmp_path, {"ris.csv": ris(report=REPORTS.values())})
    curate.reports_label(tmp_path / "ris.csv", out=tmp_path / "labelled.csv")
    corpus = guess(EXPORT, (tmp_path / "labelled.csv").read_text())
    assert rows(corpus, *FINDINGS) == FROM_REPORTS
    assert not any(name.endswith(("sentence", "report")) for name in corpus.table)


def test_a_build_labels_its_joined_reports_and_the_card_says_how(cli, tmp_path):
    raw = write_files(tmp_path / "raw", EXPORT)
    table = write_files(tmp_path, {"ris.csv": ris(Narrative=REPORTS.values(), pneumonic=1)}) / "ris.csv"
    out = tmp_path / "out"
    assert (
        cli(
            "build", raw, "--join", table, "--label-reports", "narrative", "--out", out, "--jobs", 1
        ).exit_code
        == 0
    )
    ledger = pd.read_parquet(out / "ledger.parquet")
    assert [cells(row) for row in ledger[FINDINGS].itertuples(index=False)] == FROM_REPORTS
    assert "narrative" not in ledger and set(ledger["label_source"]) == {"report-rules"}
    card = " ".join((out / "README.md").read_text().split())
    assert "The rule labeller of curate" in card and "report for No Finding, Enlarged Cardiom" in card
    assert not curate.build(out / "recipe.yaml")["changed"]


@pytest.mark.parametrize("recipe", [None, "table: {file: t.csv, columns: {image: file}}\n"])
def test_a_table_s_own_reports_are_labelled_too(build, tmp_path, recipe):
    files = images("a.png", "b.png") | {"t.csv": "file,text\na.png,Mild edema.\nb.png,The lungs are clear.\n"}
    raw = write_files(tmp_path / "raw", files | {"r.yaml": recipe or ""})
    given = {"source": raw, "recipe": raw / "r.yaml"} if recipe else {"source": None, "recipe": raw}
    dataset = build(**given, label_reports="text", findings="edema,hernia", labels_only=True)
    assert (cells(dataset.ledger()["edema"]), cells(dataset.ledger()["hernia"])) == ([1, 0], [None, None])
    assert "report for Edema." in dataset.manifest.about.labeller
    with pytest.raises(UsageError, match="has a column 'txt'"):
        build(**given, label_reports="txt")
