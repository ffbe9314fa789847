"""The lists of the gate: which columns may leave, and which values and notices a card may show."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from curate.conditions import NULL, Condition
from curate.errors import UsageError
from curate.groups import commonest_first
from curate.privacy.pseudonyms import KINDS
from curate.schema import SOURCE, Attribute, Notice, Schema
from curate.vocabulary import column_name, did_you_mean, vocabulary
from curate.wording import listed

# HIPAA's Safe Harbor rule pools every age over 89.
OLDEST_SHOWN = 90
REPORT, MANUFACTURER = "report", "manufacturer"
# The words that curate and its built-in recipes have for a row's `label_source`. Any other is the user's.
LABEL_SOURCES = {"table", "none", "report-rules", "reviewed", "simulated review", "estimated"}
LABEL_SOURCES |= {"radiologists", "radiologists-consensus", "physicians", "text-mining", "chexbert"}
_PLAIN_COLUMNS = ("view", "sex", "age_group", "split", "original_width", "original_height")
# A card shows an attribute's values if its name has only these words, which are about no one person.
_IMPERSONAL = frozenset(
    f"{SOURCE} within {MANUFACTURER} scanner machine device detector vendor model modality portable "
    "site hospital centre center clinic institution ward unit department setting country region "
    "race ethnicity ethnic insurance language smoking smoker severity stage grade outcome "
    "primary type status group class category".split()
)
# Or if every value is one of these: a letter, a small number, or an answer.
_PLAIN_VALUE = (
    r"(?i)[a-z]|[+-]?\d{1,3}(?:[.,]\d{1,3})?|yes|no|true|false|none|other|unknown|present|absent|positive"
    r"|negative|low|medium|high|mild|moderate|severe|left|right|both|never|former|current|inpatient|outpatient"
)
# A build's notices whose messages are curate's words alone. Others quote a file, a column or a condition.
_PLAIN_NOTICES = (  # noqa: SIM905
    "no_patient_ids similar_patient_ids patients_across_sources repeated_row unknown_age impossible_age "
    "impossible_age_tag unknown_view unknown_sex unknown_label no_labels placeholder_label finding_lost "
    "finding_not_labelled finding_misspelt no_finding_overridden folder_missing image_missing "
    "image_unreadable image_unlisted image_ambiguous image_flat polarity_in_doubt duplicate "
    "duplicate_other_patient duplicate_other_labels archive_unopened"
).split()


def leaving_columns(
    stored: Sequence[str], schema: Schema, *, own: bool, keep: Sequence[str], reports: bool
) -> list[str]:
    """Those of the `stored` columns that leave, in their order."""
    kept = {_kept_column(name, stored, own=own, reports=reports) for name in keep if name != "split"}
    if own:
        usual = {*schema.columns, vocabulary().roles.devices, MANUFACTURER}
    else:
        usual = {*stored} - {REPORT, *(each.name for each in schema.attributes if each.kind == "text")}
    usual -= {name for name in stored if _quotes_reports(name) and name not in schema.names}
    return [name for name in stored if name in usual | kept or (reports and name == REPORT)]


def _kept_column(given: str, stored: Sequence[str], *, own: bool, reports: bool) -> str:
    name = given if given in stored else column_name(given)
    if name not in stored:
        raise UsageError(
            f"--keep names {given!r}, which is not a column of this dataset.{did_you_mean(name, stored)} "
            f"Its columns are {listed(stored, 30)}."
        )
    if own and name in KINDS:
        raise UsageError(f"{name} is always exported, as a pseudonym. Remove it from --keep.")
    if _quotes_reports(name) and not reports:
        raise UsageError(f"{name} holds report text. To export it, add --include-reports.")
    return name


def _quotes_reports(name: str) -> bool:
    return name == REPORT or name.endswith("_sentence")


def numbered_values(ledger: pd.DataFrame, schema: Schema) -> dict[str, dict[str, str]]:
    """For each category whose values a card may not show, what it calls them: `value 1` is the commonest."""
    numbered = {}
    for name in (each.name for each in schema.attributes if each.kind == "category"):
        values = commonest_first(ledger[name]).index
        is_plain = values.astype("str").str.fullmatch(_PLAIN_VALUE).all()
        if not is_plain and not set(name.split("_")) <= _IMPERSONAL:
            numbered[name] = {value: f"value {place}" for place, value in enumerate(values, 1)}
    return numbered


def may_show(condition: Condition, schema: Schema, attributes: Collection[Attribute] = ()) -> bool:
    """Whether a condition of `--where` is on a listed column, or on `attributes` whose values are shown."""
    if condition.column == "age":
        return all(value == NULL or _is_shown_age(value) for value in condition.values)
    # One number may be a person's own, where a range is not.
    kinds = ("category",) if condition.operator in ("=", "!=") else ("category", "number")
    shown = [each.name for each in attributes if each.kind in kinds]
    return condition.column in (*schema.names, vocabulary().roles.devices, *_PLAIN_COLUMNS, *shown)


def _is_shown_age(value: str) -> bool:
    return bool(pd.to_numeric(value, errors="coerce") <= OLDEST_SHOWN)


def without_values(notice: Notice) -> Notice:
    if notice.code in _PLAIN_NOTICES:
        return replace(notice, examples=())
    message = f"case[|s] of `{notice.code}`, in words that the build printed and this card leaves out."
    return Notice(notice.code, notice.count, message)
