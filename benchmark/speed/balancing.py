"""Balancing 50,000 and 500,000 rows: real thumbnails with noise added, under made-up labels."""

import cv2
import imblearn.under_sampling  # noqa: F401 (loaded here so that the first timing does not pay for it)
import numpy as np
import pandas as pd

from benchmark.speed._corpora import draw_labels
from benchmark.speed.harness import Measurement, sample_data, seconds
from curate.cohort.rules import Cohort
from curate.corpora import load_recipe
from curate.images.normalise import thumbnail
from curate.stages.build.balance import balance
from curate.store import BuildSettings
from curate.vocabulary import paper_schema


def measure() -> list[Measurement]:
    paths = sorted((sample_data() / "nih-256" / "images").iterdir())
    real = np.array([list(thumbnail(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))) for path in paths])
    small, large = (_balance(real, rows) for rows in (50_000, 500_000))
    return [
        Measurement("50,000 rows", small, "s"),
        Measurement("500,000 rows", large, "s"),
        Measurement("Ten times the rows, times as long", large / small, "x", at_most=12),
    ]


def _balance(real: np.ndarray, count: int) -> float:
    random, labels, recipe = np.random.default_rng(0), draw_labels(count), load_recipe("chestxray14")
    noisy = real[random.integers(len(real), size=count)] + random.normal(0, 8, (count, real.shape[1]))
    thumbnails = noisy.clip(0, 255).astype(np.uint8)
    schema = paper_schema()
    rows = pd.DataFrame(
        {name: np.isin(labels, recipe.terms_of(name)).astype("int8") for name in schema.names}
    )
    rows["image_id"] = rows.index.astype("str")
    return seconds(lambda: balance(rows, thumbnails, Cohort(schema, BuildSettings())))
