"""The manual's validation study, on a made-up DICOM export of real films. Its reports are synthetic."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import curate
from tests.docs.pages import ROOT, commands
from tests.images.dicom_files import dicom

SENTENCES = {"Effusion": "There is a pleural effusion.", "Cardiomegaly": "The heart is enlarged."}
NORMAL = "The lungs are clear. The heart is normal in size. No pleural effusion."


def write_export(films, images, folder):
    (folder / "export").mkdir()
    reports = []
    for number, film in enumerate(films.to_dict("records")):
        pixels = np.array(Image.open(images / film["Image Index"].replace(".png", ".jpg")).convert("L"))
        tags = {
            "PatientID": f"MRN{film['Patient ID']:07}",
            "PatientName": "Example^Ada",
            "ViewPosition": "PA",
        }
        tags |= {"AccessionNumber": f"RAD{770000 + number}", "StudyInstanceUID": f"1.2.3.{number}"}
        tags |= {
            "PatientSex": film["Patient Gender"],
            "PatientAge": f"{film['Patient Age']:03}Y",
            "Modality": "DX",
        }
        (folder / "export" / f"IM{number:05}").write_bytes(dicom(pixels, bits=8, **tags))
        said = [sentence for term, sentence in SENTENCES.items() if term in film["Finding Labels"]]
        reports.append((tags["AccessionNumber"], " ".join(said) or NORMAL))
    pd.DataFrame(reports, columns=["AccessionNumber", "Report"]).to_csv(folder / "ris.csv", index=False)


@pytest.fixture
def hospital(sample_data, tmp_path):
    """A model, and an export of 34 films, of which it learnt from four."""
    source = sample_data / "nih-256"
    table = pd.read_csv(source / "Data_Entry_2017_v2020.csv").drop_duplicates("Patient ID")
    table = table[(table["View Position"] == "PA") & table["Finding Labels"].isin([*SENTENCES, "No Finding"])]
    table = table.groupby("Finding Labels").head(45).sample(frac=1, random_state=0)
    (tmp_path / "nih").mkdir()
    table[:75].to_csv(tmp_path / "nih" / "Data_Entry_2017_v2020.csv", index=False)
    for name in table["Image Index"][:75]:
        shutil.copy(source / "images" / name.replace(".png", ".jpg"), tmp_path / "nih")
    options = {
        "size": 128,
        "balance": "none",
        "fractions": "50,35,15",
        "findings": "cardiomegaly,effusion,no_finding",
    }
    curate.build("chestxray14", source=tmp_path / "nih", out=tmp_path / "trained", **options)
    run = curate.benchmark(
        tmp_path / "trained", models="test_resnet", pretrained=False, size=32, out=tmp_path / "run"
    )
    shutil.move(run["saved_models"][0], tmp_path / "model")
    learnt = pd.read_parquet(tmp_path / "trained" / "ledger.parquet").query("split == 'train'")["image_id"][
        :4
    ]
    films = pd.concat([table[table["Image Index"].isin(learnt + ".png")], table[75:105]])
    write_export(films, source / "images", tmp_path)
    return tmp_path


def test_three_commands_lead_from_an_export_to_a_report_that_names_nobody(hospital, cli, monkeypatch):
    monkeypatch.chdir(hospital)
    steps = commands(ROOT / "docs" / "validate-a-model.md")[-3:]
    assert [words[0] for words in steps] == ["build", "predict", "evaluate"]
    for words in steps:
        outcome = cli(*words)
        assert outcome.exit_code == 0, outcome.stderr
    assert "study/report.html" in outcome.stdout
    report = (hospital / "hospital-study" / "report.html").read_text("utf-8")
    text = re.sub(r'"data:[^"]+"', "", report)
    assert "The model learnt from the image or its patient: 4" in text and "30 images of 30 patients" in text
    assert "from its predictions file" in text and "data:image/jpeg" in report
    assert not re.search(r"MRN\d|RAD77|Example|IM000|patient-[0-9a-f]{16}|enlarged\.|ris\.csv", text)
