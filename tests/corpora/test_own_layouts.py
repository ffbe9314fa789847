"""Splits, names and copies in a user's own files."""

import json
import os
import shutil

import cv2
import datasets
import pytest
from pydicom import uid

import curate
from curate.api.drafts import draft_for_build, name_for
from curate.corpora import load_recipe
from curate.errors import DataError
from curate.images.source import Source, locate
from tests.corpora.downloads import DOWNLOADS, images, write_files
from tests.corpora.helpers import as_dataset, cells, film, rows
from tests.stages.build.tiny import files_under, pack, picture, png

pytestmark = pytest.mark.usefixtures("unchecked")
RECIPE = "table: {file: t.csv, columns: {image: file}}\ndefault_view: PA\nfindings: [edema]\n"


@pytest.fixture
def built(build, tmp_path):
    """Write files and build them, by the recipe among them or else by a draft. Return the ledger."""

    def run(files, out="out", **options):
        raw = write_files(tmp_path / "raw", files)
        recipe, source = (raw / "r.yaml", raw) if (raw / "r.yaml").exists() else (raw, None)
        run.dataset = build(source, out, recipe, balance="none", **options)
        return run.dataset.ledger().set_index("image_id")

    return run


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


FLAT = images("a.png", "b.png")
SPLIT_SOURCES = {
    "a column of any name": FLAT | {"t.csv": "file,tb,Zweck\na.png,1,TRAIN\nb.png,0,TEST\n"},
    "a flag": FLAT | {"t.csv": "file,tb,is_test\na.png,1,False\nb.png,0,True\n"},
    "folders": images("Training Set/a.png", "test_images/b.png") | {"t.csv": "file,tb\na.png,1\nb.png,0\n"},
    "a table for each": FLAT | {"train.csv": "file,tb\na.png,1\n", "test_labels.csv": "file,tb\nb.png,0\n"},
    "JSON Lines": images("train/a.png", "test/b.png")
    | {
        "train/metadata.jsonl": jsonl({"file_name": "a.png", "tb": 1}),
        "test/metadata.jsonl": jsonl({"file_name": "b.png", "tb": 0}),
    },
}


@pytest.mark.parametrize("files", SPLIT_SOURCES.values(), ids=SPLIT_SOURCES)
def test_a_split_is_kept_wherever_it_is_given(guess, files):
    corpus = guess(files)
    assert corpus.schema.names == ("tuberculosis",)
    assert rows(corpus, "image_id", "split", "tuberculosis") == [["a", "train", 1], ["b", "test", 0]]


def test_each_split_s_table_may_use_the_same_names_or_lack_labels(built):
    tables = {"train/metadata.csv": "file_name,tb\n0x.png,1\n", "test/metadata.csv": "file_name\n0x.png\n"}
    ledger = built(images("train/0x.png", "test/0x.png") | tables, fractions="90,0,10")
    assert ledger["source_path"].to_dict() == {"test/0x": "test/0x.png", "train/0x": "train/0x.png"}
    assert (cells(ledger["tuberculosis"]), cells(ledger["split"])) == ([None, 1], ["test", "train"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (FLAT | {"t.csv": "file,tb,split\na.png,1,train\nb.png,0,holdout\n"}, "'holdout' is not train"),
        (
            images("train/a.png", "test/b.png") | {"t.csv": "file,tb,split\na.png,1,test\nb.png,0,train\n"},
            "different splits",
        ),
        (images("TB/a.png", "Normal/b.png") | {"t.csv": "file,set\na.png,train\nb.png,test\n"}, "--join"),
        (images("TB/a.png", "Normal/b.png") | {"test_list.txt": "a.png\nb.png\n"}, "test_list.txt gives"),
        (FLAT | {"t.csv": "a.png,tb\nb.png,normal\n"}, "t.csv has no header"),
        (FLAT | {"t.csv": "a,tb\nb,normal\n"}, "t.csv was not used: .* has no header"),
        (FLAT | {"list.txt": "p1 a.png tb\np2 b.png normal\n"}, "list.txt was not used: .* header"),
    ],
)
def test_a_split_or_a_row_is_never_lost_without_a_word(guess, files, message):
    with pytest.raises(DataError, match=message):
        guess(files)


def test_patient_folders_count_though_the_table_gives_bare_names(guess):
    files = images("patient1/a.png", "patient1/b.png") | {"t.csv": "file,tb\na.png,1\nb.png,0\n"}
    assert rows(guess(files), "patient_id") == [["patient1"], ["patient1"]]


def test_a_picture_in_two_classes_has_both_unless_one_is_normal(built):
    files = images("Edema/a.png", "Edema/b.png", "Mass/c.png", "Normal/d.png")
    ledger = built(files | {"Mass/z.png": files["Edema/a.png"], "Normal/y.png": files["Edema/b.png"]})
    assert ledger.loc["a", ["edema", "mass", "status"]].tolist() == [1, 1, "kept"]
    assert ledger.index[ledger["status"] == "kept"].tolist() == ["a", "c", "d"]
    assert list(built.dataset.notices["labels_contradict"]["examples"]) == ["Edema/b.png and Normal/y.png"]


def test_a_picture_that_has_a_disease_and_has_not_is_left_out(built):
    files = images("COVID+/a.png", "COVID+/b.png", "COVID-/c.png")
    ledger = built(files | {"COVID-/z.png": files["COVID+/a.png"]})
    assert ledger.index[ledger["status"] == "kept"].tolist() == ["b", "c"]


def test_copies_whose_columns_disagree_have_no_label(built):
    table = "file,edema\na.png,1\nb.png,0\nc.png,0\n"
    ledger = built(FLAT | {"c.png": FLAT["a.png"], "t.csv": table, "r.yaml": RECIPE})
    assert cells(ledger["edema"]) == [None, 0, None]


@pytest.mark.parametrize("packed", [None, "x.zip", "x.tar.gz"])
def test_of_two_pictures_with_a_row_s_name_neither_gets_its_label(built, tmp_path, packed):
    large = picture(1, 96)
    files = {
        **{"x/a.dcm": film(2), "y/a.dcm": film(3)},  # of one size
        **{"x/b.png": png(large), "y/b.jpg": cv2.imencode(".jpg", cv2.resize(large, (48, 48)))[1].tobytes()},
    }
    if packed:
        loose = write_files(tmp_path / "loose", {path: files.pop(path) for path in ("x/a.dcm", "x/b.png")})
        pack(tmp_path / "raw" / packed, files_under(loose), loose)
    ledger = built(files | {"t.csv": "file,edema\na,1\nb,0\n", "r.yaml": RECIPE})
    assert cells(ledger["status"]) == ["image_missing", "kept"]
    assert ledger.loc["b", "source_path"].endswith("x/b.png")
    (named,) = built.dataset.notices["image_ambiguous"]["examples"]
    assert "x/a.dcm" in named and "y/a.dcm" in named and named in ledger.loc["a", "detail"]


@pytest.mark.parametrize("tabled", [False, True])
def test_a_new_namesake_renames_and_moves_nothing(built, tmp_path, tabled):
    def source(paths):
        table = "file,label\n" + "".join(f"{path},{path.partition('/')[0]}\n" for path in paths)
        return images(*paths) | ({"t.csv": table} if tabled else {})

    paths = [f"{'TB' if n % 2 else 'Normal'}/f{n}.png" for n in range(12)]
    columns = ["source_path", "patient_id", "study_id", "split"]
    before = built(source(paths))[columns]
    after = built(source([*paths, "Normal/f1.png"]))
    assert after.loc[before.index, columns].equals(before)
    assert after.loc[["f1", "Normal/f1"], "tuberculosis"].tolist() == [1, 0]
    assert built({}).equals(after) and not built.dataset.result["changed"]
    # A first build cannot tell which came first, and lengthens those two alone.
    assert set(built({}, "fresh").index) == {*before.index, "TB/f1", "Normal/f1"} - {"f1"}


def test_a_new_copy_does_not_displace_the_picture_that_was_there(built):
    files = images("TB/m.png", "Normal/n.png")
    built(files)
    assert built({"TB/a.png": files["TB/m.png"]}).loc[["a", "m"], "status"].tolist() == ["duplicate", "kept"]


def test_pictures_without_names_keep_their_ids_when_a_row_goes(guess, tmp_path):
    def ids(pictures, folder):
        column = [{"path": None, "bytes": content} for content in pictures]
        dataset = datasets.Dataset.from_dict({"image": column, "edema": [1] * len(column)})
        dataset.cast_column("image", datasets.Image()).to_parquet(tmp_path / folder / "train.parquet")
        return set(guess(source=tmp_path / folder).table["image_id"])

    pictures = list(images("a", "b", "c").values())
    assert ids(pictures[1:], "fewer") < ids(pictures, "all")


def test_our_own_shards_are_a_source_and_keep_their_nulls(build, tmp_path):
    table = "file,Normal,Edema,Mass\n" + "".join(
        f"f{n}.png,{int(n % 5 > 0)},{int(n % 5 == 0)},{'' if n % 3 else 0}\n" for n in range(60)
    )
    raw = write_files(tmp_path / "raw", images(*(f"f{n}.png" for n in range(60))) | {"t.csv": table})
    first = build(None, "first", raw)
    assert any(shard.balanced_out for shard in first.manifest.shards)
    columns = ["image_id", "patient_id", "split", "no_finding", "edema", "mass", "pixel_sha256"]
    for number, source in enumerate([first.folder, first.folder / "data"]):
        again = build(None, f"again{number}", source, balance="none")
        assert again.ledger()[columns].equals(first.ledger()[columns])
    assert first.ledger()["mass"].isna().sum() == 40


def test_a_dataset_with_a_few_repeated_names_keeps_the_rest(guess, tmp_path):
    for split, names in {"train": ("a.png", "b.png"), "test": ("c.png", "a.png")}.items():
        as_dataset(images(*names), edema=[0, 1]).to_parquet(tmp_path / f"raw/{split}.parquet")
    assert [image[:6] for image in guess().table["image_id"]] == ["b", "c", "image-", "image-"]


NO_FILMS = {
    "raw": {"PresentationIntentType": "FOR PROCESSING"},
    "raw by its class": {"SOPClassUID": uid.DigitalXRayImageStorageForProcessing},
    "scanned": {"Modality": "OT", "ConversionType": "SD"},
    "document": {"Modality": "DOC"},
    "dose": {"ImageType": ["DERIVED", "SECONDARY", "SCREEN SAVE"]},
    "form": {"SOPClassUID": uid.SecondaryCaptureImageStorage, "SeriesDescription": "Request form"},
}


@pytest.mark.parametrize("labels_only", [False, True])
def test_what_is_no_film_is_left_out_with_the_reason(built, labels_only):
    captured = film(9, SOPClassUID=uid.SecondaryCaptureImageStorage, ConversionType="WSD", ViewPosition="PA")
    files = {f"{name}.dcm": film(n, **tags) for n, (name, tags) in enumerate(NO_FILMS.items())}
    ledger = built(files | {"film.dcm": captured}, labels_only=labels_only)
    assert ledger.pop("status").to_dict() == dict.fromkeys(NO_FILMS, "excluded_by_source") | {"film": "kept"}
    assert ledger["detail"][list(NO_FILMS)].str.contains("not a radiograph|FOR PROCESSING").all()


def test_a_build_without_pixels_has_the_patients_splits_and_cohort_of_one_with(built):
    tags = [{"PatientID": f"H{n // 3}", "ViewPosition": "AP" if n == 4 else "PA"} for n in range(9)]
    files = {
        f"f{n}.dcm": film(n, PatientAge="050Y", BurnedInAnnotation="YES", **each)
        for n, each in enumerate(tags)
    }
    files["t.csv"] = "file,edema\n" + "".join(f"f{n},{n % 2}\n" for n in range(9))
    whole = built(files | {"r.yaml": RECIPE.replace("default_view: PA\n", "")})
    columns = ["patient_id", "split", "view", "age", "status"]
    assert built({}, "labels", labels_only=True)[columns].equals(whole[columns])
    assert (whole["patient_id"].nunique(), whole["status"].eq("kept").sum(), whole["burned_in"].sum()) == (
        3,
        8,
        8,
    )


@pytest.mark.parametrize(
    "name",
    [
        "kermany",
        "rsna",
        "siim",
        "shenzhen",
        "chestxray14",
        "padchest",
        "chexpert",
        "chexpert-plus",
        "mimic-cxr",
        "vindr",
        "openi",
    ],
)
def test_a_public_corpus_is_known_by_its_layout(name, miniature, tmp_path):
    raw = write_files(tmp_path / "raw", DOWNLOADS[name][0]) if name in DOWNLOADS else miniature(name).folder
    drafted = draft_for_build(raw, None, [], ())
    assert (drafted.recipe.name, drafted.keep()["known_corpus"]) == (name, load_recipe(name).title)


def test_the_build_says_so_and_a_corpus_with_other_images_is_the_user_s_own(cli, tmp_path):
    raw = write_files(tmp_path / "raw", DOWNLOADS["kermany"][0])
    assert "the recipe `kermany`" in " ".join(
        cli("build", raw, "--out", tmp_path / "out", "--labels-only", "--jobs", 1).stdout.split()
    )
    shutil.rmtree(raw / "OCT")
    write_files(raw, images("chest_xray/train/COVID/a.png"))
    assert "covid_19" in draft_for_build(raw, None, [], ()).recipe.findings


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("Clínica São José", "clinica-sao-jose"),
        ("Straße", "strasse"),
        ("北京 医院", "北京-医院"),
        ("Бийск", "бийск"),
    ],
)
def test_a_name_keeps_its_letters(tmp_path, file, name):
    recipe = write_files(tmp_path, {f"{file}.yaml": RECIPE}) / f"{file}.yaml"
    assert load_recipe(recipe).name == name_for(recipe) == name


@pytest.mark.parametrize("packed", [False, True])
def test_a_file_name_in_latin_1_is_read(built, tmp_path, packed):
    files = images(os.fsdecode(b"TB/Jos\xe9.png"), "Normal/b.png")
    if packed:
        loose = write_files(tmp_path / "loose", files)
        pack(tmp_path / "raw/x.tar.gz", files_under(loose), loose)
    ledger = built({} if packed else files)
    assert ledger["status"].to_dict() == {"José": "kept", "b": "kept"}
    assert packed or locate(tmp_path / "raw", "TB/José.png").read() == next(iter(files.values()))


def test_folders_may_nest_deeper_than_python_calls(built, tmp_path):
    folders = [write_files(tmp_path / "raw", images("Normal/b.png", "TB/c.png")) / "TB"]
    try:
        for _ in range(1200):
            folders.append(folders[-1] / "d")
            folders[-1].mkdir()
        (folders[-1] / "a.png").write_bytes(png(picture(7)))
        assert len(Source(tmp_path / "raw").files) == 3
        assert cells(built({})["tuberculosis"]) == [1, 0, 1]
        assert curate.validate(built.dataset.folder)
    finally:  # Python's own removal of a tree would fail.
        (folders[-1] / "a.png").unlink(missing_ok=True)
        for folder in reversed(folders[1:]):
            folder.rmdir()


def test_kermany_s_patients_are_known_among_other_films(guess):
    files = images("PNEUMONIA/person1_virus_6.png", "PNEUMONIA/person1_virus_7.png", "COVID/x.png")
    assert rows(guess(files), "patient_id") == [["person1_virus"], ["person1_virus"], ["x"]]


@pytest.mark.parametrize("folder", ["with_masks", "with_masks/images"])
def test_films_in_a_folder_that_merely_mentions_masks_are_films(built, folder):
    ledger = built(images(f"{folder}/a.png") | {"t.csv": "file,edema\na.png,1\n", "r.yaml": RECIPE})
    assert cells(ledger["status"]) == ["kept"]


def test_files_of_one_size_and_time_that_swap_names_are_read_again(built, tmp_path):
    files = {"a.bmp": picture(1), "b.bmp": picture(2)}
    raw = write_files(
        tmp_path / "raw", {name: cv2.imencode(".bmp", each)[1].tobytes() for name, each in files.items()}
    )
    for name in files:
        os.utime(raw / name, (1e9, 1e9))
    before = built({"t.csv": "file,edema\na,1\nb,0\n", "r.yaml": RECIPE})["pixel_sha256"].tolist()
    for old, new in ("ac", "ba", "cb"):
        (raw / f"{old}.bmp").rename(raw / f"{new}.bmp")
    assert built({})["pixel_sha256"].tolist() == before[::-1]
