"""Labels that their own report contradicts."""

from collections.abc import Callable

from curate.evidence.reports import CheckedFinding, ReportsSummary, Tally
from curate.measure.agreement import wilson_interval
from curate.stages.cards.markdown import BLANK, count, counted, listed, percent
from curate.stages.cards.section import Section, caution
from curate.store import Evidence

NOTABLE_SHARE = 0.05
EXAMPLES_PER_KIND = 1
MOST_NAMED = 6
CONTRADICTED = caution(
    "reports-contradict",
    "Reports deny more than 5% of a finding's positive labels, beyond its 95% interval and, where a "
    "classifier read them, beyond that classifier's own error.",
    "Read those cases with `curate review serve`.",
    casts_doubt=True,
)
_SIDES = ("present", "absent")
_REASONS = {"blank": "blank", "cross_reference": "only pointing elsewhere", "not_english": "not in English"}


def gather(section: Section) -> dict[str, object] | None:
    if "report" not in section.rows or section.rows["report"].isna().all():
        return None
    evidence = section.evidence(
        ReportsSummary, "Labels against their reports", "curate reports check DATASET"
    )
    if evidence is None:
        return None
    summary, title = evidence.summary, section.schema.title
    leading = {name: found for name, found in summary.findings.items() if name in section.leading}
    others = {name: found for name, found in summary.findings.items() if name not in leading}
    share = summary.contradicted_images / max(summary.checked_images, 1)
    if summary.findings:
        _state_results(section, summary, share, leading | others)
    as_rows = _rules_rows if summary.method == "rules" else _classifier_rows
    quotable = section.shows_ids and section.sources.with_reports
    return {
        **summary.model_dump(),
        "share": share,
        "rows": as_rows(leading, title),
        "more_rows": as_rows(others, title),
        "more_findings": len(others),
        "beyond_error": [
            f"{title(name)} labelled {side}"
            for name, found in (leading | others).items()
            for side in _SIDES
            if found.held_out and _is_beyond_error(found, found.held_out, side)
        ],
        "set_aside": [f"{count(number)} {_REASONS[reason]}" for reason, number in summary.set_aside.items()],
        "examples": _examples(section, evidence) if quotable else [],
        "withheld": not quotable and summary.contradictions > 0,
    }


def _state_results(
    section: Section, summary: ReportsSummary, share: float, findings: dict[str, CheckedFinding]
) -> None:
    by_rules = summary.method == "rules"
    reader = "by rules" if by_rules else "by a classifier"
    section.fact("label quality", "Images whose report reads otherwise", f"{percent(share)}, {reader}")
    for name, found in findings.items():
        denied = f"{_share(found.denied, found.positives)}, {reader}"
        if (own := found.held_out) and own.positives:
            denied += f" that errs on {percent(own.denied / own.positives)}"
        section.fact("label quality", "Positives whose report reads otherwise", denied, finding=name)
    if shares := [
        f"{percent(found.denied / found.positives, 0)} of {section.schema.title(name)}"
        for name, found in findings.items()
        if _is_notable(found)
    ]:
        subject = "Their own reports deny" if by_rules else "A second report classifier disagrees with"
        rest = len(shares) - MOST_NAMED
        beyond = f", and over {NOTABLE_SHARE:.0%} for {counted(rest, 'more finding')}" if rest > 0 else ""
        section.warn(
            CONTRADICTED,
            f"{subject} {listed(shares[:MOST_NAMED])} labels{beyond}.",
            [name for name, found in findings.items() if _is_notable(found)],
        )


def _differing(tally: Tally, side: str) -> tuple[int, int]:
    """Of the labels that say present, or absent: how many were read otherwise, and how many there are."""
    if side == "present":
        return tally.denied, tally.positives
    return tally.missed, tally.checked - tally.positives


def _is_beyond_error(found: Tally, held_out: Tally, side: str) -> bool:
    own_error = wilson_interval(*_differing(held_out, side))[1]
    return bool(wilson_interval(*_differing(found, side))[0] > own_error)


def _is_notable(found: CheckedFinding) -> bool:
    if found.held_out and not _is_beyond_error(found, found.held_out, "present"):
        return False
    return bool(wilson_interval(*_differing(found, "present"))[0] > NOTABLE_SHARE)


def _share(part: int, whole: int, digits: int = 1) -> str:
    return f"{percent(part / whole, digits)} ({count(part)})" if whole else BLANK


def _cells(tally: Tally, side: str) -> list[object]:
    part, whole = _differing(tally, side)
    return [whole, _share(part, whole, 1 if side == "present" else 2)]


def _rules_rows(findings: dict[str, CheckedFinding], title: Callable[[str], str]) -> list[list[object]]:
    return [
        [
            title(name),
            *_cells(found, "present"),
            _share(found.unsupported or 0, found.positives),
            *_cells(found, "absent"),
        ]
        for name, found in findings.items()
    ]


def _classifier_rows(findings: dict[str, CheckedFinding], title: Callable[[str], str]) -> list[list[object]]:
    return [
        [title(name), side, *_cells(found, side), *_cells(found.held_out, side)]
        for side in _SIDES
        for name, found in findings.items()
        if found.held_out
    ]


def _examples(section: Section, evidence: Evidence[ReportsSummary]) -> list[list[str]]:
    cases = evidence.table("contradictions")
    cases = cases[(cases["sentence"] != "") & cases["finding"].isin(section.leading)]
    clearest = cases.groupby(["finding", "given"]).head(EXAMPLES_PER_KIND).sort_values(["finding", "given"])
    return [
        [
            case.image_id,
            section.schema.title(case.finding),
            "present" if case.given else "absent",
            case.sentence,
        ]
        for case in clearest.itertuples()
    ]
