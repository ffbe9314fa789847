"""ROC, precision-recall, calibration and decision curves: a panel for each finding, a line for each model."""

import textwrap
from collections.abc import Callable
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from curate.measure.metrics import METRICS
from curate.measure.outcomes import CALIBRATION_BINS, calibration_bins
from curate.measure.planning import RISKS, net_benefit
from curate.measure.sample_metrics import Measured
from curate.stages.evaluate.evaluation import Evaluation
from curate.stages.evaluate.scored_models import ScoredModel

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


# Which units are positive, their scores and their weights.
Scored = tuple[np.ndarray, np.ndarray, np.ndarray]
Look = dict[str, Any]


def _roc(axes: "Axes", scored: Scored, look: Look) -> None:
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.plot(*roc_curve(*scored[:2], sample_weight=scored[2])[:2], **look)


def _precision_recall(axes: "Axes", scored: Scored, look: Look) -> None:
    precision, recall, _ = precision_recall_curve(
        *scored[:2], sample_weight=scored[2], drop_intermediate=True
    )
    axes.axhline(np.average(scored[0], weights=scored[2]), **_GUIDE)
    # The last point is no threshold's, so it is held level.
    axes.step(recall, [*precision[:-1], precision[-2]], where="post", **look)


def _calibration(axes: "Axes", scored: Scored, look: Look) -> None:
    positive, scores, weights = scored
    bins = calibration_bins(scores)
    sizes = np.bincount(bins, weights)
    said, seen = (
        np.bincount(bins, weights * each)[sizes > 0] / sizes[sizes > 0] for each in (scores, positive)
    )
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.plot(said, seen, linewidth=0.8, **look)
    axes.scatter(
        said, seen, 4 + 120 * sizes[sizes > 0] / sizes.sum(), color=look["color"], clip_on=False, zorder=3
    )


def _decision(axes: "Axes", scored: Scored, look: Look) -> None:
    positive, scores, weights = scored
    axes.axhline(0, color="0.6", linewidth=0.8)
    axes.plot(RISKS, net_benefit(positive, np.ones(len(scores)), weights), **_GUIDE)
    axes.plot(RISKS, net_benefit(*scored), **look)
    most = np.average(positive, weights=weights)
    axes.set_ylim(-0.25 * most, 1.05 * most)
    axes.locator_params(axis="y", nbins=4)


class Plot(NamedTuple):
    draw: Callable[["Axes", Scored, Look], None]
    # The figure that each panel quotes.
    metric: str | None
    across: str
    up: str
    corner: str


PLOTS = {
    "roc": Plot(_roc, "auroc", "1 − specificity. Dotted: chance.", "Sensitivity", "lower right"),
    "precision_recall": Plot(_precision_recall, "auprc", "Recall. Dotted: prevalence.", "Precision", "best"),
    "calibration": Plot(
        _calibration,
        "brier",
        f"Mean probability in {CALIBRATION_BINS} bins. A larger dot holds more.",
        "Share with the finding",
        "best",
    ),
    "decision": Plot(
        _decision, None, "Risk at which one acts. Dotted: act on all. Grey: on none.", "Net benefit", "best"
    ),
}


def draw_plot(name: str, evaluation: Evaluation) -> dict[str, bytes]:
    """The plot in each of `FORMATS`."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    plot, on, models = PLOTS[name], evaluation.on, evaluation.models
    positives = {name: counts.positives for each in models for name, counts in each.measured.counts.items()}
    leading = sorted(positives, key=lambda finding: -positives[finding])[:MOST_PANELS]
    findings = [finding for finding in on.schema.names if finding in leading]
    columns = 4 if len(findings) > 9 else 2 if len(findings) == 4 else min(len(findings), 3)
    rows, side = ceil(len(findings) / columns), 2.4 if columns > 1 else 3.8
    looks = {
        each: {"color": f"C{place % 10}", "linestyle": _LINES[place % len(_LINES)]}
        for place, each in enumerate(models)
    }

    with style.context(["default", "tableau-colorblind10", _STYLE]):
        # Margins in inches. A layout engine would take longer than all of the drawing.
        key = 0.75 + 0.2 * ceil(len(models) / columns)
        width, height = side * columns + 0.5, side * rows + key
        figure = Figure(figsize=(width, height))
        figure.subplots_adjust(left=0.75 / width, right=1 - 0.15 / width, wspace=0.27)
        figure.subplots_adjust(bottom=0.6 / height, top=1 - key / height, hspace=0.36)
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, finding in zip(grid, findings, strict=False):
            _draw_panel(axes, plot, finding, looks)
            for reader in evaluation.readers.values() if name == "roc" else ():
                _mark(axes, reader, finding, marker="x", color="0.1", s=20, linewidths=1)
        for axes in grid[len(findings) :]:
            axes.set_visible(False)
        figure.supxlabel(plot.across, size=9, y=0.08 / height)
        figure.supylabel(plot.up, size=9, x=0.06 / width)
        remarks = ["Synthetic data"] * on.dataset.manifest.synthetic
        if len(positives) > MOST_PANELS:
            remarks.append(f"The {MOST_PANELS} commonest of {len(positives)} findings")
        lines = [Line2D([], [], **look) for look in looks.values()]
        figure.legend(
            lines, [each.name for each in looks], loc="upper center", ncols=columns, title=". ".join(remarks)
        )
        files = {}
        for suffix in FORMATS:
            figure.savefig(file := BytesIO(), format=suffix, dpi=200)
            files[suffix] = file.getvalue()
    return files


def _draw_panel(axes: "Axes", plot: Plot, finding: str, looks: dict[ScoredModel, Look]) -> None:
    shown, lines = [each for each in looks if finding in each.measured.figures], []
    axes.set(xlim=(-0.02, 1.02), xticks=[0, 0.5, 1])
    for model in shown:
        plot.draw(axes, model.outcomes(finding), looks[model])
        lines.append(axes.lines[-1])
        if plot.metric == "auroc":
            _mark(axes, model.measured, finding, color=looks[model]["color"], s=26)
    if plot.metric:
        axes.set(ylim=(-0.02, 1.02), yticks=[0, 0.5, 1])
        title = METRICS[plot.metric].title
        quoted = [f"{title} {each.measured.figures[finding][plot.metric].value:.2f}" for each in shown]
        if len(shown) <= _MOST_QUOTED:
            axes.legend(lines, quoted, loc=plot.corner, fontsize=8, handlelength=1.6)
    axes.set_title(
        textwrap.fill(shown[0].on.schema.title(finding), 28, max_lines=2, placeholder="…"), size=9.5, y=1
    )
    axes.spines[["top", "right"]].set_visible(False)


def _mark(axes: "Axes", measured: Measured, finding: str, **look: Any) -> None:
    """An operating point, in the plane of the ROC curve."""
    if "sensitivity" in (figures := measured.figures.get(finding, {})):
        axes.scatter(
            1 - figures["specificity"].value, figures["sensitivity"].value, zorder=3, clip_on=False, **look
        )
