"""A hospital's archive built with no recipe: nested folders, DICOM tags and a joined table."""

import pandas as pd
import pytest

import curate
from curate.store import CuratedDataset
from tests.images.dicom_files import dicom
from tests.privacy.hospital import DOCTORS, FOLDER, OF_PATIENTS, SURNAMES, TABLE, film, found_in


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("drafted"), []
    for number in range(48):
        surname, patient = SURNAMES[number % 12], f"77{number:02}413"
        file = root / FOLDER / ["normal", "pneumonia"][number % 2] / f"{surname}_{patient}_20230914.dcm"
        file.parent.mkdir(parents=True, exist_ok=True)
        tags = {"PatientName": surname, "PatientID": patient, "PatientAge": "097Y", "ViewPosition": "PA"}
        file.write_bytes(dicom(film(number)[100:132, :32].copy(), bits=8, **tags))
        rows.append({"patient_id": patient, "on_call": DOCTORS[number // 2 % 2], "name": surname})
    pd.DataFrame(rows[1:]).to_csv(root / TABLE, index=False)
    options = {"join": root / TABLE, "join_columns": "on_call,name", "where": f"name!={SURNAMES[0]}"}
    curate.build(root / FOLDER, out=root / "own", fractions="10,10,80", balance="none", **options)
    return root / "own"


def test_neither_the_card_nor_the_export_names_a_patient_or_a_source_folder(drafted, tmp_path):
    rows = CuratedDataset(drafted).rows()
    # The model fails one doctor's patients, which the card reports.
    wrong = (rows["on_call"] == DOCTORS[0]).fillna(False)
    scores = rows[["image_id"]].assign(pneumonia=rows["pneumonia"].ne(wrong).astype(float) * 0.8 + 0.1)
    scores.to_csv(tmp_path / "Marchbanks.csv", index=False)
    curate.evaluate(drafted, predictions=tmp_path / "Marchbanks.csv", by="on_call", out=tmp_path / "paper")

    curate.export(drafted, out=tmp_path / "out", i_have_permission=True)

    card = [drafted / name for name in ("README.md", "card.html", "croissant.json")]
    assert not found_in(drafted, OF_PATIENTS, card)
    assert "on call value" in card[0].read_text("utf-8").lower()
    assert not found_in(tmp_path / "out", [*OF_PATIENTS, "Marchbanks", "on_call", "on call"])
