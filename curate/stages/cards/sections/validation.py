"""The build's checks, and its counted warnings about the input."""

from curate.evidence.build import BuildSummary
from curate.stages.cards.section import Section, Use, serious

FAILED = serious(
    "validation-failed",
    "A validation rule did not pass.",
    "Run `curate build` again, then `curate validate`.",
    rules_out=(Use.ANY,),
)


def gather(section: Section) -> dict[str, object] | None:
    build = section.evidence(BuildSummary, "Validation", "curate build RECIPE --out DATASET")
    if build is None:
        return None
    checks = build.summary.validation
    failed = [check for check in checks if not check.passed]
    if failed:
        section.warn(FAILED, f"{len(failed)} of {len(checks)} validation rules failed.")
    return {
        "passed": len(checks) - len(failed),
        "checks": [[c.table, c.rule, "passed" if c.passed else "FAILED"] for c in checks],
        # A notice's examples are identifiers, so they stay off the card.
        "notices": [f"{notice.count:,} {notice.message}" for notice in build.summary.notices],
    }
