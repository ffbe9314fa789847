"""What became of every row of the source table."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from curate.conditions import ONE_PER_PATIENT
from curate.evidence.build import BuildSummary
from curate.privacy.films import WITHHELD
from curate.schema import IN_DATASET, Status
from curate.stages.cards.figures import BLUE, GREY, label_bars, row_height, wrapped
from curate.stages.cards.markdown import percent
from curate.stages.cards.section import NARROW, Section, Use, caution
from curate.wording import agree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MANY_LOST = 0.01
MANY_OTHER = 0.1
_PRUNED = {
    "near_duplicate": "Pruned: a copy of another image",
    "doubted": "Pruned: a doubted label",
    "listed": "Pruned: on the builder's list",
}

IMAGES_LOST = caution(
    "images-lost",
    f"{MANY_LOST:.0%} or more of the images that the cohort calls for were missing or unreadable.",
    "Complete the download and run `curate build` again; it names the files.",
)
NARROW_COHORT = caution(
    "narrow-cohort",
    f"{MANY_OTHER:.0%} or more of the usable images of the chosen views were left out for having none of the "
    "dataset's findings.",
    "`--cohort all` keeps them.",
    rules_out=(Use.PREVALENCE,),
)


def gather(section: Section) -> dict[str, object]:
    counts = section.ledger["status"].value_counts().reindex(list(Status), fill_value=0).to_dict()
    views = " or ".join(section.dataset.settings.views)
    filtered = Counter(
        section.ledger["detail"][section.ledger["status"] == Status.FILTERED].value_counts().to_dict()
    )
    # Two conditions may read alike once their identifiers are gone.
    failing: Counter[str] = Counter()
    for text, shown in section.sources.conditions.items():
        failing[f"Does not meet {shown}"] += filtered[text]
    removed = {
        f"Not {views}": counts[Status.OTHER_VIEW],
        "Pruned in a source" if section.dataset.manifest.merge else "Marked unusable by the corpus": counts[
            Status.EXCLUDED_BY_SOURCE
        ],
        **failing,
        "Has an uncertain label": counts[Status.UNCERTAIN],
        f"Has none of {section.its_findings}": counts[Status.NO_TARGET_FINDING],
        "Image not in the download": counts[Status.IMAGE_MISSING],
        "Image unreadable": counts[Status.IMAGE_UNREADABLE],
        "Same picture as another row": counts[Status.DUPLICATE],
        "Another image of a kept patient": filtered[ONE_PER_PATIENT],
        **{_PRUNED.get(kind, f"Pruned: {kind}"): rows for kind, rows in _pruned(section, counts).items()},
        WITHHELD: filtered[WITHHELD],
        "Removed by balancing": counts[Status.BALANCED_OUT],
    }
    removed = {reason: rows for reason, rows in removed.items() if rows}
    total = left = sum(counts.values())
    steps: list[list[object]] = [["The source table", None, total, percent(1, 0)]]
    for reason, rows in removed.items():
        left -= rows
        steps.append([reason, rows, left, percent(left / total, 0)])
    _warn(section, counts, views, filtered[ONE_PER_PATIENT])
    fates = removed | {"Kept": left}
    alt = "Bar chart of what became of the rows. " + "; ".join(f"{fate}: {n:,}" for fate, n in fates.items())
    figure = section.figure(
        "rows", alt, partial(_draw, fates), height=0.5 + row_height(fates) * len(fates), width=NARROW
    )
    return {"steps": steps, "total": total, "kept": left, "figure": figure}


def _pruned(section: Section, counts: dict[str, int]) -> dict[str, int]:
    build = section.dataset.evidence(BuildSummary) if counts[Status.PRUNED] else None
    return build.summary.pruned if build else {"by the builder": counts[Status.PRUNED]}


def _draw(fates: dict[str, int], figure: "Figure") -> None:
    axes = figure.subplots()
    colours = [*[GREY] * (len(fates) - 1), BLUE]
    bars = axes.barh(range(len(fates)), list(fates.values()), 0.7, color=colours)
    axes.set_yticks(range(len(fates)), [wrapped(fate) for fate in fates])
    label_bars(axes, bars, [f"{total:,}" for total in fates.values()])
    figure.suptitle("What became of the rows")


def _warn(section: Section, counts: dict[str, int], views: str, surplus: int) -> None:
    lost = counts[Status.IMAGE_MISSING] + counts[Status.IMAGE_UNREADABLE]
    cohort = (
        lost
        + surplus
        + counts[Status.PRUNED]
        + counts[Status.DUPLICATE]
        + sum(counts[status] for status in IN_DATASET)
    )
    if lost >= MANY_LOST * cohort:
        section.warn(
            IMAGES_LOST,
            f"{lost:,} of the cohort's {cohort:,} images ({percent(lost / cohort)}) "
            f"{agree(lost, '[was|were]')} missing or unreadable. What remains may not be a random part of "
            "the corpus.",
        )
    other = counts[Status.NO_TARGET_FINDING]
    if other >= MANY_OTHER * (other + cohort):
        section.warn(
            NARROW_COHORT,
            f"{percent(other / (other + cohort), 0)} of the {views} images were left out for having none of "
            f"{section.its_findings}. A model tested here never meets a patient with only other diseases, so "
            "its scores may flatter it.",
        )
