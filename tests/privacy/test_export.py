import hashlib
import json
import shutil
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest

import curate
from curate import DataError, UsageError
from curate.privacy import is_own, local_ids
from curate.store import CuratedDataset
from tests.privacy.hospital import (
    DOCTORS,
    NAMED,
    OF_PATIENTS,
    OF_THE_RECIPE,
    WHERE_NAMED,
    WITHHELD,
    exported_rows,
    film,
    found_in,
    image_id,
    pixels_of,
    write_hospital,
)

EVERYTHING = [*OF_PATIENTS, *OF_THE_RECIPE, "Rosencrantz", "Guildenstern", "on_call"]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names_of(dataset):
    return pd.read_csv(dataset / "private" / "names.csv", dtype=str)


def test_no_name_number_date_or_unkeyed_hash_is_in_any_byte(hospital):
    dataset, result = hospital
    opened = CuratedDataset(dataset)
    hashes = opened.ledger(["source_sha256", "pixel_sha256"]).dropna().to_numpy().ravel().tolist()
    hashes += [*opened.manifest.tables.values(), opened.manifest.fingerprint, opened.manifest.hashes.labels]
    secret = (dataset / "private" / "secret.key").read_text().strip()

    assert not found_in(Path(result["out"]), [*EVERYTHING, *hashes, secret])
    # The search itself finds them where they are.
    assert {word for _, word in found_in(dataset, EVERYTHING)} >= set(EVERYTHING) - {
        "Rosencrantz",
        "Pemberton",
    }


def test_labels_and_splits_equal_the_folders_through_the_table_of_names(hospital, tmp_path):
    dataset, result = hospital
    names, local = names_of(dataset), CuratedDataset(dataset).rows().set_index("image_id")
    back = dict(zip(names["pseudonym"], names["id"], strict=True))

    loaded = datasets.load_dataset(result["out"], cache_dir=tmp_path)

    rows = pd.concat(part.to_pandas().assign(split=split) for split, part in loaded.items())
    assert list(names) == ["kind", "id", "pseudonym"] and set(names["kind"]) == {"image", "patient", "study"}
    assert all(part["image_id"].is_monotonic_increasing for _, part in rows.groupby("split"))
    rows = rows.assign(**{name: rows[name].map(back) for name in ("image_id", "patient_id", "study_id")})
    assert set(local.index) - set(rows["image_id"]) == {image_id(WITHHELD)} == set(result["withheld_films"])
    same = ["patient_id", "study_id", "split", "sex", "view", "pneumonia", "no_finding"]
    assert rows[same].to_numpy().tolist() == local.loc[rows["image_id"], same].to_numpy().tolist()
    assert rows["age"].tolist() == local.loc[rows["image_id"], "age"].clip(upper=90).tolist()
    assert local["age"].max() == 102
    assert set(rows) == {
        *same,
        "image",
        "image_id",
        "age",
        "age_group",
        "labels",
        "label_source",
        *CuratedDataset(dataset).schema.names,
    }


def test_names_are_painted_out_and_markers_and_other_films_stay(hospital):
    dataset, result = hospital
    rows = exported_rows(Path(result["out"]))
    left = dict(zip(local_ids(dataset, rows["image_id"]), rows["image"], strict=True))

    for name, png in CuratedDataset(dataset).images(left):
        before, after = pixels_of(png), pixels_of(left[name]["bytes"])
        if name in map(image_id, NAMED):
            ink = np.abs(before.astype(int) - np.median(before[WHERE_NAMED])) > 80
            ink[:100] = False
            assert ink.sum() > 50 and len(np.unique(after[ink])) == 1
            assert (before[:100] == after[:100]).all()
        else:
            assert left[name]["bytes"] == png
    assert result["painted"] == len(NAMED)
    assert Path(result["contact_sheets"][0]).parent == dataset / "private"
    card = (Path(result["out"]) / "README.md").read_text("utf-8")
    assert "painted out of 2 of the 10 images" in card and "| Pneumonia | 1 of 5 (20.0%) | 1 of 5" in card
    assert "Withheld" in card


def test_the_account_says_what_happened_and_is_saved(hospital):
    saved = Path(hospital[1]["account_file"]).read_text("utf-8")

    for words in (
        "10 images of 10 patients",
        "out of 2 of the 11 films",
        "1 film marked",
        "on_call",
        "notes.md",
    ):
        assert words in saved
    assert "No tool can certify anonymity" in saved
    assert not [word for word in OF_PATIENTS if word in saved]


def test_a_second_export_is_the_same_and_needs_no_source(hospital, own, tmp_path, cli):
    (own / ".curate" / "local.json").unlink()
    shutil.copytree(hospital[1]["out"], tmp_path / "again")

    outcome = cli("export", own, "--out", tmp_path / "again")

    assert outcome.exit_code == 0 and "No tool can certify anonymity" in outcome.stdout
    assert contents(tmp_path / "again") == contents(Path(hospital[1]["out"]))


def test_without_source_or_cache_the_copies_are_searched_and_the_marked_film_withheld(own, tmp_path):
    shutil.rmtree(own / ".curate")

    result = curate.export(own, out=tmp_path / "out")

    assert result["painted"] == len(NAMED) and result["withheld_films"] == [image_id(WITHHELD)]
    assert "only the dataset's copy was searched" in result["account"]["changed"][-1]


def test_another_secret_gives_other_pseudonyms_and_a_lost_one_stops_the_export(hospital, own, tmp_path):
    (own / "private" / "secret.key").unlink()
    with pytest.raises(DataError, match=r"secret\.key is missing.*Restore"):
        curate.export(own, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()

    shutil.rmtree(own / "private")
    curate.export(own, out=tmp_path / "out")
    assert not set(names_of(own)["pseudonym"]) & set(names_of(hospital[0])["pseudonym"])


def test_columns_reports_and_notes_leave_when_asked_for(own, tmp_path):
    (own / "for-export").mkdir()
    (own / "for-export" / "notes.md").write_text("Taken with one machine.\n")

    result = curate.export(own, out=tmp_path / "out", keep="On call,site", include_reports=True)

    rows = exported_rows(tmp_path / "out")
    assert set(rows["on_call"]) == set(DOCTORS) and {"site", "report"} <= set(rows) and "born" not in rows
    assert "On your word and unchecked: on_call and site." in result["account"]["left"]
    assert "Taken with one machine" in (tmp_path / "out" / "README.md").read_text("utf-8")
    assert not found_in(tmp_path / "out", ["Guildenstern", "1931-07"])


@pytest.mark.parametrize(
    ("keep", "words"),
    [
        ("on_cal", "Did you mean on_call"),
        ("patient_id", "as a pseudonym"),
        ("report", "--include-reports"),
    ],
)
def test_a_column_that_cannot_be_kept_is_refused(own, tmp_path, keep, words):
    with pytest.raises(UsageError, match=words):
        curate.export(own, out=tmp_path / "out", keep=keep)


def test_a_folder_with_other_files_is_left_alone(hospital, own, tmp_path):
    edited = shutil.copytree(hospital[1]["out"], tmp_path / "edited")
    (edited / "README.md").write_text("My own words.")

    for out in (edited, own, tmp_path):
        before = contents(out)
        with pytest.raises(UsageError, match="left alone"):
            curate.export(own, out=out)
        assert contents(out) == before


def test_the_licence_binds_an_export(tmp_path):
    recipe = write_hospital(tmp_path, licence={"name": "Underhill's agreement"})
    curate.build(recipe, out=tmp_path / "Rosencrantz", labels_only=True)

    assert not curate.export(tmp_path / "Rosencrantz", out=tmp_path / "out")["with_data"]
    assert not (tmp_path / "out" / "data").exists() and not found_in(tmp_path / "out", EVERYTHING)

    curate.export(tmp_path / "Rosencrantz", out=tmp_path / "out", i_have_permission=True)
    assert len(exported_rows(tmp_path / "out")) == 12 and not found_in(tmp_path / "out", EVERYTHING)
    with pytest.raises(DataError, match="its owner's own data"):
        curate.build(like=tmp_path / "out" / "manifest.json", source=recipe.parent, out=tmp_path / "like")


def test_a_built_in_corpus_passes_unchanged(phantom_dataset, tmp_path):
    dataset = phantom_dataset()

    result = curate.export(dataset, out=tmp_path / "out")

    assert contents(tmp_path / "out" / "data") == contents(dataset / "data")
    assert result["fingerprint"] == CuratedDataset(dataset).manifest.fingerprint
    assert {file["path"]: file["sha256"] for file in result["files"]} == {
        path.as_posix(): hashlib.sha256(content).hexdigest()
        for path, content in contents(tmp_path / "out").items()
    }


def test_a_public_corpuss_layout_or_name_does_not_make_data_public(tmp_path):
    from tests.stages.build.tiny import edit_table, write_corpus

    source = write_corpus(tmp_path / "source", patients=6)
    curate.build("chestxray14", source=source, out=tmp_path / "public", labels_only=True)
    edit_table(source, lambda rows: rows.assign(**{"Image Index": "Abernathy_" + rows["Image Index"]}))
    curate.build("chestxray14", source=source, out=tmp_path / "layout", labels_only=True)
    recipe = write_hospital(tmp_path)
    recipe.write_text(recipe.read_text().replace("name: wickersham", "name: chestxray14"))
    curate.build(recipe, out=tmp_path / "name", labels_only=True)

    assert [is_own(CuratedDataset(tmp_path / name)) for name in ("public", "layout", "name")] == [
        False,
        True,
        True,
    ]


def test_a_merge_with_own_data_is_own_and_keeps_only_the_public_corpuss_credit(own, tmp_path):
    from tests.stages.build.tiny import write_corpus

    curate.build("chestxray14", source=write_corpus(tmp_path / "source", patients=6), out=tmp_path / "nih")
    curate.merge([own, tmp_path / "nih"], out=tmp_path / "merged", test_on="Rosencrantz")

    result = curate.export(tmp_path / "merged", out=tmp_path / "out")

    assert not found_in(tmp_path / "out", [*EVERYTHING, "00000001_000"])
    assert result["painted"] == len(NAMED) and len(result["withheld_films"]) == 1
    assert "wang2017" in json.loads((tmp_path / "out" / "manifest.json").read_bytes())["recipe"]["citation"]


def test_the_local_card_and_a_comparison_name_no_patient(hospital, own, tmp_path):
    curate.card(own)
    curate.compare(own, shutil.copytree(own, tmp_path / "other"), out=tmp_path / "comparison.md")
    card = [own / name for name in ("README.md", "card.html", "croissant.json")]

    assert not found_in(tmp_path, [*OF_PATIENTS, str(tmp_path)], [*card, tmp_path / "comparison.md"])
    text = card[0].read_text("utf-8")
    assert "| value 1 |" in text and "| North |" in text and "`age>=18`" in text and "`on_call!=…`" in text


def test_a_card_shows_only_films_that_passed_the_gate(hospital):
    from curate.privacy import gated
    from curate.stages.cards.radiographs import Strip, render_strips

    shown = tuple(map(image_id, (NAMED[1], WITHHELD)))
    strip = pixels_of(render_strips(gated(CuratedDataset(hospital[0])), [Strip("a.jpg", shown)])["a.jpg"])

    assert film(NAMED[1], "name")[100:].max() == 255 and strip[120:, :190].max() < 170
    assert strip[:, 200:].min() > 245
