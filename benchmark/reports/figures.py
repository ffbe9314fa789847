"""F1 with an interval, and tables in Markdown."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from curate.measure.bootstrap import Resamples, estimate, ratio
from curate.stages.reports.splitting import text_key


def f1_with_interval(
    texts: pd.Series, truth: Sequence[bool], answers: Sequence[bool], *, weighted: bool
) -> str:
    """F1 of the positives, or of both classes by size. Copies of a text are resampled together."""
    cells = 2 * np.asarray(truth, int) + np.asarray(answers, int)
    counts = Resamples(texts.map(text_key)).counts(np.arange(len(cells)), cells, 4)
    true_negatives, false_positives, false_negatives, true_positives = counts
    errors = false_positives + false_negatives
    draws = ratio(2 * true_positives, 2 * true_positives + errors)
    if weighted:
        positive_share = (true_positives + false_negatives) / counts.sum(axis=0)
        of_negatives = ratio(2 * true_negatives, 2 * true_negatives + errors)
        draws = positive_share * draws + (1 - positive_share) * of_negatives
    value, low, high = estimate(draws)
    return f"{value:.3f} ({low:.2f} to {high:.2f})"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, [":--", *["--:"] * (len(header) - 1)], *rows):
        cells = (
            "–" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row
        )
        print(f"| {' | '.join(cells)} |")
    print()
