"""`python -m benchmark.slices` is the full simulation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from benchmark.slices import PLANTED, named
from curate.measure.bootstrap import Resamples
from curate.measure.grouping import as_presence, with_groups
from curate.measure.sample_metrics import Sample
from curate.measure.slices import find_slices


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_slice_of_two_attributes_is_named_first(seed):
    assert named(seed, 2500, 2.2, planted=0.6)[0] == PLANTED


def test_with_nothing_planted_at_most_one_run_in_twenty_names_a_slice():
    assert sum(bool(named(seed, 600, 1.5)) for seed in range(20)) <= 1


def test_a_pneumothorax_without_a_drain_is_found_although_only_the_ill_have_drains():
    generator = np.random.default_rng(0)
    ill = generator.random(2000) < 0.2
    drain = ill & (generator.random(2000) < 0.8)
    scores = (np.where(drain, 2.2, 1.05) * ill + generator.normal(size=2000)).round(1)
    rows = pd.DataFrame({"sex": generator.choice(["F", "M"], 2000), "age_group": None})
    rows = with_groups(rows, {"drain": as_presence(drain)})
    sample = Sample("ward", rows, ill[:, None] * 1.0, Resamples(np.arange(2000), 0), ["pneumothorax"], None)
    found, _ = find_slices(sample, {"model": scores[:, None]}, np.ones(2000))
    (weak,) = (each for each in found if each.significant)
    assert (weak.name, weak.images) == ("drain=absent", (~drain).sum())
    assert weak.auroc == pytest.approx(roc_auc_score(ill[~drain], scores[~drain]))
