"""How a warning is declared: one decorated method of a section, from which all else follows.

    @caution("When it is raised, for the docs.", "The remedy, with its `command`.", rules_out=(Use.TESTING,))
    def its_name(self) -> Said:
        if ...:
            yield "The figure, and what it means for the user."

The card's first screen, the verdicts and docs/reference/warnings.md all come from these declarations.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import partial
from typing import Any

from curate.stages.cards.markdown import first_sentence

Said = Iterator[str | tuple[str, Collection[str]]]
"""A test yields one or two plain sentences, once for all the findings that it applies to. If those are only
some of them, it names them too, for the verdicts, and may map each to a sentence of its own."""


class Severity(IntEnum):
    NOTE = 1  # Changes how a result should be read.
    CAUTION = 2  # Likely to distort a result unless the user allows for it.
    SERIOUS = 3  # Rules out a use that people would expect the dataset to have.


class Use(StrEnum):
    ANY = "any real study"
    TRAINING = "training"
    TESTING = "testing"
    ACCURACY = "claims of diagnostic accuracy"
    POOLING = "one score over all sources"
    UNTREATED = "claims about untreated patients"
    ELSEWHERE = "use elsewhere without a test there"
    PREVALENCE = "estimating prevalence or precision"


@dataclass(frozen=True)
class Rule:
    severity: Severity
    test: Callable[[Any], Said]
    raised_when: str
    remedy: str
    """One sentence that names, between backticks, the command or option that answers the warning."""
    rules_out: tuple[Use, ...] = ()
    casts_doubt: bool = False
    """Whether it speaks against training and testing, so that what it does not rule out is not shown."""

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")


def _declare(severity: Severity, raised_when: str, remedy: str, **effects: Any) -> Callable[[Any], Rule]:
    return lambda test: Rule(severity, test, raised_when, remedy, **effects)


note, caution, serious = (partial(_declare, severity) for severity in Severity)


@dataclass(frozen=True)
class Alert:
    rule: Rule
    section: str
    text: str
    about: Collection[str] | None = None

    def record(self) -> dict[str, str]:
        return {"severity": self.rule.severity.name.lower(), "text": self.text, "remedy": self.rule.remedy}

    def on(self, finding: str) -> str | None:
        """What it says of a finding, if it concerns that one."""
        if isinstance(self.about, Mapping):
            return self.about.get(finding)
        return first_sentence(self.text) if self.about is None or finding in self.about else None
