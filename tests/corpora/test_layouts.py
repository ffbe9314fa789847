"""Each way in which a corpus is handed out or unpacked gives the dataset of its official layout."""

import re
import shutil
from collections import defaultdict

import pytest

from curate.corpora import SYNTHETIC_MARKER, load_recipe, missing_archives
from curate.images.source import Source
from tests.stages.build.tiny import files_under, pack

BATCH = "CheXpert-v1.0 batch"
CHEXPERT_BATCHES = [
    (r"^[^/]+/(valid|train\.csv)", rf"{BATCH} 1 (validate & csv).zip/{BATCH} 1 (validate & csv)/\1"),
    (r"^[^/]+/train/(patient\d+[0-4]/)", rf"{BATCH} 2 (train 1).zip/{BATCH} 2 (train 1)/\1"),
    (r"^[^/]+/train/", f"{BATCH} 3 (train 2).zip/{BATCH} 3 (train 2)/"),
]
# Rules that rewrite the official layout's paths, of which the first that matches applies. A path may run
# through an archive.
LAYOUTS = {
    "chestxray14": {
        "box": [
            (r"^images/(\d+[0-4]_)", r"images_01.tar.gz/images/\1"),
            ("^images/", "images_02.tar.gz/images/"),
        ],
        "kaggle": [
            (r"^images/(\d+(\d)_)", r"archive.zip/images_00\2/images/\1"),
            (r"^(.*)_v2020", r"archive.zip/\1"),
        ],
        "kaggle-sample": [("^images/", "sample/sample/images/"), ("^Data.*", "sample/sample_labels.csv")],
        "torrent": [("^images/", "images-224/images-224/")],
    },
    "padchest": {
        "zips": [(r"^(\d)/", r"\1.zip/")],
        "flat": [(r"^\d/", "")],
        "torrent": [(r"^\d/", "images-224.tar.gz/data/lisa/PC/images-224/")],
        "kaggle-sample": [(r"^\d/", "sample/"), (r"^PADCHEST_(.*labels)_.*", r"\1_sample.csv.gz")],
    },
    "chexpert": {
        "zip": [("^", "CheXpert-v1.0-small.zip/")],
        "full-size": [("-small", "")],
        "kaggle": [("^CheXpert-v1.0-small/", "")],
        "batches": CHEXPERT_BATCHES,
    },
    "chexpert-plus": {
        "zips": [
            ("^PNG/", "png_chexpert_plus_chunk_0.zip/PNG/"),
            ("^chexbert_labels/", "chexbert_labels.zip/"),
        ],
    },
    "mimic-cxr": {
        "wget": [
            ("^mimic-cxr-reports/", "physionet.org/files/mimic-cxr/2.1.0/mimic-cxr-reports.zip/"),
            ("^hosp/", "physionet.org/files/mimiciv/1.0/core/"),
            ("^", "physionet.org/files/mimic-cxr-jpg/2.1.0/"),
        ],
    },
    "vindr": {"zip": [("^", "vindr-cxr-1.0.0.zip/vindr-cxr/1.0.0/")]},
    "openi": {"tars": [("^NLMCXR_png/", "NLMCXR_png.tgz/"), ("^ecgen", "NLMCXR_reports.tgz/ecgen")]},
}


def rearrange(folder, rules, target):
    archives = defaultdict(list)
    for file in files_under(folder):
        path = file.relative_to(folder).as_posix()
        if path != SYNTHETIC_MARKER:
            path = next((re.sub(old, new, path) for old, new in rules if re.search(old, path)), path)
        inside = re.fullmatch(r"(.*\.(?:zip|tgz|tar\.gz))/(.*)", path)
        copy = target.with_name("staged") / path if inside else target / path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        if inside:
            archives[inside[1]].append(copy)
    for archive, files in archives.items():
        pack(target / archive, files, target.with_name("staged") / archive)
    return target


@pytest.fixture(scope="module")
def fingerprints():
    return {}


@pytest.mark.parametrize(("name", "layout"), [(name, key) for name in LAYOUTS for key in LAYOUTS[name]])
def test_a_layout_gives_the_same_dataset(name, layout, miniature, build, fingerprints, tmp_path, unchecked):
    official = miniature(name).folder
    if name not in fingerprints:
        fingerprints[name] = build(official, "official", name, balance="none").manifest.fingerprint
    source = rearrange(official, LAYOUTS[name][layout], tmp_path / "download")
    assert Source(source).files != Source(official).files
    for clutter in ("index.html", "Thumbs.db", "0.zip.unzip-l.txt", "._train.csv"):
        (source / clutter).write_text("no part of the corpus")
    dataset = build(source, recipe=name, balance="none")
    assert dataset.manifest.fingerprint == fingerprints[name]
    assert set(dataset.notices) <= {"no_patient_ids"}


@pytest.mark.parametrize(
    ("name", "present", "missing"),
    [
        ("chestxray14", [f"images_{n:02d}.tar.gz" for n in range(1, 12)], ["images_012.tar.gz"]),
        ("padchest", [f"{n}.zip" for n in range(51)], ["54.zip"]),
        ("padchest", ["unpacked.png"], []),
    ],
)
def test_a_partial_download_s_missing_archives_are_named(name, present, missing, tmp_path):
    for file in present:
        (tmp_path / file).touch()
    assert missing_archives(load_recipe(name), Source(tmp_path)) == missing
