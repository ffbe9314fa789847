"""Rewrite the manual's tables that follow from the code's entries: `python -m tests.docs.tables`."""

import re

from curate.checks.entries import IMAGE_CHECKS
from curate.corpora.recipe_files import load_recipe, recipe_names
from curate.measure.metrics import REPORTED
from tests.docs.pages import PAGES

MARKED = re.compile(r"(<!-- generated: (\w+) -->\n)(?:\n(?:\|.*\n)+)?")


def checks():
    yield "Issue", "Meaning", "Pruned"
    for check in IMAGE_CHECKS:
        yield f"`{check.name}`", check.title, "yes" if check.pruned else "no"


def metrics():
    yield "Metrics", "Interval"
    by_interval = {}
    for metric in REPORTED.values():
        by_interval.setdefault(metric.interval or "none", []).append(f"{metric.title} (`{metric.name}`)")
    for interval, names in by_interval.items():
        yield ", ".join(names), interval


def recipes():
    yield "Recipe", "Licence", "Shareable"
    for name in recipe_names():
        licence = load_recipe(name).licence
        yield f"`{name}`", licence.name, "yes" if licence.shareable else "no"


def table(name):
    header, *rows = {"checks": checks, "metrics": metrics, "recipes": recipes}[name]()
    body = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"| {' | '.join(header)} |\n{'|---' * len(header)}|\n{body}"


def with_current_tables(text):
    return MARKED.sub(lambda found: f"{found[1]}\n{table(found[2])}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_current_tables(page.read_text("utf-8")), "utf-8")
