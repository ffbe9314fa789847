"""Guessing from a table's header and cells. What is not plain is left as a question for the user."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import pandas as pd

from curate.corpora.drafting.columns import (
    SEPARATORS,
    guess_columns,
    guess_from_paths,
    holds_masks,
    parts_needed,
)
from curate.corpora.drafting.draft import Draft
from curate.corpora.drafting.terms import is_known, sort_terms
from curate.corpora.joining import mask_as_flag
from curate.corpora.readers.table import split_list
from curate.corpora.words import (
    MISSING,
    SEX_WORDS,
    SPLIT_WORDS,
    VALUE_WORDS,
    VIEW_WORDS,
    fold,
    map_distinct,
    meanings,
    share,
)
from curate.schema import NO_FINDING
from curate.vocabulary import column_name, name_of, word_key

_BOX = ("xmin", "x1", "bbox", "x")
# As a disease, such a class would count as negative for every other.
_UNLABELLED = re.compile(
    r"(?i)(?:un|no|not)[ _-]?(?:label(?:l?ed|s)?|annotated|classified|sorted|read|sure|clear)"
    r"|to[ _-]?do|tbd|pending"
)
_MOST_VALUES_IN_A_FLAG = 8
_MOST_OWN_FINDINGS = 300


def guess_recipe(table: pd.DataFrame, draft: Draft | None = None, files: pd.Series | None = None) -> Draft:
    """Complete `draft`, which holds what is known already. `files` are the paths of the source's files."""
    draft = draft or Draft()
    draft.rows, has_classes = len(table), "labels" in draft.columns
    guess_columns(table, draft)
    if "split" in draft.columns and share(table[draft.columns["split"]], SPLIT_WORDS["train"]) == 1:
        del draft.columns["split"]
    guess_from_paths(table, draft, files)
    if not has_classes and not draft.label_reports:
        _guess_label_columns(table, draft)
    if draft.findings or draft.label_reports:
        draft.columns.pop("labels", None)
    elif "labels" in draft.columns:
        _guess_label_list(table, draft, "" if has_classes else SEPARATORS)
    for role, key, words in (("view", "views", VIEW_WORDS), ("sex", "sexes", SEX_WORDS)):
        if role in draft.columns:
            draft.unknown[key] = _strangers(table[draft.columns[role]], meanings(words))
    draft.unknown = {key: words for key, words in draft.unknown.items() if words}
    used = {*draft.columns.values(), *([] if "labels" in draft.columns else draft.counts)}
    draft.unused = [name for name in table if name not in used]
    if not draft.listing:
        draft.path_parts = draft.path_parts or parts_needed(table[draft.columns["image"]])
    _ask(table, draft)
    draft.build_options = [] if NO_FINDING in draft.findings or draft.label_reports else ["--cohort", "all"]
    _choose_views(table, draft)
    return draft


def _guess_label_columns(table: pd.DataFrame, draft: Draft) -> None:
    values = meanings(VALUE_WORDS)
    free = [name for name in table if name not in draft.columns.values()]
    draft.masks = [name for name in free if holds_masks(table[name])]
    table = table.assign(**{name: mask_as_flag(table[name]) for name in draft.masks})
    flags = [name for name in free if _is_flag(table[name]) and word_key(name) not in _BOX]
    positive = {
        name: map_distinct(table[name], lambda c: values.get(fold(c)) == "positive", "bool") for name in flags
    }
    # A list of positives cannot tell negative from unknown, as a column for each of its words can.
    cells = table[draft.columns["labels"]].unique() if "labels" in draft.columns else []
    listed = {column_name(term) for cell in cells for term in split_list(cell, "|")}
    known = [name for name in flags if is_known(name) or column_name(name) in listed]
    if not known and "labels" in draft.columns:
        return
    normal = [positive[name] for name in known if name_of(name) == NO_FINDING]

    def is_own(name: str) -> bool:
        """A yes that goes with No Finding is an attribute, such as smoking, and no disease."""
        is_yes_or_no = positive[name].any() and share(table[name], values) == 1
        return is_yes_or_no and not any((positive[name] & each).any() for each in normal)

    sort_terms([name for name in flags if name in known or is_own(name)], draft, listed=False)
    draft.unknown["values"] = Counter()
    for name in [term for terms in draft.terms_by_finding.values() for term in terms]:
        draft.counts[name] = int(positive[name].sum())
        draft.unknown["values"] += _strangers(table[name], values)


def _guess_label_list(table: pd.DataFrame, draft: Draft, separators: str) -> None:
    cells = table[draft.columns["labels"]].value_counts()

    def count_terms(separator: str) -> Counter[str]:
        return _merge_spellings(
            (term.strip(), rows) for cell, rows in cells.items() for term in set(split_list(cell, separator))
        )

    def recognised(separator: str) -> int:
        return sum(rows for term, rows in count_terms(separator).items() if is_known(term))

    present = [mark for mark in separators if cells.index.str.contains(mark, regex=False).any()]
    draft.separator = max(present, key=recognised, default="|")
    counts = count_terms(draft.separator)
    draft.counts = dict(counts)
    # A code such as 1 or yes names no finding, and hundreds of unknown words are free text.
    words = [term for term in counts if any(map(str.isalpha, term)) and not _UNLABELLED.fullmatch(term)]
    words = [term for term in words if fold(term) not in meanings(VALUE_WORDS)]
    own = set(words) if len(words) <= _MOST_OWN_FINDINGS else set()
    terms = [term for term, _ in counts.most_common() if term in own or is_known(term)]
    sort_terms(terms, draft, listed=True)
    drafted = {*draft.denials, *(term for terms in draft.terms_by_finding.values() for term in terms)}
    draft.unknown["terms"] = Counter({term: rows for term, rows in counts.items() if term not in drafted})
    draft.row_per_label = _has_boxes(table) and bool(table[draft.columns["image"]].duplicated().any())


def _has_boxes(table: pd.DataFrame) -> bool:
    return any(word_key(name) in _BOX for name in table)


def _ask(table: pd.DataFrame, draft: Draft) -> None:
    ask, columns = draft.questions.append, draft.columns
    but_dicom = "" if draft.listing else ", unless DICOM tags do"
    if not draft.gives("patient"):
        ask(f"Nothing identifies patients{but_dicom}, so one patient's images may fall into two splits.")
    if "view" not in columns:
        ask(f"Nothing gives the view{but_dicom}. Unknown views are kept; if all are alike, set default_view.")
    if not draft.label_reports:
        _ask_for_labels(draft)
    if draft.denials:
        ask(f"{draft.denials[0]!r} counts as negative but not as normal. If it is, move it to `no_finding`.")
    if draft.masks:
        ask(f"{draft.masks[0]!r} holds masks: an image with one is positive, and -1 is negative.")
    if draft.own_terms:
        examples = ", ".join(repr(term[:30]) for term in draft.own_terms[:3])
        ask(
            f"Labels that curate does not know, drafted as diseases under their own names: "
            f"{len(draft.own_terms):,}, such as {examples}. "
            "Move any that means a normal image, or another finding, to that one."
        )
    if "labels" in columns and (empty := int((table[columns["labels"]] == "").sum())):
        ask(
            f"Rows with an empty label list, whose findings are unknown: {empty:,}. If they are the healthy "
            'ones, add "" to `findings.no_finding`.'
        )
    keys = [columns[role] for role in ("image", "reader") if role in columns]
    if not (draft.row_per_label or draft.masks or _has_boxes(table)) and table.duplicated(keys).any():
        ask("Some images have several rows. If each row holds one label of a list, set table.row_per_label.")
    for key, words in draft.unknown.items():
        if key == "terms" and not draft.findings:
            continue
        where = "`findings` or `other_terms`" if key == "terms" else f"`{key}`"
        examples = ", ".join(repr(word[:30]) for word, _ in words.most_common(3))
        ask(f"Words to sort into {where}: {len(words):,}, such as {examples}.")


def _ask_for_labels(draft: Draft) -> None:
    ask, columns = draft.questions.append, draft.columns
    if not draft.findings and draft.unknown.get("terms"):
        examples = ", ".join(repr(word[:30]) for word, _ in draft.unknown["terms"].most_common(3))
        draft.doubts.append(
            f"The labels in {columns['labels']!r}, such as {examples}, name no finding. Remove the # before "
            "`labels`, and say what each means under `findings`."
        )
    elif not draft.findings and draft.listing and "labels" not in columns:
        ask("No label was found, so the dataset has none. --join takes them from a table.")
    elif not draft.findings:
        first = "Remove the # before `labels` and fill" if "labels" in columns else "Fill"
        ask(f"No label was recognised. {first} in `findings`, or the dataset will have none.")
    elif NO_FINDING not in draft.findings:
        ask("No label means No Finding, so the dataset has no normal class to balance against.")


def _choose_views(table: pd.DataFrame, draft: Draft) -> None:
    cells = table.get(draft.columns.get("view"), pd.Series("", index=table.index))
    words = dict.fromkeys(MISSING, "unknown") | meanings(VIEW_WORDS)
    views = map_distinct(cells, lambda cell: words.get(fold(cell)), "str").value_counts()
    pa, ap = views.get("PA", 0), views.get("AP", 0)
    if ap > pa:
        draft.views = ["PA", "AP"] if pa else ["AP"]
        draft.build_options += ["--views", ",".join(draft.views)]
        draft.questions.append(
            f"{ap:,} rows are AP and {pa:,} are PA, so `defaults.views` keeps {' and '.join(draft.views)}."
        )
    elif not pa and "unknown" in views:
        draft.views = ["PA", "AP", "UNKNOWN"]


def _is_flag(cells: pd.Series) -> bool:
    return cells.nunique() <= _MOST_VALUES_IN_A_FLAG or share(cells, meanings(VALUE_WORDS)) > 0.9


def _strangers(cells: pd.Series, known: Collection[str]) -> Counter[str]:
    return _merge_spellings(item for item in cells.value_counts().items() if fold(item[0]) not in known)


def _merge_spellings(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    spellings: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for word, count in counts:
        if fold(word) not in MISSING:
            merged[spellings.setdefault(fold(word), word)] += count
    return merged
