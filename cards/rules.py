"""Rewrite the tables in docs/reference/warnings.md from the code: `python -m cards.rules`."""

from itertools import groupby
from pathlib import Path

from curate.stages.cards.document import CHAPTER_OF, section_class
from curate.stages.cards.rules import Rule

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "warnings.md"
_HEADER = "| Warning | Raised when |\n|---|---|\n"


def declared_rules() -> list[Rule]:
    rules = [rule for name in CHAPTER_OF for rule in section_class(name).rules()]
    return sorted(rules, key=lambda rule: (-rule.severity, rule.name))


def _row(rule: Rule) -> str:
    ruled_out = "; ".join([*rule.rules_out, *["`fit`"] * rule.casts_doubt])
    return f"| `{rule.name}` | {rule.raised_when}{ruled_out and f' **Rules out** {ruled_out}.'} |\n"


def with_current_rules(page: str) -> str:
    """The page's introduction, followed by a table for each severity."""
    tables = [
        f"\n## {severity.name.capitalize()}\n\n{_HEADER}{''.join(map(_row, rules))}"
        for severity, rules in groupby(declared_rules(), lambda rule: rule.severity)
    ]
    return page.partition("\n## ")[0] + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(with_current_rules(PAGE.read_text("utf-8")), "utf-8")
