"""What the page must say about a view, where the images alone would mislead."""

from collections.abc import Iterator
from typing import Any

from curate.stages.explore.catalogue import AUDIT
from curate.stages.explore.searching import DOUBT, ERROR, NO_STATUS, Search, View
from curate.vocabulary import did_you_mean
from curate.wording import listed

_MOST_NAMED = 5


def problems(search: Search, view: View) -> Iterator[str]:
    """Parts of a link that name nothing in this dataset."""
    catalogue = search.catalogue
    if ignored := search.ignored(view):
        yield f"This dataset has no {', '.join(ignored)}, so that part of the link is ignored."
    for key, values in view.filters.items():
        if facet := catalogue.facets.get(key):
            for value in values:
                if value not in facet.values and (key, value) != ("status", NO_STATUS):
                    yield (
                        f"No image of this dataset has the value “{value[:80]}” under {facet.title}."
                        + did_you_mean(value, facet.values)
                    )
    if view.patient is not None and not (catalogue.rows["patient_id"] == view.patient).any():
        yield f"This dataset has no patient “{view.patient[:80]}”."


def notices(search: Search, view: View) -> Iterator[dict[str, Any]]:
    """Each has a `text`, and may offer a `remedy` with the `changes` that it makes to the link."""
    catalogue, model = search.catalogue, search.ranking(view).model
    chosen, title = search.ranked_findings(view), catalogue.present.name_of
    if model:
        name = "The audit" if model == AUDIT else model
        if lacking := [title(each) for each in chosen if each not in catalogue.models[model]]:
            rest = (
                "the images are in order of ID"
                if len(lacking) == len(chosen)
                else "the order leaves that out"
            )
            yield {"text": f"{name} gives no probability for {listed(lacking, _MOST_NAMED)}, so {rest}."}
    if view.order.startswith(ERROR) and model and view.only is None:
        for key, hidden in (("finding", "false alarms"), ("without", "missed cases")):
            for finding in set(view.filters.get(key, [])) & set(chosen) & set(catalogue.models[model]):
                yield {
                    "text": f"The filter on {title(finding)} hides the model's {hidden}.",
                    "remedy": "Show its errors in both directions",
                    "changes": {
                        "about": finding,
                        key: [each for each in view.filters[key] if each != finding],
                    },
                }
    doubted = set(view.filters.get("doubted", []))
    if view.order == DOUBT and model:
        doubted |= set(search.findings_in_order(DOUBT, chosen))
    if weak := [title(name) for name in sorted(doubted & catalogue.weak)]:
        yield {"text": f"The audit is weak on {listed(weak, _MOST_NAMED)}, so its doubts there say little."}
