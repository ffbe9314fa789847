"""One style for every figure on a card."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO
from itertools import cycle, pairwise
from typing import TYPE_CHECKING

from curate.stages.cards.section import Drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.container import BarContainer
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
COLOURS = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)
GREY, INK, GRID = "#B4BAC2", "#1F2328", "#E6E8EB"
MARKERS = ("o", "s", "^", "D", "v", "P")
_LINE = 0.17  # Inches for a line of a label.

_STYLE = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "figure.titlesize": 10.5,
    "figure.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # Left to itself, matplotlib measures every tick label to place a title.
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}


def render_figure(drawing: Drawing) -> bytes:
    """A PNG on white, which reads on light and dark pages alike."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    style = {**matplotlib.rcParamsDefault, **_STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLOURS)}
    del style["backend"]
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(drawing.width, drawing.height), dpi=150, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        drawing.draw(figure)
        canvas.draw()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
    file = BytesIO()
    # A palette makes the file a third of the size.
    pixels.quantize(256, Image.Quantize.MAXCOVERAGE).save(file, "PNG")
    return file.getvalue()


def shorten(label: str, longest: int = 22) -> str:
    """Keep a user's label from squeezing a plot away."""
    return label if len(label) <= longest else f"{label[: longest - 1]}…"


def wrapped(label: str, width: int = 24) -> str:
    """A label on up to three lines. Only one that outruns those is cut."""
    lines = textwrap.wrap(label, width)
    return "\n".join([*lines[:2], shorten(" ".join(lines[2:]), width)]).strip()


def row_height(labels: Iterable[str], least: float = 0.27) -> float:
    """Inches for each row of a chart, so that its wrapped labels stay apart."""
    lines = [len(wrapped(label).splitlines()) for label in labels]
    return max([least, *(_LINE * (one + other) / 2 + 0.04 for one, other in pairwise([1, *lines]))])


def label_bars(axes: "Axes", bars: "BarContainer", labels: Sequence[str]) -> None:
    """Finish a horizontal bar chart that is read by the figures at its bars' ends, not by an axis."""
    # The figures may run past the axes, and the layout then makes room for them.
    axes.bar_label(bars, labels, padding=4, annotation_clip=False)
    axes.set(xticks=[], xlim=(0, max(1, *bars.datavalues)), ylim=(len(labels) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)


def prevalences_height(series: Mapping[str, Mapping[str, float]]) -> float:
    findings = next(iter(series.values()))
    legend = 0.35 * ((len(series) + 1) // 2)
    return 0.7 + legend + len(findings) * row_height(findings, 0.15 + 0.05 * len(series))


def draw_prevalences(series: Mapping[str, Mapping[str, float]], figure: "Figure") -> None:
    """A row for each finding and a marker for each dataset, told apart by shape as well as colour."""
    axes = figure.subplots()
    findings = list(next(iter(series.values())))
    lines = []
    for index, (shares, colour, marker) in enumerate(zip(series.values(), cycle(COLOURS), cycle(MARKERS))):
        offset = 0.55 * (index + 0.5) / len(series) - 0.275
        places = [row + offset for row in range(len(findings))]
        lines += axes.plot([100 * share for share in shares.values()], places, marker, color=colour)
        lines[-1].set(clip_on=False, in_layout=False)
    for row in range(0, len(findings), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#F4F5F7", linewidth=0, zorder=0)
    axes.set_yticks(range(len(findings)), [wrapped(title) for title in findings])
    figure.suptitle("Share of images with each disease")
    axes.set(xlim=(0, None), ylim=(len(findings) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}%")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    titles = [wrapped(title, 22) for title in series]
    figure.legend(lines, titles, loc="outside lower center", ncols=2, handletextpad=0.1)
