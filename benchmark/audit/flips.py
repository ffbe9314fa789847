"""How well the audit ranks planted label flips, paired against plain cleanlab on a ResNet-18 probe.

    python -m benchmark.audit.flips DATASET [--half choosing|reporting|both]

The audit's features were chosen on the `choosing` half of the patients, with other seeds than these.
"""

import argparse
import hashlib

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from curate.api.auditing import DEFAULT_MODEL
from curate.checks.thumbnails import Thumbnails
from curate.models.embeddings import Backbone, embed, fill_cache
from curate.stages.audit import probe
from curate.stages.audit.context import Context, folds_of_ledger
from curate.store import CuratedDataset

SEEDS = range(5)
FLIPPED_SHARE = 0.2
BASELINE = "plain cleanlab, ResNet-18"


def flip(targets: np.ndarray, seed: int) -> np.ndarray:
    """Turn a fifth of each finding's positives, and as many of its negatives."""
    random, noisy = np.random.default_rng(seed), targets.copy()
    for column, target in enumerate(targets.T):
        positives, negatives = np.flatnonzero(target == 1), np.flatnonzero(target == 0)
        count = round(FLIPPED_SHARE * len(positives))
        noisy[random.choice(positives, count, replace=False), column] = 0
        noisy[random.choice(negatives, count, replace=False), column] = 1
    return noisy


def plain_cleanlab(features: np.ndarray, noisy: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """At C = 0.001, which suits these features far better than scikit-learn's default."""
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.001))
    doubts = []
    for given in noisy.astype(int).T:
        both = cross_val_predict(model, features, given, cv=PredefinedSplit(folds), method="predict_proba")
        doubts.append(1 - get_label_quality_scores(given, both))
    return np.column_stack(doubts)


def doubts_of(noisy: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Within a finding and a direction, the audit's doubt ranks as this does."""
    return np.where(noisy == 1, -logits, logits)


def measure(dataset: CuratedDataset, model: str = DEFAULT_MODEL) -> pd.DataFrame:
    """The AUROC of doubt for a flip, by half, method, seed, finding and given label."""
    rows, names = dataset.rows(), dataset.schema.names
    ids, targets = rows["image_id"], dataset.targets(rows)
    digests = rows["patient_id"].map(lambda patient: hashlib.sha256(f"half:{patient}".encode()).digest())
    choosing = np.array([digest[3] % 2 == 0 for digest in digests])
    halves = {"choosing": choosing, "reporting": ~choosing, "both": np.ones(len(rows), bool)}
    folds = probe.patient_folds(rows["patient_id"], dataset.settings.seed)
    resnet = embed(dataset, ids, Backbone("resnet18")).astype(np.float32)
    pixels, network = (
        probe.leading_components(fill_cache(dataset, ids, encoder), len(rows))
        for encoder in (Thumbnails(), Backbone(model, int8=True))
    )
    ledger = dataset.ledger()
    places, in_ledger = pd.Index(ledger["image_id"]).get_indexer(ids), dataset.targets(ledger)
    ledger_folds = folds_of_ledger(ledger, rows, folds, dataset.settings.seed)
    results = []
    for seed in SEEDS:
        noisy = flip(targets, seed)
        from_pixels, from_images = (
            logit(probe.from_images(each, noisy, folds)) for each in (pixels, network)
        )
        in_ledger[places] = noisy
        context = Context(dataset.schema, ledger, in_ledger, ledger_folds).logits(
            places, np.arange(len(names))
        )
        doubts = {
            BASELINE: plain_cleanlab(resnet, noisy, folds),
            "--model pixels --no-other-studies": doubts_of(noisy, from_pixels),
            "--no-other-studies": doubts_of(noisy, from_images),
            "curate audit": doubts_of(noisy, probe.with_context(from_images, context, noisy, folds)),
        }
        for column, finding in enumerate(names):
            flipped = noisy[:, column] != targets[:, column]
            for half, members in halves.items():
                for given in (0, 1):
                    scored = members & (noisy[:, column] == given)
                    for method, doubt in doubts.items():
                        auroc = roc_auc_score(flipped[scored], doubt[scored, column])
                        results.append((half, method, seed, finding, given, auroc))
    return pd.DataFrame(results, columns=["half", "method", "seed", "finding", "given", "auroc"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--half", choices=["choosing", "reporting", "both"], default="reporting")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    results = measure(CuratedDataset(options.dataset), options.model)
    results = results[results["half"] == options.half]
    by_seed = results.pivot_table("auroc", "seed", "method", sort=False)
    gains = by_seed.sub(by_seed[BASELINE], axis=0)
    margin = stats.t.ppf(0.975, len(SEEDS) - 1) * gains.sem()
    table = pd.DataFrame({"AUROC": by_seed.mean(), "gain": gains.mean(), "95% margin": margin})
    print(table.round(3).to_string(), end="\n\n")
    print(results.pivot_table("auroc", "finding", "method", sort=False).round(3).to_string())


if __name__ == "__main__":
    main()
