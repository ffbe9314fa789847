"""The build's checks, and its counted warnings about the input."""

from curate.evidence.build import BuildSummary
from curate.stages.cards.rules import Said, Use, serious
from curate.stages.cards.section import Section, Values


class Validation(Section):
    def gather(self) -> Values | None:
        build = self.evidence(BuildSummary, "Validation", "curate build RECIPE --out DATASET")
        if build is None:
            return None
        self.checks = build.summary.validation
        return {
            "passed": sum(check.passed for check in self.checks),
            "checks": [[c.table, c.rule, "passed" if c.passed else "FAILED"] for c in self.checks],
            # A notice's examples are identifiers, so they stay off the card.
            "notices": [f"{notice.count:,} {notice.message}" for notice in build.summary.notices],
        }

    @serious(
        "A validation rule did not pass.",
        "Run `curate build` again, then `curate validate`.",
        rules_out=(Use.ANY,),
    )
    def validation_failed(self) -> Said:
        if failed := sum(not check.passed for check in self.checks):
            yield f"{failed} of {len(self.checks)} validation rules failed."
