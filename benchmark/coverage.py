"""How often each 95% interval on a card holds the truth, on synthetic predictions.

Run as `python -m benchmark.coverage [--trials N] [--seed N]`. It calls the code that the cards' figures come
from. A dash means that no interval is given.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import norm

from curate.evidence.benchmark import MACRO
from curate.measure.agreement import share_by_patient, stratified_proportion
from curate.measure.bootstrap import Resamples
from curate.measure.intervals import difference
from curate.measure.metrics import auroc_interval, share_of
from curate.measure.outcomes import calibration_bins
from curate.measure.sample_metrics import Row, Sample, differences
from curate.stages.audit.doubts import GOOD
from curate.stages.cards.census import Census
from curate.vocabulary import schema_of

TARGET = 0.93
POSITIVE_PATIENTS = (1, 2, 3, 5, 10, 30, 50, 100)
IMAGES = ("one", "several")
PATIENTS, RESAMPLES = 300, 255
METRICS = ("auroc", "auprc", "sensitivity", "specificity", "f1", "ber", "ppv", "npv", "brier", "ece")
# By finding: how far its cases stand out, and the share of them that show at all. The AUROCs are 0.70, 0.85,
# 0.95 and 0.79, and the first three are perfectly calibrated.
FINDINGS = {"a": (0.74, 1.0), "b": (1.47, 1.0), "c": (2.33, 1.0), "d": (2.8, 0.6)}
SEPARATION, VISIBLE = np.array(list(FINDINGS.values())).T
# The second model, and the second group of patients, keep this much of the separation.
WEAKER = 0.8
CUT = 1.0

# An interval's name, the truth, and its two ends.
Check = tuple[str, float, float, float]


def probability(score: np.ndarray, prevalence: float) -> np.ndarray:
    return expit(SEPARATION * score - SEPARATION**2 / 2 + logit(prevalence))


def true_figures(prevalence: float, strength: float) -> dict[tuple[str, str], float]:
    """By integrating over the scores' densities."""
    grid = np.linspace(-8, 12, 20_000, endpoint=False) + 0.0005
    found = {}
    for column, finding in enumerate(FINDINGS):
        healthy = norm.pdf(grid) * 0.001
        shown = norm.pdf(grid - strength * SEPARATION[column]) * 0.001
        ill = VISIBLE[column] * shown + (1 - VISIBLE[column]) * healthy
        recall, alarms = (side[::-1].cumsum()[::-1] - side / 2 for side in (ill, healthy))
        sensitivity, specificity = ill[grid >= CUT].sum(), healthy[grid < CUT].sum()
        called = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
        said = probability(grid[:, None], prevalence)[:, column]
        excess = said * (prevalence * ill + (1 - prevalence) * healthy) - prevalence * ill
        figures = {
            "auroc": 1 - ill @ alarms,
            "auprc": ill @ (prevalence * recall / (prevalence * recall + (1 - prevalence) * alarms)),
            "sensitivity": sensitivity,
            "specificity": specificity,
            "f1": 2 * prevalence * sensitivity / (prevalence + called),
            "ber": 1 - (sensitivity + specificity) / 2,
            "ppv": prevalence * sensitivity / called,
            "npv": (1 - prevalence) * specificity / (1 - called),
            "brier": prevalence * ill @ (1 - said) ** 2 + (1 - prevalence) * healthy @ said**2,
            "ece": np.abs(np.bincount(calibration_bins(said), excess)).sum().round(6),
        }
        found |= {(finding, metric): float(value) for metric, value in figures.items()}
    return found | {(MACRO, name): float(np.mean([found[f, name] for f in FINDINGS])) for name in METRICS}


class Ward:
    """Patients whose images are alike, whose findings go together, and whom two models err on alike."""

    def __init__(self, generator: np.random.Generator, positives: int, several: bool) -> None:
        self.generator, self.prevalence = generator, positives / PATIENTS
        images = generator.geometric(0.35, PATIENTS) if several else 1
        self.patient = np.repeat(np.arange(PATIENTS), images)
        is_ill = np.zeros((PATIENTS, len(FINDINGS)), bool)
        for column in is_ill.T:
            column[generator.choice(2 * positives, positives, replace=False)] = True
        self.shows = (is_ill & (generator.random(is_ill.shape) < VISIBLE))[self.patient]
        resamples = Resamples(self.patient, RESAMPLES, int(generator.integers(2**32)))
        labels = is_ill[self.patient].astype(float)
        self.sample = Sample("ward", pd.DataFrame(), labels, resamples, list(FINDINGS), None)
        self.common_noise = self._noise()

    def predict(self, strength: float) -> np.ndarray:
        noise = np.sqrt(0.8) * self.common_noise + np.sqrt(0.2) * self._noise()
        return probability(strength * SEPARATION * self.shows + noise, self.prevalence)

    def event(self, chance: float) -> np.ndarray:
        return np.asarray(self._noise()[:, 0] < norm.ppf(chance))

    def _noise(self) -> np.ndarray:
        draw, shape = self.generator.normal, (PATIENTS, len(FINDINGS))
        own = np.sqrt(0.2) * draw(size=(PATIENTS, 1)) + np.sqrt(0.5) * draw(size=shape)
        return own[self.patient] + np.sqrt(0.3) * draw(size=self.shows.shape)


def model_trials(
    here: Ward, there: Ward, strong: dict[tuple[str, str], float], weak: dict[tuple[str, str], float]
) -> Iterator[Check]:
    thresholds, scores = probability(np.array(CUT), here.prevalence), here.predict(1)
    first = here.sample.measure(scores, thresholds, metrics=METRICS)
    second, elsewhere = (
        ward.sample.measure(ward.predict(WEAKER), thresholds, metrics=METRICS) for ward in (here, there)
    )
    gap = {key: strong[key] - weak[key] for key in strong}

    def judged(kind: str, rows: Iterator[Row], truth: dict[tuple[str, str], float]) -> Iterator[Check]:
        for row in rows:
            finding, metric, low, high = (str(row[key]) for key in ("finding", "metric", "low", "high"))
            name = f"{kind}{'macro ' * (finding == MACRO)}{metric}"
            yield name, truth[finding, metric], float(low), float(high)

    yield from judged("", first.rows(METRICS), strong)
    yield from judged("", elsewhere.rows(METRICS), weak)
    yield from judged("gap or drop in ", differences(first, elsewhere, ("a", "b"), METRICS), gap)
    yield from judged("paired ", differences(first, second, ("a", "b"), METRICS, paired=True), gap)
    for finding, labels, column in zip(FINDINGS, here.sample.labels.T, scores.T, strict=True):
        _, low, high = auroc_interval(labels == 1, column, here.patient)
        yield "audit's auroc", strong[finding, "auroc"], low, high
        if finding == "a":
            yield "audit does not call 0.70 good", low, 0, GOOD


def share_trials(ward: Ward, positives: int) -> Iterator[Check]:
    generator, resamples = ward.generator, ward.sample.resamples
    is_ill, everyone = ward.sample.labels[:, 0] == 1, np.ones(len(ward.patient), bool)
    rows = pd.DataFrame({"patient_id": ward.patient, "age": 50, "a": is_ill.astype("int8")})
    census = Census(rows, schema_of(["a"]), "negative")
    for chance in (0.5, 0.8, 0.95):
        present, absent = share_of(ward.event(chance), is_ill, resamples), ward.event(0.3)
        yield "device share or source accuracy", chance, present.low, present.high
        gap = difference(present, share_of(absent, ~is_ill, resamples))
        yield "difference of device shares", chance - 0.3, gap.low, gap.high

        cases = (generator.random(PATIENTS) < ward.prevalence)[ward.patient]
        counted = census.share(cases, everyone)
        yield "prevalence in a group", ward.prevalence, counted.low, counted.high

        agreed = ward.event(chance)[is_ill]
        yield "readers' agreement", chance, *share_by_patient(agreed, ward.patient[is_ill])[1:]
        # A review draws its random sample image by image, so these draws are independent.
        hits = generator.binomial(positives, [chance, 0.9])
        _, low, high = stratified_proportion(hits, [positives] * 2, [100, 900])
        yield "readers' agreement over strata", 0.1 * chance + 0.9 * 0.9, low, high


def coverage(positives: int, several: bool, trials: int, seed: int) -> pd.DataFrame:
    """By interval, the share of those given that `held` the truth, and their mean `width`."""
    generator = np.random.default_rng([seed, positives, several])
    truths = [true_figures(positives / PATIENTS, strength) for strength in (1, WEAKER)]
    found = defaultdict(list)
    for _ in range(trials):
        here, there = (Ward(generator, positives, several) for _ in range(2))
        for name, truth, low, high in (*model_trials(here, there, *truths), *share_trials(here, positives)):
            found[name].append((np.nan if np.isnan(low) else low <= truth <= high, high - low))
    means = {
        name: pd.DataFrame(pairs, columns=["held", "width"], dtype=float).mean()
        for name, pairs in found.items()
    }
    return pd.DataFrame(means).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=250)
    parser.add_argument("--positives", type=int, nargs="+", default=POSITIVE_PATIENTS)
    parser.add_argument("--images", choices=IMAGES, nargs="+", default=IMAGES)
    parser.add_argument("--seed", type=int, default=34)
    options = parser.parse_args()
    table = pd.concat(
        {
            (images, positives): coverage(positives, images == "several", options.trials, options.seed)
            for images in options.images
            for positives in options.positives
        },
        axis=1,
        names=["images a patient", "positive patients"],
    )
    held, width = (table.xs(part, axis=1, level=2) for part in ("held", "width"))
    print(f"Synthetic; {options.trials} trials a column. Intervals that hold the truth, %:")
    print((100 * held).to_string(na_rep="-", float_format="{:.1f}".format))
    print("\nMean width:")
    print(width.to_string(na_rep="-", float_format="{:.2f}".format))
    lowest = held.min(axis=1)
    short = [f"{name} ({value:.1%})" for name, value in lowest[lowest < TARGET].items()]
    print(f"\nUnder {TARGET:.0%} somewhere: {', '.join(short) or 'none'}.")
    chance = 2 * np.sqrt(0.95 * 0.05 / options.trials)
    print(f"Chance alone moves a macro row by up to {100 * chance:.0f} points; --trials lessens that.")


if __name__ == "__main__":
    main()
