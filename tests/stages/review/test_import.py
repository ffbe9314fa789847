"""Tables of verdicts and packs' files coming in, and tables going out."""

import json
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate.spreadsheet import as_csv, unguarded
from tests.stages.review.clinic import SIX, draw, drawn, opinion, read, read_csv, stored, table

FULL = "image_id,reader,finding,verdict,corrected,label,confidence"


def held(folder):
    return [(v.image_id, v.reader, v.finding, v.answer, v.reading, v.other_findings) for v in stored(folder)]


def test_importing_twice_changes_nothing_even_after_a_change_of_mind(clinic, cli):
    rows = ["heart00,A,cardiomegaly,agree", "heart01,A,cardiomegaly,unsure", "heart02,A,cardiomegaly,"]
    first = table(clinic, *rows)
    (counts,) = cli("review", "import", clinic, first, "--json").json()["files"]
    assert (counts["added"], counts["blank"]) == (2, 1)
    assert (
        curate.review_import(clinic, table(clinic, "heart00,a,cardiomegaly,disagree", rows[1]))["added"] == 1
    )
    database = (clinic / "reviews" / "reviews.sqlite").read_bytes()
    assert curate.review_import(clinic, [first, table(clinic, *reversed(rows))])["added"] == 0
    assert (clinic / "reviews" / "reviews.sqlite").read_bytes() == database
    assert [(v.reader, v.answer) for v in stored(clinic, image_id="heart00")] == [
        ("A", "agree"),
        ("A", "disagree"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "image_id,reader,finding,verdict\nboth00,Zoë,pleural_effusion,disagree\n",
        "\ufeffOur study;;;\r\n\r\nVerdict;Image ID;Reader;Finding\r\n"
        "DISAGREE ;both00.png; Zoe\u0308;Effusion\r\n",
        "Image Index\treader\tfinding\tverdict\tlabel\nboth00\tZoë\tPleural Effusion\tAgree\tFALSE\n",
        f"{FULL}\nboth00,Zoë,pleural-effusion,disagree,NA,1.0,N/A\nboth01,Zoë,lung_cancer,NA,-,,\n",
    ],
)
def test_tables_as_people_save_them(clinic, tmp_path, content):
    (tmp_path / "verdicts.csv").write_bytes(content.encode())
    curate.review_import(clinic, tmp_path / "verdicts.csv")
    assert held(clinic) == [("both00", "Zoë", "pleural_effusion", "disagree", {"pleural_effusion": 0}, ())]


def test_corrected_findings_imply_others_and_unknown_words_are_pointed_out(clinic):
    rows = ["heart00,A,cardiomegaly,disagree,Normal,,", 'normal00,A,No Finding,disagree,"Mass, Pnuemonia",,']
    result = curate.review_import(clinic, table(clinic, *rows, header=FULL))
    assert [verdict[4:] for verdict in held(clinic)] == [
        ({"no_finding": 1, **dict.fromkeys(SIX[1:], 0)}, ()),
        ({"no_finding": 0, "lung_cancer": 1}, ("pnuemonia",)),
    ]
    assert "outside the dataset's: 'pnuemonia'" in result["warnings"][0]


def test_a_row_sent_again_withdraws_the_findings_that_it_no_longer_names(clinic):
    for corrected, expected in (("pneumonia; rib", {"pneumonia", "rib"}), ("rib", {"rib"}), ("", {None})):
        curate.review_import(
            clinic, table(clinic, f"heart00,A,cardiomegaly,disagree,{corrected},,", header=FULL)
        )
        assert {row["to"] for row in curate.review_summary(clinic)["changes"]} == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody,A,pneumonia,agree,,,", "row 3: image_id 'nobody' is not in the dataset"),
        ("portable,A,no_finding,agree,,,", "row 3: the build left out 'portable' (other_view)"),
        ("heart01,A,nodule,agree,,,", "row 3: finding must be one of no_finding,"),
        ("heart01,A,pneumonia,yes,,,", "row 3: verdict must be one of agree, disagree, unsure, unreadable"),
        ("heart01,A,pneumonia,,mass,,", "row 3: corrected is filled in, but verdict is blank"),
        ("heart01,,pneumonia,agree,,,", "row 3: reader is blank"),
        ("heart01,A,pneumonia,agree,,-1,", "row 3: label must be present or absent"),
        ("heart01,A,pneumonia,agree,,,5", "row 3: confidence must be one of low, medium, high"),
        ("heart01,A,cardiomegaly,agree,normal,,", "row 3: No Finding cannot stand beside a finding"),
        ("heart00,a,cardiomegaly,disagree,,,", "rows 2 and 3: A says different things about cardiomegaly"),
    ],
)
def test_a_faulty_row_is_named_and_no_file_goes_in(clinic, cli, row, message):
    faulty = table(clinic, "heart00,A,cardiomegaly,agree,,,", row, header=FULL)
    outcome = cli("review", "import", clinic, table(clinic, "both00,B,lung_cancer,agree"), faulty)
    assert outcome.exit_code == 1
    assert str(faulty) in outcome.stderr and message in outcome.stderr
    assert stored(clinic) == []


def test_a_packs_worksheet_comes_back_as_a_workbook(clinic, tmp_path, cli):
    cli("review", "export", clinic, "--out", tmp_path / "pack", "--per-finding", 2, "--simulated")
    sheet = pd.DataFrame(read_csv(tmp_path / "pack" / "worksheet.csv"))
    assert all((tmp_path / "pack" / image).is_file() for image in sheet["image"])
    assert set(sheet["label"]) == {"present"}, "a row about an absent finding would give a queue away"
    assert "has no verdicts" in cli("review", "import", clinic, tmp_path / "pack" / "worksheet.csv").stderr
    sheet.assign(verdict="Agree").to_excel(tmp_path / "filled.xlsx", index=False)
    assert "--reader" in cli("review", "import", clinic, tmp_path / "filled.xlsx").stderr
    assert (
        "A (simulated)" in cli("review", "import", clinic, tmp_path / "filled.xlsx", "--reader", "A").stdout
    )
    total = cli("review", "summary", clinic, "--json").json()["agreement"][-1]
    assert (total["agreed"], total["judged"]) == (12, 12)


def test_exported_verdicts_stay_text_and_come_back_unchanged(clinic, tmp_path):
    sample, note = draw(clinic, 2, 1), '=HYPERLINK("x")\n-second; "line"'
    heart = drawn(sample, "random", "cardiomegaly")[0]
    readings = {heart: ["pneumonia", "+rib"], "normal05": "unsure", "heart03": ["no_finding"]}
    read(clinic, sample, "@Dr A", readings, {heart: "reader"}, note=note, width=96, height=96)
    curate.review_import(clinic, table(clinic, "normal00,B,no_finding,disagree,effusion,,low", header=FULL))
    before = curate.review_summary(clinic, csv=tmp_path / "all.csv")
    rows = read_csv(tmp_path / "all.csv")
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    (row,) = (row for row in rows if (row["image_id"], row["finding"]) == (heart, "cardiomegaly"))
    assert row["report"].startswith("'=1+1 </script>")
    expected = {"reader": "'@Dr A", "verdict": "disagree", "corrected": "pneumonia; +rib", "note": f"'{note}"}
    assert (
        row.items() >= (expected | {"sample": "random", "stratum_size": "15", "resolution": "96x96"}).items()
    )
    assert curate.review_import(clinic, tmp_path / "all.csv")["added"] == 0

    for folder in ("reviews", "evidence/review"):
        shutil.rmtree(clinic / folder)
    draw(clinic, 2, 1)
    curate.review_import(clinic, tmp_path / "all.csv")
    after = curate.review_summary(clinic)
    assert [after[key] == before[key] for key in ("agreement", "error_rates", "changes")] == [True] * 3
    assert stored(clinic, reader="@Dr A")[0].note == note
    curate.review_summary(clinic, csv=tmp_path / "again.csv")
    said = ("image_id", "reader", "finding", "verdict", "corrected", "confidence", "note")
    assert [[row[name] for name in said] for row in read_csv(tmp_path / "again.csv")] == [
        [row[name] for name in said] for row in rows
    ]


@given(st.text("'=+-@＝ \t\r\na", max_size=5))
def test_the_guard_against_formulas_can_always_be_taken_off(text):
    cell = as_csv([], [[text]]).decode("utf-8-sig")[len('\r\n"') : -len('"\r\n')]
    assert not cell.lstrip(" ").startswith(tuple("=+-@＝")) and not cell.startswith(tuple("\t\r\n"))
    assert unguarded(cell) == text


def test_no_export_overwrites_a_readers_work(clinic, tmp_path, cli):
    theirs = table(clinic, "heart00,A,cardiomegaly,agree")
    content = theirs.read_bytes()
    for arguments in (
        ["summary", "--csv", theirs],
        ["export", "--out", theirs],
        ["export", "--out", tmp_path],
    ):
        outcome = cli("review", *arguments, clinic)
        assert (outcome.exit_code, "already exists" in outcome.stderr) == (2, True)
    assert theirs.read_bytes() == content
    curate.review_summary(clinic, csv=tmp_path / "all.csv")
    curate.review_import(clinic, theirs)
    curate.review_summary(clinic, csv=tmp_path / "all.csv")
    assert len(read_csv(tmp_path / "all.csv")) == 1


def test_a_packs_file_is_refused_if_damaged_newer_or_of_another_dataset(clinic, tmp_path):
    verdict = opinion(draw(clinic, 1, 0).cases[0])
    saved = {"kind": "curate-verdicts", "format": 1, "dataset": "clinic", "pack": "0", "reader": "A"}
    saved |= {"simulated": True, "journal": {"verdicts": [verdict]}}
    path = tmp_path / "verdicts.json"
    for content, message in (
        (json.dumps(saved)[:-9], "is damaged"),
        ("[]", "was not saved by a review pack"),
        (json.dumps(saved | {"format": 2}), "Upgrade curate"),
        (json.dumps(saved | {"journal": {"verdicts": [verdict | {"case": "0" * 16}]}}), "were not drawn"),
    ):
        path.write_text(content)
        with pytest.raises(curate.DataError, match=message):
            curate.review_import(clinic, path)
    path.write_text(json.dumps(saved))
    assert curate.review_import(clinic, path)["added"] == 1
    path.write_text(json.dumps(saved | {"simulated": False}))
    with pytest.raises(curate.DataError, match="keeps its reader and its marking"):
        curate.review_import(clinic, path)


@pytest.mark.parametrize("command", ["serve", "export", "import", "summary", "apply"])
def test_each_command_has_an_example_and_json(cli, command):
    printed = cli("review", command, "--help").stdout
    assert f"Example: curate review {command}" in printed and "--json" in printed
