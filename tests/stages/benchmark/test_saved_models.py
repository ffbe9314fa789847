"""Models outlive the run and its cache; and what the cache holds is never trusted blindly."""

import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
import yaml
from PIL import Image

import curate
from curate.models.devices import choose_device
from curate.models.saved import SavedModel
from curate.phantoms import draw_corpus
from curate.store import CuratedDataset
from tests.models.damages import DAMAGES, flip_a_bit

SMALL = {"models": ["test_resnet"], "pretrained": False, "size": 32, "resamples": 100}
SMALL |= {"shortcut_baselines": False, "balancing_gain": False}
PROTOCOLS = {"probe": {}, "fine-tune": {"training": {"max_epochs": 1}}}


def set_precision(patch, bf16):
    patch.setattr(torch.cuda, "is_available", lambda: False)
    patch.setattr(torch.backends.mps, "is_available", lambda: False)
    patch.setattr("curate.models.devices.cpu_has_bf16", lambda: bf16)
    assert choose_device().bf16 == bf16


@pytest.fixture(scope="module", autouse=True)
def in_full_precision_without_cards():
    with pytest.MonkeyPatch.context() as patch:
        set_precision(patch, bf16=False)
        patch.setattr("curate.api.benchmarking.write_card", lambda dataset: None)
        yield


def benchmark(root, method, **changes):
    (root / "small.yaml").write_text(yaml.safe_dump({"method": method} | SMALL | PROTOCOLS[method] | changes))
    return curate.benchmark(root / "data", protocol=root / "small.yaml", out=root / method)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A dataset that has no pneumothorax, with a finished run of each method. Shared, so do not change it."""
    root = tmp_path_factory.mktemp("trained")
    draw_corpus("chestxray14", root / "raw", patients=60, size=48)
    (table,) = (root / "raw").rglob("Data_Entry*.csv")
    table.write_text(table.read_text().replace("Pneumothorax", "Mass"))
    curate.build("chestxray14", source=root / "raw", out=root / "data", size=40)
    for method in PROTOCOLS:
        benchmark(root, method)
    return root


@pytest.fixture
def root(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def model_of(root, method):
    return root / method / "models" / "test_resnet" / "data"


def recorded(root, method):
    table = pd.read_parquet(root / method / "predictions.parquet").query("split == 'test'")
    return table.pivot(index="image_id", columns="finding", values="probability").rename_axis(columns=None)


def assert_predicts_as_recorded(root, method):
    curate.predict(model_of(root, method), root / "data", out=root / "again.csv", split="test")
    again, expected = pd.read_csv(root / "again.csv", index_col="image_id"), recorded(root, method)
    assert set(again) == {*expected, *(f"threshold_{name}" for name in expected), "in_training"}
    assert np.allclose(again.loc[expected.index, expected.columns], expected, atol=1e-3)
    assert expected.std().max() > 1e-4


@pytest.mark.parametrize("method", PROTOCOLS)
def test_with_the_cache_deleted_a_folder_loads_in_timm_and_repeats_its_predictions(root, method):
    shutil.rmtree(root / "data" / ".curate" / "cache")
    folder = shutil.move(model_of(root, method), root / "elsewhere")
    network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    findings, expected = network.pretrained_cfg["label_names"], recorded(root, method)
    assert sorted(findings) == list(expected)
    assert "pneumothorax" not in findings

    code = re.search(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    code = code.replace("THIS_FOLDER", folder.as_posix()).replace("IMAGE.png", (root / "one.png").as_posix())
    for image_id, png in CuratedDataset(root / "data").images(expected.index[:3]):
        (root / "one.png").write_bytes(png)
        exec(code, names := {})
        assert np.allclose(names["probabilities"], expected.loc[image_id, findings], rtol=0, atol=1e-4)

    thresholds = pd.read_csv(root / method / "thresholds.csv", index_col="finding")["threshold"].to_dict()
    saved = json.loads((folder / "config.json").read_text())["thresholds"]
    assert {name: value for name, value in saved.items() if value is not None} == pytest.approx(thresholds)
    shutil.move(folder, model_of(root, method))
    assert_predicts_as_recorded(root, method)


def test_source_files_get_what_their_stored_images_get_and_bad_ones_are_named(root, cli):
    (root / "raw" / "=cut.png").write_bytes(b"\x89PNG")
    shutil.copy(next((root / "raw").rglob("0*.png")), root / "raw" / "=1+1.png")
    command = "predict", model_of(root, "probe"), root / "raw", "--out", root / "files.csv"
    assert "1 of" in cli(*command).stdout
    assert list(cli(*command, "--json").json()["unreadable"]) == ["=cut.png"]
    table, expected = pd.read_csv(root / "files.csv", index_col="image_id"), recorded(root, "probe")
    assert "./=1+1.png" in table.index
    table.index = table.index.str.replace(r".*/|\.png", "", regex=True)
    assert np.allclose(table.loc[expected.index, expected.columns], expected, rtol=0, atol=1e-4)


def test_predict_refuses_what_it_cannot_use_and_overwrites_no_labels(trained, tmp_path):
    model, labels = model_of(trained, "probe"), tmp_path / "labels.csv"
    with pytest.raises(curate.DataError, match=r"not a model folder. Give one such as .*test_resnet.data"):
        curate.predict(trained / "probe", trained / "data", out=labels)
    with pytest.raises(curate.DataError, match="holds no PNG"):
        curate.predict(model, tmp_path, out=labels)
    findings = SavedModel(model).description.findings
    labels.write_text(text := f"image_id,{','.join(findings)}\na{',1' * len(findings)}\n")
    with pytest.raises(curate.UsageError, match="left alone"):
        curate.predict(model, trained / "data", out=labels)
    assert labels.read_text() == text


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "training.safetensors", "SHA256SUMS"])
def test_a_damaged_model_folder_is_an_error_that_names_the_file(trained, tmp_path, name, damage):
    folder = shutil.copytree(model_of(trained, "probe"), tmp_path / "model")
    damage(folder / name)
    with pytest.raises(curate.DataError, match=rf"{name}.*curate benchmark"):
        curate.predict(folder, trained / "data", out=tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("method", "pattern"),
    [
        *(("probe", pattern) for pattern in ("*.npy", "fit.json", "head.npz", "model.safetensors")),
        ("fine-tune", "weights.safetensors"),
    ],
)
def test_what_is_damaged_is_made_again_to_the_same_figures(root, method, pattern):
    before = pd.read_parquet(root / method / "predictions.parquet")
    damaged = list(root.rglob(pattern))
    for path in damaged:
        flip_a_bit(path)
    assert benchmark(root, method)["trained"] == (pattern != "model.safetensors")
    pd.testing.assert_frame_equal(pd.read_parquet(root / method / "predictions.parquet"), before, atol=1e-4)
    assert SavedModel(model_of(root, method))


def test_a_users_own_folder_among_the_models_is_left_alone(root):
    shutil.rmtree(folder := model_of(root, "probe"))
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    with pytest.raises(curate.UsageError, match="left alone"):
        benchmark(root, "probe")


def test_results_name_the_weights_and_a_probe_on_random_ones_follows_the_seed(root):
    before = recorded(root, "probe")
    result = benchmark(root, "probe", seed=1)
    assert result["weights"] == {"test_resnet": "random (seed 1)"}
    columns = pd.read_csv(root / "probe" / "results.csv")[["weights", "seed", "device"]]
    assert columns.drop_duplicates().to_numpy().tolist() == [["random (seed 1)", 1, "cpu (fp32)"]]
    assert not np.allclose(recorded(root, "probe"), before, atol=1e-3)
    assert_predicts_as_recorded(root, "probe")


@pytest.mark.parametrize(
    ("method", "expected"), [("probe", (0, "cpu (fp32)")), ("fine-tune", (1, "cpu (bf16)"))]
)
def test_only_the_training_of_a_whole_network_is_in_half_precision(root, method, expected, monkeypatch):
    set_precision(monkeypatch, bf16=True)
    # Emulated bf16 is slow, and only the label is at stake here.
    monkeypatch.setattr(
        "curate.models.backbones.Device.autocast", lambda self: torch.autocast("cpu", enabled=False)
    )
    result = benchmark(root, method)
    assert (result["trained"], result["device"]) == expected
    assert SavedModel(model_of(root, method)).device.precision == "fp32"


def predicted(root, images, model=None):
    result = curate.predict(model or model_of(root, "probe"), images, out=root / "marked.csv")
    return pd.read_csv(root / "marked.csv", index_col="image_id"), result


def test_the_saved_threshold_is_used_and_no_patient_of_training_is_scored(root):
    curate.build(
        "chestxray14", source=root / "raw", out=root / "again", size=48, seed=5, views="PA,AP", cohort="all"
    )
    learnt = CuratedDataset(root / "data").rows("default").query("split != 'test'")
    rows = CuratedDataset(root / "again").rows().set_index("image_id")
    is_seen = rows["patient_id"].isin(learnt["patient_id"])
    assert (is_seen & ~rows.index.isin(learnt["image_id"])).any()
    table, _ = predicted(root, root / "again")
    assert table["in_training"].to_dict() == is_seen.astype(int).to_dict()

    (model,) = curate.evaluate(root / "again", root / "marked.csv", split="all", out=root / "scores")[
        "models"
    ]
    saved = SavedModel(model_of(root, "probe")).description.thresholds
    assert (model["in_training"], model["images"]) == (is_seen.sum(), (~is_seen).sum())
    assert model["threshold_values"] == pytest.approx(
        {name: saved[name] for name in model["findings"] if saved[name]}
    )
    stored = b"".join(path.read_bytes() for path in model_of(root, "probe").iterdir())
    assert not any(image_id.encode() in stored for image_id in learnt["image_id"])


def test_a_training_picture_is_known_under_another_name_and_size(root):
    dataset, expected = CuratedDataset(root / "data"), {}
    splits = dataset.rows("default").set_index("image_id")["split"]
    (root / "loose").mkdir()
    for number, (image_id, png) in enumerate(dataset.images(splits.index)):
        Image.open(io.BytesIO(png)).resize((120, 120), Image.Resampling.BILINEAR).save(
            root / "loose" / f"{number}.jpg", quality=95
        )
        expected[f"{number}.jpg"] = int(splits[image_id] != "test")
    assert predicted(root, root / "loose")[0]["in_training"].to_dict() == expected


def test_another_hospitals_patients_with_the_same_numbers_are_not_marked(root):
    draw_corpus("chestxray14", root / "raw2", patients=60, size=48, seed=7)
    curate.build("chestxray14", source=root / "raw2", out=root / "other", size=40)
    here, there = (set(CuratedDataset(root / name).rows()["patient_id"]) for name in ("data", "other"))
    assert len(here & there) > 10
    assert predicted(root, root / "other")[1]["in_training"] == 0


def test_a_model_of_format_1_predicts_what_it_did(tmp_path):
    """Release 0.2.0 wrote the folder and the table, from synthetic phantoms. Never regenerate them."""
    kept = Path(__file__).parents[2] / "compatibility" / "format-2-model"
    table, result = predicted(tmp_path, kept / "images", kept / "model")
    expected = pd.read_csv(kept / "predictions.csv", index_col="image_id")
    assert np.allclose(table.loc[expected.index, expected.columns], expected, rtol=0, atol=1e-4)
    assert table["in_training"].isna().all() and "no record of its training" in result["warnings"][-1]
