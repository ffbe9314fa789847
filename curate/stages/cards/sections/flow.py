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
from curate.stages.cards.rules import Said, Use, caution
from curate.stages.cards.section import NARROW, Section, Values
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


class Flow(Section):
    def gather(self) -> Values:
        self.counts = counts = Counter(self.ledger["status"].value_counts().to_dict())
        filtered = Counter(
            self.ledger["detail"][self.ledger["status"] == Status.FILTERED].value_counts().to_dict()
        )
        self.views = " or ".join(self.settings.views)
        self.lost = counts[Status.IMAGE_MISSING] + counts[Status.IMAGE_UNREADABLE]
        with_image = sum(counts[status] for status in (*IN_DATASET, Status.PRUNED, Status.DUPLICATE))
        self.cohort = with_image + self.lost + filtered[ONE_PER_PATIENT]
        removed = self._removed(filtered)
        total = left = counts.total()
        steps: list[list[object]] = [["The source table", None, total, percent(1, 0)]]
        for reason, rows in removed.items():
            left -= rows
            steps.append([reason, rows, left, percent(left / total, 0)])
        fates = removed | {"Kept": left}
        alt = "Bar chart of what became of the rows. " + "; ".join(f"{k}: {n:,}" for k, n in fates.items())
        figure = self.figure("rows", alt, partial(_draw, fates), 0.5 + row_height(fates) * len(fates), NARROW)
        return {"steps": steps, "total": total, "kept": left, "figure": figure}

    @caution(
        f"{MANY_LOST:.0%} or more of the images that the cohort calls for were missing or unreadable.",
        "Complete the download and run `curate build` again; it names the files.",
    )
    def images_lost(self) -> Said:
        if self.lost >= MANY_LOST * self.cohort:
            yield (
                f"{self.lost:,} of the cohort's {self.cohort:,} images ({percent(self.lost / self.cohort)}) "
                f"{agree(self.lost, '[was|were]')} missing or unreadable. What remains may not be a random "
                "part of the corpus."
            )

    @caution(
        f"{MANY_OTHER:.0%} or more of the usable images of the chosen views were left out for having none of "
        "the dataset's findings.",
        "`--cohort all` keeps them.",
        rules_out=(Use.PREVALENCE,),
    )
    def narrow_cohort(self) -> Said:
        other = self.counts[Status.NO_TARGET_FINDING]
        if (share := other / (other + self.cohort)) >= MANY_OTHER:
            yield (
                f"{percent(share, 0)} of the {self.views} images were left out for having none of the "
                "findings. No test patient has only other diseases, so scores may be too optimistic."
            )

    def _removed(self, filtered: Counter[str]) -> dict[str, int]:
        """The rows that each step removed, in the order of the steps."""
        counts, build = self.counts, self.dataset.evidence(BuildSummary)
        # Two conditions may read alike once their identifiers are gone.
        failing: Counter[str] = Counter()
        for text, shown in self.dataset.conditions.items():
            failing[f"Does not meet {shown}"] += filtered[text]
        excluded = "Pruned in a source" if self.manifest.merge else "Marked unusable by the corpus"
        pruned = (
            build.summary.pruned
            if build and counts[Status.PRUNED]
            else {"by the builder": counts[Status.PRUNED]}
        )
        removed = {
            f"Not {self.views}": counts[Status.OTHER_VIEW],
            excluded: counts[Status.EXCLUDED_BY_SOURCE],
            **failing,
            "Has an uncertain label": counts[Status.UNCERTAIN],
            "Has none of the findings": counts[Status.NO_TARGET_FINDING],
            "Image not in the download": counts[Status.IMAGE_MISSING],
            "Image unreadable": counts[Status.IMAGE_UNREADABLE],
            "Same picture as another row": counts[Status.DUPLICATE],
            "Another image of a kept patient": filtered[ONE_PER_PATIENT],
            **{_PRUNED.get(kind, f"Pruned: {kind}"): rows for kind, rows in pruned.items()},
            WITHHELD: filtered[WITHHELD],
            "Removed by balancing": counts[Status.BALANCED_OUT],
        }
        return {reason: rows for reason, rows in removed.items() if rows}


def _draw(fates: dict[str, int], figure: "Figure") -> None:
    axes = figure.subplots()
    colours = [*[GREY] * (len(fates) - 1), BLUE]
    bars = axes.barh(range(len(fates)), list(fates.values()), 0.7, color=colours)
    axes.set_yticks(range(len(fates)), [wrapped(fate) for fate in fates])
    label_bars(axes, bars, [f"{total:,}" for total in fates.values()])
    figure.suptitle("What became of the rows")
