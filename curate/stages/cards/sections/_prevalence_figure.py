"""The figure of the prevalence section: a panel for each finding, and a line for each group."""

from collections.abc import Iterable
from itertools import cycle
from math import ceil
from typing import TYPE_CHECKING

from curate.stages.cards.census import Share
from curate.stages.cards.figures import COLOURS, GRID, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 2
_LINE, _AXIS = 0.175, 0.36  # Inches.
_LABEL_WIDTH, _TITLE_WIDTH = 26, 16  # Characters.
_NEED_NO_HEADING = ("sex", "age", "view", "manufacturer")

# By finding, then by group.
Shares = dict[str, dict[str, Share]]


def panels_height(shares: dict[str, Shares], findings: list[str]) -> float:
    return ceil(len(findings) / _COLUMNS) * (
        _LINE * (_places(shares)[-1][0] + 1.4) + _title_room(findings) + _AXIS
    )


def draw_panels(shares: dict[str, Shares], findings: list[str], figure: "Figure") -> None:
    columns = min(_COLUMNS, len(findings))
    rows, height = ceil(len(findings) / columns), figure.get_figheight()
    # Laid out by hand, since matplotlib's measuring of six panels takes as long as drawing them.
    figure.set_layout_engine(None)
    above = _title_room(findings)
    margins = {"right": 0.96, "top": 1 - above / height, "bottom": _AXIS / height, "wspace": 0.25}
    margins["hspace"] = (above + _AXIS) / (height / rows - above - _AXIS)
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)
    places, colours = _places(shares), dict(zip(shares, cycle(COLOURS)))
    dots = [(place, grouping, group) for place, _, grouping, group in places if group is not None]
    heights, inks = [place for place, _, _ in dots], [colours[grouping] for _, grouping, _ in dots]
    for index, axes in enumerate(grid.flat):
        if index >= len(findings):
            axes.remove()
            continue
        found = [shares[grouping][findings[index]][group] for _, grouping, group in dots]
        lows, highs = ([100 * getattr(each, end) for each in found] for end in ("low", "high"))
        axes.hlines(heights, lows, highs, color=inks)
        axes.scatter([100 * each.value for each in found], heights, s=16, color=inks)
        labelled = places if index % columns == 0 else []
        axes.set_yticks([place for place, *_ in labelled], [text for _, text, *_ in labelled])
        axes.hlines(heights, 0, 1, transform=axes.get_yaxis_transform(), color=GRID, lw=0.8, zorder=0)
        axes.set_title(wrapped(findings[index], _TITLE_WIDTH), loc="right", size=9.5)
        axes.set(ylim=(places[-1][0] + 0.7, -0.7), xlim=(0, None))
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}%" if x else "0")
        axes.locator_params(axis="x", nbins=2)
        axes.tick_params(axis="y", length=0)
    widest = max(label.get_window_extent().width for label in grid[0, 0].get_yticklabels())
    figure.subplots_adjust(left=min(0.6, widest / figure.bbox.width + 0.03))


def _places(shares: dict[str, Shares]) -> list[tuple[float, str, str, str | None]]:
    """Down the axis: each label's place, its text, its grouping and its group, which a heading lacks."""
    places, top = [], 0.0
    for grouping, by_finding in shares.items():
        # `A` or `yes` says nothing without its attribute.
        headings = [] if grouping in _NEED_NO_HEADING else [None]
        for group in (*headings, *next(iter(by_finding.values()))):
            text = wrapped(f"{grouping.capitalize()}:" if group is None else group, _LABEL_WIDTH)
            lines = len(text.splitlines())
            places.append((top + (lines - 1) / 2, text, grouping, group))
            top += lines
        top += 0.5
    return places


def _title_room(titles: Iterable[str]) -> float:
    return 0.1 + _LINE * max(len(wrapped(title, _TITLE_WIDTH).splitlines()) for title in titles)
