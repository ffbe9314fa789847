"""A dataset's schema, which says what its task is, and the splits and statuses that every dataset shares."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from curate.wording import agree

NO_FINDING = "no_finding"
UNCERTAIN = -1
# The `label_source` of a row that a model of the readers relabelled, and its corrections' `sample`.
ESTIMATED = "estimated"

SPLITS = ("train", "validation", "test")
VIEWS = ("PA", "AP", "LATERAL", "OTHER")
SEXES = ("F", "M")
AGE_GROUPS = ("<40", "40-64", ">=65")
OLDEST_AGE = 120

# Every dataset has these after `image`, with its findings between them; what else it knows follows.
LEADING_COLUMNS = ("image_id", "patient_id", "study_id", "view", "age", "age_group", "sex")
TRAILING_COLUMNS = ("labels", "label_source")
# `built_as` is the status before pruning and corrections, so that both can be undone without the corpus.
LEDGER_COLUMNS = ("split", "status", "built_as", "detail", "source_path", "source_sha256", "pixel_sha256")
# How each original file was made, and statistics of its picture's border.
MAKING = ("made_format", "made_bits", "made_colour", "made_compression", "made_device")
MADE_FACTS = (*MAKING, "made_width", "made_height", "made_border")
# What a ledger may also know of each file. No shard holds these, and a merge carries them over.
FILE_FACTS = ("burned_in", *MADE_FACTS)
EXTRA_COLUMNS = ("report", "manufacturer", "original_width", "original_height")
# Columns of curate's own, and the words that results use for every finding together.
RESERVED_NAMES = frozenset(
    {*LEADING_COLUMNS, *TRAILING_COLUMNS, *LEDGER_COLUMNS, *FILE_FACTS, *EXTRA_COLUMNS}
    | {"image", "excluded", "reader", "all", "macro", "images", "patients"}
)
LONGEST_NAME = 80
# The attribute that says which dataset a merged row came from.
SOURCE = "source"
# The grouping of films that were plainly made in different ways. It is evidence, and no column.
HIDDEN_SOURCE = "hidden_source"


def _is_a_column_name(name: str) -> str:
    if not name.replace("_", "").isalnum() or len(name) > LONGEST_NAME:
        raise ValueError(f"{name[:LONGEST_NAME]!r} should be up to {LONGEST_NAME} letters, digits and _")
    return name


ColumnName = Annotated[str, AfterValidator(_is_a_column_name)]


class Finding(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: ColumnName
    title: str
    disease: bool = True
    """False for the normal class, and for what may accompany it, such as a pacemaker."""
    meaning: str = ""
    """What a reader is asked to judge, where the title alone could mislead."""
    caution: str = ""
    """A sentence for the card."""


class Attribute(BaseModel):
    """A column about the patient or the examination, beyond view, age and sex."""

    model_config = ConfigDict(frozen=True)

    name: ColumnName
    kind: Literal["category", "number", "text"] = "category"
    """`text` is free text or could identify someone, so nothing is grouped by it and no card shows it."""

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")


class Schema(BaseModel):
    """Which findings a dataset has, in the order of its `labels`, and which attributes it carries."""

    model_config = ConfigDict(frozen=True)

    findings: tuple[Finding, ...]
    normal: str | None = None
    """The finding that means a normal image, if there is one. Any disease overrides it."""
    attributes: tuple[Attribute, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        columns = [*self.names, *(attribute.name for attribute in self.attributes)]
        if not self.names or len(set(columns)) < len(columns) or self.normal not in (None, *self.names):
            raise ValueError("needs at least one finding, distinct names, and a normal class among them")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(finding.name for finding in self.findings)

    @property
    def diseases(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.findings if each.disease and each.name != self.normal)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*LEADING_COLUMNS, *self.names, *TRAILING_COLUMNS)

    def title(self, name: str) -> str:
        """A finding's title. A word that names none of this schema's is returned as it is."""
        return next((finding.title for finding in self.findings if finding.name == name), name)

    def targets(self, rows: pd.DataFrame, uncertain: str) -> np.ndarray:
        """Return a rows-by-findings float array of 1, 0, and NaN where the corpus gives no label.

        Under the `drop` policy no uncertain row reaches a dataset; elsewhere such a label reads as NaN.
        """
        values = np.empty((len(rows), len(self.names)), order="F")
        for column, name in enumerate(self.names):
            positive, known = self.masks(rows, name, uncertain)
            values[:, column] = np.where(known, positive, np.nan)
        return values

    def masks(self, rows: pd.DataFrame, name: str, uncertain: str) -> tuple[np.ndarray, np.ndarray]:
        """One column of `targets`, as who is positive and whose label is known, in far less memory."""
        codes = rows[name].to_numpy("int8", na_value=_NULL)
        positive, known = codes == 1, codes != _NULL
        if uncertain == "drop":
            known &= codes != UNCERTAIN
        elif uncertain == "positive":
            positive |= codes == UNCERTAIN
        if name == self.normal:
            for disease in self.diseases:
                positive &= ~self.masks(rows, disease, uncertain)[0]
        return positive, known


_NULL = -128


class Status(StrEnum):
    """What became of a row of the source table. A dropped row gets the first reason that applies."""

    KEPT = "kept"
    BALANCED_OUT = "balanced_out"
    OTHER_VIEW = "other_view"
    EXCLUDED_BY_SOURCE = "excluded_by_source"
    FILTERED = "filtered"
    UNCERTAIN = "uncertain"
    NO_TARGET_FINDING = "no_target_finding"
    IMAGE_MISSING = "image_missing"
    IMAGE_UNREADABLE = "image_unreadable"
    DUPLICATE = "duplicate"
    PRUNED = "pruned"


IN_DATASET = (Status.KEPT.value, Status.BALANCED_OUT.value)


@dataclass(frozen=True)
class Notice:
    """A counted warning about the input.

    `message` reads on from the count, and gives both forms where they differ: `[row has|rows have]`. It may
    appear on a restricted corpus's card, so identifiers belong in `examples`, which does not.
    """

    code: str
    count: int
    message: str
    examples: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", agree(self.count, self.message))

    @classmethod
    def of(cls, code: str, cases: Collection[str], message: str) -> list[Self]:
        """A notice that counts `cases` and has the first few as its examples; none if there is no case."""
        return [cls(code, len(cases), message, tuple(islice(cases, 3)))] if len(cases) else []


def age_groups(ages: pd.Series) -> pd.Series:
    groups = pd.cut(ages.astype("float64"), [-np.inf, 40, 65, np.inf], right=False, labels=AGE_GROUPS)
    return groups.astype("str")
