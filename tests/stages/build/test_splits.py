"""`--fractions`, and official splits."""

import shutil

import pandas as pd
import pytest

import curate
from curate.cohort.splits import hash_splits
from curate.errors import DataError, UsageError
from curate.phantoms import draw_corpus
from curate.store import BuildSettings
from tests.stages.build.tiny import TABLE

OWN = """
table: {file: t.csv, columns: {image: f, patient: p, split: part}}
findings: {no_finding: ok}
default_view: PA
splits: {test: [holdout]}
"""


def write_lists(corpus, first_in_test=51):
    names = pd.read_csv(corpus / TABLE)["Image Index"]
    in_test = names.str[:8].astype(int) >= first_in_test
    (corpus / "test_list.txt").write_text("\ufeff" + "\r\n".join(names[in_test]) + "\r\n\r\n", newline="")
    (corpus / "train_val_list.txt").write_text("\n".join(names[~in_test]))


@pytest.fixture
def own(tmp_path, build):
    def run(*parts, **options):
        rows = "".join(f"i{n},p{n // 2},{part},1\n" for n, part in enumerate(parts))
        (tmp_path / "own").mkdir(exist_ok=True)
        (tmp_path / "own/t.csv").write_text("f,p,part,ok\n" + rows)
        (tmp_path / "own/own.yaml").write_text(OWN)
        return build(tmp_path / "own", recipe=tmp_path / "own/own.yaml", labels_only=True, **options)

    return run


@pytest.mark.parametrize("given", ["60,10,30", "0.6, 0.1, 0.3", (60, 10, 30)])
def test_fractions_are_the_shares_of_patients(given):
    splits = hash_splits(pd.Series(range(5000)).astype("str"), 34, BuildSettings(fractions=given).fractions)
    shares = splits.value_counts(normalize=True)
    assert shares[["train", "validation", "test"]].tolist() == pytest.approx([0.6, 0.1, 0.3], abs=0.02)


@pytest.mark.parametrize("given", ["80,20", "80,10,20", "110,-5,-5", "a,b,c", "nan,50,50", ""])
def test_faulty_fractions_are_refused(given):
    with pytest.raises(UsageError, match="--fractions should be the shares"):
        curate.build("chestxray14", fractions=given)


def test_the_lists_give_the_test_split_and_the_hash_takes_validation_from_train(corpus, build):
    write_lists(corpus)
    # The published test split keeps its copy of a picture, though the other has the earlier ID.
    shutil.copy(corpus / "images/00000055_000.png", corpus / "images/00000001_000.png")
    dataset = build(corpus, split="official", findings="nih14", views="PA,AP")
    ledger = dataset.ledger().set_index("image_id")
    assert set(ledger.query("split == 'test'")["patient_id"]) == set(map(str, range(51, 61)))
    assert 0 < (ledger["split"] == "validation").sum() < 30
    assert (ledger.groupby("patient_id")["split"].nunique() == 1).all()
    assert ledger.loc[["00000001_000", "00000055_000"], "status"].tolist() == ["duplicate", "kept"]
    assert {"test_list.txt", "train_val_list.txt"} <= dataset.manifest.tables.keys()
    curate.validate(dataset.folder)


def test_lists_that_are_cut_short_or_overlap_are_refused(corpus, build):
    write_lists(corpus)
    for text, message in (("", "is in neither"), ("00000001_000.png", "is in both")):
        (corpus / "test_list.txt").write_text(text)
        with pytest.raises(DataError, match=f"{message} train_val_list.txt n?(or|and) test_list.txt"):
            build(corpus, split="official")


@pytest.mark.parametrize(
    ("recipe", "file", "origin"),
    [
        ("chestxray14", "test_list.txt", "nihcc.app.box.com"),
        ("chexpert", "valid.csv", "aimi.stanford.edu"),
        ("mimic-cxr", "mimic-cxr-2.0.0-split.csv.gz", "physionet.org"),
        ("vindr", "image_labels_test.csv", "physionet.org"),
        ("chexpert-plus", None, None),
    ],
)
def test_each_corpus_s_official_split_builds_and_a_missing_file_is_named(
    tmp_path, build, recipe, file, origin
):
    raw = draw_corpus(recipe, tmp_path / "raw", patients=40, size=16).folder
    options = {"recipe": recipe, "labels_only": True, "split": "official", "findings": "all"}
    official = build(raw, **options).ledger()["split"]
    assert {"train", "validation"} <= set(official)
    assert not official.equals(build(raw, **options | {"split": "hash"}).ledger()["split"])
    if file:
        next(raw.rglob(file)).unlink()
        with pytest.raises(DataError, match=f"needs {file}.*{origin}"):
            build(raw, **options)


def test_a_corpus_without_an_official_split_says_so(build):
    with pytest.raises(UsageError, match="has no official split"):
        build(None, recipe="openi", split="official")


def test_a_split_column_is_the_default_and_is_kept_even_where_it_shares_a_patient(own):
    dataset = own("Train", "TRAIN", "val", "holdout", "test")
    assert dataset.rows()["split"].tolist() == ["train", "train", "validation", "test", "test"]
    curate.validate(dataset.folder)
    assert own("Train", "TRAIN", "val", "nonsense", split="hash").settings.split == "hash"


def test_a_split_word_that_is_blank_or_unknown_is_refused(own):
    with pytest.raises(DataError, match=r"t\.csv, row 3: 'fold2' is not train.*`splits`"):
        own("train", "fold2")
    with pytest.raises(DataError, match="row 3: 'i1' has no split"):
        own("train", "")
    with pytest.raises(UsageError, match="--fractions would have no effect"):
        own("train", "val", fractions="50,25,25")
