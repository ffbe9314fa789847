import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import curate
from benchmark.audit.planted_copies import CHANGES
from curate.cli.app import app
from curate.phantoms import draw_corpus
from curate.store import CuratedDataset


def save(folder, images):
    for name, image in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / name), image)
    return folder


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    corpus = draw_corpus("chestxray14", tmp_path_factory.mktemp("films"), patients=12, size=256)
    return [cv2.imread(str(corpus.folder / path), 0) for path in corpus.truth["path"]]


def test_each_pair_of_sources_is_listed_and_drawn(films, tmp_path):
    first = save(tmp_path / "first", {f"{at}.png": film for at, film in enumerate(films[:8])})
    copies = {
        "a/x.png": films[0][20:, :-30],
        "b/x.png": films[1][:, ::-1],
        "=own.jpg": films[2],
        "new.png": films[9],
    }
    second, third = save(tmp_path / "second", copies), save(tmp_path / "third", {"y.png": films[0]})
    (second / "cut.png").write_bytes(b"\x89PNG")
    archive = shutil.make_archive(third, "gztar", third)
    out = tmp_path / "shared.csv"
    ran = CliRunner().invoke(app, ["overlap", str(first), str(second), archive, "--out", str(out), "--json"])
    result, table = json.loads(ran.stdout), pd.read_csv(out, dtype=str)
    assert list(table) == ["source", "image_id", "other_source", "other_image_id", "score"]
    assert set(map(tuple, table.to_numpy()[:, :4])) == {
        ("first", "0", "second", "a/x.png"),
        ("first", "1", "second", "b/x.png"),
        ("first", "2", "second", "'=own"),
        ("first", "0", "third.tar.gz", "y"),
        ("second", "a/x.png", "third.tar.gz", "y"),
    }
    assert [pair["image_id"] for pair in result["pairs"] if pair["mirrored"]] == ["1"]
    assert result["sources"][1]["unreadable"][0].startswith("cut.png")
    assert cv2.imread(result["sheet"]).std() > 20


def test_a_dataset_is_searched_under_its_own_ids(built_phantom, tmp_path):
    dataset = CuratedDataset(built_phantom("chestxray14"))
    image_id, png = next(dataset.images())
    (tmp_path / "borrowed.png").write_bytes(png)
    (pair,) = curate.overlap(dataset.folder, tmp_path)["pairs"]
    assert (pair["source"], pair["image_id"], pair["other_image_id"]) == (dataset.name, image_id, "borrowed")


def test_blank_films_share_nothing_and_bad_input_is_named(tmp_path):
    one, other = (save(tmp_path / name, {"a.png": np.zeros((3, 900), np.uint8)}) for name in "ab")
    assert curate.overlap(one, other, out=tmp_path / "none.csv")["sheet"] is None
    assert pd.read_csv(tmp_path / "none.csv").empty
    (tmp_path / "labels.csv").write_text("image,label\n")
    (tmp_path / "empty").mkdir()
    for sources, out, words in (
        ((one, one), None, "two or more different"),
        ((one, tmp_path / "absent"), None, "does not exist"),
        ((one, tmp_path / "empty"), None, "holds no image"),
        ((one, other), tmp_path / "labels.csv", "already exists"),
    ):
        with pytest.raises(curate.CurateError, match=words):
            curate.overlap(*sources, out=out)


def test_real_copies_are_found_and_a_patients_other_films_are_not(sample_data, tmp_path):
    paths = sorted((sample_data / "nih-256").rglob("00000[0-3]*.jpg"))[:60]
    random, real = np.random.default_rng(0), {path.name: cv2.imread(str(path), 0) for path in paths}
    copies = {name: change(real[name], random) for name, change in zip(real, CHANGES.values(), strict=False)}
    pairs = curate.overlap(save(tmp_path / "real", real), save(tmp_path / "copies", copies))["pairs"]
    assert [pair["image_id"] for pair in pairs] == [pair["other_image_id"] for pair in pairs]
    assert len(pairs) == len(CHANGES)
