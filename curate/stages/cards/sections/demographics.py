"""Age and sex."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from curate.schema import Status
from curate.stages.cards.census import AGE_BANDS, Mask, ratio
from curate.stages.cards.figures import BLUE, GREY, ORANGE
from curate.stages.cards.markdown import counted, listed, percent
from curate.stages.cards.section import NARROW, Section, caution, note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOPSIDED = 0.6
THIN = 0.1
OFTEN_UNKNOWN = 0.2
ADULT = 18

SEX_SKEW = note(
    "sex-skew",
    f"One sex has {LOPSIDED:.0%} or more of the images whose sex is recorded.",
    "`curate evaluate` scores each sex apart.",
)
THIN_AGE_GROUP = note(
    "thin-age-group",
    f"An age group has under {THIN:.0%} of the images whose age is recorded.",
    "`curate compare --age` finds a dataset with more of them, for `curate merge`.",
)
UNKNOWN = caution(
    "demographics-unknown",
    f"Age or sex is missing for {OFTEN_UNKNOWN:.0%} of the images or more.",
    "If you have them elsewhere, add them with `--join`.",
)


def gather(section: Section) -> dict[str, object]:
    census = section.census
    kept = census.where("status", Status.KEPT)
    sexes, ages = ({t: mask & kept for t, mask in g.items()} for g in (census.sexes(), census.age_groups()))
    unknown = {name: kept & ~np.any(list(g.values()), axis=0) for name, g in (("Sex", sexes), ("Age", ages))}
    _warn(section, sexes, ages, {name: mask.sum() / kept.sum() for name, mask in unknown.items()})

    groups = {**sexes, "Sex unknown": unknown["Sex"], **ages, "Age unknown": unknown["Age"]}
    test = census.where("split", "test")
    return {
        "groups": [
            [title, mask.sum(), percent(mask.sum() / kept.sum()), census.patients(mask), (mask & test).sum()]
            for title, mask in groups.items()
            if mask.any()
        ],
        "ages": _ages(census.ages[kept & ~unknown["Age"]]),
        "ages_are_few": unknown["Age"].sum() >= OFTEN_UNKNOWN * kept.sum(),
        "figure": _figure(section, kept, sexes | {"Sex unknown": unknown["Sex"]}),
    }


def _ages(ages: np.ndarray) -> dict[str, float] | None:
    if not len(ages):
        return None
    lower, median, upper = np.percentile(ages, [25, 50, 75])
    return {
        "median": median,
        "lower": lower,
        "upper": upper,
        "children": (ages < ADULT).sum(),
        "adult": ADULT,
    }


def _warn(section: Section, sexes: dict[str, Mask], ages: dict[str, Mask], unknown: dict[str, float]) -> None:
    missing = [f"{name.lower()} for {percent(s, 0)}" for name, s in unknown.items() if s >= OFTEN_UNKNOWN]
    if missing:
        section.warn(
            UNKNOWN,
            f"The corpus gives no {' and no '.join(missing)} of the images, which hides bias among them.",
        )
    for title, share in _shares(sexes).items():
        if share >= LOPSIDED:
            section.warn(SEX_SKEW, f"{percent(share)} of the images are of {title.lower()} patients.")
    thin = [f"{title.lower()} ({percent(s)})" for title, s in _shares(ages).items() if s < THIN]
    if thin:
        section.warn(THIN_AGE_GROUP, f"Few images are of patients aged {listed(thin)}.")


def _shares(groups: dict[str, Mask]) -> dict[str, float]:
    total = sum(mask.sum() for mask in groups.values())
    return {title: ratio(mask.sum(), total) for title, mask in groups.items()}


def _figure(section: Section, kept: Mask, sexes: dict[str, Mask]) -> str | None:
    census = section.census
    totals = census.age_bands(kept)
    if not totals.any():
        return None
    bands = {title: census.age_bands(mask) for title, mask in sexes.items()}
    alt = (
        f"Bar chart of images by age in ten-year bands and by sex. The commonest band is "
        f"{AGE_BANDS[totals.argmax()]}, with {counted(totals.max(), 'image')}."
    )
    return section.figure("age-sex", alt, partial(_draw, bands, totals.sum()), height=2.6, width=NARROW)


def _draw(bands: dict[str, np.ndarray], total: int, figure: "Figure") -> None:
    axes = figure.subplots()
    colours = dict(zip(bands, (ORANGE, BLUE, GREY), strict=True))
    # A sliver of a bar would only narrow the others; the table has its count.
    shown = {title: counts for title, counts in bands.items() if counts.sum() >= total / 100}
    width, positions = 0.8 / len(shown), np.arange(len(AGE_BANDS))
    for place, (title, counts) in enumerate(shown.items()):
        axes.bar(positions - 0.4 + (place + 0.5) * width, counts, width, color=colours[title], label=title)
    axes.set_xticks(positions - 0.5, [band.partition("-")[0] for band in AGE_BANDS])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="y", nbins=4, integer=True)
    figure.suptitle("Images by age and sex")
    axes.set(xlabel="Age in years", xlim=(-0.6, len(AGE_BANDS) - 0.4))
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=3, handlelength=1, columnspacing=1)
