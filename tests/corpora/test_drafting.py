"""`curate recipes new`, and building from what it drafts."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curate
from curate.corpora import load_recipe
from curate.corpora.drafting import Draft, guess_recipe, write_recipe
from curate.corpora.recipe_files import parse_recipe
from tests.corpora.downloads import images, write_files
from tests.corpora.helpers import findings, notices, read
from tests.stages.build.tiny import picture, png

FILMS = pd.DataFrame(
    {
        "Scan": [f"D:\\export\\{n:03d}.png" for n in range(24)],
        "MRN": [100 + n // 2 for n in range(24)],
        "Position": "pa",
        "Age (years)": [30.5 + n for n in range(24)],
        "Geschlecht": ["f", "f", "m", "m"] * 6,
        "Report": "Mrs Example has a cough.",
    }
)
FLAGS = FILMS.assign(Normal=[True, False, False] * 8, PTX=[0, 1, 0] * 8, Effusion=["no", "no", "yes"] * 8)
LISTS = FILMS.assign(Diagnoses=["normal", "pneumothorax; edema", "Pleural effusion"] * 8)
SAVERS = {
    "csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "tsv": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "parquet": lambda table, path: table.to_parquet(path),
    "xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
}


@pytest.fixture
def draft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clinic").mkdir()

    def new(table, kind="csv"):
        SAVERS[kind](table, f"clinic/labels.{kind}")
        return curate.recipes_new(f"clinic/labels.{kind}")

    return new


@pytest.mark.parametrize("kind", SAVERS)
def test_a_draft_builds_unedited(draft, build, kind):
    result = draft(FLAGS if kind in ("csv", "xlsx") else LISTS, kind)
    assert (result["recipe"], result["to_check"], result["build_options"]) == ("clinic.yaml", [], [])
    for n in range(24):
        Path(f"clinic/{n:03d}.png").write_bytes(png(picture(n)))
    dataset = build(result["source"], recipe=result["recipe"], balance="none")
    rows = dataset.rows().sort_values("image_id")
    assert rows[["no_finding", "pneumothorax", "pleural_effusion"]].sum().tolist() == [8, 8, 8]
    assert rows.iloc[3][["image_id", "patient_id", "age", "sex"]].tolist() == ["003", "101", 33, "M"]
    assert rows["pneumonia"].isna().all()
    assert "report" not in rows
    assert not dataset.manifest.recipe["licence"]["shareable"]


def test_unrecognised_words_are_questions_until_answered(draft):
    table = LISTS.replace({"Pleural effusion": "Erguss", "normal": "", "pa": "stehend"})
    result = draft(table.rename(columns={"Position": "View"}))
    questions = " ".join(result["to_check"])
    assert all(word in questions for word in ("'Erguss'", "'stehend'", "empty label list"))
    drafted = read("clinic.yaml", "clinic")
    assert set(notices(drafted)) == {"unknown_view", "no_labels"}
    assert set(drafted.schema.names) == {"edema", "pneumothorax", "erguss"}

    text = Path("clinic.yaml").read_text().replace("PA: []", "PA: [stehend]")
    text = text.replace("erguss:", "pleural_effusion:").replace("findings: all", "findings: paper")
    Path("clinic.yaml").write_text(text.replace("# no_finding: []", 'no_finding: [""]'))
    answered = read("clinic.yaml", "clinic")
    assert (findings(answered)[:3], answered.notices) == (["1.0..0", "0.1..0", "0.0..1"], [])


def test_columns_that_curate_never_heard_of_are_findings_unless_normal_images_have_them(draft):
    flags = {"Normal": [1, 0, 0] * 8, "Silicosis": [0, 1, 0] * 8, "COVID-19": [0, 0, 1] * 8}
    result = draft(FILMS.assign(**flags, Smoker=["yes", "no"] * 12, Set=["train", "train", "test"] * 8))
    assert result["findings"] == {
        "no_finding": ["Normal"],
        "silicosis": ["Silicosis"],
        "covid_19": ["COVID-19"],
    }
    assert result["columns"]["split"] == "Set"
    text = Path("clinic.yaml").read_text().replace("# attributes", "attributes")
    Path("clinic.yaml").write_text(text.replace('#   "smoker"', '  "smoker"'))
    schema = read("clinic.yaml", "clinic").schema
    assert (schema.names, schema.attributes[0].name) == (("no_finding", "silicosis", "covid_19"), "smoker")


def test_a_table_of_bare_names_still_gives_a_valid_recipe(draft):
    result = draft(pd.DataFrame({"code": ["x1", "x2"]}))
    assert len(result["to_check"]) == 4
    assert read("clinic.yaml", "clinic").table["image_id"].tolist() == ["x1", "x2"]


def test_a_table_of_boxes_is_gathered_by_image(draft):
    boxes = {"image_id": ["a", "a", "b"], "class_name": ["Nodule", "Cardiomegaly", "No finding"], "x_min": 1}
    draft(pd.DataFrame(boxes))
    assert findings(read("clinic.yaml", "clinic")) == ["0..11.", "1..00."]


def test_an_edited_recipe_is_never_overwritten(draft, cli):
    draft(FLAGS)
    Path("clinic.yaml").write_text("my edits")
    outcome = cli("recipes", "new", "clinic/labels.csv")
    assert (outcome.exit_code, Path("clinic.yaml").read_text()) == (2, "my edits")
    assert "--out" in outcome.stderr


def test_a_second_hospital_s_draft_is_its_example_recipe(sample_data, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("recipes", "new", sample_data / "hannover/data.csv")
    example = load_recipe(Path(__file__).parents[2] / "recipes/examples/hannover.yaml")
    assert load_recipe("hannover.yaml").table == example.table
    assert "--cohort all --views PA,AP" in outcome.stdout + outcome.stderr


@given(st.text(min_size=1, max_size=12).map(str.strip).filter(bool), st.text(max_size=12))
def test_no_name_or_word_of_a_table_breaks_the_draft(column, word):
    table = pd.DataFrame({"labels": ["normal", word], "view": ["PA", word], f"x{column}": ["a.png", "b.png"]})
    recipe = parse_recipe(
        write_recipe(guess_recipe(table, Draft(file="t.csv")), "own").encode(), Path("own.yaml")
    )
    assert recipe.table.columns.image == f"x{column}"


def test_a_table_without_views_or_a_normal_class_keeps_every_row(draft, build):
    write_files(Path("clinic"), images("a.png", "b.png"))
    draft(pd.DataFrame({"file": ["a.png", "b.png"], "pneumonia": [0, 1]}))
    # As a person would write it, with no defaults and an accent.
    text = Path("clinic.yaml").read_text().partition("defaults:")[0].replace('"clinic"', "Hôpital")
    Path("clinic.yaml").write_text(text.replace("shareable: false", "shareable: true"), "utf-8")
    dataset = build("clinic", recipe="clinic.yaml")
    assert sorted(dataset.rows()["pneumonia"]) == [0, 1]
    assert dataset.manifest.name == "Hôpital"
    assert "private" not in dataset.manifest.about.licence.terms


@pytest.mark.parametrize("column", ["Study", "Path"])
def test_patients_come_from_paths_and_a_study_is_a_folder(draft, column):
    paths = [f"test/patient{n // 2}/study{n % 2}/view1_frontal.jpg" for n in range(4)]
    write_files(Path("clinic"), images(*paths))
    named = paths if column == "Path" else [f"CheXpert-v1.0/{path.rpartition('/')[0]}" for path in paths]
    draft(pd.DataFrame({column: named, "No Finding": [1, 0, 1, 0], "Edema": [0, 1, 0, 1]}))
    table = read("clinic.yaml", "clinic").table
    assert table["image_id"].tolist() == [path.removeprefix("test/").removesuffix(".jpg") for path in paths]
    assert table["patient_id"].tolist() == ["patient0", "patient0", "patient1", "patient1"]
    assert table["edema"].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("columns", "finding"),
    [
        ({"patientId": list("abbc"), "x": [None, 6.0, 26.0, None], "Target": [0, 1, 1, 0]}, "target"),
        ({"ImageId": list("abbc"), "EncodedPixels": ["-1", "301 4 60 5", "12 4", "-1"]}, "encodedpixels"),
    ],
)
def test_rows_of_boxes_or_masks_give_each_image_one_label(draft, columns, finding):
    draft(pd.DataFrame(columns))
    table = read("clinic.yaml", "clinic").table
    assert table[["image_id", finding]].to_numpy().tolist() == [["a", 0], ["b", 1], ["c", 0]]
