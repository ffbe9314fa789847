"""What an audit measured."""

from typing import ClassVar, Literal

from curate.evidence.base import Record, Summary
from curate.evidence.expert_labels import Share

Trust = Literal["good", "fair", "weak", "not_audited"]
# With fewer, a fit is noise: one positive has been seen to flag a fifth of all rows.
FEWEST_OF_EACH = 10
TOO_RARE = f"needs {FEWEST_OF_EACH} positives and negatives"
_MOST_EXPLAINED = 6


class Ranking(Record):
    """The AUROC of doubt for a label that readers reject, with its 95% interval."""

    auroc: float
    low: float
    high: float


class AgainstReaders(Record):
    """The counts are of read films, each judged by a fit to other patients' readings."""

    read: int
    seen: int
    wrong: int
    wrong_if_estimated: int
    seen_and_labelled: int
    seen_and_estimated: int
    estimate_helps: bool
    doubtful_positive: Ranking | None
    possibly_missed: Ranking | None
    expected_wrong: float
    """Of the corpus's labels in the whole dataset, with a 95% interval."""
    expected_low: float
    expected_high: float


class AuditedFinding(Record):
    """The AUROC and the flags are None where the finding was not audited, and `reason` then says why."""

    positives: int
    negatives: int
    auroc: float | None = None
    auroc_low: float | None = None
    auroc_high: float | None = None
    flagged_positives: int | None = None
    flagged_negatives: int | None = None
    trust: Trust
    reason: str | None = None
    readers: AgainstReaders | None = None


class ImageChecks(Record):
    checked: int
    flagged: int
    issues: dict[str, int | None]
    """None for a check that had too few frontal images to learn from."""
    copies_across_patients: int
    copies_across_splits: int
    dropped_as_exact_copies: int = 0


class FlagCheck(Record):
    """How often a published panel contradicts one queue's labels."""

    finding: str
    direction: str
    flagged: Share
    unflagged: Share


class AuditSummary(Summary):
    stage: ClassVar[str] = "audit"

    rows: int
    findings: dict[str, AuditedFinding]
    images: ImageChecks | None = None
    expert_check: tuple[FlagCheck, ...] = ()
    warnings: tuple[str, ...] = ()
    saw_images: bool = True
    """If not, each finding's AUROC and trust are those of the other labels, and say nothing of the images."""
    films_read: int = 0
    films_read_by_panel: int = 0
    simulated_readings: bool = False

    def left_out(self) -> dict[str, list[str]]:
        """The findings that were not audited, by reason. Many that are too rare share one."""
        reasons = {name: each.reason or "" for name, each in self.findings.items() if each.auroc is None}
        rare = [name for name, reason in reasons.items() if reason.startswith(f"it {TOO_RARE}")]
        if len(rare) > _MOST_EXPLAINED:
            reasons |= dict.fromkeys(rare, f"each {TOO_RARE}")
        by_reason: dict[str, list[str]] = {}
        for name, reason in reasons.items():
            by_reason.setdefault(reason, []).append(name)
        return by_reason
