"""Shift that needs no pixels: how far the findings and patients are from those of other corpora."""

from collections.abc import Sequence
from functools import cached_property, partial

from curate.stages.cards.census import Share, ratio
from curate.stages.cards.contrasts import FOLD
from curate.stages.cards.figures import draw_prevalences, prevalences_height
from curate.stages.cards.markdown import count, decimal, listed, percent
from curate.stages.cards.profiles import SAMPLE_BELOW, Profile, profile, reference_profiles
from curate.stages.cards.rules import Said, Use, caution, note
from curate.stages.cards.section import NARROW, Section, Values

FAR_FOLD = 3
FAR_AGES = 0.25
FEWEST_IMAGES = 200
THIS = "This dataset"


class Distance(Section):
    def gather(self) -> Values | None:
        references, corpus = reference_profiles(self.settings, self.schema), self.manifest.name
        if self.manifest.synthetic or not references:
            return None
        self.files_read.add("curate's profiles.csv")
        self.own = profile(THIS, self.census, self.census.everyone)
        self.others = [each for recipe, each in references.items() if recipe != corpus]
        self.filtered = self.sources.unfiltered > self.own.images
        itself = references.get(corpus) if self.sources.sampled_from or self.filtered else None
        if not (shown := [itself, *self.others] if itself else self.others):
            return None
        shared = [name for name in self.leading if any(each.prevalence(name) >= 0 for each in shown)]
        return {
            "titles": [THIS, *(each.title for each in shown)],
            "rows": self._rows(shown, shared),
            "figure": self._figure([self.own, *shown], shared),
            "filtered": self.filtered,
        }

    @caution(
        f"The dataset has under {SAMPLE_BELOW:.0%} of the images that the same settings take from the "
        "corpus's complete table.",
        "Give `--source` the whole download.",
        rules_out=(Use.PREVALENCE,),
    )
    def sample(self) -> Said:
        if whole := self.sources.sampled_from:
            yield (
                f"This is a sample: {self.own.images:,} of the {whole.images:,} images that these settings "
                f"take from {whole.title}{' before any filter' * self.filtered}. Its figures describe the "
                f"sample, not the corpus.{self._enrichment(whole)}"
            )

    @caution(
        f"A disease is at least {FAR_FOLD} times as common as in every other profiled corpus, or as many "
        "times rarer, allowing for sampling error.",
        "Score on the patients you mean to serve, with `curate evaluate`.",
        rules_out=(Use.PREVALENCE,),
    )
    def unusual_prevalence(self) -> Said:
        unusual = []
        for name, share in self._shares.items():
            theirs = sorted(each.prevalence(name) for each in self.others if each.prevalence(name) >= 0)
            if theirs and (share.low >= FAR_FOLD * theirs[-1] or FAR_FOLD * share.high <= theirs[0]):
                span = " to ".join(dict.fromkeys([percent(theirs[0]), percent(theirs[-1])]))
                unusual.append(f"{self.title(name)} ({percent(share.value)} here, {span} there)")
        if unusual:
            yield (
                f"Prevalence is far from that of {listed(each.title for each in self.others)} for "
                f"{listed(unusual, 3)}. Thresholds and precision will not carry over."
            )

    @note(
        f"The age distance from every other profiled corpus is {FAR_AGES} or more, among at least "
        f"{FEWEST_IMAGES} images.",
        "`curate compare --for` finds a dataset with ages like these.",
    )
    def unusual_ages(self) -> Said:
        own, others = self.own, self.others
        if others and own.images >= FEWEST_IMAGES and all(own.age_distance(x) >= FAR_AGES for x in others):
            titles, ages = listed(x.title for x in others), listed(count(x.mean_age) for x in others)
            yield f"The patients' ages (mean {count(own.mean_age)}) are unlike those of {titles} ({ages})."

    @cached_property
    def _shares(self) -> dict[str, Share]:
        return {name: self.census.prevalence(name, self.census.everyone) for name in self.census.diseases}

    def _enrichment(self, whole: Profile) -> str:
        """The disease that a sample most overstates, if it surely does so `FOLD` times."""
        folds = {name: ratio(share.low, whole.prevalence(name)) for name, share in self._shares.items()}
        if not (enriched := [name for name in folds if folds[name] >= FOLD]):
            return ""
        name = max(enriched, key=folds.__getitem__)
        here, there = percent(self._shares[name].value), percent(whole.prevalence(name))
        return f" {self.title(name)} is on {here} here, {there} there."

    def _rows(self, others: list[Profile], findings: list[str]) -> list[Sequence[object]]:
        own, everyone = self.own, [self.own, *others]
        return [
            ["Images", *(each.images for each in everyone)],
            *(
                [self.title(name), *(percent(each.prevalence(name)) for each in everyone)]
                for name in findings
            ),
            ["Female", *(percent(each.female) for each in everyone)],
            ["Mean age", *(count(each.mean_age) for each in everyone)],
            ["Label distance", None, *(decimal(own.label_distance(each, findings)) for each in others)],
            ["Age distance", None, *(decimal(own.age_distance(each)) for each in others)],
        ]

    def _figure(self, profiles: list[Profile], shared: list[str]) -> str | None:
        if not (diseases := [name for name in shared if name in self.census.diseases]):
            return None
        series = {
            each.title: {self.title(name): each.prevalence(name) for name in diseases} for each in profiles
        }
        alt = f"Dot plot of each disease's prevalence in {listed(series)}. The table below has the figures."
        return self.figure(
            "prevalence", alt, partial(draw_prevalences, series), prevalences_height(series), NARROW
        )
