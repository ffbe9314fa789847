"""Rewrite the table of warning rules in docs/cards.md from the code: `python -m cards.rules`."""

import re
from importlib import import_module
from pathlib import Path

from curate.stages.cards.document import CHAPTER_OF
from curate.stages.cards.markdown import code, table
from curate.stages.cards.section import Rule

PAGE = Path(__file__).parents[1] / "docs" / "cards.md"
_TABLE = re.compile(r"^\| Rule \| Severity .*\n(?:\|.*\n)*", re.MULTILINE)


def declared_rules() -> list[Rule]:
    modules = [import_module(f"curate.stages.cards.sections.{name}") for name in CHAPTER_OF]
    rules = {value for module in modules for value in vars(module).values() if isinstance(value, Rule)}
    return sorted(rules, key=lambda rule: (-rule.severity, rule.name))


def _effect(rule: Rule) -> str:
    return "; ".join([*rule.rules_out, *["the verdict fit"] * rule.casts_doubt])


def with_current_rules(page: str) -> str:
    rows = [
        [code(rule.name), rule.severity.name.capitalize(), rule.raised_when, _effect(rule)]
        for rule in declared_rules()
    ]
    text = table(["Rule", "Severity", "Raised when", "Rules out"], rows, text_columns=4, folded=False)
    return _TABLE.sub(lambda _: str(text).lstrip(), page)


if __name__ == "__main__":
    PAGE.write_text(with_current_rules(PAGE.read_text("utf-8")), "utf-8")
