"""ROC, precision-recall and calibration plots: a panel for each finding, and a line for each model."""

import textwrap
from collections.abc import Callable, Sequence
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from curate.measure.metrics import CALIBRATION_BINS, calibration_bins
from curate.stages.evaluate.entrants import Entrant

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "pdf")
# With more findings, those with the most positives are drawn.
MOST_PANELS = 16
# A panel has room for the figures of this many models.
_MOST_QUOTED = 4
_GUIDE = {"color": "0.6", "linestyle": ":", "linewidth": 1}
_LINES = ("-", "--", "-.")
_STYLE = {"font.size": 9, "text.parse_math": False, "pdf.fonttype": 42, "legend.frameon": False}


def _roc(axes: "Axes", labels: np.ndarray, scores: np.ndarray, colour: str, line: str) -> None:
    axes.plot(*roc_curve(labels, scores)[:2], color=colour, linestyle=line)


def _precision_recall(axes: "Axes", labels: np.ndarray, scores: np.ndarray, colour: str, line: str) -> None:
    precision, recall, _ = precision_recall_curve(labels, scores, drop_intermediate=True)
    # The last point is no threshold's, so it is held level.
    axes.step(recall, [*precision[:-1], precision[-2]], where="post", color=colour, linestyle=line)


def _calibration(axes: "Axes", labels: np.ndarray, scores: np.ndarray, colour: str, line: str) -> None:
    bins = calibration_bins(scores)
    images = np.bincount(bins)
    said, seen = (np.bincount(bins, values)[images > 0] / images[images > 0] for values in (scores, labels))
    axes.plot(said, seen, color=colour, linestyle=line, linewidth=0.8)
    axes.scatter(said, seen, 4 + 120 * images[images > 0] / len(bins), color=colour, clip_on=False, zorder=3)


class Plot(NamedTuple):
    draw: Callable[["Axes", np.ndarray, np.ndarray, str, str], None]
    metric: str
    across: str
    up: str
    corner: str


PLOTS = {
    "roc": Plot(_roc, "auroc", "1 − specificity. Dotted: chance.", "Sensitivity", "lower right"),
    "precision_recall": Plot(_precision_recall, "auprc", "Recall. Dotted: prevalence.", "Precision", "best"),
    "calibration": Plot(
        _calibration,
        "ece",
        f"Mean probability in {CALIBRATION_BINS} bins. A larger dot holds more images.",
        "Share with the finding",
        "best",
    ),
}


def draw_plot(name: str, entrants: Sequence[Entrant]) -> dict[str, bytes]:
    """The plot in each of `FORMATS`."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    plot, trial = PLOTS[name], entrants[0].trial
    positives = {name: counts.positives for each in entrants for name, counts in each.measured.counts.items()}
    leading = sorted(positives, key=lambda finding: -positives[finding])[:MOST_PANELS]
    findings = [finding for finding in trial.schema.names if finding in leading]
    columns = 4 if len(findings) > 9 else 2 if len(findings) == 4 else min(len(findings), 3)
    rows, side = ceil(len(findings) / columns), 2.4 if columns > 1 else 3.8
    looks = {each: (f"C{place % 10}", _LINES[place % len(_LINES)]) for place, each in enumerate(entrants)}

    with style.context(["default", "tableau-colorblind10", _STYLE]):
        height = side * rows + 0.7 + 0.2 * ceil(len(entrants) / columns)
        figure = Figure(figsize=(side * columns + 0.4, height), layout="constrained")
        key, panels = figure.subfigures(2, height_ratios=[height - side * rows - 0.4, side * rows + 0.4])
        grid = panels.subplots(rows, columns, squeeze=False).ravel()
        for axes, finding in zip(grid, findings, strict=False):
            _draw_panel(axes, plot, finding, looks)
        for axes in grid[len(findings) :]:
            axes.set_visible(False)
        panels.supxlabel(plot.across, size=9)
        panels.supylabel(plot.up, size=9)
        remarks = ["Synthetic data"] * trial.dataset.manifest.synthetic
        remarks += [f"The {MOST_PANELS} commonest of {len(positives)} findings"] * (
            len(positives) > MOST_PANELS
        )
        lines = [Line2D([], [], color=colour, linestyle=line) for colour, line in looks.values()]
        key.legend(
            lines, [each.name for each in looks], loc="center", ncols=columns, title=". ".join(remarks)
        )
        files = {}
        for suffix in FORMATS:
            figure.savefig(file := BytesIO(), format=suffix, dpi=200)
            files[suffix] = file.getvalue()
            # The first format's layout serves the rest.
            figure.set_layout_engine("none")
    return files


def _draw_panel(axes: "Axes", plot: Plot, finding: str, looks: dict[Entrant, tuple[str, str]]) -> None:
    shown = [each for each in looks if finding in each.measured.figures]
    trial = shown[0].trial
    column = trial.schema.names.index(finding)
    labels, lines = trial.sample.labels[:, column], []
    for entrant in shown:
        known = ~np.isnan(labels + entrant.probabilities[:, column])
        plot.draw(axes, labels[known], entrant.probabilities[known, column], *looks[entrant])
        lines.append(axes.lines[-1])
    if len(shown) <= _MOST_QUOTED:
        quoted = [
            f"{plot.metric.upper()} {each.measured.figures[finding][plot.metric].value:.2f}" for each in shown
        ]
        axes.legend(lines, quoted, loc=plot.corner, fontsize=8, handlelength=1.6)
    axes.plot([0, 1], [np.nanmean(labels)] * 2 if plot.metric == "auprc" else [0, 1], **_GUIDE)
    axes.set_title(textwrap.fill(trial.schema.title(finding), 28, max_lines=2, placeholder="…"), size=9.5)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axes.spines[["top", "right"]].set_visible(False)
