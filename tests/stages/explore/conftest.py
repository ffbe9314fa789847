import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import curate
from curate.stages.explore.server import create_app
from curate.stages.explore.showing import Showing, Subject
from tests.stages.review.clinic import MARKUP, STORED_SIDE, write_noise
from tests.web.desk import TOKEN
from tests.web.fixtures import browser, desk, device, link_to  # noqa: F401

WARD = '<b id="injected">'
ODD_ID = "=odd & 'one' #1"


def app_for(folder, **models):
    return create_app(Showing(Subject(folder, models)), TOKEN)


def client_of(folder, **models):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return TestClient(app_for(folder, **models), base_url="http://127.0.0.1:8000", headers=headers)


def ids(client, **view):
    return client.post("/image-ids", json=view).json()


def shown(tab):
    tab.wait()
    return tab.page.locator("#results .open").evaluate_all("all => all.map((each) => each.dataset.image)")


@pytest.fixture
def own_copy(practice, tmp_path, monkeypatch):
    for module in ("curate.api.reviewing", "curate.stages.cards"):
        monkeypatch.setattr(f"{module}.write_card", lambda dataset: None)
    return shutil.copytree(practice, tmp_path / "practice")


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """72 rows with two attributes, a resized and an exact copy, an AP film and a doubted label. Shared."""
    source = tmp_path_factory.mktemp("practice") / "raw"
    source.mkdir()
    names = [*(f"film{number:02}" for number in range(71)), ODD_ID]
    write_noise(source, [f"{name}.png" for name in names])
    grainy = cv2.resize(np.random.default_rng(0).integers(0, 256, (24, 24), dtype=np.uint8), (192, 192))
    for name, side in (("film02", 192), ("film68", 150)):
        cv2.imwrite(str(source / f"{name}.png"), cv2.resize(grainy, (side, side)))
    shutil.copy(source / "film04.png", source / "film70.png")
    ill = [number % 2 for number in range(72)]
    table = {
        "image": [f"{name}.png" for name in names],
        "patient": [f"p{number // 2}" for number in range(72)],
        "view": ["AP" if name == "film69" else "PA" for name in names],
        "labels": [["no_finding", "pneumonia"][each] for each in ill],
        "report": [f"{MARKUP} {'A Rib fracture.' if name == 'film07' else ''}" for name in names],
        "ward": [[WARD, "east", ""][number % 3] for number in range(72)],
        "weight": range(50, 122),
    }
    pd.DataFrame(table).to_csv(source / "labels.csv", index=False)
    (source / "practice.yaml").write_text("""
name: practice
licence: {name: Ours, shareable: true}
table:
  file: labels.csv
  columns:
    {image: image, patient: patient, view: view, labels: labels, report: report,
     attributes: {ward: ward, weight: weight}}
findings: {no_finding: no_finding, pneumonia: pneumonia}
""")
    for model, wrong in (("audited", "film11"), ("mine", "film20")):
        chances = [0.1 + 0.8 * each + number / 1000 for number, each in enumerate(ill)]
        chances[names.index(wrong)] = 1 - chances[names.index(wrong)]
        pd.DataFrame({"image_id": names, "pneumonia": chances}).to_csv(
            source.parent / f"{model}.csv", index=False
        )
    folder = source.parent / "practice"
    curate.build(source / "practice.yaml", source=source, out=folder, size=2 * STORED_SIDE, balance="none")
    curate.audit(folder, predictions=source.parent / "audited.csv")
    return folder
