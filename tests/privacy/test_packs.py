import numpy as np
import pandas as pd

import curate
from curate.privacy import local_ids
from curate.store import CuratedDataset
from tests.privacy.hospital import NAMED, OF_PATIENTS, WITHHELD, found_in, image_id, pixels_of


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
