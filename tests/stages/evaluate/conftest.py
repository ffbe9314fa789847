"""A labels-only dataset to score. The patients and the predictions are synthetic."""

import shutil
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit

import curate
from tests.stages.evaluate.results import FINDINGS


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The dataset's folder, and its rows with a model's probabilities, which are poor at one site."""
    root, generator = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    patient = np.repeat(np.arange(600), generator.geometric(0.7, 600))
    ill = generator.random((600, 2))[patient] < 0.3
    rows = pd.DataFrame(
        {
            "image": [f"film{row}" for row in range(len(patient))],
            "patient": patient,
            "view": "PA",
            "sex": generator.choice(["F", "M"], 600)[patient],
            "age": generator.choice([30, 70], 600)[patient],
            "split": np.array(["train", "validation", "test", "test", "test"])[patient % 5],
        }
    )
    # A finding may be gone by a patient's later film.
    ill &= (generator.random(ill.shape) < 0.7) | ~rows["patient"].duplicated().to_numpy()[:, None]
    rows["study"] = rows.groupby("patient").cumcount() // 2
    rows[FINDINGS] = np.c_[~ill.any(axis=1), ill].astype(int)
    (root / "raw").mkdir()
    rows.to_csv(root / "raw" / "table.csv", index=False)
    recipe = {"name": "study", "findings": {name: name for name in FINDINGS}}
    recipe["table"] = {"file": "table.csv", "columns": {name: name for name in rows.columns[:7]}}
    (root / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    sites = pd.DataFrame({"patient_id": range(600), "site": generator.choice(["East", "West", "Port"], 600)})
    sites.to_csv(root / "sites.csv", index=False)
    options = {"labels_only": True, "join": [root / "sites.csv"], "balance": "none", "findings": "all"}
    with patch("curate.stages.cards.write_card"):
        curate.build(root / "recipe.yaml", source=root / "raw", out=root / "study", **options)
    rows["site"] = sites["site"].to_numpy()[patient]
    strength = np.where(rows["site"] == "Port", 0.3, 2.2)[:, None]
    scores = expit(strength * rows[FINDINGS] + generator.normal(size=(len(rows), 3)) - 1.5).round(2)
    return root / "study", rows, scores.assign(image_id=rows["image"])


@pytest.fixture
def evaluate(study, tmp_path, monkeypatch):
    """Scores tables by name on a copy of the dataset, and draws nothing."""
    folder = shutil.copytree(study[0], tmp_path / "study")
    monkeypatch.setattr("curate.api.evaluating.write_card", lambda dataset: None)
    monkeypatch.setattr("curate.stages.evaluate.result_files.draw_plot", lambda *_: {})

    def run(tables, **options):
        for name, table in tables.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        paths = [tmp_path / f"{name}.csv" for name in tables]
        return curate.evaluate(folder, paths, **{"out": tmp_path / "out"} | options)

    return run
