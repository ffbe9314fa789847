"""A dataset as it may be shown to someone else."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

import pandas as pd

from curate.conditions import Condition
from curate.evidence.build import BuildSummary
from curate.groups import OTHER
from curate.privacy.columns import OLDEST_SHOWN, may_show, numbered_values, without_values
from curate.privacy.films import Films, Search
from curate.privacy.origin import is_own
from curate.store import CuratedDataset, Evidence, Shard
from curate.store.evidence import Filed
from curate.store.layout import Layout

UNTITLED = "Chest radiographs"


class Gated(CuratedDataset):
    """For reading only. Unless the data is `own`, it is the `stored` dataset as it is."""

    exported = False

    def __init__(self, dataset: CuratedDataset) -> None:
        vars(self).update(vars(dataset))
        self.stored, self.own = dataset, is_own(dataset)
        self.searches: dict[str, Search] = {}
        """By image, what an export's search for text found."""
        if self.own:
            self.settings = self.settings.model_copy(update={"join": ("TABLE",) * len(self.settings.join)})
            self.manifest = self.manifest.model_copy(update={"settings": self.settings, **self._naming()})

    def _naming(self) -> dict[str, object]:
        """A drafted recipe is named after the source's folder, which is a path."""
        if not self.layout.recipe.exists():
            return {}
        title = self.manifest.about.title
        recipe = {"name": "recipe", "title": UNTITLED if title == self.manifest.name else title}
        return {"name": "recipe", "recipe": self.manifest.recipe | recipe}

    @property
    def words(self) -> Layout:
        """Where the notes, templates and pictures lie that the user wrote for the card."""
        return self.layout

    @cached_property
    def films(self) -> Films:
        return Films(self.stored)

    @cached_property
    def numbered(self) -> dict[str, dict[str, str]]:
        """By attribute, what stands for each value that may not be shown."""
        if not self.own:
            return {}
        schema = self.stored.schema
        return numbered_values(self.stored.ledger([each.name for each in schema.attributes]), schema)

    def shown_value(self, attribute: str, value: str) -> str:
        if attribute not in self.numbered or value == OTHER:
            return value
        return self.numbered[attribute].get(value, "another value")

    @cached_property
    def conditions(self) -> dict[str, str]:
        """Each condition of `--where` as it may be shown, by its own text."""
        schema = self.stored.schema
        shown = [each for each in schema.attributes if each.name not in self.numbered]
        is_shareable = self.manifest.about.licence.shareable

        def as_shown(each: Condition) -> str:
            if self.own:
                return str(each) if may_show(each, schema, shown) else f"{each.column}{each.operator}…"
            return str(each) if is_shareable else each.without_identifiers(schema)

        return {str(each): as_shown(each) for each in self.stored.settings.conditions}

    def ledger(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self.shown(self.stored.ledger(columns))

    def rows(self, config: str = "unbalanced", columns: Sequence[str] | None = None) -> pd.DataFrame:
        return self.shown(self.stored.rows(config, columns))

    def shown(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Any table of the dataset's rows, with the ages and the attribute values that may be shown."""
        numbered = self.numbered.items()
        values = {name: rows[name].map(each).astype("str") for name, each in numbered if name in rows}
        if self.own and "age" in rows:
            values["age"] = rows["age"].clip(upper=OLDEST_SHOWN)
        return rows.assign(**values) if values else rows

    def images(
        self, image_ids: Collection[str] | None = None, shards: Sequence[Shard] | None = None
    ) -> Iterator[tuple[str, bytes]]:
        """The first time, searching a film of the user's own takes about a second."""
        if not self.own:
            return self.stored.images(image_ids, shards)
        if image_ids is None or shards is not None:
            image_ids = [image_id for image_id, _ in self.stored.images(image_ids, shards)]
        return self.films.passed(image_ids)

    def evidence(self, kind: type[Filed], run: str | None = None) -> Evidence[Filed] | None:
        found = self.stored.evidence(kind, run)
        if found is None or not self.own:
            return found
        summary: Any = found.summary
        if isinstance(summary, BuildSummary):
            summary = summary.model_copy(update={"notices": list(map(without_values, summary.notices))})
        elif self.numbered:
            summary = kind.model_validate(_reworded(summary.model_dump(), self.reword))
        return _GatedEvidence(**(vars(found) | {"summary": summary}), reword=self.reword)

    def reword(self, text: str) -> str:
        """Put numbers for the values in a subgroup's label (`ward=A`) or in its words (`ward A`)."""
        attribute, equals, value = text.partition("=")
        if equals and attribute in self.numbered:
            return f"{attribute}={self.shown_value(attribute, value)}"
        for attribute, values in self.numbered.items():
            for title in {(words := attribute.replace("_", " ")), words.capitalize()}:
                for value in sorted(values, key=len, reverse=True) if title in text else ():
                    text = text.replace(f"{title} {value}", f"{title} {values[value]}")
        return text


@dataclass(frozen=True)
class _GatedEvidence(Evidence[Filed], Generic[Filed]):
    reword: Callable[[str], str] = str

    def table(self, name: str) -> pd.DataFrame:
        table = super().table(name)
        if "subgroup" in table:
            labels = table["subgroup"].dropna().unique()
            table["subgroup"] = table["subgroup"].map({label: self.reword(label) for label in labels})
        return table


def _reworded(value: Any, reword: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _reworded(item, reword) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_reworded(item, reword) for item in value]
    return reword(value) if isinstance(value, str) else value


def gated(dataset: CuratedDataset) -> Gated:
    return dataset if isinstance(dataset, Gated) else Gated(dataset)
