"""`--where` and `--one-per-patient`."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate.cohort.filters import meets
from curate.conditions import Condition, parse_condition
from curate.errors import DataError, UsageError
from tests.stages.build.tiny import TABLE

PEOPLE = pd.DataFrame(
    {
        "age": pd.array([17, 18, 70, None], "Int16"),
        "sex": pd.array(["F", "M", None, "F"], "str"),
        "view": pd.array(["PA", "AP", "PA", None], "str"),
        "site": pd.array(["St Mary", "A, B", "c", None], "str"),
        "grade": pd.array(["1", "2", "10", None], "str"),
        "pleural_effusion": pd.array([1, 0, -1, None], "Int8"),
    }
)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("age>=18", [1, 2]),
        (" Age < 18.5 ", [0, 1]),
        ("age=17,70", [0, 2]),
        ("age!=null", [0, 1, 2]),
        ("sex==female", [0, 3]),
        ("sex=M,unknown", [1, 2]),
        ("view!=ap", [0, 2]),
        ('site=st  mary, "a, b"', [0, 1]),
        ("site='c'", [2]),
        ("grade>1", [1, 2]),
        ('age_group=">=65"', [2]),
        ("effusion=uncertain,1", [0, 2]),
    ],
)
def test_a_condition_keeps_the_rows_that_are_known_to_meet_it(text, kept):
    assert PEOPLE.index[meets(PEOPLE, parse_condition(text)).fillna(False)].tolist() == kept


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age", "in quotes"),
        ("__import__('os').system('touch x')", "in quotes"),
        ("age>=18 and sex=F", "one comparison"),
        ("age=>18", "one comparison"),
        ("age>old", "needs one number"),
        ("age>17,5", "point for decimals"),
        ("sex=F,", "empty value"),
        ('sex="F', "unmatched"),
        ("sex=" + "F" * 10_000, "at most"),
        ("agee>18", "Did you mean age"),
        ("age=old", "holds numbers"),
        ("sex>1", "holds words"),
    ],
)
def test_a_faulty_condition_is_refused_before_any_image_is_read(corpus, build, decoded, text, message):
    with pytest.raises(UsageError, match=message):
        build(corpus, where=text)
    assert not decoded


@given(st.lists(st.text(st.sampled_from('ab,"<= é'), min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_stored_condition_reads_back_as_it_was(values):
    condition = Condition("site", "!=", tuple(values))
    assert parse_condition(str(condition)) == condition


def test_filtered_rows_stay_in_the_ledger_with_their_reason_and_are_not_decoded(corpus, build, decoded):
    dataset = build(corpus, where=["age>=40", "sex=F", "hernia=0"], cohort="all", balance="none")
    raw = pd.read_csv(corpus / TABLE).query("`View Position` == 'PA'")
    old = raw[raw["Patient Age"] >= 40]
    women = old[old["Patient Gender"] == "F"]
    wanted = women[women["Finding Labels"] != "Hernia"]
    assert (dataset.rows()["image_id"] + ".png").tolist() == wanted["Image Index"].tolist()
    assert len(decoded) == len(wanted) and "hernia" not in dataset.rows()
    assert dataset.ledger().query("status == 'filtered'")["detail"].value_counts().to_dict() == {
        "age>=40": len(raw) - len(old),
        "sex=F": len(old) - len(women),
        "hernia=0": len(women) - len(wanted),
    }
    assert "every row meets --where" in [check["rule"] for check in curate.validate(dataset.folder)["checks"]]


def test_a_value_that_no_row_has_is_pointed_out(corpus, build):
    assert build(corpus, where="view!=LATERAL", labels_only=True).notices["filter_unmatched"]["count"] == 1
    with pytest.raises(DataError, match=r"do not meet label_source=radiologists \(its values: text-mining\)"):
        build(corpus, where="label_source=radiologists")


def test_one_per_patient_loses_nobody_and_falls_back_on_an_image_that_is_there(corpus, build):
    whole = build(corpus, "whole", labels_only=True).rows()
    one = build(corpus, "one", one_per_patient=True, balance="none").rows()
    assert one["patient_id"].is_unique and set(one["patient_id"]) == set(whole["patient_id"])
    assert set(one["image_id"].str[-3:]) == {"000", "001"}

    chosen = one[one["patient_id"].isin(whole["patient_id"][whole["patient_id"].duplicated()])].iloc[0]
    (corpus / "images" / f"{chosen['image_id']}.png").unlink()
    after = build(corpus, "one", one_per_patient=True, balance="none").rows()
    (replacement,) = set(after["image_id"]) - set(one["image_id"])
    assert len(after) == len(one) and replacement[:8] == chosen["image_id"][:8]
