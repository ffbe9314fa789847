"""The review page: one HTML file with its styles and scripts inside, the same served and in a pack."""

from collections.abc import Container, Mapping, Sequence

import pandas as pd

from curate.privacy.columns import OLDEST_SHOWN
from curate.readings.database import open_log
from curate.readings.finding_words import normal_name, offered_findings, signs_of
from curate.readings.records import LONGEST_NAME, LONGEST_NOTE, REVIEW_FORMAT, Case
from curate.stages.review.population import Population
from curate.vocabulary import vocabulary
from curate.web.page import render

_SCRIPTS = (
    "journal.js",
    "backends.js",
    "findings.js",
    "search.js",
    "panel.js",
    "correction.js",
    "keeper.js",
    "pace.js",
    "remarks.js",
    "reading.js",
    "shortcuts.js",
    "controls.js",
    "main.js",
)
# With more findings than keys, the page lets a reader search them.
_DIGIT_KEYS = 9
Json = Mapping[str, object]


def describe_cases(
    population: Population, cases: list[Case], with_reports: Container[str], *, leaves: bool = False
) -> list[Json]:
    """All that a reader is told before a verdict. It is the same whatever the reason a case was drawn."""
    rows = population.rows.loc[[case.image_id for case in cases], ["view", "sex", "age"]]
    if leaves:
        rows["age"] = rows["age"].clip(upper=OLDEST_SHOWN)
    with open_log(population.dataset) as log:
        stored = {case.key: case.labels for case in log.all(Case)}
    return [
        {
            "key": case.key,
            "labels": case.labels,
            **_listing(population, case, stored[case.key]),
            "hasReport": case.image_id in with_reports,
            "view": None if pd.isna(view) else view,
            "sex": None if pd.isna(sex) else sex,
            "age": None if pd.isna(age) else int(age),
        }
        for case, (view, sex, age) in zip(cases, rows.itertuples(index=False), strict=True)
    ]


def _listing(population: Population, case: Case, stored: dict[str, int]) -> Json:
    """Which labels to list, unless that is just those stored. The page then says what a verdict covers."""
    listed = population.listed(case.labels)
    return {} if listed == case.labels == stored else {"listed": list(listed)}


def render_page(
    population: Population,
    cases: Sequence[Json],
    *,
    reader: str | None,
    simulated: bool,
    pack: Json | None,
    name: str | None = None,
) -> str:
    """With `pack`, the page works offline, and the cases carry their own images and reports."""
    schema, positives = population.schema, population.labels.eq(1).sum()
    setup = {
        "format": REVIEW_FORMAT,
        "dataset": name or population.dataset.name,
        "synthetic": population.dataset.manifest.synthetic,
        "reader": reader,
        "simulated": simulated,
        "pack": pack,
        "findings": [
            {**finding.model_dump(exclude={"caution"}), "positives": int(positives[finding.name])}
            for finding in schema.findings
        ],
        "digits": _DIGIT_KEYS,
        "normal": normal_name(schema),
        "otherFindings": offered_findings(schema),
        "knownFindings": list(vocabulary().findings),
        "findingWords": signs_of(schema),
        "longestName": LONGEST_NAME,
        "cases": cases,
    }
    return render("review", _SCRIPTS, offline=bool(pack), setup=setup, longest_note=LONGEST_NOTE)
