"""Attributes from the recipe and from `--join`."""

import pandas as pd
import pytest

import curate
from curate.corpora.attributes import classify, tidy
from curate.errors import DataError, UsageError
from tests.corpora.helpers import cells


@pytest.fixture
def joined(corpus, build, tmp_path):
    def run(text, name="people.csv", **options):
        (tmp_path / name).write_text(text)
        return build(corpus, join=tmp_path / name, labels_only=True, cohort="all", views="PA,AP", **options)

    return run


def test_a_join_adds_columns_and_neither_adds_nor_drops_a_row(joined, corpus, build, tmp_path):
    dataset = joined(
        "Patient ID;Race\n1;White\n00000002; white\n2;WHITE\n3;Asian\n4;\n999;Black\n;Other\n5;White\n"
    )
    plain = build(corpus, "plain", labels_only=True, cohort="all", views="PA,AP")
    rows = dataset.rows()
    assert rows["image_id"].tolist() == plain.rows()["image_id"].tolist()
    assert cells(rows["race"][:12]) == [
        *["White"] * 4,
        *["Asian"] * 2,
        None,
        None,
        "White",
        "White",
        None,
        None,
    ]
    assert (dataset.notices["join_unmatched"]["count"], dataset.notices["join_unused"]["count"]) == (110, 1)
    # An audit of the labels stays current.
    assert dataset.manifest.hashes.labels == plain.manifest.hashes.labels
    assert dataset.manifest.fingerprint != plain.manifest.fingerprint
    assert str(tmp_path) not in dataset.layout.manifest.read_text()
    assert curate.validate(dataset.folder)["fingerprint"] == dataset.manifest.fingerprint


def test_the_finest_key_is_used_and_may_be_a_path(joined):
    rows = joined("patient_id,image_id,site\n1,D:\\films\\00000001_000.png,A\n1,00000001_001,B\n").rows()
    assert cells(rows["site"][:3]) == ["A", "B", None]


def test_the_corpus_s_own_age_and_sex_stand(joined):
    dataset = joined("patient_id,sex,age\n1,female,21\n2,female,99\n")
    assert dataset.rows()[["sex", "age"]].iloc[[0, 2]].to_numpy().tolist() == [["M", 21], ["F", 22]]
    assert (dataset.notices["join_differs"]["count"], dataset.schema.attributes) == (2, ())


def test_only_the_named_columns_need_to_agree(joined):
    admissions = "subject_id,admitted,race\n1,2101-01-01,White\n1,2102-05-05,White\n"
    assert [each.name for each in joined(admissions, join_columns="Race").schema.attributes] == ["race"]
    with pytest.raises(UsageError, match="Did you mean race"):
        joined(admissions, join_columns="rac")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient_id,race\n1,White\n2,Asian\n1,Black\n", r"row 2 and row 4.*'1' is given twice.*\(race\)"),
        ("patient_id,race\np1,White\n", "No patient_id of .* is in the corpus.*'p1'.*'1'"),
        ("patient_id,race\n", "No patient_id of"),
        ("person,race\n1,White\n", "no column image_id, study_id or patient_id"),
        ("patient_id\n1\n", "0 columns to add"),
        ("patient_id,split\n1,test\n", "already uses that name"),
        ("patient_id,Race,race \n1,a,b\n", "would get the same name"),
        ("patient_id,race\n1.2E+17,White\n", "a spreadsheet took the ID"),
    ],
)
def test_a_faulty_join_is_refused_with_its_file_and_cause(joined, tmp_path, text, message):
    with pytest.raises(DataError, match=message) as refusal:
        joined(text)
    assert "people.csv" in str(refusal.value) and not (tmp_path / "out").exists()


def test_like_needs_the_joined_table_and_confirms_it(joined, corpus, build, tmp_path):
    original = joined("patient_id,site\n1,A\n", findings="chexpert5", where="age>30")
    with pytest.raises(UsageError, match=r"people\.csv joined"):
        build(corpus, "again", recipe=None, like=original.layout.manifest)
    again = build(corpus, "again", recipe=None, like=original.layout.manifest, join=tmp_path / "people.csv")
    assert again.manifest.fingerprint == original.manifest.fingerprint


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("race", ["White", "Black"] * 20, "category"),
        ("site_id", ["01", "02", "1"] * 13, "category"),
        ("hospital_name", ["St Mary", "General"] * 20, "category"),
        ("bmi", [f"{20 + n / 4}" for n in range(40)], "number"),
        ("bmi", [f"{20 + n},5" for n in range(40)], "number"),
        ("dose", [f"{n + 1}e-05" for n in range(9)] + [f"1.{n}E+01" for n in range(9)], "number"),
        ("code", [f"7.{n}E+05" for n in range(40)], "text"),
        ("code", [f"{700000 + n}" for n in range(40)], "text"),
        ("who", [f"Person {n}" for n in range(40)], "text"),
        ("patient_name", ["Ann", "Bo"] * 20, "text"),
        ("seen", ["2020-01-05", "2020-01-06"] * 20, "text"),
        ("history", ["cough " * 15, "none"] * 20, "text"),
    ],
)
def test_what_could_identify_someone_is_text(name, values, kind):
    column = tidy(pd.Series(values, dtype="str"))
    attribute, stored = classify(name, column, pd.Series(range(len(values))))
    assert (attribute.kind, stored.dtype == "float64") == (kind, kind == "number")
    assert stored.nunique() == len(set(values))


def test_spellings_of_one_value_are_one_group_and_a_spreadsheet_s_error_is_blank():
    forms = ["Créole", "Créole", "Cre\u0301ole", "créole.", "\uff23réole", "#DIV/0!"]
    assert cells(tidy(pd.Series(forms, dtype="str"))) == [*["Créole"] * 5, None]


def test_the_cell_that_keeps_a_column_from_being_numbers_is_named(joined):
    measured = "".join(f"{n},{20 + n / 4}\n" for n in range(2, 20))
    notice = joined(f"patient_id,bmi\n1,about 30\n{measured}").notices["attribute_not_number"]
    assert (notice["count"], list(notice["examples"])) == (2, ["'about 30'"])
