import time

import numpy as np
import pandas as pd
import pytest
from cleanlab.filter import find_label_issues
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from curate.doubts.chances import ReaderModel
from curate.doubts.second_opinions import SecondOpinions
from curate.measure.metrics import auroc_interval
from curate.stages.audit import probe
from curate.stages.audit.doubts import rank_doubts
from curate.vocabulary import paper_schema


def make_rows(count=600, per_patient=3):
    numbers = pd.Series(range(count))
    ids = numbers.astype("str")
    return pd.DataFrame(
        {
            "image_id": ids,
            "study_id": ids,
            "patient_id": (numbers // per_patient).astype("str"),
            "split": "train",
        }
    )


def rank(rows, schema, targets, probabilities):
    logits = logit(probabilities)
    opinions = SecondOpinions(schema, rows.assign(fold=0), targets, logits, logits, np.empty((len(rows), 0)))
    return rank_doubts(ReaderModel(opinions, pd.DataFrame(columns=["finding"])), targets, supplied=True)


@pytest.fixture
def ranked():
    """By finding: a strong, a middling and a useless model, three positives, no labels, some labels."""
    random = np.random.default_rng(0)
    targets = (random.random((600, 6)) < 0.3).astype(float)
    probabilities = expit((2 * targets - 1) * [1.5, 0.4, 0, 1, 1, 1] + random.normal(size=targets.shape))
    targets[:, 3], targets[:, 4], targets[:200, 5] = np.arange(600) < 3, np.nan, np.nan
    return rank(make_rows(), paper_schema(), targets, probabilities)


def test_trust_follows_the_model_and_thin_findings_are_left_out(ranked):
    labels, findings = ranked
    assert [found.trust for found in findings.values()] == [
        "good",
        "fair",
        "weak",
        "not_audited",
        "not_audited",
        "good",
    ]
    assert "has 3 and 597" in findings["cardiomegaly"].reason
    assert findings["lung_cancer"].reason == "the corpus does not label it"
    assert labels["finding"].value_counts().to_dict() == {
        "no_finding": 600,
        "pneumonia": 600,
        "pneumothorax": 600,
        "pleural_effusion": 400,
    }


def test_each_finding_and_direction_is_its_own_queue(ranked):
    for (_, direction), queue in ranked[0].groupby(["finding", "direction"]):
        assert queue["rank"].tolist() == list(range(1, len(queue) + 1))
        assert set(queue["given"]) == {int(direction == "doubtful_positive")}
        assert queue["doubt"].is_monotonic_decreasing
        assert queue["doubt"].to_numpy() == pytest.approx((queue["given"] - queue["probability"]).abs())


def test_the_flags_on_a_user_s_predictions_are_cleanlabs(ranked):
    rows = ranked[0].query("finding == 'pneumonia'")
    both = np.column_stack([1 - rows["probability"], rows["probability"]])
    expected = find_label_issues(rows["given"].to_numpy(int), both, n_jobs=1)
    assert expected.any()
    assert rows["flagged"].tolist() == expected.tolist()


def test_findings_never_share_cleanlab_which_is_not_safe_between_threads(monkeypatch):
    inside, together = [], []

    def slowly(labels, *_, **__):
        inside.append(1)
        time.sleep(0.05)
        together.append(len(inside))
        inside.pop()
        return np.zeros(len(labels), bool)

    monkeypatch.setattr("cleanlab.filter.find_label_issues", slowly)
    targets = np.random.default_rng(0).integers(0, 2, (600, 6)).astype(float)
    rank(make_rows(), paper_schema(), targets, 0.3 + 0.4 * targets)
    assert together == [1] * 6


def test_auroc_equals_scikit_learns_and_repeats_of_a_patient_do_not_narrow_it():
    random = np.random.default_rng(0)
    positive = random.random(200) < 0.3
    scores, patients = (positive + random.normal(size=200)).round(), np.arange(200)
    once = auroc_interval(positive, scores, patients)
    assert once[0] == pytest.approx(roc_auc_score(positive, scores))
    assert auroc_interval(
        *(np.repeat(values, 4) for values in (positive, scores, patients))
    ) == pytest.approx(once)


def test_the_interval_covers_the_true_auroc_95_times_in_100():
    random, positive = np.random.default_rng(0), np.arange(300) < 100
    intervals = [
        auroc_interval(positive, positive + random.normal(size=300), np.arange(300)) for _ in range(400)
    ]
    assert 0.92 < np.mean([low < 0.7602 < high for _, low, high in intervals]) < 0.98


def test_folds_hold_whole_patients_whatever_the_row_order():
    patients = make_rows()["patient_id"]
    folds = probe.patient_folds(patients, 34)
    assert pd.Series(folds).groupby(patients).nunique().max() == 1
    assert np.bincount(folds).tolist() == [120] * 5
    assert probe.patient_folds(patients[::-1], 34).tolist() == folds[::-1].tolist()


def test_the_probe_cannot_recognise_a_patient():
    rows, random = make_rows(), np.random.default_rng(0)
    features = np.repeat(random.normal(size=(200, 150)), 3, axis=0).astype(np.float32)
    targets = np.repeat(random.integers(0, 2, (200, 1)), 3, axis=0).astype(float)
    by_patient = probe.from_images(features, targets, probe.patient_folds(rows["patient_id"], 34))
    by_image = probe.from_images(features, targets, np.arange(600) % 5)
    assert roc_auc_score(targets, by_patient) < 0.6 < 0.8 < roc_auc_score(targets, by_image)
