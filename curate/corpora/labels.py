"""The source's labels, as a list of terms or as a column for each, turned into the recipe's findings."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from curate.corpora.notices import count_rows, count_words
from curate.corpora.recipe import Recipe
from curate.corpora.words import MISSING, VALUE_WORDS, fold, fold_term, map_distinct, meanings
from curate.schema import UNCERTAIN, Notice
from curate.vocabulary import describe, treatment_of, vocabulary

SplitTerms = Callable[[str], Iterable[str]]
_Terms = dict[str, list[str]]
_Translated = tuple[pd.DataFrame, list[Notice]]
_CODES = {"positive": 1, "negative": 0, "uncertain": UNCERTAIN, "unknown": None}
_UNKNOWN = -128
# Columns that the labeller of reports writes beside its findings.
SET_ASIDE, TRIAGE = "set_aside", "triage"
# Before the name of a treatment, which a corpus may label although the dataset has it as no finding.
TREATMENT = "treatment:"


def label_column(term: str) -> str:
    """The name under which a reader hands over the source's column for `term`."""
    return f"label:{term}"


def label_columns(terms: Iterable[str]) -> dict[str, str]:
    return {label_column(term): term for term in terms}


def devices_column() -> dict[str, str]:
    """CheXpert's column of tubes and lines, which a dataset carries even where it is not a finding."""
    name = vocabulary().roles.devices
    return {name: describe(name).title}


def unknown(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(pd.NA, index=rows.index, dtype="Int8")


def translate(recipe: Recipe, rows: pd.DataFrame, split: SplitTerms | None) -> _Translated:
    """A column for each finding and each treatment that the recipe has a term for, and `excluded`.

    Without `split`, the rows have a column for each term.
    """
    wanted = {name: recipe.terms_of(name) for name in recipe.findings}
    for term in (*recipe.finding_terms, *recipe.other_terms, *recipe.neutral_terms):
        if treatment := treatment_of(term):
            wanted.setdefault(TREATMENT + treatment, []).append(term)
    return _from_lists(recipe, rows, wanted, split) if split else _from_columns(recipe, rows, wanted)


def _from_lists(recipe: Recipe, rows: pd.DataFrame, wanted: _Terms, split: SplitTerms) -> _Translated:
    """Map `rows["labels"]`. An unknown term might be any finding, so it leaves the others null, not 0."""
    names = list(wanted)
    findings_of: defaultdict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        for term in _folded(wanted[name]):
            findings_of[term].append(position)
    opened_by = [
        (n, _folded(each.unknown_if)) for n, each in enumerate(recipe.findings.values()) if each.unknown_if
    ]
    normal, excluding = _folded(recipe.terms_of(recipe.normal)), _folded(recipe.exclude_terms)
    abnormal = _folded([*recipe.disease_terms, *recipe.other_terms]) | excluding
    neutral = _folded(recipe.neutral_terms) | (findings_of.keys() - abnormal - normal)
    silent = neutral | _folded(recipe.unlabelled_terms)
    known = normal | abnormal | silent
    blanks = (MISSING - known) | {""}
    normal_position = names.index(recipe.normal) if recipe.normal else None

    codes, cells = pd.factorize(rows["labels"].fillna(""))
    values = np.zeros((len(cells), len(names)), np.int8)
    excluded, unlabelled = np.zeros((2, len(cells)), bool)
    strangers = np.empty(len(cells), dtype=object)
    for position, cell in enumerate(cells.tolist()):
        terms = _folded(split(cell)) - blanks or (normal & {""})
        strangers[position] = sorted(terms - known) or None
        excluded[position], unlabelled[position] = bool(terms & excluding), terms <= silent
        if unlabelled[position] or strangers[position]:
            values[position] = _UNKNOWN
        if opened := [finding for finding, words in opened_by if terms & words]:
            values[position, opened] = _UNKNOWN
        for term in terms - normal:
            for finding in findings_of.get(term, ()):
                values[position, finding] = 1
        if normal_position is not None and terms & abnormal:
            values[position, normal_position] = 0
        elif normal_position is not None and not unlabelled[position] and terms - neutral <= normal:
            values[position, normal_position] = 1
    by_row = {name: column[codes] for name, column in zip(names, values.T, strict=True)}
    columns = {name: pd.arrays.IntegerArray(each, each == _UNKNOWN) for name, each in by_row.items()}
    labels = pd.DataFrame(columns | {"excluded": excluded[codes]}, index=rows.index)
    notices = count_words(
        "unknown_label",
        rows,
        pd.Series(strangers[codes], index=rows.index).dropna().explode(),
        "a label word that the recipe does not list. It could mean any finding, so the findings that such a "
        "row does not name are unknown, not negative. Add the word to `findings` or `other_terms`.",
    ) + count_rows(
        "no_labels",
        rows,
        pd.Series(unlabelled[codes], index=rows.index),
        "no label that says what the image shows. The findings there are unknown, not negative.",
    )
    return labels, notices


def _from_columns(recipe: Recipe, rows: pd.DataFrame, wanted: _Terms) -> _Translated:
    """Map one column per term. A null cell, unlike a blank one, means that the image has no label row."""
    codes = {word: _CODES[meaning] for word, meaning in meanings(VALUE_WORDS, recipe.values).items()}
    present = [column for column in rows if column.startswith("label:") or column in devices_column()]
    unread = _unread_reports(rows, present)
    blanks = {name: _blank_meaning(recipe, rows, name, codes) for name in present}

    def code(name: str) -> pd.Series:
        words = dict.fromkeys(MISSING, _CODES[blanks[name]]) | codes
        return map_distinct(rows[name], lambda cell: words.get(fold(cell)), "Int8").mask(unread)

    coded = {name: code(name) for name in present}

    def any_of(terms: list[str]) -> pd.Series:
        return _strongest([coded[label_column(term)] for term in terms if label_column(term) in coded], rows)

    labels = pd.DataFrame({name: any_of(terms) for name, terms in wanted.items()}, index=rows.index)
    contradicted = pd.Series(False, index=rows.index)
    if normal := recipe.normal:
        diseased = any_of([*recipe.disease_terms, *recipe.other_terms]).eq(1).fillna(False)
        contradicted = diseased & labels[normal].eq(1).fillna(False)
        labels[normal] = labels[normal].mask(diseased, 0)
    labels = labels.assign(
        excluded=any_of(recipe.exclude_terms).eq(1).fillna(False).astype(bool),
        **{name: coded[name] for name in devices_column() if name in coded and name not in labels},
    )

    def cells_that(are: Callable[[str], bool], blank: str | None = None) -> pd.Series:
        odd = [
            rows[name][rows[name].isin([cell for cell in rows[name].dropna().unique() if are(fold(cell))])]
            for name in present
            if blank in (None, blanks[name])
        ]
        return pd.concat(odd) if odd else pd.Series()

    empty = MISSING - codes.keys()
    undecided = cells_that(empty.__contains__, "unknown").index if recipe.blank is None else []
    return labels, [
        *count_rows(
            "blank_label",
            rows,
            pd.Series(rows.index.isin(undecided), rows.index),
            "a blank label in a column that has another way to say no, or no positive. That label is "
            "unknown, not negative. If a blank means no, put `blank: negative` in the recipe.",
        ),
        *count_rows(
            "report_not_read",
            rows,
            unread,
            "a report that is blank or could not be read. The findings there are unknown, not negative.",
        ),
        *count_words(
            "unknown_label",
            rows,
            cells_that(lambda word: word not in codes and word not in empty),
            "a label value that the recipe does not list. That label is unknown, not negative. Add the value "
            "to `values`.",
        ),
        *count_words(
            "placeholder_label",
            rows,
            cells_that((empty - {""}).__contains__, "negative"),
            "a label such as NA, which counts as blank and so as negative. If it means that the finding was "
            "not assessed, add it to `values.unknown`.",
        ),
        *(
            Notice(
                "empty_label_column",
                len(rows),
                f"[row is|rows are] negative for {term!r}, whose column is empty.",
            )
            for term in recipe.finding_terms
            if recipe.blank == "negative"
            and label_column(term) in rows
            and (rows[label_column(term)] == "").all()
        ),
        *count_rows(
            "no_finding_overridden",
            rows,
            contradicted,
            "both No Finding and a pathology. The pathology stands.",
        ),
    ]


def _blank_meaning(recipe: Recipe, rows: pd.DataFrame, column: str, codes: dict[str, int | None]) -> str:
    """Unless the recipe decides, a blank is negative only in a column that marks its positives alone."""
    # In what `curate reports label` writes, it is a finding that the report does not mention.
    if recipe.blank or SET_ASIDE in rows:
        return recipe.blank or "negative"
    words = set(map(fold, rows[column].dropna().unique())) - (MISSING - codes.keys())
    # A word that is not known may mean no.
    said = {codes.get(word, 0) for word in words}
    has_nulls_of_its_own = recipe.table is not None and recipe.table.listing == "huggingface"
    return "negative" if 1 in said and 0 not in said and not has_nulls_of_its_own else "unknown"


def _unread_reports(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Rows whose report the labeller set aside, or of which it understood nothing."""
    if SET_ASIDE not in rows:
        return pd.Series(False, rows.index)
    silent = (rows[columns] == "").all(axis=1) & (rows.get(TRIAGE) == "uncertain")
    return silent | (rows[SET_ASIDE].fillna("") != "")


def pool_readers(recipe: Recipe, table: pd.DataFrame) -> pd.DataFrame:
    """Give each of an image's rows the verdict of its readers: 1 by majority, uncertain by minority."""
    values = table[list(recipe.findings)].astype("float64")
    share = values.replace(UNCERTAIN, 0.5).groupby(table["image_id"]).transform("mean")
    verdicts = share.mask(share > 0.5, 1).mask((share > 0) & (share <= 0.5), UNCERTAIN).astype("Int8")
    if normal := recipe.normal:
        overridden = verdicts[recipe.diseases].eq(1).any(axis=1) & verdicts[normal].notna()
        verdicts[normal] = verdicts[normal].replace(UNCERTAIN, 0).mask(overridden, 0)
    excluded = table["excluded"].groupby(table["image_id"]).transform("any")
    return table.assign(**verdicts, excluded=excluded)


def _strongest(columns: list[pd.Series], rows: pd.DataFrame) -> pd.Series:
    """Positive if any column is, else uncertain if any is, else unknown if any is, else negative."""
    if not columns:
        return unknown(rows)
    values = np.array([column.to_numpy("float32", na_value=np.nan) for column in columns])
    cases = [(values == 1).any(axis=0), (values == UNCERTAIN).any(axis=0), np.isnan(values).any(axis=0)]
    return pd.Series(np.select(cases, [1, UNCERTAIN, np.nan], 0), index=rows.index).astype("Int8")


def _folded(terms: Iterable[str]) -> set[str]:
    return {fold_term(term) for term in terms}
