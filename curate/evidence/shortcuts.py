"""What can be told of a finding without a look at the chest, and the hidden sources of a dataset's films."""

from typing import ClassVar, Literal

from curate.evidence.base import Record, Summary
from curate.wording import counted

# The table that gives each `image_id` its hidden source.
SOURCES_TABLE = "sources"
Cue = Literal["file", "border", "name", "patient"]
CUE_WORDS: dict[Cue, str] = {
    "file": "how the file was made",
    "border": "the border",
    "name": "the form of the file's name",
    "patient": "age, sex and view",
}
# The lower 95% limit of the AUROC at which a cue gives a finding away. A border also shows build and posture,
# which go with disease, so it is allowed more. Age, sex and view are clinical, and have milder warnings.
TELLING: dict[Cue, float] = {"file": 0.65, "border": 0.72, "name": 0.65}


class PlainRule(Record):
    words: str
    """They read on from "the images have"."""
    positives_met: int
    positives: int
    negatives_met: int
    negatives: int


class Shortcut(Record):
    finding: str
    cue: Cue
    auroc: float
    """Out of fold, by patient."""
    low: float
    """The lower 95% limit, among films of one view where the views allow it."""
    rule: PlainRule | None = None
    """The simplest form of it, only where the cue gives the finding away."""

    def in_words(self, title: str) -> str:
        said = f"{CUE_WORDS[self.cue].capitalize()} gives {title} away (AUROC {self.auroc:.2f})"
        if (rule := self.rule) is None:
            return f"{said}."
        return (
            f"{said}: {rule.positives_met:,} of its {counted(rule.positives, 'image')} and "
            f"{rule.negatives_met:,} of the {counted(rule.negatives, 'other')} have {rule.words}."
        )


class HiddenSource(Record):
    name: str
    traits: list[str]


class ShortcutsSummary(Summary):
    stage: ClassVar[str] = "shortcuts"

    shortcuts: list[Shortcut]
    """A cue that is the same for every film has none, nor has a finding with too few patients."""
    sources: list[HiddenSource]
    """Empty unless there are two or more."""
    files_known: bool
    """Whether the ledger says how the files were made, which those of formats 1 and 2 do not."""

    @property
    def telling(self) -> list[Shortcut]:
        """By cue, the strongest first."""
        found = [each for each in self.shortcuts if each.rule]
        return sorted(found, key=lambda each: (list(TELLING).index(each.cue), -round(each.auroc, 2)))
