"""How often the search for slices names a planted one first, and how often it names one where there is none.

Run as `python -m benchmark.slices [--runs N] [--seed N]`. The patients and predictions are synthetic.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from curate.measure.bootstrap import Resamples
from curate.measure.grouping import with_groups
from curate.measure.sample_metrics import Sample
from curate.measure.slices import find_slices
from curate.schema import AGE_GROUPS, SEXES

PREVALENCES = {"a": 0.25, "b": 0.12, "c": 0.05, "d": 0.3}
PLANTED = "a: site=Port & view=AP"


def named(seed: int, patients: int, separation: float, planted: float | None = None) -> list[str]:
    """The significant slices of one run. `planted` is the separation left to finding `a` in the weak one."""
    generator = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), generator.geometric(0.6, patients))

    def drawn(*values: str) -> pd.Categorical:
        return pd.Categorical(generator.choice(values, patients)[patient])

    groups = {"site": drawn("East", "West", "Port"), "view": drawn("PA", "AP"), "scanner": drawn(*"ABCDE")}
    rows = with_groups(pd.DataFrame({"sex": drawn(*SEXES), "age_group": drawn(*AGE_GROUPS)}), groups)
    labels = (generator.random((patients, 4)) < list(PREVALENCES.values()))[patient].astype(float)
    strength = np.full(labels.shape, separation)
    if planted is not None:
        strength[(groups["site"] == "Port") & (groups["view"] == "AP"), 0] = planted
    noise = 0.8 * generator.normal(size=(patients, 4))[patient] + 0.6 * generator.normal(size=labels.shape)
    sample = Sample("ward", rows, labels, Resamples(patient, 0), list(PREVALENCES), None)
    found, _ = find_slices(sample, {"model": expit(strength * labels + noise)}, np.ones(len(rows)))
    return [f"{each.finding}: {each.name}" for each in found if each.significant]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=34)
    options = parser.parse_args()
    seeds = range(1000 * options.seed, 1000 * options.seed + options.runs)
    print(f"Synthetic; {options.runs} runs. The planted slice has an AUROC of 0.77, and the rest 0.94.")
    for patients in (300, 1500, 4000):
        false = [sum(bool(named(seed, patients, each)) for seed in seeds) for each in (1.0, 2.2)]
        first = sum(named(seed, patients, 2.2, 1.05)[:1] == [PLANTED] for seed in seeds)
        print(f"{patients} patients: named first in {first} runs.", end=" ")
        print(f"With none planted, {false[0]} name one at an AUROC of 0.76, and {false[1]} at 0.94.")


if __name__ == "__main__":
    main()
