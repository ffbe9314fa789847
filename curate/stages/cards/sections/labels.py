"""Where the labels come from, and how the corpus's terms became the dataset's findings."""

from curate.evidence.build import BuildSummary
from curate.schema import UNCERTAIN
from curate.stages.cards.contrasts import FOLD, SURELY, Prevalences
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.rules import Said, Use, caution, serious
from curate.stages.cards.section import Section, Values

OFTEN_UNCERTAIN = 0.25
MOST_SOURCES = 4
# Corrected rows were chosen for being wrong, so their prevalence says nothing about a labeller.
_CORRECTED = ("reviewed", "simulated review")


class Labels(Section):
    def gather(self) -> Values:
        census, mapped = self.census, self.manifest.about.findings
        hedged = {name: census.where(name, UNCERTAIN) for name in census.findings}
        self.uncertain = {name: int(mask.sum()) for name, mask in hedged.items()}
        self.stated = {name: int(census.where(name, 1).sum()) for name in census.findings}
        if census.findings:
            share = census.any_of(hedged.values()).mean()
            self.fact(
                "label quality", "Images with an uncertain label", percent(share) if share else "None marked"
            )
        self.absent = [self.title(name) for name in self.schema.names if name not in census.findings]
        sources = census.commonest("label_source", MOST_SOURCES)
        labellers = {name: mask for name, mask in sources.items() if name not in _CORRECTED}
        self.by_labeller = Prevalences(self, labellers) if len(labellers) > 1 else None
        build = self.evidence(BuildSummary, "Corrections", "curate build RECIPE --out DATASET")
        self.corrections = build.summary.corrections if build and build.summary.corrections.applied else None
        mapping = {
            name: {"finding": self.title(name), "terms": mapped[name].terms, "reason": mapped[name].reason}
            for name in census.findings
            if name in mapped
        }
        shown, folded = self.shown_and_folded(mapping)
        return {
            "labeller": self.sources.labeller,
            "mapping": shown,
            "other_mapping": folded,
            "cautions": [
                each.caution for each in self.schema.findings if each.caution and each.name in mapping
            ],
            "absent": self.absent,
            "policy": self.settings.uncertain,
            "uncertain": any(self.uncertain.values()),
            "values": self._values(),
            "sources": self.by_labeller
            and {"names": list(labellers), "rows": self.by_labeller.rows(self.leading)},
            "corrections": self.corrections,
        }

    @caution(
        f"{OFTEN_UNCERTAIN:.0%} or more of a finding's positive or uncertain labels are uncertain.",
        "Compare with a build under another `--uncertain`.",
    )
    def uncertain_labels(self) -> Said:
        if often := [
            f"{self.title(name)} ({total:,} uncertain, {self.stated[name]:,} positive)"
            for name, total in self.uncertain.items()
            if total and total >= OFTEN_UNCERTAIN * (total + self.stated[name])
        ]:
            yield (
                f"Labels are often uncertain for {listed(often, 4)}. They count as {self.settings.uncertain} "
                "here, and another choice would change the results."
            )

    @caution(
        "No image has a label for one of the dataset's findings.",
        "Choose those that the corpus has with `--findings`.",
    )
    def not_labelled(self) -> Said:
        if self.absent:
            named = listed(self.absent, 6) if self.census.findings else "any of the findings"
            yield f"There are no labels for {named}. Their nulls are not negatives."

    @caution(
        f"A disease is at least {FOLD} times as common under one label source as under another, {SURELY}.",
        "`curate evaluate --by label_source` scores each separately.",
    )
    def labellers_differ(self) -> Said:
        if self.by_labeller and (gap := self.by_labeller.widest):
            yield (
                f"{self.title(gap.finding)} is on {percent(gap.high.value)} of the images labelled by "
                f"{gap.high_group} and {percent(gap.low.value)} of those by {gap.low_group}. Either the "
                "labellers or their patients differ."
            )

    @serious(
        "Labels were changed on the verdicts of simulated readers.",
        "`curate review apply --revert` restores the labels.",
        rules_out=(Use.ANY,),
    )
    def simulated_corrections(self) -> Said:
        if self.corrections and self.corrections.simulated:
            yield (
                f"Simulated readers, not people, changed {self.corrections.simulated:,} of the labels. "
                "Use this dataset only to try the tool."
            )

    def _values(self) -> list[list[object]]:
        """Counts of each value, or nothing where every label is a plain yes or no."""
        census, stated, uncertain = self.census, self.stated, self.uncertain
        unknown = {name: int(census.rows[name].isna().sum()) for name in census.findings}
        if not any(uncertain.values()) and not any(unknown.values()):
            return []
        return [
            [self.title(name), stated[name], uncertain[name], census.where(name, 0).sum(), unknown[name]]
            for name in sorted(census.findings, key=lambda name: name not in self.leading)
        ]
