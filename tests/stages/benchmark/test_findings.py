"""What the benchmark must find: planted faults in phantoms, and signal in real radiographs."""

import shutil
from pathlib import Path

import cv2
import pandas as pd
import pytest

import curate
from curate.models.embeddings import Backbone
from curate.phantoms import draw_corpus
from curate.stages.benchmark import load_protocol

pytestmark = pytest.mark.slow

PAPER = load_protocol("paper", None, True, None)[2]


def invert(folder):
    for path in folder.rglob("*.png"):
        cv2.imwrite(str(path), 255 - cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))


def test_a_planted_site_shift_is_found_and_a_twin_site_raises_nothing(build_phantom, run):
    drawing = {"patients": 400, "size": 64}
    home, twin = build_phantom("home", seed=1, **drawing), build_phantom("twin", seed=2, **drawing)
    result = run(home, twin, build_phantom("inverted", seed=3, change=invert, **drawing), models="resnet10t")
    pairs = {(warning["train"], warning["test"]) for warning in result["warnings"]}
    assert {("home", "inverted"), ("twin", "inverted")} <= pairs
    assert all("inverted" in pair for pair in pairs)


def test_a_planted_subgroup_gap_is_found_and_heads_the_card(build_phantom, run):
    dataset = build_phantom("faint", patients=1500, size=64, fainter_in="F")
    (warning,) = run(dataset, models="resnet10t")["warnings"]
    assert (warning["kind"], warning["subgroup"]) == ("subgroup", "F")
    assert any("worse for female patients" in sentence for sentence in curate.card(dataset)["warnings"])


@pytest.fixture(scope="module")
def small_phantom(tmp_path_factory):
    root = tmp_path_factory.mktemp("small")
    draw_corpus("chestxray14", root / "raw", patients=30, size=48)
    curate.build("chestxray14", source=root / "raw", out=root / "small")
    return root / "small"


@pytest.mark.parametrize("model", PAPER.models)
def test_each_of_the_seven_trains_and_its_loss_falls(model, small_phantom, run, write_protocol, tmp_path):
    dataset = shutil.copytree(small_phantom, tmp_path / "small")
    training = {"max_epochs": 3, "patience": 3}
    protocol = write_protocol("paper", training=training, balancing_gain=False)
    run(dataset, protocol=protocol, models=model, size=48)
    losses = pd.read_csv(tmp_path / "out" / "training.csv")
    # Hundreds of megabytes of weights, which pytest would keep.
    shutil.rmtree(dataset)
    shutil.rmtree(tmp_path / "out")
    print(model, losses[["train_loss", "validation_loss"]].round(3).to_dict("list"))
    assert losses["train_loss"].iloc[-1] < losses["train_loss"].iloc[0]
    # Guessing costs 0.69. A head drawn too wide costs hundreds.
    assert losses["validation_loss"].min() < 0.7
    assert losses["validation_loss"].max() < 1.5


@pytest.fixture
def resnet50():
    try:
        Backbone("resnet50", size=64).load()
    except curate.DataError:
        pytest.skip("needs ResNet-50's pretrained weights")


def test_the_source_classifier_tells_two_real_hospitals_apart(
    sample_data, resnet50, run, write_protocol, tmp_path
):
    hannover = Path(curate.resources.resource_folder("recipes"), "examples", "hannover.yaml")
    for recipe, name in (("chestxray14", "nih-256"), (hannover, "hannover")):
        curate.build(recipe, source=sample_data / name, out=tmp_path / name, views="PA,AP", cohort="all")
    protocol = write_protocol(source_classifier={"enabled": True, "model": "resnet50"}, balancing_gain=False)
    result = run(
        tmp_path / "nih-256", tmp_path / "hannover", protocol=protocol, models="resnet50", pretrained=True
    )
    source = result["source_classifier"]
    assert set(source["views"]["train"]) == {"PA", "AP"}
    # Eighteen test images at 64 px leave a wide interval.
    assert source["accuracy"]["value"] > 0.8 and source["accuracy"]["low"] > source["chance"]
