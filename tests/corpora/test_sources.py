"""`curate build PATH`: class folders, DICOM files, Hugging Face datasets and a folder with one table."""

from hashlib import sha256

import cv2
import datasets
import pytest
from pydicom.fileset import FileSet

import curate
from curate.api.drafts import draft_for_build
from curate.corpora import load_recipe, read_corpus
from curate.errors import DataError, UsageError
from curate.images.source import Source
from curate.store import CuratedDataset
from tests.corpora.downloads import images, write_files
from tests.corpora.helpers import as_dataset, film, notices, rows
from tests.images.dicom_files import dicom
from tests.stages.build.tiny import files_under, pack, picture, png

CLASSES = ["NORMAL", "PNEUMONIA"]


def assert_alike_in_every_form(build, folder, pixels, labels):
    """`pixels` are arrays by name, and `labels` their places in `CLASSES`."""
    pictures = {f"{name}.png": png(each) for name, each in pixels.items()}
    classes = {name: CLASSES[label] for name, label in zip(pixels, labels, strict=True)}
    table = "image_id,label\n" + "".join(f"{name},{word}\n" for name, word in classes.items())
    write_files(folder / "folders", {f"{classes[name[:-4]]}/{name}": each for name, each in pictures.items()})
    write_files(folder / "table", pictures | {"labels.csv": table})
    write_files(folder / "dicom", {name: dicom(each, bits=8) for name, each in pixels.items()})
    saved = as_dataset(pictures, {"label": datasets.ClassLabel(names=CLASSES)}, label=labels)
    saved.save_to_disk(folder / "saved")
    joins = {"dicom": folder / "table/labels.csv"}
    columns = ["image_id", "pixel_sha256", "split", "no_finding", "pneumonia", "status"]
    first, *others = (
        build(None, f"{form}-out", folder / form, join=joins.get(form, ()), balance="none").ledger()[columns]
        for form in ("folders", "table", "dicom", "saved")
    )
    assert first[["pneumonia", "status"]].to_numpy().tolist() == [[label, "kept"] for label in labels]
    assert all(other.equals(first) for other in others)


def test_the_same_images_in_every_form_give_the_same_dataset(build, tmp_path):
    assert_alike_in_every_form(build, tmp_path, {f"film{n}": picture(n, 16) for n in range(6)}, [0, 1] * 3)


def test_two_hundred_real_images_do_too(sample_data, build, tmp_path):
    files = {file.stem: file for file in (sample_data / "nih-256").rglob("*.jpg")}
    table = read_corpus(load_recipe("chestxray14"), Source(sample_data / "nih-256")).table
    table = table[(table["view"] == "PA") & (table["no_finding"] + table["pneumonia"] == 1)]
    table = table.groupby("pneumonia").head(100)
    pixels = {name: cv2.imread(str(files[name]), cv2.IMREAD_GRAYSCALE) for name in table["image_id"]}
    assert len(pixels) == 200
    assert_alike_in_every_form(build, tmp_path, pixels, table["pneumonia"].tolist())


def test_the_recipe_is_kept_and_an_edit_is_followed(tmp_path, cli):
    raw = write_files(
        tmp_path / "raw", images("NORMAL/a.png", "NORMAL/b.png", "Erguss/c.png", "Erguss/d.png")
    )
    out = tmp_path / "2024 runs/set"
    printed = cli("build", raw, "--out", out).stdout
    assert all(words in printed for words in ("folders of images", "recipe.yaml"))
    opening = (out / "README.md").read_text().partition("<details>")[0]
    assert "one patient may be in several splits" in opening
    assert "not PA only" in opening
    assert "**This dataset:** 4 images: " in opening
    assert "No patient is in two" not in (out / "README.md").read_text()
    assert not curate.build(out / "recipe.yaml")["changed"]

    edited = (out / "recipe.yaml").read_text().replace("erguss:", "pleural_effusion:")
    (out / "recipe.yaml").write_text(edited)
    assert draft_for_build(raw, out, [], ()).keep()["edited"]
    assert "pleural_effusion" in draft_for_build(raw, out, [], ()).recipe.findings
    assert (out / "recipe.yaml").read_text() == edited
    assert CuratedDataset(out).rows()["view"].isna().all()


@pytest.mark.parametrize("archive", ["set.zip", "set.tar.gz"])
def test_split_folders_in_an_archive(archive, build, tmp_path):
    paths = [
        "x/Training Set/NORMAL/1.png",
        "x/Training Set/COVID/1.png",
        "x/val/COVID/2.png",
        "x/test/NORMAL/3.png",
    ]
    raw = write_files(tmp_path / "raw", images(*paths, "preview.png"))
    dataset = build(None, recipe=pack(tmp_path / archive, files_under(raw), raw), balance="none")
    assert dataset.ledger()[["image_id", "split", "covid_19", "status"]].to_numpy().tolist() == [
        ["COVID/1", "train", 1, "kept"],
        ["COVID/2", "validation", 1, "kept"],
        ["NORMAL/1", "train", 0, "kept"],
        ["NORMAL/3", "test", 0, "kept"],
    ]


def test_masks_are_no_images_and_a_denial_is_no_disease(guess):
    paths = [
        f"{name}/{kind}/{name}-1.png"
        for name in ("COVID", "Non-COVID", "Normal")
        for kind in ("images", "masks")
    ]
    corpus = guess(images(*paths) | {"COVID.metadata.csv": "size\n256\n"})
    assert set(corpus.schema.names) == {"covid_19", "no_finding"}
    assert rows(corpus, "image_id", "covid_19", "no_finding") == [
        ["images/COVID-1", 1, 0],
        ["images/Non-COVID-1", 0, 0],
        ["images/Normal-1", 0, 1],
    ]


def test_an_archive_that_holds_itself_twice_is_read_once(build, tmp_path):
    files = images(
        *(f"set/{part}/{name}/{part}-{name}.png" for part in ("train", "test") for name in CLASSES)
    )
    raw = write_files(tmp_path / "raw", files | {f"set/{path}": each for path, each in files.items()})
    dataset = build(None, recipe=pack(tmp_path / "archive.zip", files_under(raw), raw), balance="none")
    assert dataset.ledger()[["image_id", "pneumonia", "status"]].to_numpy().tolist() == [
        [f"{part}-{name}", label, "kept"] for part in ("test", "train") for label, name in enumerate(CLASSES)
    ]


def test_a_folder_of_unlabelled_images_is_no_disease_and_no_negative(guess):
    corpus = guess(images("NORMAL/a.png", "PNEUMONIA/b.png", "Unlabeled/c.png"))
    assert set(corpus.schema.names) == {"no_finding", "pneumonia"}
    assert rows(corpus, "pneumonia") == [[0], [1], [None]]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (images("NORMAL/a.png", "TB/b.png", "TB/c.jfif", "TB/Thumbs.db"), "suffix: 1, such as TB/c.jfif"),
        ({"gesund/a": film(0), "krank/b": film(1)}, "'gesund' and 'krank' are not used"),
    ],
)
def test_a_draft_names_what_it_passed_over(files, named, tmp_path):
    draft = draft_for_build(write_files(tmp_path / "raw", files), tmp_path / "out", [], ()).guesses
    assert named in " ".join(draft.questions)


def test_copies_without_patients_are_filed_under_nobody(build, tmp_path):
    files = images("NORMAL/a.png", "TB/b.png")
    raw = write_files(tmp_path / "raw", files | {"TB/c.png": files["TB/b.png"]})
    assert [code for code in build(None, recipe=raw).notices if "duplicate" in code] == ["duplicate"]


def test_a_root_that_is_named_after_a_class_takes_none_away(guess):
    corpus = guess(images("pneumonia/pneumonia/patient1/a.png", "pneumonia/normal/patient2/b.png"))
    assert rows(corpus, "patient_id", "pneumonia") == [["patient1", 1], ["patient2", 0]]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (images("0/a.png", "1/b.png"), "'0'"),
        (images("yes/a.png", "no/b.png"), "name no finding"),
        (images("P01/a.png", "P02/b.png"), "classes, patients or batches"),
        (images("train/NORMAL/a.png", "train/TB/b.png", "holdout/NORMAL/c.png"), "folder_1 .* or folder_2"),
        (images("a.png", "b.png") | {"t.csv": "file,label\na.png,0\nb.png,1\n"}, "name no finding"),
        (
            images("a.png", "b.png") | {"1.csv": "file,tb\na.png,1\n", "2.csv": "file,tb\nb.png,0\n"},
            "1.csv and 2",
        ),
        (images("a.png", "b.png"), "It looked for a folder of images for each class, DICOM"),
        (images("a.png") | {"t.csv": "file,tb\n"}, "t.csv was not used: it has a header but no rows"),
        ({"notes.txt": "nothing"}, "It holds 0 images"),
    ],
)
def test_a_guess_that_could_mislabel_stops_the_build(files, named, tmp_path):
    with pytest.raises(DataError, match=named):
        curate.build(write_files(tmp_path / "raw", files), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_file_that_comes_to_share_a_name_is_not_merged(tmp_path):
    raw = write_files(tmp_path / "raw", images("NORMAL/x/a.png", "TB/b.png"))
    recipe = draft_for_build(raw, tmp_path / "out", [], ()).recipe
    corpus = read_corpus(recipe, Source(write_files(raw, images("NORMAL/y/a.png"))))
    assert rows(corpus, "image_id") == [["b"], ["x/a"], ["y/a"]]


def test_headers_give_the_facts_and_a_join_by_the_hospital_s_numbers_the_labels(guess):
    tags = {"ViewPosition": "PA", "PatientAge": "058Y", "PatientSex": "F", "Manufacturer": "Maker"}
    files = {f"ST{n}/IM1": film(n, PatientID=f"H00{n // 2}", **tags) for n in range(3)}
    corpus = guess(
        files | {"ST3/IM1": film(3), "README": "text"}, "PatientID,pneumonia,ward\nH000,1,A\nH001,0,B\n"
    )
    assert rows(corpus, "view", "age", "sex", "manufacturer", "pneumonia", "ward") == [
        *[["PA", 58, "F", "Maker", 1, "A"]] * 2,
        ["PA", 58, "F", "Maker", 0, "B"],
        [None] * 6,
    ]
    assert corpus.table["patient_id"].nunique() == 3
    assert not corpus.table["patient_id"].str.contains("H00").any()
    assert [notice.code for notice in corpus.notices].count("join_unmatched") == 1
    assert notices(corpus)["no_patient_ids"].count == 1


def test_a_slice_or_a_hand_in_a_hospital_s_export_is_no_chest_film(guess):
    files = {
        "a": film(0, Modality="DX", BodyPartExamined="CHEST", ViewPosition="PA"),
        "b": film(1, Modality="DX", BodyPartExamined="HAND", ViewPosition="PA"),
        "c": film(2, Modality="CT", BodyPartExamined="CHEST"),
    }
    assert rows(guess(files), "view") == [["PA"], ["OTHER"], ["OTHER"]]


@pytest.mark.parametrize(("column", "suffix"), [("filename", ".dcm"), ("SOPInstanceUID", "")])
def test_a_film_s_label_does_not_spread_to_its_patient_s_other_films(guess, column, suffix):
    files = {f"1.2.{n}.dcm": film(n, PatientID="H1") for n in range(2)}
    corpus = guess(files, f"patient_id,{column},pneumonia\nH1,1.2.0{suffix},1\n")
    assert rows(corpus, "pneumonia") == [[1], [None]]


def test_a_dicomdir_is_drafted_from_its_files(tmp_path):
    raw = write_files(tmp_path / "disc", {f"DICOM/ST{n}/IM1": film(n, PatientID="P1") for n in range(3)})
    FileSet().write(raw)
    draft = curate.recipes_new(raw / "DICOMDIR", out=tmp_path / "disc.yaml")
    assert (draft["rows"], draft["source"], draft["columns"]["patient"]) == (3, str(raw), "PatientID")


def test_a_join_gives_class_folders_their_patients(guess):
    corpus = guess(images("Gesund/a.png", "Erguss/b.png"), "image_id,patient_id,smoker\na,7,yes\nb,7,no\n")
    assert rows(corpus, "patient_id", "erguss", "smoker") == [["7", 0, "yes"], ["7", 1, "no"]]
    assert "smoker" not in corpus.schema.names


def test_a_dataset_s_lists_of_classes_and_its_splits(guess, tmp_path):
    kinds = {"labels": datasets.List(datasets.ClassLabel(names=["No Finding", "Edema", "Hernia"]))}
    parts = {"train": [[0], [1, 2]], "test": [[2], []]}
    datasets.DatasetDict(
        {name: as_dataset(images("1.png", "2.png"), kinds, labels=each) for name, each in parts.items()}
    ).save_to_disk(tmp_path / "raw")
    found = rows(guess(), "image_id", "split", "edema", "hernia")
    first, second = (f"image-{sha256(each).hexdigest()[:16]}" for each in images("1", "2").values())
    assert {image: rest for image, *rest in found} == {
        first: ["test", 0, 1],
        second: ["test", None, None],
        f"{first}-2": ["train", 0, 0],
        f"{second}-2": ["train", 1, 1],
    }


def test_a_repository_s_parquet_with_a_column_for_each_finding(guess, tmp_path):
    dataset = as_dataset(images("a.png", "b.png"), edema=[0, 1], hernia=[True, False], patient_id=[7, 7])
    dataset.to_parquet(tmp_path / "raw/data/train-00000-of-00001.parquet")
    assert rows(guess(), "image_id", "patient_id", "edema", "hernia") == [["a", "7", 0, 1], ["b", "7", 1, 0]]
    dataset.to_parquet(tmp_path / "raw/small/train-00000-of-00001.parquet")
    with pytest.raises(DataError, match="data/train and small/train"):
        guess()


def test_a_mistyped_path_is_not_taken_for_a_repository():
    with pytest.raises(UsageError, match="write hf://datasets/data/chest"):
        curate.build("data/chest")
