"""The manual's examples, run in the folders that they name."""

import shutil
from zipfile import ZipFile

import pandas as pd
import pytest

from tests.cli.commands import parse
from tests.docs.pages import PAGES, ROOT, blocks, commands

RECIPES = ("chestxray14", "padchest", "chexpert")


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_shell_examples_use_real_commands_and_options(page):
    for words in commands(page):
        assert parse(words)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, built_phantom, tmp_path, monkeypatch):
    examples = blocks(page, "python")
    for recipe in RECIPES:
        if any(recipe in example for example in examples):
            shutil.copytree(built_phantom(recipe), tmp_path / "curated" / recipe)
            shutil.copytree(built_phantom(recipe).parent / "raw" / recipe, tmp_path / "raw" / recipe)
    if any("curated/clinic" in example for example in examples):
        shutil.copytree(built_phantom("chestxray14"), tmp_path / "curated" / "clinic")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    for example in examples:
        exec(compile(example, str(page), "exec"), {})


def thin_downloads(sample_data, folder):
    """A tenth of each real set, laid out as it is downloaded."""
    shutil.copytree(sample_data / "nih-splits", folder / "nih")
    shutil.copy(sample_data / "nih-256" / "Data_Entry_2017_v2020.csv", folder / "nih")
    for image in sorted((sample_data / "nih-256" / "images").iterdir())[::10]:
        shutil.copy(image, folder / "nih")
    with (
        ZipFile(sample_data / "kermany" / "chest_xray.zip") as whole,
        ZipFile(folder / "chest_xray.zip", "w") as part,
    ):
        for name in sorted(whole.namelist())[::20]:
            part.writestr(name, whole.read(name))


def write_clinic(sample_data, folder):
    """Some real films, under the names and columns that the guides give a user's own."""
    source = sample_data / "nih-panel"
    films = pd.read_csv(source / "Data_Entry_2017_v2020.csv")[::7]
    names = [f"scan{number:04}.jpg" for number in range(len(films))]
    folder.mkdir()
    for old, new in zip(films["Image Index"], names, strict=True):
        shutil.copy(source / "images" / old.replace(".png", ".jpg"), folder / new)
    table = pd.DataFrame({"File": names, "Patient ID": films["Patient ID"], "View": "PA"})
    table["Age"], table["Sex"] = films["Patient Age"], films["Patient Gender"]
    for column, term in {"Normal": "No Finding", "Effusion": "Effusion", "Pneumothorax": "thorax"}.items():
        table[column] = films["Finding Labels"].str.contains(term).astype(int)
    table.to_csv(folder / "labels.csv", index=False)


def write_readings(dataset, path):
    """Made-up readings, in which the reader sees an effusion on a few normal films."""
    normal = pd.read_parquet(dataset / "ledger.parquet").query("status == 'kept' and no_finding == 1")
    pd.DataFrame({"Image ID": normal["image_id"][:5], "Effusion": "YES"}).to_csv(path, index=False)


@pytest.mark.slow
def test_the_guides_run_from_top_to_bottom(sample_data, cli, tmp_path, monkeypatch):
    thin_downloads(sample_data, tmp_path / "downloads")
    write_clinic(sample_data, tmp_path / "clinic")
    monkeypatch.chdir(tmp_path)
    # The two pages wait for a person, and their own tests give them one.
    monkeypatch.setattr("curate.web.server.run", lambda *_: None)

    def follow(guide, until=None):
        for words in commands(ROOT / "docs" / f"{guide}.md")[:until]:
            outcome = cli(*(word.replace("~/", f"{tmp_path}/") for word in words))
            assert outcome.exit_code == 0, (words, outcome.stderr)

    follow("choose-a-corpus")
    assert (tmp_path / "comparison.html").exists()
    follow("build-your-own")
    write_readings(tmp_path / "curated" / "nih", tmp_path / "readings.csv")
    kept = pd.read_parquet("curated/nih/ledger.parquet").query("status == 'kept'")
    kept[["image_id"]].tail(1).to_csv("nih-selection.csv", index=False)
    follow("clean-labels")
    assert "dinov2-small" in (tmp_path / "curated" / "nih" / "README.md").read_text("utf-8")
    # Its last three commands need a DICOM export, which test_validation_study.py makes.
    follow("validate-a-model", until=-3)
    assert set(pd.read_csv(tmp_path / "study" / "results.csv")["model"]) == {"mine"}
    recipe = tmp_path / "curated" / "clinic" / "recipe.yaml"
    recipe.write_text(recipe.read_text("utf-8").replace("shareable: false", "shareable: true"), "utf-8")
    follow("share-a-dataset")
    assert list((tmp_path / "for-the-other-lab" / "data").glob("*.parquet"))
    assert not (tmp_path / "padchest-study" / "data").exists()
