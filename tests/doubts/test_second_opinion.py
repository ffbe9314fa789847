"""The audit without readings."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import curate
from tests.doubts.ward import audited, build_ward, draw_ward

pytestmark = pytest.mark.usefixtures("no_cards")


def test_a_history_alone_finds_what_the_labeller_missed(tmp_path):
    truth, labels = draw_ward()
    result, found = audited(build_ward(tmp_path, labels), truth)
    missed = found.loc["pleural_effusion"].query("given == 0")
    assert not result["saw_images"] and result["images"] is None
    assert roc_auc_score(missed["wrong"], missed["doubt"]) > 0.85
    assert missed["wrong"][missed["flagged"]].mean() > 0.8 and missed["flagged"][missed["wrong"]].mean() > 0.4
    with pytest.raises(curate.DataError, match="needs images"):
        curate.audit(tmp_path / "ward", model="pixels")


def test_the_opinion_sees_studies_outside_the_cohort_and_never_the_study_s_own_label(tmp_path):
    truth, labels = draw_ward()
    labels.loc[:5, ["pleural_effusion", "pneumothorax"]] = False
    labels.loc[1, "study"] = 0

    def probability(name, changed):
        table = labels.assign(pleural_effusion=labels["pleural_effusion"] | labels.index.isin(changed))
        return audited(build_ward(tmp_path / name, table), truth)[1].loc[
            ("pleural_effusion", "f0000"), "probability"
        ]

    plain = probability("plain", [])
    assert probability("own", [0, 1]) == pytest.approx(plain, rel=0.02)
    assert probability("outside", [5]) > 2 * plain


def test_labels_that_nothing_predicts_are_not_flagged_for_being_rare_or_common(tmp_path):
    truth, labels = draw_ward()
    random = np.random.default_rng(1)
    labels = labels.assign(
        pleural_effusion=random.random(1800) < 0.7, pneumothorax=random.random(1800) < 0.03
    )
    result, found = audited(build_ward(tmp_path, labels), truth)
    assert found["flagged"].mean() < 0.01
    assert result["findings"]["pleural_effusion"]["trust"] == "weak"


def test_one_class_is_not_read_off_the_film_s_other_class(tmp_path):
    truth, labels = draw_ward(patients=600, studies=2)
    wet = np.random.default_rng(1).random(1200) < 0.5
    result, _ = audited(build_ward(tmp_path, labels.assign(pleural_effusion=wet, pneumothorax=~wet)), truth)
    assert result["findings"]["pneumothorax"]["auroc"] < 0.6
