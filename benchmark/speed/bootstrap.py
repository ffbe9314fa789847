"""The patient-level bootstrap against a scikit-learn loop over the same resamples."""

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmark.speed.harness import Measurement, seconds
from curate.measure.bootstrap import Resamples, estimate
from curate.measure.metrics import binary_metrics

PREVALENCES = (0.7, 0.01, 0.06, 0.03, 0.13, 0.12)


def measure(images: int = 5500, count: int = 1000) -> list[Measurement]:
    """Simulated scores, with about the size and prevalences of ChestX-ray14's PA test split."""
    generator = np.random.default_rng(34)
    patients = generator.integers(images // 2, size=images)
    labels = (generator.random((len(PREVALENCES), images)) < np.array(PREVALENCES)[:, None]).astype(float)
    findings = list(zip(labels, expit(labels + generator.normal(size=labels.shape)), strict=True))
    ours, theirs = [], []

    def with_curate() -> None:
        resamples = Resamples(patients, count)
        for truth, scores in findings:
            draws = binary_metrics(truth, scores, resamples, threshold=0.5)
            ours.extend(estimate(draws[metric].draws)[1:] for metric in ("auroc", "auprc"))

    def with_scikit_learn() -> None:
        resamples, values = Resamples(patients, count), []
        for weights in resamples.weights[1:]:
            rows = np.repeat(np.arange(images), weights[resamples.patient_of_row])
            values.append(
                [
                    metric(truth[rows], scores[rows])
                    for truth, scores in findings
                    for metric in (roc_auc_score, average_precision_score)
                ]
            )
        theirs.extend(np.quantile(values, [0.025, 0.975], axis=0).T)

    fast, slow = seconds(with_curate), seconds(with_scikit_learn)
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    return [
        Measurement(f"AUROC and AUPRC of 6 findings, {images:,} images, {count:,} resamples", fast, "s"),
        Measurement("The same intervals by a scikit-learn loop", slow, "s"),
        Measurement("Bootstrap speed-up", slow / fast, "x", at_least=15),
    ]
