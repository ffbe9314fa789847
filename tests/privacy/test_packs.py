from pathlib import Path

import numpy as np
import pandas as pd

import curate
from curate.privacy import local_ids
from curate.store import CuratedDataset
from tests.privacy.hospital import NAMED, OF_PATIENTS, WITHHELD, exported_rows, found_in, image_id, pixels_of


def test_a_pack_has_the_exports_pseudonyms_and_paint_and_its_verdicts_come_home(hospital, own, tmp_path, cli):
    pack = tmp_path / "pack"
    exported = pd.read_csv(hospital[0] / "private" / "names.csv", dtype=str).set_index("pseudonym")["id"]

    result = cli("review", "export", own, "--out", pack, "--json").json()

    assert not found_in(pack, [*OF_PATIENTS, "Rosencrantz", '"age": 102', '"age":102'])
    assert result["painted"] == len(NAMED) and image_id(WITHHELD) in " ".join(result["warnings"])
    sheet = pd.read_csv(pack / "worksheet.csv", dtype=str)
    local, stored = sheet["image_id"].map(exported), dict(CuratedDataset(own).images())
    assert len(set(local)) == 10
    for file, name in zip(sheet["image"], local, strict=True):
        before, after = pixels_of(stored[name]), pixels_of((pack / file).read_bytes())
        assert np.array_equal(before[:100], after[:100])
        assert np.array_equal(before, after) == (name not in map(image_id, NAMED))

    sheet["verdict"] = np.where(local == image_id(NAMED[1]), "disagree", "agree")
    sheet.to_csv(tmp_path / "read.csv", index=False)
    curate.review_import(own, tmp_path / "read.csv", reader="A")
    corrections = curate.review_apply(own, dry_run=True)["corrections"]
    assert {each["image_id"] for each in corrections} == {image_id(NAMED[1])}


def test_reports_go_in_only_when_asked_for(own, tmp_path, cli):
    assert cli("review", "export", own, "--out", tmp_path / "a", "--include-reports", "--json").json()[
        "reports"
    ]
    assert not curate.review_export(own, out=tmp_path / "b.zip")["reports"]
    assert not found_in(tmp_path, OF_PATIENTS, [tmp_path / "b.zip"])


def test_a_column_may_mix_both_forms_of_id(hospital):
    names = pd.read_csv(hospital[0] / "private" / "names.csv", dtype=str)
    given = pd.Series([*names["pseudonym"], names["id"][0], "image-bbbbbbbbbbbbbbbb"], dtype="str")

    assert local_ids(hospital[0], given).tolist() == [*names["id"], names["id"][0], "image-bbbbbbbbbbbbbbbb"]


def test_tables_that_come_back_under_pseudonyms_join(hospital, own, tmp_path):
    sent = exported_rows(Path(hospital[1]["out"]))
    tables = [tmp_path / "image_id.csv", tmp_path / "patient_id.csv"]
    for table, name in zip(tables, ("first", "second"), strict=True):
        sent[[table.stem]].assign(**{name: sent["pneumonia"].map({0: "A", 1: "B"})}).to_csv(
            table, index=False
        )

    recipe = CuratedDataset(own).source / "recipe.yaml"
    curate.build(recipe, out=own, join=tables, labels_only=True)

    rows = CuratedDataset(own).rows().dropna(subset="first")
    assert len(rows) == len(sent)
    assert rows["first"].tolist() == rows["second"].tolist() == ["AB"[each] for each in rows["pneumonia"]]
