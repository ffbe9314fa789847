"""Labels that their own report contradicts."""

from curate.evidence.reports import SET_ASIDE, CheckedFinding, ReportsSummary, Tally
from curate.measure.agreement import wilson_interval
from curate.stages.cards.markdown import BLANK, count, counted, listed, percent
from curate.stages.cards.rules import Said, caution
from curate.stages.cards.section import Section, Values
from curate.store import Evidence

NOTABLE_SHARE = 0.05
EXAMPLES_PER_KIND = 1
MOST_NAMED = 6
_SIDES = ("present", "absent")


class Reports(Section):
    def gather(self) -> Values | None:
        if "report" not in self.rows or self.rows["report"].isna().all():
            return None
        evidence = self.evidence(
            ReportsSummary, "Labels against their reports", "curate reports check DATASET"
        )
        if evidence is None:
            return None
        summary = evidence.summary
        self.by_rules = summary.method == "rules"
        leading, others = map(
            dict, self.shown_and_folded({each[0]: each for each in summary.findings.items()})
        )
        self.checked = leading | others
        share = summary.contradicted_images / max(summary.checked_images, 1)
        if summary.findings:
            self._offer_facts(share)
        quotable = self.shows_ids and self.sources.with_reports
        return {
            **summary.model_dump(),
            "share": share,
            "rows": self._rows(leading),
            "more_rows": self._rows(others),
            "more_findings": len(others),
            "beyond_error": [
                f"{self.title(name)} labelled {side}"
                for name, found in self.checked.items()
                for side in _SIDES
                if is_beyond_error(found, side)
            ],
            "set_aside": [f"{count(total)} {SET_ASIDE[why]}" for why, total in summary.set_aside.items()],
            "examples": self._examples(evidence) if quotable else [],
            "withheld": not quotable and summary.contradictions > 0,
        }

    @caution(
        f"Reports deny more than {NOTABLE_SHARE:.0%} of a finding's positive labels, beyond its 95% interval "
        "and, where a classifier read them, beyond that classifier's own error.",
        "Read those cases with `curate review serve`.",
        casts_doubt=True,
    )
    def reports_contradict(self) -> Said:
        if denied := {
            name: each.denied / each.positives for name, each in self.checked.items() if is_notable(each)
        }:
            shares = [f"{percent(share, 0)} of {self.title(name)}" for name, share in denied.items()]
            subject = (
                "Their own reports deny" if self.by_rules else "A second report classifier disagrees with"
            )
            rest = len(shares) - MOST_NAMED
            beyond = f", and over {NOTABLE_SHARE:.0%} for {counted(rest, 'more finding')}" if rest > 0 else ""
            yield f"{subject} {listed(shares[:MOST_NAMED])} labels{beyond}.", list(denied)

    def _offer_facts(self, share: float) -> None:
        reader = "by rules" if self.by_rules else "by a classifier"
        self.fact("label quality", "Images whose report reads otherwise", f"{percent(share)}, {reader}")
        for name, found in self.checked.items():
            denied = f"{_share(found.denied, found.positives)}, {reader}"
            if (own := found.held_out) and own.positives:
                denied += f" that errs on {percent(own.denied / own.positives)}"
            self.fact("label quality", "Positives whose report reads otherwise", denied, finding=name)

    def _rows(self, findings: dict[str, CheckedFinding]) -> list[list[object]]:
        if self.by_rules:
            silent = {
                name: _share(found.unsupported or 0, found.positives) for name, found in findings.items()
            }
            return [
                [self.title(name), *_cells(found, "present"), silent[name], *_cells(found, "absent")]
                for name, found in findings.items()
            ]
        return [
            [self.title(name), side, *_cells(found, side), *_cells(found.held_out, side)]
            for side in _SIDES
            for name, found in findings.items()
            if found.held_out
        ]

    def _examples(self, evidence: Evidence[ReportsSummary]) -> list[list[str]]:
        cases, kinds = evidence.table("contradictions"), ["finding", "given"]
        cases = cases[(cases["sentence"] != "") & cases["finding"].isin(self.leading)]
        return [
            [case.image_id, self.title(case.finding), "present" if case.given else "absent", case.sentence]
            for case in cases.groupby(kinds).head(EXAMPLES_PER_KIND).sort_values(kinds).itertuples()
        ]


def is_beyond_error(found: CheckedFinding, side: str) -> bool:
    """Whether a classifier disagrees with these labels more often than it errs on the physicians'."""
    own_error = wilson_interval(*_differing(found.held_out, side))[1] if found.held_out else 1
    return bool(wilson_interval(*_differing(found, side))[0] > own_error)


def is_notable(found: CheckedFinding) -> bool:
    if found.held_out and not is_beyond_error(found, "present"):
        return False
    return bool(wilson_interval(*_differing(found, "present"))[0] > NOTABLE_SHARE)


def _differing(tally: Tally, side: str) -> tuple[int, int]:
    """Of the labels that say present, or absent: how many were read otherwise, and how many there are."""
    if side == "present":
        return tally.denied, tally.positives
    return tally.missed, tally.checked - tally.positives


def _share(part: int, whole: int, digits: int = 1) -> str:
    return f"{percent(part / whole, digits)} ({count(part)})" if whole else BLANK


def _cells(tally: Tally, side: str) -> list[object]:
    part, whole = _differing(tally, side)
    return [whole, _share(part, whole, 1 if side == "present" else 2)]
