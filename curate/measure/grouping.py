"""The groups of a dataset's rows: the one source of the columns for `--by` and for slices."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from curate.errors import UsageError
from curate.evidence.shortcuts import SOURCES_TABLE, ShortcutsSummary
from curate.evidence.subgroups import BY_AGE, BY_SEX, BY_SEX_AND_AGE, Subgroup
from curate.groups import attribute_groups
from curate.schema import HIDDEN_SOURCE, Attribute, Schema
from curate.store import CuratedDataset
from curate.vocabulary import vocabulary, word_key
from curate.wording import listed

PRESENT, ABSENT = "present", "absent"
_ALWAYS = ("sex", "age", "age_group")
_STANDARD = (Attribute(name="view"), Attribute(name="label_source"))
_PREFIX = "group:"


def grouped_rows(dataset: CuratedDataset, *, estimates: bool = True) -> pd.DataFrame:
    """All of a dataset's rows, marked with their groups, which are thus the same in every split.

    Without `estimates`, the corpus's own labels stand in place of estimated ones, which never score a model.
    """
    rows = dataset.rows().drop(columns=["report", "labels"], errors="ignore")
    rows = rows if estimates else dataset.without_estimates(rows)
    attributes = [each for each in (*_STANDARD, *dataset.schema.attributes) if each.kind != "text"]
    groups = _devices(dataset, rows) | {each.name: attribute_groups(rows, each) for each in attributes}
    return with_groups(rows, hidden_sources(dataset, rows["image_id"]) | groups)


def hidden_sources(dataset: CuratedDataset, image_ids: pd.Series) -> dict[str, pd.Categorical]:
    """Each image's hidden source under its column's name, or nothing if the films were all made alike."""
    found = dataset.evidence(ShortcutsSummary)
    if found is None or found.out_of_date or not found.summary.sources:
        return {}
    names = found.table(SOURCES_TABLE).set_index("image_id")[HIDDEN_SOURCE].reindex(image_ids)
    return {HIDDEN_SOURCE: pd.Categorical(names, [each.name for each in found.summary.sources])}


def with_groups(rows: pd.DataFrame, groups: Mapping[str, pd.Categorical]) -> pd.DataFrame:
    return rows.assign(**{_PREFIX + name: column for name, column in groups.items()})


def groups_of(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that `grouped_rows` added, by name."""
    return {name.removeprefix(_PREFIX): rows[name] for name in rows.columns if name.startswith(_PREFIX)}


def as_presence(labels: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(np.select([labels == 1, labels == 0], [0, 1], -1), [PRESENT, ABSENT])


def _devices(dataset: CuratedDataset, rows: pd.DataFrame) -> dict[str, pd.Categorical]:
    """Tubes, lines and the like, which a corpus may label although the dataset has them as no finding."""
    marks = dataset.treatments(rows["image_id"])
    if (name := vocabulary().roles.devices) in rows:
        marks[name] = rows[name].to_numpy(float, na_value=np.nan)
    return {name: as_presence(each) for name, each in marks.items() if name not in dataset.schema.names}


def chosen_columns(
    by: str | Sequence[str] | None, datasets: Sequence[tuple[Schema, pd.DataFrame]]
) -> list[str]:
    """The columns that `--by` names, each of which the grouped rows of one of the datasets must have."""
    usable = {word_key(name): name for _, rows in datasets for name in groups_of(rows)}
    attributes = {word_key(each.name) for schema, _ in datasets for each in schema.attributes}
    words = [word.strip() for item in ([by] if isinstance(by, str) else by or ()) for word in item.split(",")]
    # A score over all hidden sources may be won by telling them apart, so each is always scored alone too.
    chosen = [HIDDEN_SOURCE] * (HIDDEN_SOURCE in usable.values())
    for word in filter(None, words):
        if word_key(word) in usable:
            chosen.append(usable[word_key(word)])
        elif word_key(word) not in map(word_key, _ALWAYS):
            is_text = word_key(word) in attributes
            cause = "is free text or could identify someone" if is_text else "is not a column of the dataset"
            raise UsageError(
                f"--by: {word!r} {cause}. Choose from {listed(usable.values())}, or add a column with "
                "`curate build --join TABLE`. Sex and age are always scored."
            )
    return list(dict.fromkeys(chosen))


def partitions(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[dict[Subgroup, np.ndarray]]:
    """Each way of dividing `rows`, as a mask for each subgroup: by sex, age and the columns in `by`."""
    for partition in (BY_SEX, BY_AGE, BY_SEX_AND_AGE):
        yield {subgroup: _members(rows, subgroup) for subgroup in partition}
    for name, groups in groups_of(rows).items():
        if name in by:
            yield {
                Subgroup(attribute=name, value=str(value)): (groups == value).to_numpy()
                for value in groups.cat.categories
            }


def _members(rows: pd.DataFrame, subgroup: Subgroup) -> np.ndarray:
    wanted = {"sex": subgroup.sex, "age_group": subgroup.age_group}
    return np.all([rows[column].isin([value]) for column, value in wanted.items() if value], axis=0)
