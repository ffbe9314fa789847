"""What blanks, signs, qualifiers and levels in a user's labels mean."""

import datasets
import pytest

from curate.errors import DataError
from tests.corpora.downloads import images, write_files
from tests.corpora.helpers import as_dataset, cells, notices, rows


def folders(*classes):
    return images(*(f"{name}/{number}x.png" for number, name in enumerate(classes)))


def listed(*labels):
    table = "file,finding\n" + "".join(f"f{number}.png,{label}\n" for number, label in enumerate(labels))
    return images(*(f"f{number}.png" for number in range(len(labels)))) | {"t.csv": table}


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["1", "0", ""], [1, 0, None]),
        (["yes", "No", "NA"], [1, 0, None]),
        (["1", "nein", ""], [1, None, None]),
        (["", "", ""], [None, None, None]),
        (["1", "", "-1"], [1, 0, -1]),
    ],
)
def test_a_blank_is_negative_only_in_a_column_that_marks_its_positives(read_files, column, expected):
    table = "file,edema\n" + "".join(f"{number}x,{cell}\n" for number, cell in enumerate(column))
    corpus = read_files("table: {file: t.csv, columns: {image: file}}\nfindings: [edema]\n", {"t.csv": table})
    assert cells(corpus.table["edema"]) == expected
    assert ("blank_label" in notices(corpus)) == (expected[2] is None)


def test_a_dataset_s_nulls_stay_null(guess, tmp_path):
    kinds = {"pneumonia": datasets.ClassLabel(names=["negative", "positive"])}
    columns = {"pneumonia": [1, -1, None], "edema": [1, None, 1]}
    as_dataset(images("a.png", "b.png", "c.png"), kinds, **columns).to_parquet(tmp_path / "raw/train.parquet")
    assert rows(guess(), "pneumonia", "edema") == [[1, 1], [None, None], [None, 1]]


def test_columns_are_preferred_to_a_list_of_their_positives(guess, tmp_path):
    columns = {"labels": [["erguss"], [], ["stauung"]], "erguss": [1, 0, None], "stauung": [0, 0, 1]}
    as_dataset(images("a.png", "b.png", "c.png"), **columns).to_parquet(tmp_path / "raw/train.parquet")
    assert rows(guess(), "erguss", "stauung") == [[1, 0], [0, 0], [None, 1]]


@pytest.mark.parametrize(
    ("present", "absent", "name"),
    [
        ("COVID+", "COVID-", "covid_19"),
        ("COVID", "COVID (-)", "covid_19"),
        ("TB +ve", "TB -ve", "tuberculosis"),
        ("covid_positive", "covid_negative", "covid_19"),
        ("HIV+", "HIV\N{MINUS SIGN}", "hiv"),
    ],
)
def test_a_sign_is_part_of_a_class_s_name(guess, present, absent, name):
    corpus = guess(folders(present, absent))
    assert (corpus.schema.names, rows(corpus, name)) == ((name,), [[1], [0]])


@pytest.mark.parametrize(
    "labels", [("TB", "TB?"), ("B", "B+", "Normal"), ("Normal", "Edema?"), ("grade <2", "grade >2", "Normal")]
)
def test_two_different_words_never_merge(guess, labels):
    with pytest.raises(DataError, match="Without the signs"):
        guess(listed(*labels))


@pytest.mark.parametrize(
    "kind",
    [
        *("Pneumonia/Lobar", "Pneumonia > Viral > Early", "pneumonia: fungal", "Pneumonia - Klebsiella"),
        *("Infection/Pneumonia", "Pneumonia (viral)", "Left lower lobe pneumonia", "Viral Pneumonia"),
        *("Non-COVID pneumonia", "PNEUMONIA_BACTERIA", "COVID-19 pneumonia"),
    ],
)
@pytest.mark.parametrize("beside", ["Pneumonia", "Edema"])
def test_a_kind_of_a_finding_counts_as_it(guess, kind, beside):
    corpus = guess(listed("No Finding", kind, beside))
    assert rows(corpus, "pneumonia", "no_finding") == [[0, 1], [1, 0], [int(beside == "Pneumonia"), 0]]


def test_a_broad_word_leaves_the_kinds_open_and_each_level_counts(guess):
    corpus = guess(listed("Pneumonia", "Pneumonia/Viral", "Pneumonia/Viral/COVID-19", "Normal/Adult"))
    assert rows(corpus, "pneumonia", "pneumonia_viral", "covid_19", "no_finding") == [
        [1, None, None, 0],
        [1, 1, None, 0],
        [1, 1, 1, 0],
        [0, 0, 0, 1],
    ]


@pytest.mark.parametrize("word", ["Possible pneumonia", "Pneumonia: suspected", "Abnormal", "Non-TB"])
def test_a_word_that_does_not_settle_a_finding_leaves_it_null(guess, word):
    assert rows(guess(listed("Pneumonia", "TB", word)), "pneumonia") == [[1], [0], [None]]


def test_a_finding_gathered_from_its_kinds_is_not_denied_by_what_may_be_one(guess):
    corpus = guess(folders("Viral Pneumonia", "COVID", "Normal", "Negative for pneumonia"))
    assert rows(corpus, "pneumonia") == [[1], [None], [0], [0]]


def test_another_organ_s_finding_is_not_the_lung_s(guess):
    assert rows(guess(listed("Effusion", "Pericardial effusion")), "pleural_effusion") == [[1], [0]]


@pytest.mark.parametrize("classes", [("Viral Pneumonia", "Bacterial Pneumonia"), ("Mass", "Nodule")])
def test_what_a_draft_prints_is_what_is_built(build, unchecked, tmp_path, classes):
    dataset = build(None, recipe=write_files(tmp_path / "raw", folders("Normal", *classes)), labels_only=True)
    assert dataset.result["draft"]["findings"].keys() <= set(dataset.schema.names)
    assert ("pneumonia" in dataset.schema.names) == ("Pneumonia" in classes[0])
