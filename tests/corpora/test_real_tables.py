"""The readers on the real label tables, against counts that were taken without them."""

import shutil
import tarfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from curate.cohort.rules import Cohort
from curate.corpora import bundled_file, load_recipe, read_corpus
from curate.schema import Status
from curate.store import BuildSettings
from tests.corpora.helpers import notices, read
from tests.paper import DISEASES, FINDINGS, PAPER

HANNOVER = Path(__file__).parents[2] / "recipes/examples/hannover.yaml"
# Rows of the table; then the default cohort's images, patients, and positives of each finding.
COUNTS = {
    "chestxray14": (112_120, 55_635, 25_790, [39_302, 630, 3_407, 1_563, 7_140, 6_589]),
    "chexpert": (223_414, 18_560, 13_653, [5_499, 1_198, 1_802, 2_909, 2_122, 8_078]),
    "padchest": (160_861, 50_577, 39_258, [34_270, 3_376, 221, 8_319, 2_823, 3_297]),
}


@pytest.fixture(scope="module")
def bundled():
    return cache(lambda name: read_corpus(load_recipe(name), None))


def cohort(table):
    return table[Cohort(PAPER, BuildSettings()).judge(table)["status"] == Status.KEPT]


def positives(rows):
    return (PAPER.targets(rows, "negative") == 1).sum(axis=0).tolist()


@pytest.mark.parametrize("name", COUNTS)
def test_the_complete_tables_give_the_expected_cohort(bundled, name):
    table = bundled(name).table
    kept = cohort(table)
    assert (len(table), len(kept), kept["patient_id"].nunique(), positives(kept)) == COUNTS[name]


def test_the_real_sample_gives_the_expected_cohort(sample_data):
    table = read("chestxray14", sample_data / "nih-256").table
    assert (len(table), (table["view"] == "PA").sum(), table["patient_id"].nunique()) == (2_764, 1_689, 1_811)
    assert (len(cohort(table)), positives(cohort(table))) == (1_500, [771, 256, 118, 129, 242, 218])


@pytest.mark.parametrize(("name", "percent"), [("chexpert", 65.6), ("chestxray14", 54.6)])
def test_the_share_of_men_is_the_paper_s(bundled, name, percent):
    assert round(100 * (cohort(bundled(name).table)["sex"] == "M").mean(), 1) == percent


@pytest.mark.parametrize("name", [*COUNTS, "vindr", "openi"])
def test_a_recipe_knows_every_word_of_its_real_table(bundled, name):
    assert [code for code in notices(bundled(name)) if code.startswith("unknown_")] == []


def test_padchest_keeps_long_ids_apart_and_takes_the_view_from_projection(bundled):
    table = bundled("padchest").table
    assert (table["patient_id"].nunique(), table["study_id"].nunique()) == (67_625, 109_931)
    assert (table["view"] == "PA").sum() == 91_728
    assert table["label_source"].value_counts().to_dict() == {"rnn": 121_808, "physician": 39_053}
    assert (table["age"].isna().sum(), table["age"].max(), (table["age"] < 18).sum()) == (6, 105, 7_186)
    assert table["sex"].isna().sum() == 22


def test_chexpert_keeps_uncertainty_and_support_devices(bundled):
    table = bundled("chexpert").table
    pa = table[table["view"] == "PA"]
    assert table["view"].value_counts().to_dict() == {"AP": 161_590, "LATERAL": 32_404, "PA": 29_420}
    assert (pa["pneumonia"] == -1).sum() == 2_272
    assert pa[list(DISEASES)].eq(-1).any(axis=1).sum() == 5_349
    assert ((table["no_finding"] == 1) & (table["support_devices"] == 1)).sum() == 8_808
    assert notices(bundled("chexpert"))["impossible_age"].count == 3


def test_vindr_counts_radiologists_not_boxes(bundled):
    corpus = bundled("vindr")
    table = corpus.table
    diseases = ["lung_cancer", "cardiomegaly", "pleural_effusion", "pneumothorax"]
    assert (len(table), (table["no_finding"] == 1).sum()) == (15_000, 10_606)
    assert table[diseases].eq(1).sum().tolist() == [405, 1_817, 634, 58]
    assert table[diseases].ne(0).sum().tolist() == [826, 2_300, 1_032, 96]
    assert table["pneumonia"].isna().all()
    assert set(notices(corpus)) == {"finding_not_labelled", "no_patient_ids"}


def test_openi_reads_every_image_and_trusts_few_views(bundled):
    corpus = bundled("openi")
    table = corpus.table
    assert (len(table), table["patient_id"].nunique()) == (7_470, 3_955 - 104)
    assert notices(corpus)["no_images"].count == 104
    assert table["sex"].isna().all()
    assert table[table["view"] == "PA"]["study_id"].is_unique
    assert notices(corpus)["unreliable_view"].count == table["view"].isna().sum()
    assert table["age"].dropna().between(17, 100).all()


def test_openi_s_labels_are_those_of_a_plain_search_of_its_xml(bundled):
    with tarfile.open(bundled_file("NLMCXR_reports.tgz")) as tar:
        documents = pd.Series([tar.extractfile(member).read().decode() for member in tar if member.isfile()])
    documents = documents[documents.str.contains("<parentImage")]
    codes = ["normal<", "Pneumonia[/<]", "(?:P|Hydrop|Hemop)neumothorax", "Cardiomegaly"]
    codes += ["(?:Nodule|Mass/lung)", "Pleural Effusion"]
    reports = bundled("openi").table.drop_duplicates("patient_id")
    assert positives(reports) == [documents.str.contains(f"<major> *{code}").sum() for code in codes]


def test_a_second_hospital_builds_from_a_recipe_alone(sample_data, build):
    dataset = build(sample_data / "hannover", recipe=HANNOVER, cohort="all")
    rows = dataset.rows()
    assert (len(rows), dataset.result["flow"]["other_view"]) == (49, 194)
    assert set(rows["sex"]) == {"F", "M"}
    assert rows[["age", *FINDINGS]].isna().all(axis=None)
    assert dataset.notices == {}


def test_chestxray14_s_fourteen_in_the_official_split(sample_data, build, tmp_path):
    source = shutil.copytree(sample_data / "nih-splits", tmp_path / "nih")
    shutil.copy(bundled_file("Data_Entry_2017_v2020.csv.gz"), source)
    rows = build(source, findings="nih14", split="official", views="PA,AP", labels_only=True).rows()
    test = rows[rows["split"] == "test"]
    assert (len(rows), len(test), test["patient_id"].nunique()) == (112_120, 25_596, 2_797)
    counted = ["no_finding", "infiltration", "pleural_effusion", "atelectasis", "hernia"]
    assert rows[counted].sum().tolist() == [60_361, 19_894, 13_317, 11_559, 227]
    assert test["hernia"].sum() == 86


def test_chexpert_s_five(build):
    dataset = build(None, recipe="chexpert", findings="chexpert5", views="PA,AP")
    labels = dataset.rows(columns=dataset.schema.names)[list(dataset.schema.names)]
    assert len(labels) == 191_010
    assert labels.eq(1).sum().tolist() == [29_718, 23_384, 12_982, 49_674, 76_894]
    assert labels.eq(-1).sum().tolist() == [29_861, 6_704, 24_380, 11_818, 9_576]


def test_all_of_padchest_s_findings(build):
    dataset = build(None, recipe="padchest", findings="all")
    counted = ["copd_signs", "scoliosis", "chest_drain_tube", "pneumothorax"]
    rows = dataset.rows(columns=counted)
    assert (len(rows), rows[counted].sum().tolist()) == (90_264, [13_378, 5_325, 166, 221])
    assert rows.query("pneumothorax == 1")["chest_drain_tube"].sum() == 24
    # No label list, an empty one, and "unchanged" alone all leave the findings unknown.
    assert rows["scoliosis"].isna().sum() == 65 + 408 + 1_676
    assert len(dataset.schema.names) == 189
