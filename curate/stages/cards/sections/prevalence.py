"""Bias that needs no pixels: how common each finding is by sex, age, view and attribute."""

from collections.abc import Iterable
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

from curate.groups import OTHER
from curate.schema import SOURCE, VIEWS
from curate.stages.cards.census import Mask, Share
from curate.stages.cards.contrasts import FOLD, Contrast, widest_contrast
from curate.stages.cards.figures import COLOURS, GRID, wrapped
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.section import NARROW, Section, caution, note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS, MOST_LINES = 6, 16
_COLUMNS = 2
_LINE, _AXIS = 0.175, 0.36  # Inches.
_LABEL_WIDTH, _TITLE_WIDTH = 26, 16  # Characters.
_CONTRAST = (
    f"A disease is at least {FOLD} times as common in one {{}} as in another, even between the nearer "
    "ends of their 95% intervals."
)
ACQUISITION = caution(
    "acquisition-shortcut",
    _CONTRAST.format("view or manufacturer"),
    "Score within each with `curate evaluate --by`, or keep one with `--views` or `--where`.",
)
DEMOGRAPHIC = note(
    "demographic-shortcut",
    _CONTRAST.format("sex or age group"),
    "`curate evaluate` scores within each group.",
)
ATTRIBUTE = caution(
    "attribute-shortcut",
    _CONTRAST.format("group of an attribute"),
    "Score within each group with `curate evaluate --by`, or keep one with `--where`.",
)
_RULES = {"sex": DEMOGRAPHIC, "age": DEMOGRAPHIC, "view": ACQUISITION, "manufacturer": ACQUISITION}

# By finding, then by group.
Shares = dict[str, dict[str, Share]]


def gather(section: Section) -> dict[str, object] | None:
    census = section.census
    groupings = _groupings(section)
    if not groupings or not census.findings:
        return None
    shares = {
        grouping: {
            name: {title: census.prevalence(name, mask) for title, mask in groups.items()}
            for name in census.findings
        }
        for grouping, groups in groupings.items()
    }
    contrasts = {
        grouping: contrast
        for grouping, by_finding in shares.items()
        if (
            contrast := widest_contrast(
                {name: _named(by_finding[name]) for name in census.diseases}, section.leading
            )
        )
    }
    _warn(section, contrasts)
    _offer_facts(section, shares, contrasts)
    # A finding that a warning names is shown, however rare.
    warned = [contrast.finding for contrast in contrasts.values()]
    shown = [name for name in census.findings if name in (*section.leading, *warned)]
    return {
        "groupings": list(groupings),
        "figure": _figure(section, shares, contrasts, shown),
        "tables": [
            _table(section, grouping, groups, {name: shares[grouping][name] for name in shown})
            for grouping, groups in groupings.items()
        ],
    }


def _named(groups: dict[str, Share]) -> dict[str, Share]:
    return {title: share for title, share in groups.items() if title != OTHER}


def _groupings(section: Section) -> dict[str, dict[str, Mask]]:
    census = section.census
    # The section on a merged dataset's sources has theirs.
    is_merged = section.dataset.manifest.merge is not None
    attributes = [each for each in section.schema.attributes if not (is_merged and each.name == SOURCE)]
    candidates = {
        "sex": census.sexes(),
        "age": census.age_groups(),
        "view": census.commonest("view", len(VIEWS)),
        **{attribute.title: census.groups(attribute) for attribute in attributes},
    }
    filled = {
        name: {t: mask for t, mask in groups.items() if mask.any()} for name, groups in candidates.items()
    }
    return {name: groups for name, groups in filled.items() if len(groups) > 1}


def _figure(
    section: Section, shares: dict[str, Shares], contrasts: dict[str, Contrast], shown: list[str]
) -> str:
    """Of many findings and attributes, those with the widest gaps and then the commonest."""
    warned, positive = [contrast.finding for contrast in contrasts.values()], section.census.positive
    panels = sorted(shown, key=lambda name: (name not in warned, -positive[name].sum()))[:MOST_PANELS]
    lines: dict[str, float] = {}
    for grouping in sorted(shares, key=lambda grouping: grouping not in contrasts):
        if sum(lines.values()) < MOST_LINES:
            lines[grouping] = len(shares[grouping][panels[0]]) + 0.5
    titles = {name: section.title(name) for name in shown if name in panels}
    drawn = {
        grouping: {title: by_finding[name] for name, title in titles.items()}
        for grouping, by_finding in shares.items()
        if grouping in lines
    }
    alt = f"Prevalence of {listed(titles.values())} by {listed(drawn)}, with 95% intervals." + "".join(
        f" {_describe(section, grouping, contrast)}." for grouping, contrast in contrasts.items()
    )
    rows = -(-len(titles) // _COLUMNS)
    height = rows * (_LINE * (_places(drawn)[-1][0] + 1.4) + _title_room(titles.values()) + _AXIS)
    draw = partial(_draw, drawn, list(titles.values()))
    return section.figure("groups", alt, draw, height=height, width=NARROW)


def _places(shares: dict[str, Shares]) -> list[tuple[float, str, str, str | None]]:
    """Down the axis: each label's place, its text, its grouping and its group, which a heading lacks."""
    places, top = [], 0.0
    for grouping, by_finding in shares.items():
        # `A` or `yes` says nothing without its attribute.
        headings = [] if grouping in _RULES else [None]
        for group in (*headings, *next(iter(by_finding.values()))):
            text = wrapped(f"{grouping.capitalize()}:" if group is None else group, _LABEL_WIDTH)
            lines = len(text.splitlines())
            places.append((top + (lines - 1) / 2, text, grouping, group))
            top += lines
        top += 0.5
    return places


def _title_room(titles: Iterable[str]) -> float:
    return 0.1 + _LINE * max(len(wrapped(title, _TITLE_WIDTH).splitlines()) for title in titles)


def _table(section: Section, grouping: str, groups: dict[str, Mask], shares: Shares) -> dict[str, object]:
    return {
        "header": [grouping.capitalize(), *groups],
        "rows": [
            ["Images", *(mask.sum() for mask in groups.values())],
            *(
                [section.title(name), *map(_with_interval, by_group.values())]
                for name, by_group in shares.items()
            ),
        ],
    }


def _with_interval(share: Share) -> str | None:
    return (
        f"{percent(share.value)} ({100 * share.low:.1f} to {100 * share.high:.1f})" if share.total else None
    )


def _describe(section: Section, grouping: str, contrast: Contrast) -> str:
    def images_of(group: str) -> str:
        return {
            "sex": f"of {group.lower()} patients",
            "age": f"of patients aged {group.lower()}",
            "view": f"in the {group} view",
            "manufacturer": f"from {group} machines",
        }.get(grouping, f"whose {grouping} is {group}")

    return (
        f"{section.title(contrast.finding)} is on {percent(contrast.high.value)} of the images "
        f"{images_of(contrast.high_group)} and {percent(contrast.low.value)} of those "
        f"{images_of(contrast.low_group)}"
    )


def _warn(section: Section, contrasts: dict[str, Contrast]) -> None:
    for rule in (ACQUISITION, ATTRIBUTE, DEMOGRAPHIC):
        if found := [grouping for grouping in contrasts if _RULES.get(grouping, ATTRIBUTE) is rule]:
            widest, *others = sorted(found, key=lambda grouping: -contrasts[grouping].least_fold)
            cue = {ACQUISITION: f"the {widest}", ATTRIBUTE: listed([widest, *others], 4), DEMOGRAPHIC: widest}
            described = _describe(section, widest, contrasts[widest])
            section.warn(rule, f"{described}. A model can use {cue[rule]} as a shortcut.")


def _offer_facts(section: Section, shares: dict[str, Shares], contrasts: dict[str, Contrast]) -> None:
    for grouping, by_finding in shares.items():
        text = f"No clear {FOLD}-fold gap"
        if gap := contrasts.get(grouping):
            ends = {gap.high_group: gap.high, gap.low_group: gap.low}
            text = f"{section.title(gap.finding)} ({_in_brief(ends)})"
        section.fact("bias", f"Widest gap in prevalence by {grouping}", text, extreme=True)
        for name, groups in by_finding.items():
            section.fact("bias", f"Prevalence by {grouping}", _in_brief(groups), finding=name)


def _in_brief(groups: dict[str, Share]) -> str:
    return "; ".join(f"{title}: {percent(share.value)}" for title, share in groups.items())


def _draw(shares: dict[str, Shares], findings: list[str], figure: "Figure") -> None:
    columns = min(_COLUMNS, len(findings))
    rows, height = -(-len(findings) // columns), figure.get_figheight()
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
