"""Reviews of one finding, of two hundred, with no normal class, and across rebuilds with other findings."""

import json
from collections import Counter

import pandas as pd
import pytest

import curate
from curate.stages.review import simulate_readers
from curate.store import CuratedDataset
from curate.vocabulary import paper_schema
from tests.stages.review.clinic import card_of, draw, drawn, opinion, read, read_csv, stored, table
from tests.stages.review.ward import COMMON, build_ward

FULL = "image_id,reader,finding,verdict,corrected"


def rates(folder):
    return {row["finding"]: row["rate"] for row in curate.review_summary(folder)["error_rates"]}


def test_of_many_findings_only_the_leading_are_sampled_and_the_card_says_so(ward):
    sample = draw(ward)
    assert set(Counter(d.finding for d in sample.draws)) == {
        "no_finding",
        "support_devices",
        "edema",
        *COMMON,
    }
    assert "15 leading findings of 200" in sample.notices[-1]
    simulate_readers(CuratedDataset(ward))
    assert max(len(verdict.labels) for verdict in stored(ward)) < 25
    assert len(rates(ward)) == 16
    assert 'The row "All" leaves out 185 findings' in card_of(ward)
    assert "as published" not in card_of(ward)


def test_a_table_takes_synonyms_and_lets_a_device_stand_beside_the_normal_class(ward):
    rows = ["well00,A,normal,agree,support device", "well01,A,No Finding,disagree,pulmonary oedema"]
    assert curate.review_import(ward, table(ward, *rows, header=FULL))["warnings"] == []
    seen = [{name for name, value in verdict.reading.items() if value} for verdict in stored(ward)]
    assert seen == [{"no_finding", "support_devices"}, {"edema"}]
    with pytest.raises(curate.DataError, match=r"the dataset's 200; got 'edma'\. Did you mean edema"):
        curate.review_import(ward, table(ward, "well00,A,edma,agree"))


def test_one_finding_and_no_normal_class(ward_source, tmp_path, cli):
    folder = build_ward(tmp_path / "one", ward_source, COMMON[0])
    first, second = drawn(draw(folder, 2), "random", COMMON[0])
    rows = [f"{first},A,{COMMON[0]},disagree,normal", f"{second},A,{COMMON[0]},agree,"]
    curate.review_import(folder, table(folder, *rows, header=FULL))
    assert [(v.reading, v.other_findings) for v in stored(folder)] == [({COMMON[0]: n}, ()) for n in (0, 1)]
    assert rates(folder) == {COMMON[0]: 0.5, "all": 0.5}
    assert "Labels corrected: 1 on 1" in cli("review", "apply", folder).stdout
    assert CuratedDataset(folder).rows().set_index("image_id").at[first, COMMON[0]] == 0
    review = card_of(folder).partition("### Readers' review")[2].partition("\n## ")[0]
    assert "1 correction applied" in review
    assert [each.title for each in paper_schema().findings if each.title in review] == []


def test_verdicts_and_corrections_outlast_a_rebuild_with_other_findings(ward_source, tmp_path, cli):
    old, new = COMMON[:2]
    folder = build_ward(tmp_path / "ward", ward_source, old)
    sample = draw(folder, 99)
    curate.review_export(folder, out=tmp_path / "pack", reader="B")
    wrong, right = (case.image_id for case in sample.cases[:2])
    read(folder, sample, "A", {wrong: [], right: "agree"})
    curate.review_apply(folder)

    build_ward(folder, ward_source, new)
    assert f"Verdicts on {old}, which the dataset no longer has" in cli("review", "summary", folder).stdout
    later = draw(folder)
    assert {tuple(case.labels.items()) for case in later.cases} == {((new, 1),)}
    assert {case.key for case in later.cases} & {case.key for case in sample.cases}
    saved = {"kind": "curate-verdicts", "format": 1, "dataset": "ward", "pack": "0", "reader": "B"}
    saved |= {"simulated": False, "journal": {"verdicts": [opinion(sample.cases[1])]}}
    (tmp_path / "old.json").write_text(json.dumps(saved))
    sheet = pd.DataFrame(read_csv(tmp_path / "pack" / "worksheet.csv")[2:3]).assign(verdict="agree")
    sheet.to_csv(tmp_path / "old.csv", index=False)
    late = curate.review_import(folder, [tmp_path / "old.json", tmp_path / "old.csv"])
    assert late["added"] == 2 and "no longer has" in late["warnings"][0]
    read(folder, later, "A", {case.image_id: [] for case in later.cases}, labels={new: 1})
    result = curate.review_apply(folder)
    assert (result["applied"]["labels"], result["withdrawn"]) == (len(later.cases), 0)
    assert rates(folder) == {new: 1, "all": 1}

    build_ward(folder, ward_source, old)
    assert CuratedDataset(folder).rows().set_index("image_id").at[wrong, old] == 0
    assert rates(folder)[old] == pytest.approx(1 / 3)
