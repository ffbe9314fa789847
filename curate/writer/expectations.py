"""The rules that a harmonised table and a finished dataset must meet, run by Great Expectations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from curate import sidecar
from curate.cohort.filters import meets
from curate.cohort.rules import Cohort, any_is
from curate.cohort.splits import hash_splits
from curate.errors import DataError
from curate.evidence.build import Check
from curate.schema import AGE_GROUPS, OLDEST_AGE, SEXES, SPLITS, UNCERTAIN, VIEWS, Schema, age_groups
from curate.writer.fingerprint import as_text
from curate.writer.validator import validate

_EXAMPLES = 3
_LABEL_CODES = (1, 0, UNCERTAIN)
# Beyond this one rule covers them all, since each costs Great Expectations a twentieth of a second.
_MOST_FINDINGS_WITH_A_RULE = 15
# Called for the checks, which until then may run beside other work.
Pending = Callable[[], list[Check]]


@dataclass(frozen=True)
class Rule:
    """An expectation on one column of values, which may be derived from several of the table's."""

    name: str
    values: pd.Series
    expectation: str
    arguments: Mapping[str, object]
    shown: tuple[str, ...]


def check_harmonised(table: pd.DataFrame, schema: Schema) -> Pending:
    return _run("harmonised", table, _shared_rules(table, schema))


def check_result(rows: pd.DataFrame, cohort: Cohort) -> Pending:
    settings = cohort.settings
    labels, own_labels = _as_text(rows["labels"]), _as_text(cohort.labels(rows))
    groups, own_groups = rows["age_group"].fillna(""), age_groups(rows["age"]).fillna("")
    rules = [
        *_shared_rules(rows, cohort.schema, views=settings.views),
        _among(rows, "split", SPLITS),
        _among(rows, "age_group", AGE_GROUPS),
        _holds("age_group follows from age", groups == own_groups, "age", "age_group"),
        *_split_rules(rows, cohort),
        _holds("labels lists the positive findings", labels == own_labels, "labels"),
        *_filter_rules(rows, cohort),
    ]
    if not settings.labels_only:
        rules.append(Rule("no picture appears twice", rows["pixel_sha256"], "ToBeUnique", {}, ("split",)))
    return _run("result", rows, rules)


def _split_rules(rows: pd.DataFrame, cohort: Cohort) -> list[Rule]:
    """An official split is kept as published, even where it shares patients. The card then warns."""
    settings = cohort.settings
    if settings.split != "hash":
        return []
    splits_of_patient = rows.groupby("patient_id", dropna=False)["split"].transform("nunique")
    own = hash_splits(rows["patient_id"].fillna(""), settings.seed, settings.fractions)
    return [
        _holds("no patient is in two splits", splits_of_patient == 1, "patient_id", "split"),
        _holds("split follows from the seed and the patient", rows["split"] == own, "patient_id", "split"),
    ]


def _filter_rules(rows: pd.DataFrame, cohort: Cohort) -> list[Rule]:
    # Filters judge the corpus's own labels, which a review may since have corrected.
    correctable = (*cohort.schema.names, "label_source")
    conditions = [
        each for each in cohort.settings.conditions if each.column in rows and each.column not in correctable
    ]
    rules = []
    if conditions:
        met = pd.concat([meets(rows, each).fillna(False) for each in conditions], axis=1).all(axis=1)
        rules.append(_holds("every row meets --where", met, *(each.column for each in conditions)))
    if cohort.settings.one_per_patient:
        rules.append(
            Rule("each patient has one image", rows["patient_id"], "ToBeUnique", {}, ("patient_id",))
        )
    return rules


def require_passed(checks: list[Check], origin: str, remedy: str) -> None:
    lines = []
    for check in checks:
        if not check.passed:
            lines.append(f'  "{check.rule}" fails for {check.failing:,} of {check.rows:,}:')
            lines += [f"    {example}" for example in check.examples]
    if lines:
        raise DataError("\n".join([f"Validation of {origin} failed.", *lines, remedy]))


def _shared_rules(table: pd.DataFrame, schema: Schema, views: tuple[str, ...] = VIEWS) -> list[Rule]:
    ages = {"min_value": 0, "max_value": OLDEST_AGE}
    return [
        *(
            Rule(f"{column} is never empty", table[column].replace("", None), "ToNotBeNull", {}, (column,))
            for column in ("image_id", "patient_id", "study_id")
        ),
        Rule("image_id is unique", table["image_id"], "ToBeUnique", {}, ("patient_id",)),
        _among(table, "view", views),
        _among(table, "sex", SEXES),
        Rule(f"age is from 0 to {OLDEST_AGE}", table["age"].astype("float64"), "ToBeBetween", ages, ("age",)),
        *_finding_rules(table, schema),
    ]


def _finding_rules(table: pd.DataFrame, schema: Schema) -> list[Rule]:
    few = len(schema.names) <= _MOST_FINDINGS_WITH_A_RULE
    if few:
        rules = [_among(table, name, _LABEL_CODES) for name in schema.names]
    else:
        valid = np.ones(len(table), bool)
        for name in schema.names:
            valid &= np.abs(table[name].to_numpy("int16", na_value=0)) <= 1
        rules = [_holds("every finding is one of 1, 0, -1", pd.Series(valid, index=table.index))]
    if schema.normal:
        contradicted = any_is(table, (schema.normal,), 1) & any_is(table, schema.diseases, 1)
        name = f"{schema.title(schema.normal)} excludes every disease"
        rules.append(
            _holds(name, pd.Series(~contradicted, index=table.index), *(schema.names if few else ()))
        )
    return rules


def _as_text(labels: pd.Series) -> pd.Series:
    return pd.Series(as_text(pa.array(labels)), index=labels.index, dtype="str")


def _among(table: pd.DataFrame, column: str, permitted: tuple[object, ...]) -> Rule:
    name = f"{column} is one of {', '.join(map(str, permitted))}"
    return Rule(name, table[column], "ToBeInSet", {"value_set": list(permitted)}, (column,))


def _holds(name: str, truth: pd.Series, *shown: str) -> Rule:
    return Rule(name, truth.fillna(False).astype(bool), "ToBeInSet", {"value_set": [True]}, shown)


def _run(table_name: str, table: pd.DataFrame, rules: list[Rule]) -> Pending:
    # A column per rule, named after it, so that each result finds its way back.
    frame = pd.DataFrame({rule.name: _compact(rule) for rule in rules})
    outcomes = sidecar.begin(
        validate, frame, {rule.name: (rule.expectation, rule.arguments) for rule in rules}
    )
    return lambda: [_check(table_name, table, rule, outcomes()[rule.name]) for rule in rules]


def _compact(rule: Rule) -> pd.Series:
    """Great Expectations hashes and copies every column for every rule, which is slow for text."""
    values = rule.values.reset_index(drop=True)
    if not isinstance(values.dtype, pd.StringDtype):
        return values
    if rule.expectation == "ToBeInSet":
        return values.astype("category")
    # Equal texts get equal numbers, and none gets none.
    return pd.Series(pd.factorize(values)[0], dtype="float64").replace(-1, np.nan)


def _check(table_name: str, table: pd.DataFrame, rule: Rule, failure: tuple[int, list[int]] | None) -> Check:
    if failure is None:
        return Check(table_name, rule.name, True, len(table), 0, ())
    failing, positions = failure
    columns = list(dict.fromkeys(["image_id", *rule.shown]))
    examples = tuple(
        ", ".join(f"{column}={value}" for column, value in row.items())
        for row in table[columns].iloc[positions[:_EXAMPLES]].to_dict("records")
    )
    return Check(table_name, rule.name, False, len(table), failing, examples)
