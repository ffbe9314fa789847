"""From what the page asks for to rows in order, with the counts beside every filter."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from curate.readings.finding_words import same_as
from curate.schema import IN_DATASET
from curate.stages.explore.catalogue import AUDIT, Catalogue
from curate.stages.explore.facets import UNKNOWN, Category, Tags
from curate.vocabulary import word_key

PAGE = 60
DOUBT, ERROR, COPIES, SHUFFLED = "doubt", "error:", "copies", "shuffled"
NO_STATUS = "none"
"""Stands in a link for no status ticked, since none named means those that the dataset holds."""
_MOST_VALUES = 300
_LARGEST_GROUP_KEPT_WHOLE = 12


class View(BaseModel):
    """What a link says. Without a `status` filter it shows the rows that the dataset holds.

    While `only` names the images to show, filters are set aside. `about` is the finding to rank by.
    """

    filters: dict[str, list[str]] = {}
    text: Annotated[str, Field(max_length=200)] = ""
    patient: str | None = None
    only: list[str] | None = None
    selected: list[str] = []
    """What the page has selected so far, sent only with Select all."""
    order: str = ""
    about: str = ""
    page: int = 1


@dataclass(frozen=True)
class Ranking:
    """Every row in order. For a model's order, `findings` has the one that puts each row where it is."""

    places: np.ndarray
    model: str | None = None
    findings: np.ndarray | None = None


class Search:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._text_mask = lru_cache(8)(self._rows_with_text)
        self._ranking = lru_cache(32)(self._rank)
        self.orders = {"": "Image ID", SHUFFLED: "Shuffled"}
        if AUDIT in catalogue.models:
            self.orders[DOUBT] = "The audit's doubt"
        for name in catalogue.models:
            self.orders[ERROR + name] = "Error of " + ("the audit's model" if name == AUDIT else name)
        if (catalogue.copy_groups >= 0).any():
            self.orders[COPIES] = "Copies side by side"
        for order in self.orders:  # With hundreds of findings, these would keep the first click waiting.
            self._ranking(order, ())

    def ranked_findings(self, view: View) -> tuple[str, ...]:
        """A model's order is by the finding that the view is about, or else those that it filters on."""
        names = self.catalogue.schema.names
        if view.about in names:
            return (view.about,)
        chosen = {name for key in ("finding", "without", "doubted") for name in view.filters.get(key, [])}
        return tuple(name for name in names if name in chosen)

    def findings_in_order(self, order: str, chosen: tuple[str, ...]) -> list[str]:
        """With none chosen, all count, except in doubt those on which the audit is weak."""
        probabilities = self.catalogue.models[_model_of(order)]
        names = [name for name in chosen or probabilities if name in probabilities]
        trusted = [name for name in names if name not in self.catalogue.weak]
        return trusted if order == DOUBT and trusted and not chosen else names

    def ranking(self, view: View) -> Ranking:
        order = view.order if view.order in self.orders else ""
        return self._ranking(order, self.ranked_findings(view) if order.startswith((DOUBT, ERROR)) else ())

    def is_grouped(self, view: View) -> bool:
        return view.order == COPIES and COPIES in self.orders and view.only is None

    def places(self, view: View) -> np.ndarray:
        """The rows of a view, in order. A copy comes with its fellows, even those that the filters drop."""
        if view.only is None:
            passing = reduce(np.logical_and, self._masks(view).values())
        else:
            passing = self.catalogue.mask_of(self.catalogue.places(view.only))
        if self.is_grouped(view):
            groups = self.catalogue.copy_groups
            passing = (groups >= 0) & np.isin(groups, groups[passing])
        ordered = self.ranking(view).places
        return ordered[passing[ordered]]

    def page(self, view: View, places: np.ndarray) -> tuple[np.ndarray, int, int]:
        """The rows of the page nearest to the one asked for, its number, and how many there are."""
        position = np.arange(len(places))
        if self.is_grouped(view):
            groups = self.catalogue.copy_groups[places]
            first = np.searchsorted(groups, groups)
            position = np.where(position - first < _LARGEST_GROUP_KEPT_WHOLE, first, position)
        pages = int(position[-1]) // PAGE + 1 if len(places) else 1
        number = min(max(view.page, 1), pages)
        return places[position // PAGE == number - 1], number, pages

    def facets(self, view: View) -> list[dict[str, Any]]:
        """Each value's count is of the rows that it would bring, with the other filters as they are."""
        masks, described = self._masks(view), []
        passing = reduce(np.logical_and, masks.values())
        for key, facet in self.catalogue.facets.items():
            among = passing
            if key in masks and not facet.narrows:
                among = reduce(np.logical_and, (mask for other, mask in masks.items() if other != key))
            values = _described(facet, facet.counts(among), self._filters(view).get(key, []))
            if facet is self.catalogue.doubted:
                for value in values:
                    value["title"] += " (audit weak)" * (value["value"] in self.catalogue.weak)
            described.append({"key": key, "title": facet.title, "values": values})
        return described

    def ignored(self, view: View) -> list[str]:
        """What a link asks for that this dataset does not have."""
        unknown = [key for key in view.filters if key not in self.catalogue.facets]
        unknown += [f"about={view.about}"] * (view.about not in ("", *self.catalogue.schema.names))
        return unknown + [f"order={view.order}"] * (view.order not in self.orders)

    def _filters(self, view: View) -> dict[str, list[str]]:
        default = {} if view.patient is not None else {"status": list(IN_DATASET)}
        return default | {key: values for key, values in view.filters.items() if values}

    def _masks(self, view: View) -> dict[str, np.ndarray]:
        catalogue = self.catalogue
        rest = self._text_mask(view.text.strip())
        if view.patient is not None:
            rest = rest & (catalogue.rows["patient_id"] == view.patient).to_numpy(bool)
        chosen = {key: values for key, values in self._filters(view).items() if key in catalogue.facets}
        return {"": rest} | {key: catalogue.facets[key].mask(values) for key, values in chosen.items()}

    def _rows_with_text(self, text: str) -> np.ndarray:
        rows, schema = self.catalogue.rows, self.catalogue.schema
        if not text:
            return np.ones(len(rows), bool)
        columns = ["image_id", "patient_id", "study_id", "source_path", "report", "detail"]
        columns += [attribute.name for attribute in schema.attributes if attribute.kind != "number"]
        found = [rows[name].str.contains(text, case=False, regex=False) for name in columns if name in rows]
        masks = [each.to_numpy(bool, na_value=False) for each in found]
        # Labels and image checks are found by the words that the page shows for them.
        meant = same_as(schema).get(word_key(text))
        for tags in (self.catalogue.present, self.catalogue.uncertain, self.catalogue.issues):
            named = [name for name in tags.values if text.casefold() in tags.name_of(name).casefold()]
            masks += [tags.mask([name]) for name in [*named, *([meant] if meant else [])]]
        return np.logical_or.reduce(masks)

    def _rank(self, order: str, chosen: tuple[str, ...]) -> Ranking:
        catalogue, size = self.catalogue, len(self.catalogue.rows)
        if order == SHUFFLED:
            return Ranking(np.random.default_rng(catalogue.dataset.settings.seed).permutation(size))
        if order == COPIES:
            return Ranking(np.argsort(catalogue.copy_groups, kind="stable"))
        if not order:
            return Ranking(np.arange(size))
        model = _model_of(order)
        probabilities = catalogue.models[model]
        worst, findings = np.full(size, -1, np.float32), np.full(size, -1, np.int32)
        for name in self.findings_in_order(order, chosen):
            if order == DOUBT:  # The labels that the audit flags come before all others.
                error = catalogue.doubts[name] + catalogue.doubted.mask([name])
            else:
                error = np.abs(probabilities[name] - catalogue.targets(name))
            worse = error > worst
            worst[worse], findings[worse] = error[worse], catalogue.schema.names.index(name)
        return Ranking(np.argsort(-worst, kind="stable"), model, findings)


def _model_of(order: str) -> str:
    return AUDIT if order == DOUBT else order.removeprefix(ERROR)


def _described(facet: Category | Tags, counts: np.ndarray, chosen: list[str]) -> list[dict[str, Any]]:
    values = facet.values
    shown: Iterable[int] = range(len(values))
    if isinstance(facet, Category) and len(values) > _MOST_VALUES:
        picked = [values.index(value) for value in chosen if value in values]
        shown = sorted({*np.argsort(-counts, kind="stable")[:_MOST_VALUES].tolist(), *picked})
    return [
        {
            "value": values[place],
            "title": "(unknown)" if values[place] == UNKNOWN else facet.name_of(values[place]),
            "count": int(counts[place]),
            "chosen": values[place] in chosen,
        }
        for place in shown
    ]
