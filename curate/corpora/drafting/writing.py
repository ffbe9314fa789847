"""A draft as commented YAML. Every word from the table is quoted, so that it stays a word."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from curate.corpora.drafting.draft import Draft
from curate.corpora.listings.folders import LEVEL
from curate.corpora.recipe import RECIPE_FORMAT
from curate.schema import NO_FINDING
from curate.vocabulary import ALL, column_name, paper_schema
from curate.wording import counted

_MOST_LISTED = 200
_LONGEST_WORD = 200
_ROLES = {
    "image": "the file's name or path; its suffix may differ from the file's",
    "patient": "keeps each patient's images in one split",
    "study": "groups the images of one examination",
    "view": "PA, AP or lateral",
    "age": "58, 58.5, 058Y or 7 months",
    "sex": "F, M, female or male",
    "labels": "a list of label words",
    "report": "copied into the dataset as it is, so it must hold nothing that identifies anyone",
    "manufacturer": "of the X-ray machine",
    "split": "train, validation or test, kept as it is unless you build with --split hash",
    "reader": "who labelled the row, where an image has a row for each reader",
}
_USUAL_ROLES = ("patient", "study", "view", "age", "sex")
_WORD_SECTIONS = {
    "values": ("label value", ("positive", "negative", "uncertain", "unknown")),
    "views": ("view", ("PA", "AP", "LATERAL", "OTHER", "unknown")),
    "sexes": ("sex", ("F", "M", "unknown")),
}


def write_recipe(draft: Draft, name: str) -> str:
    sections = [
        _heading(draft),
        _about(draft, name),
        _table(draft),
        _findings(draft),
        _other_terms(draft),
        _defaults(draft),
        *(_words(key, words) for key, words in draft.unknown.items() if key in _WORD_SECTIONS),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _heading(draft: Draft) -> Iterator[str]:
    origin = _quote(draft.file) if draft.file else draft.origin
    yield from _comment(
        f"Drafted by curate from {origin}, with {counted(draft.rows, 'row')}. Every line is a "
        "guess: read it through before you build. curate's docs/reference/recipes.md explains each key."
    )
    for question in [*draft.doubts, *draft.questions]:
        yield "#"
        yield from _comment(f"CHECK: {question}")


def _about(draft: Draft, name: str) -> Iterator[str]:
    yield f"format_version: {RECIPE_FORMAT}"
    yield f"name: {_quote(name)}"
    yield ""
    yield "# For the dataset's card."
    yield "# title:"
    yield "# description: Where and when the images were taken, and of whom."
    yield "# labeller: Who or what made the labels, from the images or from the reports."
    if draft.columns.get("labels", "").startswith(LEVEL) and draft.listing:
        yield "limits: [An image's label is the name of its folder. It is negative for every other class.]"
    yield "licence:"
    yield "  # name: CC BY 4.0"
    yield "  # slug: cc-by-4.0"
    yield "  # terms: What others may do with the data."
    yield "  shareable: false  # while false, no image, ID or report is pushed or shown on the card"


def _table(draft: Draft) -> Iterator[str]:
    listed = "labels" in draft.columns and bool(draft.findings)
    yield "table:"
    if draft.listing:
        yield f"  listing: {draft.listing}  # a column that it lacks is taken from --join"
    elif draft.files:
        yield "  files:  # each with the split of its images"
        yield from (f"    {_quote(name)}: {split}" for name, split in draft.files.items())
    else:
        yield f"  file: {_quote(draft.file)}  # looked for under --source, then beside this recipe"
    if draft.skip:
        yield f"  skip: {_list(draft.skip)}  # masks, previews and second copies"
    yield "  columns:"
    for role, meaning in _ROLES.items():
        column = draft.columns.get(role)
        # A report may name the patient, so only the user can let it in.
        if column is not None and role != "report" and (role != "labels" or listed):
            yield f"    {role}: {_quote(column)}  # {meaning}"
        elif column is not None or (role in _USUAL_ROLES and role not in draft.from_path):
            yield f"    # {role}:{'' if column is None else ' ' + _quote(column)}  # {meaning}"
    if draft.unused:
        yield "    # Not read. To keep one, such as race or site, remove its # and that of `attributes`."
        yield "    # attributes:"
        for column in draft.unused[:_MOST_LISTED]:
            yield f"    #   {_quote(column_name(column))}: {_quote(column)}"
    if draft.from_path:
        yield "  from_path:  # what these patterns match in each image's path"
        yield from (f"    {role}: {_quote(pattern)}" for role, pattern in draft.from_path.items())
    if draft.image_folders:
        yield "  image_folders: true  # a row names a folder, and stands for every image in it"
    if draft.label_reports:
        yield f"  label_reports: {_list(draft.label_reports)}  # the rule labeller reads these columns"
    if draft.masks:
        yield f"  masks: {_list(draft.masks)}  # a mask is a positive, and -1 a negative"
    if "labels" in draft.columns:
        yield f"  separator: {_quote(draft.separator)}  # between the words of the label list"
    if draft.row_per_label and listed:
        yield "  row_per_label: true  # an image's rows are gathered into one list"
    if draft.path_parts:
        yield f"  path_parts: {draft.path_parts}  # how many of a path's last components name the image"
    if "view" not in draft.columns:
        yield ""
        yield "# default_view: PA  # the view of every image, if they all have the same"


def _findings(draft: Draft) -> Iterator[str]:
    if draft.label_reports:
        return
    what = "words of the label list" if "labels" in draft.columns else "columns"
    yield f"# The {what} that mean each finding. A finding left out is null in every row, never negative."
    yield "findings:"
    usual = (NO_FINDING,) if draft.default_sets[:1] == [ALL] else paper_schema().names
    for name in dict.fromkeys([*usual, *draft.findings]):
        if name not in draft.findings:
            yield f"  # {name}: []"
            continue
        terms = _list(draft.findings[name])
        more = {"narrower": draft.narrower.get(name), "unknown_if": draft.unknown_if.get(name)}
        if keys := [f"{key}: {_list(words)}" for key, words in more.items() if words]:
            terms = f"{{terms: {terms}, {', '.join(keys)}}}"
        counts = " + ".join(f"{draft.counts[term]:,}" for term in draft.terms_by_finding[name])
        yield f"  {name}: {terms}  # rows: {counts}"
    if draft.findings and "labels" not in draft.columns:
        yield "# An empty cell is negative in a column that marks only its positives, and otherwise unknown."
        yield "# blank: negative  # or unknown, for every column"
    if draft.splits:
        yield "splits:"
        yield from (f"  {split}: {_list(words)}" for split, words in draft.splits.items())


def _defaults(draft: Draft) -> Iterator[str]:
    if draft.default_sets or draft.views:
        yield "defaults:"
    for key, words in (("findings", draft.default_sets), ("views", draft.views)):
        if words:
            yield f"  {key}: {','.join(words)}  # unless --{key} says otherwise"


def _other_terms(draft: Draft) -> Iterator[str]:
    undecided = draft.unknown.get("terms", Counter())
    if undecided or draft.denials:
        yield "# Further labels. An image that has one is not No Finding."
        yield "other_terms:"
        yield from (f"  - {_quote(term)}  # rows: {draft.counts[term]:,}" for term in draft.denials)
    if undecided:
        yield from _comment(
            "Not recognised. Move each to its finding above, or remove its # if it means none of them. "
            "Until then the findings that its rows do not name are unknown, and the build says so.",
            indent=2,
        )
        yield from _counted(undecided, "  # - ")


def _words(key: str, words: Counter[str]) -> Iterator[str]:
    noun, meanings = _WORD_SECTIONS[key]
    yield f"# Not recognised as a {noun}, and unknown until you add it to a list below:"
    yield from _counted(words, "#   ")
    yield f"{key}:"
    yield from (f"  {meaning}: []" for meaning in meanings)


def _counted(words: Counter[str], prefix: str) -> Iterator[str]:
    for word, rows in words.most_common(_MOST_LISTED):
        yield f"{prefix}{_quote(word[:_LONGEST_WORD])}  # rows: {rows:,}"
    if len(words) > _MOST_LISTED:
        yield f"#   and {len(words) - _MOST_LISTED:,} rarer words"


def _comment(text: str, indent: int = 0) -> list[str]:
    prefix = " " * indent + "# "
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return textwrap.wrap(text, 110, initial_indent=prefix, subsequent_indent=prefix, break_on_hyphens=False)


def _list(words: Iterable[str]) -> str:
    return f"[{', '.join(map(_quote, words))}]"


def _quote(word: str) -> str:
    """JSON's quoting is YAML's, except for characters that YAML takes as line breaks or refuses."""
    quoted = json.dumps(word, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in quoted)
