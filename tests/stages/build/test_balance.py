import numpy as np
import pandas as pd
import pytest

import curate
from curate.cohort.rules import Cohort
from curate.stages.build import balance as balancing
from curate.store import BuildSettings, CuratedDataset
from tests.paper import DISEASES, FINDINGS, PAPER


def population(**sizes):
    classes = np.repeat(list(sizes), list(sizes.values()))
    rows = pd.DataFrame({name: pd.array(classes == name).astype("Int8") for name in FINDINGS})
    thumbnails = np.random.default_rng(0).integers(0, 256, (len(rows), 64), dtype=np.uint8)
    return rows.assign(image_id=[f"image{number}" for number in range(len(rows))]), thumbnails


def left(rows, thumbnails, **options):
    result = balancing.balance(rows, thumbnails, Cohort(PAPER, BuildSettings(**options)))
    return rows[~result.removed][list(FINDINGS)].sum(), result.summary.model_dump()


@pytest.mark.parametrize("ratio", [1.0, 2.0])
def test_only_no_finding_is_thinned_and_to_near_the_ratio(ratio):
    counts, summary = left(
        *population(no_finding=2000, pneumonia=60, pleural_effusion=540), majority_ratio=ratio
    )
    assert (counts["pneumonia"], counts["pleural_effusion"]) == (60, 540)
    assert counts["no_finding"] == summary["after"] == pytest.approx(600 * ratio, rel=0.1)


def test_a_minority_of_no_finding_is_left_alone():
    counts, summary = left(*population(no_finding=100, pneumonia=60, pleural_effusion=540))
    assert counts.sum() == 700
    assert "Nothing needed removing" in summary["reason"]


def test_oss_all_thins_common_diseases_and_spares_rare_ones():
    people = population(no_finding=100, pneumonia=60, cardiomegaly=90, pleural_effusion=750)
    counts, _ = left(*people, balance="oss-all")
    assert (counts["no_finding"], counts["pneumonia"], counts["cardiomegaly"]) == (100, 60, 90)
    assert counts["pleural_effusion"] == pytest.approx(300, rel=0.15)


def test_a_ratio_out_of_reach_is_reported_as_reached_not_as_asked():
    counts, summary = left(*population(no_finding=1000, pneumonia=200), majority_ratio=0.1)
    assert summary["reached_ratio"] == counts["no_finding"] / 200 > 0.5


def test_blocks_bound_the_quadratic_step_and_still_reach_the_ratio(monkeypatch):
    monkeypatch.setattr(balancing, "BLOCK_ROWS", 1000)
    counts, summary = left(*population(no_finding=2000, pneumonia=90, pleural_effusion=810))
    assert summary["blocks"] == 3
    assert counts["no_finding"] == pytest.approx(900, rel=0.1)


def test_an_image_is_classed_by_its_rarest_finding():
    positive = np.array([[0, 1, 1], [0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    *found, none = balancing.rarest_finding(positive).tolist()
    assert found == [2, 1, 0] and none >= len(FINDINGS)


def test_validation_and_test_are_thinned_only_when_asked(corpus, build):
    def thinned(dataset):
        return set(dataset.rows().query("status == 'balanced_out'")["split"])

    assert thinned(build(corpus, majority_ratio=0.5)) == {"train"}
    assert thinned(build(corpus, majority_ratio=0.5, balance_before_split=True)) > {"train"}
    assert thinned(build(corpus, majority_ratio=0.5, balance="none")) == set()


def test_the_real_sample_reaches_half_a_no_finding_per_other_row(sample_data, tmp_path):
    curate.build("chestxray14", source=sample_data / "nih-256", out=tmp_path / "out", majority_ratio=0.5)
    dataset = CuratedDataset(tmp_path / "out")
    before, after = dataset.rows("unbalanced"), dataset.rows("default")
    train = after[after["split"] == "train"]
    assert train["no_finding"].sum() == pytest.approx(0.5 * (train["no_finding"] == 0).sum(), rel=0.15)
    assert after["image_id"].is_unique
    must_stay = before[before[list(DISEASES)].eq(1).any(axis=1) | (before["split"] != "train")]
    assert set(must_stay["image_id"]) <= set(after["image_id"])
