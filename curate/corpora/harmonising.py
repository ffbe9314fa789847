"""From a reader's rows of source words to one row per image in curate's vocabulary."""

from dataclasses import dataclass, field

import pandas as pd

from curate.corpora import attributes, demographics, labels
from curate.corpora.identifiers import checked_ids, place, refuse_rows
from curate.corpora.joining import placed_at
from curate.corpora.notices import count_rows, count_words
from curate.corpora.recipe import Recipe
from curate.corpora.words import MISSING, SPLIT_WORDS, fold, fold_whole, map_distinct, meanings
from curate.errors import DataError
from curate.schema import Notice

# Before the name of a column that DICOM tags give, which stands only where no table does.
FROM_TAG = "tag:"


@dataclass
class SourceRows:
    """What a reader returns: the source's own words, all as text, under agreed column names.

    `rows` has `image_id`, `file` and `row`, and any of `patient_id`, `study_id`, `view`, `age`, `sex`,
    `label_source`, `reader`, `split`, `left_out` (why), the extras and `attributes.source_column(name)`.
    Labels come either in `labels`, whose cells `split_terms` takes apart, or in one
    `labels.label_column(term)` for each term.
    """

    rows: pd.DataFrame
    split_terms: labels.SplitTerms | None = None
    unlabelled: dict[str, str] = field(default_factory=dict)
    """Findings that the recipe maps but this release of the corpus does not label, each with the reason."""
    paths: dict[str, str] = field(default_factory=dict)
    """For a user's own data, the name or path that the source gives each image ID."""


def harmonise(recipe: Recipe, source: SourceRows) -> tuple[pd.DataFrame, pd.DataFrame, list[Notice]]:
    """Return the table, a row of `image_id` and `treatment` for each treatment shown, and the warnings."""
    rows = source.rows.reset_index(drop=True)
    table, notices = _identifiers(rows)
    for column, translate in demographics.TRANSLATORS.items():
        table[column] = translate(recipe, placed_at(rows, column), notices)
    findings, found = labels.translate(recipe, placed_at(rows, "labels"), source.split_terms)
    notices += found
    treatments = _pop_treatments(findings, table["image_id"])
    findings = findings.assign(**dict.fromkeys(source.unlabelled, labels.unknown(rows)))
    if "left_out" in rows and (left_out := rows["left_out"].notna()).any():
        findings = findings.assign(excluded=findings["excluded"] | left_out, detail=rows["left_out"])
        notices += count_words("left_out", rows, rows["left_out"].dropna(), "a file that was left out.")
    if "split" in rows:
        table["split"] = _official_splits(recipe, placed_at(rows, "split"))
    devices = [name for name in labels.devices_column() if name in findings and name not in recipe.findings]
    parts = [findings.drop(columns=devices), _extras(recipe, rows), findings[devices], attributes.cells(rows)]
    table = pd.concat([table, *parts], axis=1)

    if "reader" in rows:
        by_reader = table.assign(reader=rows["reader"])
        single = _without_repeats(recipe, by_reader, rows, ["image_id", "reader"], notices)
        table = labels.pool_readers(recipe, single.drop(columns="reader"))
        table = _without_repeats(recipe, table, rows, ["image_id"], notices=[])
    else:
        table = _without_repeats(recipe, table, rows, ["image_id"], notices)
    return table.sort_values("image_id", ignore_index=True), treatments, notices


def _pop_treatments(findings: pd.DataFrame, images: pd.Series) -> pd.DataFrame:
    parts = [pd.DataFrame(columns=["image_id", "treatment"], dtype="str")]
    for column in [name for name in findings if name.startswith(labels.TREATMENT)]:
        treated = images[findings.pop(column).eq(1).fillna(False)].drop_duplicates()
        parts.append(treated.to_frame().assign(treatment=column.removeprefix(labels.TREATMENT)))
    return pd.concat(parts).sort_values(["treatment", "image_id"], ignore_index=True)


def _official_splits(recipe: Recipe, rows: pd.DataFrame) -> pd.Series:
    words = meanings(SPLIT_WORDS, recipe.splits)
    rows = rows.assign(split=rows["split"].fillna(""))
    splits = map_distinct(rows["split"], lambda cell: words.get(fold(cell)), "str")
    for faulty, column, problem in (
        (rows["split"] == "", "image_id", "has no split. Give it one"),
        (True, "split", "is not train, validation or test. Add the word to the recipe's `splits`"),
    ):
        refuse_rows(rows, splits.isna() & faulty, column, f"{problem}, or build with --split hash.")
    return splits


def _identifiers(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    images = checked_ids(rows, "image_id")
    refuse_rows(rows, _is_missing(images), "image_id", "names no image. Fill the cell, or delete the row.")
    totals = images.str.lower().isin(["total", "totals", "grand total", "sum"])
    refuse_rows(rows, totals, "image_id", "is a row of totals, not an image. Delete the row.")
    table = pd.DataFrame({"image_id": images, "patient_id": images, "study_id": images})
    if "study_id" in rows:
        table["study_id"] = checked_ids(rows, "study_id").mask(_is_missing, images)
    if "patient_id" in rows:
        table["patient_id"] = checked_ids(rows, "patient_id")
        refuse_rows(
            rows,
            _is_missing(table["patient_id"]),
            "patient_id",
            "is not a patient ID. Without one, a patient's images could end up in two splits. Fill the "
            "cell, or delete the row.",
        )
        return table, _similar_patients(rows.assign(patient_id=table["patient_id"]))
    table["patient_id"] = table["study_id"]
    return table, [no_patient_ids(images, "study" if "study_id" in rows else "image")]


def each_its_own_patient(rows: pd.DataFrame, notices: list[Notice]) -> pd.DataFrame:
    """For a corpus whose DICOM files each have a made-up `PatientID`, which must not pass for a patient."""
    notices.append(no_patient_ids(rows["image_id"], "image"))
    return rows.assign(patient_id=rows["image_id"])


def no_patient_ids(images: pd.Series, unit: str) -> Notice:
    message = (
        f"[image has|images have] no patient ID, so each {unit} counts as one patient. Anyone imaged more "
        "than once may be in two splits."
    )
    return Notice("no_patient_ids", images.nunique(), message)


def _similar_patients(rows: pd.DataFrame) -> list[Notice]:
    patients = rows["patient_id"].drop_duplicates()
    alike = patients[patients.str.lower().str.lstrip("0").duplicated(keep=False)]
    return count_words(
        "similar_patient_ids",
        rows,
        rows["patient_id"][rows["patient_id"].isin(alike)],
        "a patient ID that differs from another only in case or leading zeros. They count as different "
        "patients; if they are one, spell the ID alike, or that patient may be in two splits.",
    )


def _is_missing(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.str.lower().isin(MISSING)


def _extras(recipe: Recipe, rows: pd.DataFrame) -> pd.DataFrame:
    extras = pd.DataFrame(index=rows.index)
    extras["label_source"] = rows.get("label_source", recipe.label_source if recipe.findings else "none")
    for column in ("report", "manufacturer"):
        if column in rows:
            text = rows[column]
            if text.str.contains("\r", regex=False).any():
                text = text.str.replace(r"\r\n?", "\n", regex=True)
            extras[column] = text.mask(_is_missing(text))
    for column in ("original_width", "original_height"):
        if column in rows:
            extras[column] = map_distinct(rows[column], _pixels, "Int32")
    return extras.join(rows[[name for name in rows if name.startswith(FROM_TAG)]])


def _pixels(cell: str) -> int | None:
    digits = fold_whole(cell)
    return int(digits) if digits.isdecimal() and len(digits) < 8 else None


def _without_repeats(
    recipe: Recipe, table: pd.DataFrame, rows: pd.DataFrame, key: list[str], notices: list[Notice]
) -> pd.DataFrame:
    """Keep one of several rows that agree; refuse rows that do not, since neither can be preferred."""
    repeated = table[table.duplicated(key, keep=False)]
    distinct = repeated.drop_duplicates()
    conflicting = distinct[distinct.duplicated(key, keep=False)]
    if not conflicting.empty:
        pair = conflicting.sort_values(key, kind="stable").head(2)
        differing = [column for column in pair if pair[column].nunique(dropna=False) > 1]
        what = "labels" if set(differing) & recipe.findings.keys() else "values"
        first, second = (place(rows.loc[index]) for index in pair.index)
        raise DataError(
            f"Image {pair['image_id'].iloc[0]!r} is listed twice with different {what} "
            f"({', '.join(differing)}): {first} and {second}. Delete the row that is wrong. "
            f"Images listed like this: {conflicting['image_id'].nunique():,}."
        )
    surplus = pd.Series(rows.index.isin(repeated.index.difference(distinct.index)))
    notices += count_rows("repeated_row", rows, surplus, "an image that an equal row lists. It counts once.")
    return table[~surplus[table.index]]
