"""Tables of readings, as people publish them."""

import pandas as pd
import pytest

import curate
from curate.corpora import bundled_file
from curate.doubts.readings import readings_of
from curate.readings.stored import stored_readings
from curate.store import CuratedDataset
from tests.doubts.ward import build_ward, draw_ward

pytestmark = pytest.mark.usefixtures("no_cards")


@pytest.fixture
def imported(tmp_path):
    _, labels = draw_ward(patients=5)
    labels.loc[1, "study"] = 0
    ward = build_ward(tmp_path, labels)

    def run(text, **options):
        (tmp_path / "panel.csv").write_text(text)
        result = curate.review_import(ward, tmp_path / "panel.csv", **options)
        return result, sorted(
            stored_readings(CuratedDataset(ward)).drop(columns="weight").to_numpy().tolist()
        )

    return run


def test_readers_findings_and_answers_are_understood_and_other_rows_counted(imported):
    table = (
        "Image ID;Patient ID;Reader ID;Abnormal;Effusion;Pneumothorax;Hernia\n"
        "f0000.png;0;7;1;YES;HEDGE;NO\nf0000.png;0;8;0;NO;NO;NO\nabsent.png;9;7;0;NO;NO;NO\n"
    )
    result, readings = imported(table)
    assert readings == [
        *(["f0000", "7", "no_finding", False], ["f0000", "7", "pleural_effusion", True]),
        *(["f0000", "8", "no_finding", True], ["f0000", "8", "pleural_effusion", False]),
        ["f0000", "8", "pneumothorax", False],
    ]
    assert (result["added"], result["files"][0]["unknown_images"]) == (2, 1) and "Hernia" in result[
        "warnings"
    ][1]
    assert imported(table)[0]["added"] == 0


def test_a_study_s_reading_is_each_of_its_images_and_a_later_table_adds_to_it(imported):
    imported("Study,Pleural Effusion\n0,0.0\n", reader="Panel")
    assert imported("image_id,Pneumothorax\nf0001,1\n")[1] == [
        ["f0000", "Panel", "pleural_effusion", False],
        ["f0001", "Panel", "pleural_effusion", False],
        ["f0001", "Panel", "pneumothorax", True],
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("image_id,Effusion\nf0000,maybe\n", "row 2: Effusion is 'maybe'"),
        ("image_id,Effusion\nf0000,1\nf0000,0\n", "row 3: 'f0000' has a second, different answer"),
        ("image_id,reader,Effusion\nf0000,,1\n", "row 2: reader is blank"),
        ("image_id,Hernia\nf0000,1\n", "none of the dataset's findings"),
        ("image_id,Effusion\n", "a header but no rows"),
        ("patient,Effusion\n0,1\n", "names patients"),
        ("image_id,Effusion\nother,1\n", "None of the images"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(imported, text, words):
    with pytest.raises(curate.DataError, match=words):
        imported(text)


def test_the_panel_that_ships_with_chestxray14_is_such_a_table(tmp_path):
    panel = pd.read_csv(bundled_file("google2019_nih-chest-xray-labels.csv.gz"), dtype="str")
    (tmp_path / "raw").mkdir()
    panel.iloc[:, :11].to_csv(tmp_path / "raw/Data_Entry_2017_v2020.csv", index=False)
    options = {"labels_only": True, "views": "PA,AP", "cohort": "all"}
    curate.build("chestxray14", source=tmp_path / "raw", out=tmp_path / "nih", **options)
    readings = readings_of(CuratedDataset(tmp_path / "nih")).published
    assert readings.groupby("finding")["present"].agg(["size", "sum"]).T.to_dict("list") == {
        "lung_cancer": [4376, (panel["Nodule or mass"] == "YES").sum()],
        "pneumothorax": [4376, (panel["Pneumothorax"] == "YES").sum()],
    }
    assert curate.audit(tmp_path / "nih", published_readings=False)["films_read"] == 0


def test_the_five_radiologists_tables_import_as_they_are(sample_data, tmp_path):
    panel, out = sample_data / "nih-panel", tmp_path / "panel"
    curate.build("chestxray14", source=panel, out=out, findings="nih14", labels_only=True)
    result = curate.review_import(out, [panel / "test_individual_readers.csv", panel / "test_labels.csv"])
    assert [file["added"] for file in result["files"]] == [5 * 422, 422]
    majority = stored_readings(CuratedDataset(out)).query("reader == 'test_labels' and present")
    assert majority["finding"].value_counts()[["atelectasis", "pleural_effusion"]].tolist() == [159, 122]
