"""A card's numbers, against the raw table and the evidence."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import curate
from cards import profiles
from curate.phantoms import draw_corpus
from curate.schema import SPLITS
from curate.stages.cards import write_card
from curate.stages.cards.census import Census
from curate.stages.cards.profiles import PROFILES, reference_profiles
from curate.store import BuildSettings, CuratedDataset
from tests.paper import FINDING_TITLES, PAPER
from tests.stages.cards.clinic import build_table, make_table, readme, table_after
from tests.stored import reseal


def split_of(patient):
    place = int(hashlib.sha256(f"34:{patient}".encode()).hexdigest()[:16], 16) / 2**64
    return SPLITS[(place >= 0.8) + (place >= 0.9)]


def test_counts_equal_those_of_the_raw_table(tmp_path, drawn):
    raw = make_table(900)
    raw["patient"] = raw["patient"].str[:-1]
    raw.loc[:99, "view"] = "AP"
    raw.loc[100:149, list(FINDING_TITLES)] = 0
    text, kept = readme(build_table(tmp_path / "clinic", raw)), raw.loc[150:]

    parts = [*(kept[kept["patient"].map(split_of) == split] for split in SPLITS), kept]
    assert table_after("### Splits and findings", text) == {
        "Images": [str(len(part)) for part in parts],
        "Patients": [str(part["patient"].nunique()) for part in parts],
        **{title: [str(part[name].sum()) for part in parts] for name, title in FINDING_TITLES.items()},
    }
    assert "750 PA images of 75 patients" in text
    assert table_after("### From corpus to dataset", text) == {
        "The source table": ["–", "900", "100%"],
        "Not PA": ["100", "800", "89%"],
        "Has none of the findings": ["50", "750", "83%"],
    }
    old = kept[kept["age"] >= 65]
    assert table_after("### Age and sex", text)["65 and over"][:3] == [
        *(str(len(old)), f"{len(old) / 750:.1%}", str(old["patient"].nunique()))
    ]
    ap = raw.loc[:99]
    assert table_after("### Who was left out", text)["Removed: AP"] == [
        *("100", str(round(ap["age"].median()))),
        *(f"{(ap['sex'] == 'F').mean():.1%}", f"{(ap['no_finding'] == 0).mean():.1%}"),
    ]
    by_sex = table_after("The figures as tables", text)["Pneumonia"]
    assert [cell.split()[0] for cell in by_sex] == [
        f"{s:.1%}" for s in kept.groupby("sex")["pneumonia"].mean()
    ]


def test_distances_equal_those_of_the_raw_table(shared_clinic):
    raw, shown = make_table(), table_after("### Distance from other corpora", readme(shared_clinic))
    nih = np.array([39302, 630, 3407, 1563, 7140, 6589]) / 55635
    assert shown["Images"] == ["5,000", "55,635", "50,577", "18,560"]
    assert shown["Label distance"][1] == f"{np.abs(raw[list(FINDING_TITLES)].mean() - nih).mean():.2f}"
    ours = (raw["age"] // 10).value_counts(normalize=True).sort_index().to_numpy()
    theirs = reference_profiles(BuildSettings(), PAPER)["chestxray14"].age_shares
    assert shown["Age distance"][1] == f"{1 - np.minimum(ours, theirs).sum():.2f}"


def test_intervals_are_wilsons_and_copies_of_an_image_do_not_narrow_them(shared_clinic):
    rows = CuratedDataset(shared_clinic).rows()
    expected = binomtest(int(rows["pneumonia"].sum()), len(rows)).proportion_ci(method="wilson")
    for copies in (1, 4):
        census = Census(pd.concat([rows] * copies), PAPER, "negative")
        share = census.prevalence("pneumonia", census.everyone)
        assert (share.low, share.high) == pytest.approx(tuple(expected))


def test_the_card_follows_its_evidence(phantom_dataset):
    folder = phantom_dataset()
    assert "Greyscale, 96 px on the shorter side" in readme(folder)
    assert "512 px" not in readme(folder) + (folder / "croissant.json").read_text()

    path = folder / "evidence" / "build" / "summary.json"
    summary = json.loads(path.read_text())
    summary["shorter_side"] = {"min": 64, "median": 80, "max": 90}
    summary["balance"] |= {"applied": True, "before": 7654, "after": 4321}
    summary["notices"] = [{"code": "odd", "count": 1234, "message": "rows are odd.", "examples": ["film7"]}]
    summary["validation"] = summary["validation"][:3]
    path.write_text(json.dumps(summary))
    reseal(folder)
    curate.card(folder)

    text = readme(folder)
    for words in (
        "64 to 90 px (median 80)",
        "from 7,654 images to 4,321",
        "1,234 rows are odd",
        "3 of 3 rules",
    ):
        assert words in text
    assert "film7" not in text


def test_a_rebuild_that_changes_the_data_puts_evidence_out_of_date(tmp_path, drawn):
    raw, out = tmp_path / "raw", tmp_path / "out"
    draw_corpus("mimic-cxr", raw, patients=60, size=32)
    curate.build("mimic-cxr", source=raw, out=out, labels_only=True)
    assert "Labels against their reports: not measured" in readme(out)
    curate.reports_check(out)
    assert "evidence/reports/" in readme(out)

    # Another ratio changes no row of a labels-only dataset.
    curate.build("mimic-cxr", source=raw, out=out, labels_only=True, majority_ratio=2)
    assert "evidence/reports/" in readme(out)
    assert "out of date" not in readme(out).lower()

    curate.build("mimic-cxr", source=raw, out=out, labels_only=True, views="PA,AP")
    opening, rest = readme(out).split("## Composition")
    assert "**Out of date:** labels against their reports" in opening
    assert "evidence/reports/" not in rest
    assert "`curate reports check DATASET`" in rest
    assert "out of date" in (out / "croissant.json").read_text()
    compared = curate.compare(out)["datasets"][0]
    assert {"what": "Labels against their reports", "state": "out of date"} in compared["missing"]
    assert not [fact for fact in compared["facts"] if "report" in fact["label"]]


def test_a_card_lists_the_shards_of_a_build_that_ended_after_the_dataset_was_opened(clinic, drawn):
    opened_before = CuratedDataset(clinic)
    build_table(clinic, make_table(300))
    current = readme(clinic)
    write_card(opened_before)
    assert readme(clinic) == current


def test_a_figure_is_drawn_again_only_when_it_would_differ(clinic, drawn):
    curate.card(clinic)
    assert drawn == []

    (clinic / "figures" / "card-composition-findings.png").write_bytes(b"damaged")
    curate.card(clinic)
    assert drawn == ["figures/card-composition-findings.png"]

    drawn.clear()
    build_table(clinic, make_table().replace({"sex": {"F": "M", "M": "F"}}))
    assert drawn == ["figures/card-demographics-age-sex.png", "figures/card-prevalence-groups.png"]


def test_a_card_is_the_same_bytes_when_drawn_afresh(clinic, shared_clinic):
    shutil.rmtree(clinic / "figures")
    for path in curate.card(clinic)["files"]:
        assert (clinic / path).read_bytes() == (shared_clinic / path).read_bytes()


@pytest.mark.slow
def test_the_shipped_profiles_are_those_of_the_complete_tables():
    assert PROFILES.read_text("utf-8") == profiles.measure(), "run `python -m cards.profiles`"
