"""Age and sex."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from curate.stages.cards.census import AGE_BANDS, Mask, ratio
from curate.stages.cards.figures import BLUE, GREY, ORANGE
from curate.stages.cards.markdown import counted, listed, percent
from curate.stages.cards.rules import Said, caution, note
from curate.stages.cards.section import NARROW, Section, Values

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOPSIDED = 0.6
THIN = 0.1
OFTEN_UNKNOWN = 0.2
ADULT = 18


class Demographics(Section):
    def gather(self) -> Values:
        census = self.census
        sexes, ages = census.sexes(), census.age_groups()
        no_sex, no_age = (~census.any_of(groups.values()) for groups in (sexes, ages))
        self.unknown = {"sex": no_sex[census.kept].mean(), "age": no_age[census.kept].mean()}
        sexes["Sex unknown"] = no_sex
        return {
            "groups": census.sizes(sexes | ages | {"Age unknown": no_age}),
            "ages": _ages(census.ages[census.kept & ~no_age]),
            "ages_are_few": self.unknown["age"] >= OFTEN_UNKNOWN,
            "figure": self._figure(sexes),
        }

    @caution(
        f"Age or sex is missing for {OFTEN_UNKNOWN:.0%} of the images or more.",
        "If you have them elsewhere, add them with `--join`.",
    )
    def demographics_unknown(self) -> Said:
        if often := [f"{name} for {percent(s, 0)}" for name, s in self.unknown.items() if s >= OFTEN_UNKNOWN]:
            yield f"The corpus gives no {' and no '.join(often)} of the images, which hides bias among them."

    @note(
        f"One sex has {LOPSIDED:.0%} or more of the images whose sex is recorded.",
        "`curate evaluate` scores each sex separately.",
    )
    def sex_skew(self) -> Said:
        for sex, share in self._shares(self.census.sexes()).items():
            if share >= LOPSIDED:
                yield f"{percent(share)} of the images are of {sex} patients."

    @note(
        f"An age group has under {THIN:.0%} of the images whose age is recorded.",
        "`curate compare --age` finds a dataset with more of them, which `curate merge` can add.",
    )
    def thin_age_group(self) -> Said:
        shares = self._shares(self.census.age_groups())
        if thin := [f"{ages} ({percent(share)})" for ages, share in shares.items() if share < THIN]:
            yield f"Few images are of patients aged {listed(thin)}."

    def _shares(self, groups: dict[str, Mask]) -> dict[str, float]:
        sizes = {title.lower(): (mask & self.census.kept).sum() for title, mask in groups.items()}
        return {title: ratio(size, sum(sizes.values())) for title, size in sizes.items()}

    def _figure(self, sexes: dict[str, Mask]) -> str | None:
        census = self.census
        if not (totals := census.age_bands(census.kept)).any():
            return None
        bands = {title: census.age_bands(mask & census.kept) for title, mask in sexes.items()}
        alt = (
            f"Bar chart of images by age in ten-year bands and by sex. The commonest band is "
            f"{AGE_BANDS[totals.argmax()]}, with {counted(totals.max(), 'image')}."
        )
        return self.figure("age-sex", alt, partial(_draw, bands, totals.sum()), height=2.6, width=NARROW)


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
