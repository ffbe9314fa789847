"""A user's table as people save it: the clean file's result, a counted warning, or a refusal with its row."""

import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from curate.corpora.tables import read_table
from curate.errors import DataError
from tests.corpora.helpers import as_bytes, cells, findings, notices

RECIPE = """
table:
  file: t.csv
  columns: {image: File, patient: Patient ID, view: View, age: Age, sex: Sex}
findings: {no_finding: Normal, pneumonia: Pneumonia}
"""
LIST_RECIPE = """
table:
  file: t.csv
  columns: {image: File, labels: Labels}
findings: {no_finding: normal, pneumonia: [pneumonia, lobar pneumonia], cardiomegaly: big heart}
other_terms: [hernia]
"""
HEADER = "File,Patient ID,View,Age,Sex,Normal,Pneumonia\n"
CLEAN = HEADER + "a.png,11,PA,58,F,1,0\nb.png,12,AP,7,M,0,1\nc.png,12,PA,,M,0,-1\n"
SEMICOLONS = CLEAN.replace(",", ";")
TYPED = pd.read_csv(io.StringIO(CLEAN))


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return stream.getvalue()


def workbook(*sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "header case and spaces": CLEAN.replace(HEADER, " FILE ,patient_id,view,AGE , sex,normal,PNEUMONIA\n"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "everything quoted": as_bytes(TYPED.to_csv, quoting=1),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "a title": "Chest films, 2024\n\n" + CLEAN,
    "a title padded by a spreadsheet": "Chest films;;;;;;\n;;;;;;\n" + SEMICOLONS,
    "Excel's separator line": "sep=;\n" + SEMICOLONS,
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "two files end to end": CLEAN.replace("b.png", HEADER + "b.png"),
    "two files with marks end to end": "\ufeff" + CLEAN.replace("b.png", f"\ufeff{HEADER}b.png"),
    "1.0": HEADER
    + "a.png,11.0,PA,58.0,F,1.0,0.0\nb.png,12.0,AP,7.5,M,0.0,1.0\nc.png,12.0,PA,nan,M,0.0,-1.0\n",
    "1,0": SEMICOLONS.replace(";1;", ";1,0;").replace("-1", "-1,00").replace(";7;", ";7,5;"),
    "a true minus sign": CLEAN.replace("-1", "\N{MINUS SIGN}1"),
    "yes and FALSE": CLEAN.replace(",1,0", ",yes,FALSE").replace("-1", "Uncertain"),
    "058Y": CLEAN.replace("58", "058Y").replace(",7,", ",090M,"),
    "f and Male": CLEAN.replace(",F,", ",f,").replace(",M,", ",Male,"),
    "Female and pa": CLEAN.replace(",F,", ",Female,").replace("PA", "pa"),
    "other suffixes": CLEAN.replace("a.png", "./a.JPG").replace("b.png", "b").replace("c.png", "c.dcm.png"),
}
FORMATS = {
    "t.csv.gz": gzip.compress(CLEAN.encode()),
    "t.csv.bz2": bz2.compress(CLEAN.encode()),
    "t.csv.xz": lzma.compress(CLEAN.encode()),
    "t.csv.zip": zipped(t=CLEAN),
    "t.tsv": CLEAN.replace(",", "\t"),
    "t.jsonl": TYPED.to_json(orient="records", lines=True),
    "t.parquet": as_bytes(TYPED.to_parquet),
    "t.xlsx": as_bytes(TYPED.to_excel),
    "notes-first.xlsx": workbook(
        [["Read me", "first"], ["Age", "in years"]],
        [["Chest films"], [], *(line.split(",") for line in CLEAN.splitlines())],
    ),
}
REFUSED = {
    "a rounded patient ID": (CLEAN.replace("11", "8.39E+35"), r"t.csv, row 2: '8.39E\+35' .* spreadsheet"),
    "the same, with a comma": (SEMICOLONS.replace("11", "8,39E+35"), r"row 2: '8,39E\+35' .* spreadsheet"),
    "the same, written out": (CLEAN.replace("11", "839860488694292" + "0" * 21), "row 2: .* spreadsheet"),
    "a rounded image ID": (CLEAN.replace("b.png", "1.2E+18"), "row 3: .* is not a usable image ID"),
    "an image with two labels": (
        CLEAN + "b.jpg,12,AP,7,M,0,0\n",
        r"'b' is listed twice with different labels \(pneumonia\): t.csv, row 3 and t.csv, row 5",
    ),
    "an image of two patients": (CLEAN + "b.png,13,AP,7,M,0,1\n", r"different values \(patient_id\)"),
    "no patient": (CLEAN.replace("11", ""), "row 2: '' is not a patient ID"),
    "no image": (CLEAN.replace("b.png", ""), "row 3: '' names no image"),
    "totals": (CLEAN + "Total,,,,,1,1\n", "row 5: 'Total' is a row of totals"),
    "an unquoted decimal comma": (
        CLEAN.replace("58", "58,5"),
        "row 2: the header has 7 cells and this row has 8",
    ),
    "a file cut short": (CLEAN[:-8], "row 4: .* may be cut short"),
    "a row's number below a title": ("Films\n\n" + CLEAN.replace("b.png", ""), "row 5: '' names no image"),
    "an unmatched quote": (CLEAN.replace(",0\n", ',"0\n').replace("-1", '"-1"'), "row 2: a quotation mark"),
    "a missing column": (CLEAN.replace("View", "Side"), "has no column 'View'. Its columns are 'File', "),
    "a repeated column": (CLEAN.replace("Sex", "Age"), "more than one column named 'Age'"),
    "only a header": (HEADER, "has a header but no rows"),
    "nothing": ("", "t.csv is empty"),
    "UTF-16": (CLEAN.encode("utf-16"), "not UTF-8 text. Save it as"),
    "Latin-1": (CLEAN.replace("a.png", "ä.png").encode("latin-1"), "not UTF-8 text. Save it as"),
    **{
        f"the path {path}": (CLEAN.replace("b.png", path), "row 3: .* leads outside the source")
        for path in ("../b.png", "x/../../b.png", "..\\b.png", "/data/b.png", "D:\\data\\b.png")
    },
}


def test_the_clean_table(read_files):
    corpus = read_files(RECIPE, {"t.csv": CLEAN})
    assert [cells(row) for row in corpus.table.iloc[:, :6].itertuples(index=False)] == [
        ["a", "11", "a", "PA", 58, "F"],
        ["b", "12", "b", "AP", 7, "M"],
        ["c", "12", "c", "PA", None, "M"],
    ]
    assert findings(corpus) == ["10....", "01....", "0u...."]


@pytest.mark.parametrize(
    ("name", "content"),
    [*(("t.csv", text) for text in SAME.values()), *FORMATS.items()],
    ids=[*SAME, *FORMATS],
)
def test_a_form_gives_the_clean_table_s_result(read_files, name, content):
    corpus = read_files(RECIPE.replace("t.csv", name), {name: content})
    pd.testing.assert_frame_equal(corpus.table, read_files(RECIPE, {"t.csv": CLEAN}).table)
    assert corpus.notices == []


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_an_ambiguous_table_is_refused_with_the_place_and_the_cause(read_files, content, message):
    with pytest.raises(DataError, match=message):
        read_files(RECIPE, {"t.csv": content})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv.gz", FORMATS["t.csv.gz"][:-12], "is damaged"),
        ("t.xlsx", CLEAN, "is damaged, or is not what its name says"),
        ("t.parquet", CLEAN, "is damaged, or is not what its name says"),
        ("t.xls", CLEAN, "Save it as .xlsx or .csv"),
        ("t.zip", zipped(a=CLEAN, b=CLEAN), "holds 2 files, not one table"),
        ("t.xlsx", as_bytes(TYPED.assign(**{"Patient ID": 8.39e35}).to_excel), "row 2: .* spreadsheet"),
        ("t.parquet", as_bytes(TYPED.assign(**{"Patient ID": 8.39e35}).to_parquet), "row 1: .* spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_damaged_file_is_refused(read_files, name, content, message):
    with pytest.raises(DataError, match=f"{name}.* {message}"):
        read_files(RECIPE.replace("t.csv", name), {name: content})


@pytest.mark.parametrize(
    ("old", "new", "column", "code"),
    [
        ("AP", "liegend", "view", "unknown_view"),
        ("7,M", "7,männlich", "sex", "unknown_sex"),
        (",7,", ",about 7,", "age", "unknown_age"),
        ("0,1\n", "0,probably\n", "pneumonia", "unknown_label"),
        ("0,1\n", "0,(1)\n", "pneumonia", "unknown_label"),
        ("0,1\n", "0,#REF!\n", "pneumonia", "unknown_label"),
    ],
)
def test_an_unknown_word_is_null_and_counted(read_files, old, new, column, code):
    corpus = read_files(RECIPE, {"t.csv": CLEAN.replace(old, new)})
    (notice,) = corpus.notices
    assert cells(corpus.table[column])[1] is None
    assert (notice.code, notice.count) == (code, 1)
    assert notice.examples[0].endswith("x1 (t.csv, row 3)")


def test_a_recipe_adds_its_own_words(read_files):
    words = "views: {AP: liegend}\nsexes: {F: w}\nvalues: {positive: ja, uncertain: [V.a.]}\n"
    table = CLEAN.replace("AP", "Liegend").replace(",F,", ",W,").replace(",1,", ",JA,").replace("-1", "v.a.")
    own = read_files(RECIPE + words, {"t.csv": table}).table
    pd.testing.assert_frame_equal(own, read_files(RECIPE, {"t.csv": CLEAN}).table)


def test_a_blank_label_means_what_the_recipe_says(read_files):
    files = {"t.csv": CLEAN.replace("0,1\n", "0,\n").replace("-1", "n/a")}
    assert findings(read_files(RECIPE + "blank: unknown\n", files))[1:] == ["0....."] * 2
    assert findings(read_files(RECIPE, files))[1:] == ["0....."] * 2
    corpus = read_files(RECIPE + "blank: negative\n", files)
    assert findings(corpus)[1:] == ["00...."] * 2
    assert notices(corpus)["placeholder_label"].count == 1


def test_an_equal_row_counts_once(read_files):
    corpus = read_files(RECIPE, {"t.csv": CLEAN + "b.png,12,ap,7,Male,0.0,1\n"})
    assert len(corpus.table) == 3
    assert notices(corpus)["repeated_row"].examples == ("t.csv, row 5",)


def test_patient_ids_that_differ_only_in_leading_zeros_are_reported(read_files):
    assert (
        notices(read_files(RECIPE, {"t.csv": CLEAN.replace("11", "012")}))["similar_patient_ids"].count == 3
    )


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Normal", "10.0.."),
        (" big  heart |Lobar Pneumonia|", "01.1.."),
        ("['pneumonia', 'hernia']", "01.0.."),
        ("normal|hernia", "00.0.."),
        ("pneumonia|flu", "01...."),
        ("normal|flu", "......"),
        ("", "......"),
    ],
)
def test_a_label_list_never_makes_an_unknown_word_a_negative(read_files, cell, expected):
    corpus = read_files(LIST_RECIPE, {"t.csv": f'File,Labels\na.png,"{cell}"\n'})
    assert findings(corpus) == [expected]
    assert ("unknown_label" in notices(corpus)) == ("flu" in cell)


def test_an_empty_list_is_no_finding_where_the_recipe_says_so(read_files):
    recipe = LIST_RECIPE.replace("normal", '[normal, ""]')
    assert findings(read_files(recipe, {"t.csv": "File,Labels\na.png,\n"})) == ["10.0.."]


def test_a_row_for_each_label_is_gathered(read_files):
    recipe = LIST_RECIPE.replace("  columns", "  row_per_label: true\n  columns")
    table = "File,Labels\na.png,pneumonia\nb.png,normal\na.png,big heart\n"
    assert findings(read_files(recipe, {"t.csv": table})) == ["01.1..", "10.0.."]


def test_path_parts_takes_the_end_of_a_path_from_another_computer(read_files):
    recipe = LIST_RECIPE.replace("  columns", "  path_parts: 2\n  columns")
    corpus = read_files(recipe, {"t.csv": "File,Labels\nD:\\films\\p1\\1.png,normal\n/mnt/p2/1.png,normal\n"})
    assert cells(corpus.table["image_id"]) == ["p1/1", "p2/1"]


def test_two_unlike_tables_of_one_name_are_refused(read_files):
    files = {"old/t.csv": CLEAN, "new/t.csv": CLEAN.replace("58", "59")}
    with pytest.raises(DataError, match=r"different tables named t\.csv"):
        read_files(RECIPE, files)
    assert cells(read_files(RECIPE.replace("t.csv", "new/t.csv"), files).table["age"])[0] == 59


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_long_table_keeps_every_row_and_names_the_line_of_a_stray_byte(tmp_path, end):
    notes = [f"é{'x' * (number % 7)}{end}{number}" for number in range(90_000)]
    text = f"id,note{end}" + "".join(f'{number},"{note}"{end}' for number, note in enumerate(notes))
    (path := tmp_path / "long.csv").write_bytes(text.encode())
    assert read_table(path)["note"].tolist() == notes

    path.write_bytes(text.encode() + b"90000,caf\xe9")
    with pytest.raises(DataError, match="line 180002"):
        read_table(path)

    path.write_bytes(text.encode() + f'90000,"open{end}90001,x{end}'.encode())
    with pytest.raises(DataError, match="row 90002: a quotation mark is unmatched"):
        read_table(path)


def test_rows_of_several_widths_keep_their_order_and_an_inch_mark_is_text(tmp_path):
    (path := tmp_path / "t.csv").write_text('id,note,\n1,a\n2,5" wide,\n3,c,,\n4,"d, e"\n')
    assert read_table(path)["note"].to_dict() == {2: "a", 3: '5" wide', 4: "c", 5: "d, e"}
