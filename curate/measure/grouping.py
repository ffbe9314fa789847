"""The subgroups of a test split: by sex and age always, and by the columns of `--by`."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from curate.errors import UsageError
from curate.evidence.subgroups import BY_AGE, BY_SEX, BY_SEX_AND_AGE, Subgroup
from curate.groups import attribute_groups
from curate.schema import Attribute, Schema
from curate.store import CuratedDataset
from curate.vocabulary import word_key
from curate.wording import listed

_ALWAYS = ("sex", "age", "age_group")
_STANDARD = (Attribute(name="view"), Attribute(name="label_source"))
_PREFIX = "group:"


def chosen_columns(by: str | Sequence[str] | None, schemas: Sequence[Schema]) -> list[str]:
    """The columns that `--by` names, each of which one of the datasets must have."""
    attributes = [*_STANDARD, *(attribute for schema in schemas for attribute in schema.attributes)]
    usable = {word_key(each.name): each.name for each in attributes if each.kind != "text"}
    words = [word.strip() for item in ([by] if isinstance(by, str) else by or ()) for word in item.split(",")]
    chosen = []
    for word in filter(None, words):
        if word_key(word) in usable:
            chosen.append(usable[word_key(word)])
        elif word_key(word) not in map(word_key, _ALWAYS):
            is_text = any(word_key(each.name) == word_key(word) for each in attributes)
            cause = "is free text or could identify someone" if is_text else "is not a column of the dataset"
            raise UsageError(
                f"--by: {word!r} {cause}. Choose from {listed(usable.values())}, or add a column with "
                "`curate build --join TABLE`. Sex and age are always scored."
            )
    return list(dict.fromkeys(chosen))


def grouped_rows(dataset: CuratedDataset, columns: Sequence[str]) -> pd.DataFrame:
    """All of a dataset's rows, marked with their groups, which are thus the same in every split."""
    rows = dataset.rows().drop(columns=["report", "labels"], errors="ignore")
    attributes = [each for each in (*_STANDARD, *dataset.schema.attributes) if each.name in columns]
    return rows.assign(**{_PREFIX + each.name: attribute_groups(rows, each) for each in attributes})


def partitions(rows: pd.DataFrame) -> Iterator[dict[Subgroup, np.ndarray]]:
    """Each way of dividing `rows`, as a mask for each subgroup."""
    for partition in (BY_SEX, BY_AGE, BY_SEX_AND_AGE):
        yield {subgroup: _members(rows, subgroup) for subgroup in partition}
    for column in rows.columns[rows.columns.str.startswith(_PREFIX)]:
        name, groups = column.removeprefix(_PREFIX), rows[column]
        yield {
            Subgroup(attribute=name, value=str(value)): (groups == value).to_numpy()
            for value in groups.cat.categories
        }


def _members(rows: pd.DataFrame, subgroup: Subgroup) -> np.ndarray:
    wanted = {"sex": subgroup.sex, "age_group": subgroup.age_group}
    return np.all([rows[column].isin([value]) for column, value in wanted.items() if value], axis=0)
