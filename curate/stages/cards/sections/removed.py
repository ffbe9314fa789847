"""Who the filters, the cohort and the balancing left out."""

from functools import partial
from itertools import permutations

from curate.conditions import ONE_PER_PATIENT
from curate.schema import IN_DATASET, Status
from curate.stages.cards.census import Census, Mask, Share, ratio
from curate.stages.cards.contrasts import SURELY
from curate.stages.cards.markdown import count, listed, percent
from curate.stages.cards.rules import Said, caution
from curate.stages.cards.section import Section, Values

MOST_LOST = 0.5
FEWEST_PATIENTS = 20
UNEVEN = 0.1


class Removed(Section):
    def gather(self) -> Values | None:
        self.corpus = corpus = Census(self.ledger, self.schema, self.settings.uncertain)
        if corpus.kept.all():
            return None
        self.often_lost: dict[str, float] = {}
        self.thinned = self._thinned()
        return {
            "groups": self._groups(),
            "cases": self._cases_lost_to_views(),
            "balancing": [
                [title, share.total, share.hits, percent(share.value)]
                for shares in self.thinned
                for title, share in shares.items()
                if share.total
            ],
        }

    @caution(
        f"At least {FEWEST_PATIENTS} of the corpus's patients have a disease, and over {MOST_LOST:.0%} of "
        "them have it only in views that were left out.",
        "`--views PA,AP` keeps both frontal views.",
    )
    def view_filter_loses_cases(self) -> Said:
        if worst_first := sorted(self.often_lost.items(), key=lambda item: -item[1]):
            named = listed((f"{self.title(name)} ({percent(share, 0)})" for name, share in worst_first), 4)
            views, whole = listed(self.settings.views), self.sources.whole
            yield f"Keeping only {views} images loses most of the {whole}'s patients with {named}."

    @caution(
        f"Balancing removed at least {100 * UNEVEN:.0f} points more of one sex's or age group's No Finding "
        f"images than of another's, {SURELY}.",
        "Load the `unbalanced` config, or build with `--balance none`.",
    )
    def uneven_balancing(self) -> Said:
        if uneven := [
            (shares[more].low - shares[less].high, more, shares[more].value, less, shares[less].value)
            for shares in self.thinned
            for more, less in permutations(shares, 2)
            if shares[more].low - shares[less].high >= UNEVEN
        ]:
            _, more, more_share, less, less_share = max(uneven)
            yield (
                f"Balancing removed {percent(more_share, 0)} of the No Finding images in the group "
                f'"{more}" and {percent(less_share, 0)} in "{less}", which ties the label to the group.'
            )

    def _groups(self) -> list[list[object]]:
        corpus, conditions = self.corpus, self.dataset.conditions
        status, view, detail = (partial(corpus.where, column) for column in ("status", "view", "detail"))
        removed = {
            "AP": status(Status.OTHER_VIEW) & view("AP"),
            "PA": status(Status.OTHER_VIEW) & view("PA"),
            "lateral": status(Status.OTHER_VIEW) & view("LATERAL"),
            "other view": status(Status.OTHER_VIEW) & ~view("AP", "PA", "LATERAL"),
            **{
                f"not {shown}": detail(*(text for text in conditions if conditions[text] == shown))
                for shown in conditions.values()
            },
            "uncertain": status(Status.UNCERTAIN),
            "none of the findings": status(Status.NO_TARGET_FINDING),
            "no usable image": status(Status.IMAGE_MISSING, Status.IMAGE_UNREADABLE),
            "further images of a patient": detail(ONE_PER_PATIENT),
            "pruned": status(Status.PRUNED),
            "balancing": status(Status.BALANCED_OUT),
        }
        groups = {"Kept": corpus.kept} | {f"Removed: {why}": mask for why, mask in removed.items()}
        ill = corpus.any_of(corpus.positive[name] for name in corpus.diseases)
        labelled = corpus.any_of(corpus.known[name] for name in corpus.diseases)

        def describe(mask: Mask) -> list[str]:
            with_disease = ratio((mask & ill).sum(), (mask & labelled).sum())
            return [count(corpus.median_age(mask)), percent(corpus.female(mask)), percent(with_disease)]

        return [[title, mask.sum(), *describe(mask)] for title, mask in groups.items() if mask.any()]

    def _cases_lost_to_views(self) -> list[list[object]]:
        """Patients, not images: a lateral film beside a kept PA one loses nobody."""
        corpus, in_view = self.corpus, ~self.corpus.where("status", Status.OTHER_VIEW)
        rows: list[list[object]] = []
        for name in [] if in_view.all() else corpus.findings:
            everyone = corpus.patients(corpus.positive[name])
            lost = everyone - corpus.patients(corpus.positive[name] & in_view)
            share = percent(ratio(lost, everyone), 0)
            self.fact("bias", "Patients lost to the view filter", share, finding=name)
            if name in corpus.diseases and everyone >= FEWEST_PATIENTS and lost > MOST_LOST * everyone:
                self.often_lost[name] = lost / everyone
            if name in self.leading or name in self.often_lost:
                rows.append([self.title(name), everyone, lost, share])
        return rows

    def _thinned(self) -> list[dict[str, Share]]:
        """By sex and then by age, the share of the normal images that balancing removed."""
        corpus, removed = self.corpus, self.corpus.where("status", Status.BALANCED_OUT)
        if not removed.any() or self.schema.normal is None:
            return []
        candidates = corpus.where("status", *IN_DATASET) & corpus.positive[self.schema.normal]
        if not self.settings.balance_before_split:
            candidates &= corpus.split("train")
        return [
            {title: corpus.share(removed, candidates & mask) for title, mask in groups.items()}
            for groups in (corpus.sexes(), corpus.age_groups())
        ]
