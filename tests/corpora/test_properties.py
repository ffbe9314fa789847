"""The readers on generated tables."""

import csv
import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from curate.corpora import grids, load_recipe, read_corpus, table_text
from curate.corpora.tables import read_columns
from curate.errors import DataError, UsageError
from tests.corpora.downloads import write_files
from tests.corpora.helpers import cells, findings
from tests.corpora.test_readers import NIH, PADCHEST
from tests.paper import DISEASES, FINDINGS

sharing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
COLUMNS = {"id": "id", "note": "note"}
texts = st.text(st.sampled_from("ab ,;|\t\"\n'é茎"), max_size=8)


@pytest.fixture
def table(tmp_path):
    def write(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "t.csv"

    return write


def outcome(path):
    try:
        return read_columns(path, COLUMNS).to_dict("index")
    except DataError as error:
        return str(error)


@settings(sharing_fixtures, max_examples=100)
@given(
    rows=st.lists(st.tuples(texts, texts), min_size=1, max_size=8),
    delimiter=st.sampled_from(grids.DELIMITERS),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.booleans(),
)
def test_any_cell_comes_back_with_its_row_s_number(table, rows, delimiter, ending, quoting, title):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([["Films"]] * title + [["id", "unread", "note"]])
    writer.writerows([f"00{n}", *row] for n, row in enumerate(rows))
    expected = {n + 2 + title: {"id": f"00{n}", "note": row[1].strip()} for n, row in enumerate(rows)}
    assert outcome(table(text.getvalue())) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('1,x,"y\n2,x,"z"\n', "row 2: a quotation mark is unmatched"),
        ("1,x,y\n,x,\n\n2,x,y", "{2: {'id': '1', 'note': 'y'}, 3: {'id': '', 'note': ''}, 5: {'id': '2'"),
    ],
)
def test_no_row_is_merged_with_another_or_lost(table, rows, expected):
    assert expected in str(outcome(table("id,unread,note\n" + rows)))


def test_quoted_line_breaks_survive_in_a_long_table(table):
    path = table('\ufeff"id";note\r\n' + "".join(f'{n};"é\r\n""{n}"""\r\n' for n in range(300)))
    assert read_columns(path, COLUMNS)["note"].tolist() == [f'é\r\n"{n}"' for n in range(300)]


def test_a_bundled_table_that_was_changed_is_refused(tmp_path, monkeypatch):
    write_files(tmp_path / "torchxrayvision", {"__init__.py": "", "data/chexpert_train.csv.gz": "Path\n"})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torchxrayvision", raising=False)
    with pytest.raises(UsageError, match="SHA-256 differs"):
        read_corpus(load_recipe("chexpert"), None)


@pytest.mark.parametrize(
    ("limit", "message"), [("LARGEST_TABLE_BYTES", "limit"), ("LONGEST_LINE", "a line of")]
)
def test_a_table_over_a_limit_is_refused(table, monkeypatch, limit, message):
    monkeypatch.setattr(table_text, limit, 2_000)
    assert message in outcome(table("id,note\n" + "1,a\n" * 300 + "2," + "b" * 3_000 + "\n"))


@settings(sharing_fixtures, max_examples=60)
@given(st.integers(0, 160), st.integers(0, 6), st.binary(max_size=3) | texts.map(str.encode))
def test_a_spoilt_table_is_read_or_refused_but_never_crashes(read_files, start, length, insert):
    sound = f"{NIH}\n1.png,Mass|Effusion,0,1,058Y,M,PA\n2.png,No Finding,0,2,41,F,AP\n".encode()
    spoilt = sound[:start] + insert + sound[start + length :]
    try:
        table = read_files("chestxray14", {"Data_Entry_2017.csv": spoilt}).table
    except DataError as error:
        assert "Data_Entry_2017.csv" in str(error)
    else:
        assert table["image_id"].is_unique
        assert set(table["view"].dropna()) <= {"PA", "AP"}


PADCHEST_RECIPE = load_recipe("padchest")
terms = st.sampled_from(PADCHEST_RECIPE.finding_terms) | st.sampled_from(PADCHEST_RECIPE.other_terms)


@sharing_fixtures
@given(st.lists(st.lists(terms, min_size=1, max_size=4), min_size=1, max_size=9), st.sampled_from(["", " "]))
def test_a_finding_is_positive_exactly_where_one_of_its_terms_is_listed(read_files, lists, padding):
    rows = [
        f'{n}.png,{n},{n},PA,F,20140915,1930,Physician,"{[padding + term for term in listed]}"'
        for n, listed in enumerate(lists)
    ]
    corpus = read_files("padchest", {"chest_x_ray_images_labels.csv": "\n".join([PADCHEST, *rows])})
    for listed, read in zip(lists, findings(corpus), strict=True):
        diseases = [bool(set(listed) & set(PADCHEST_RECIPE.terms_of(disease))) for disease in DISEASES]
        assert read == "".join(str(int(flag)) for flag in [set(listed) == {"normal"}, *diseases])


@sharing_fixtures
@given(st.lists(st.sampled_from(["1", "0", "-1", "", "unknown"]), min_size=2, max_size=2))
def test_of_a_finding_s_columns_the_strongest_counts(read_files, values):
    recipe = (
        "table: {file: t.csv, columns: {image: f}}\nfindings: {lung_cancer: [Mass, Nodule]}\nblank: negative"
    )
    table = read_files(recipe, {"t.csv": f"f,Mass,Nodule\na.png,{','.join(values)}\n"}).table
    expected = 1 if "1" in values else -1 if "-1" in values else None if "unknown" in values else 0
    assert cells(table[list(FINDINGS)].iloc[0]) == [None, None, None, None, expected, None]
