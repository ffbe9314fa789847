"""What to read in a report, and which reports cannot be read at all."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import simplemma
from rapidfuzz import process
from rapidfuzz.distance import OSA

from curate.stages.reports.splitting import text_key

BLANK, CROSS_REFERENCE, NOT_ENGLISH = "blank", "cross_reference", "not_english"

_HEADINGS = {
    "findings": r"findings?(?: (?:and|&) impressions?|/impressions?)?|interpretation|observations?|results?"
    r"|(?:radiology |radiologist )?report|description",
    "impression": r"impressions?|conclusions?|opinion|summary|comments?|assessment|addendum",
    "history": r"(?:(?:clinical|patient|medical|past|past medical|relevant) )?(?:history|indications?|hx)"
    r"|clinical(?: (?:information|info|details?|data|question|notes?|diagnosis|summary|statement|context))?"
    r"|reason(?: for (?:this |the )?(?:exam|examination|study|request|referral|visit))?"
    r"|(?:admitting|admission|referring|referral|provisional|working|pre-?op(?:erative)?) (?:diagnosis|dx)|dx"
    r"|underlying medical condition|(?:chief|presenting) complaint|(?:signs and )?symptoms|request|question",
    "method": r"comparisons?|technique|procedure|exam(?:ination)?|study",
    "advice": r"recommendations?(?:\(s\))?|notification",
    "draft": r"wet read|preliminary (?:read|report)",
}
_READ = ("findings", "impression")
_ANY_HEADING = "|".join(_HEADINGS.values())
_KINDS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _HEADINGS.items()}
_OPENING_HEADING = re.compile(
    rf"[ \t]*(?:final )?({_ANY_HEADING})[ \t]*(?::|[-–—]+(?!\w)|\r?$)", re.IGNORECASE | re.MULTILINE
)
# Within a line a heading needs its colon, and "no acute findings:" and "the last study:" are prose.
_INNER_HEADING = re.compile(
    r"\b(?:(?<!\bno )(?<!acute )(?<!other )(?<!normal )(?<!following )"
    r"(?=finding|impression|conclusion|opinion)"
    rf"|(?-i:(?<![a-z] )|(?=[A-Z])))({_ANY_HEADING})[ \t]*:",
    re.IGNORECASE,
)
_LONGEST_HEADING = 40
_MAY_BE_A_HEADING = re.compile(
    r"^[A-Za-z \t]{4,40}(?=:|[-–—]+(?!\w)|\r?$)|(?<=\. )[A-Za-z ]{4,40}(?=:)|\b[A-Z]{5,20}(?= ?:)",
    re.MULTILINE,
)
# Every word of the patterns above, with and without its optional last letter.
_HEADING_WORDS = sorted(
    {
        form
        for word, optional in re.findall(r"([a-z]{4,})(\??)", _ANY_HEADING)
        for form in (word, word[:-1] if optional else word)
    }
    | {"examination", "preoperative"}
)
_LONG_WORD = 8
_LINE_START_OR_COLON = re.compile(r"[\n:]")
# Such a heading belongs to the findings, even straight after the history.
_ANATOMY = re.compile(
    r"(?:^|(?<=\. ))[ \t]*(?:lungs?|heart|pleura|mediastinum|bones|chest|lines|tubes)\b[a-z /,]{0,25}:",
    re.IGNORECASE | re.MULTILINE,
)
# As databases, HL7, web pages and Excel export them. Left in, "\nNo effusion" would lose its "No".
_ESCAPED_LINE_BREAK = re.compile(r"\\r\\n|\\[rn]|\\\.br\\|<(?i:br) ?/?>|_x000D_\n?")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_LINE_OR_SENTENCE_END = re.compile(r"\n|\.\s")
_SENTENCE_AND_LINE_END = re.compile(r"\.[ \t\r]*\n")
_POINTER = re.compile(
    r"(?:(?:please|see|same|as|per|refer|to|the|described|discussed|detailed|stated|noted|findings|report"
    r"|impression|comments?|note|details|for) )*(?:above|below|addendum|attached)(?: (?:report|findings))? ?"
    r"|(?:please )?(?:see|refer to|agree with) (?:the )?(?:\w+ ){0,2}(?:report|read) ?"
)
_PLACEHOLDERS = {"", "n a", "na", "nan", "null", "none", "nil", "no report", "pending", "report to follow"}
_REDACTION = re.compile(r"\bx{3,}\b")
_LONGEST_POINTER = 200


def body(report: str) -> str:
    """The findings and impression, with or without their headings, but not the history and the like."""
    report = _MAY_BE_A_HEADING.sub(lambda words: _as_heading(words[0]), _ESCAPED_LINE_BREAK.sub("\n", report))
    headings = list(_headings(report))
    if not headings:
        return report.strip()
    ends = [heading.start() for heading in headings[1:]] + [len(report)]
    sections = [
        (_kind(heading), report[heading.end() : end].strip())
        for heading, end in zip(headings, ends, strict=True)
    ]
    reported = {kind for kind, text in sections if kind in _READ and not reason_to_set_aside(text)}
    parts = [] if "findings" in reported else [report[: headings[0].start()].strip()]
    begun = False
    for kind, text in sections:
        begun = begun or (kind in _READ and bool(text))
        stands_in = (kind == "title" and "findings" not in reported) or (kind == "draft" and not reported)
        if kind in _READ or stands_in:
            parts.append(text)
        elif kind == "method" and (begun or "findings" not in reported):
            parts.append(_after(_LINE_OR_SENTENCE_END.search(text), text))
        elif not reported or (kind == "history" and "findings" not in reported):
            parts.append(_after_opening(text, ends_with_its_line=not reported))
    return "\n\n".join(part for part in parts if part)


@lru_cache(maxsize=10_000)
def _as_heading(words: str) -> str:
    """The heading that `INDCATION` or `Clincal hisory` was meant to be; other words as they are."""

    def mend(word: re.Match[str]) -> str:
        slips = 1 + (len(word[0]) >= _LONG_WORD)
        near = process.extractOne(word[0].lower(), _HEADING_WORDS, scorer=OSA.distance, score_cutoff=slips)
        return (
            near[0].upper() if near and near[1] and not simplemma.is_known(word[0].lower(), "en") else word[0]
        )

    mended = re.sub(r"[A-Za-z]{4,}", mend, words)
    return mended if re.fullmatch(_ANY_HEADING, mended.strip(), re.IGNORECASE) else words


def _headings(report: str) -> Iterator[re.Match[str]]:
    """Only the start of a line and the words before a colon are tried, since every word would be slow."""
    done = 0
    for mark in _LINE_START_OR_COLON.finditer("\n" + report):
        at = mark.start()  # in `report`, the place just after the mark
        if at < done:
            continue
        if mark[0] == ":":
            heading = _INNER_HEADING.search(report, max(done, at - _LONGEST_HEADING), at)
        else:
            heading = _OPENING_HEADING.match(report, at)
        if heading:
            done = heading.end()
            yield heading


def _kind(heading: re.Match[str]) -> str:
    words = heading[1]
    if words.lower() == "report" and ":" not in heading[0]:
        return "title"
    return next(kind for kind, pattern in _KINDS.items() if pattern.fullmatch(words))


def _after_opening(section: str, ends_with_its_line: bool) -> str:
    """Findings with no heading of their own follow the history as a new paragraph, line or sentence."""
    if anatomy := _ANATOMY.search(section):
        return section[anatomy.start() :].strip()
    end = _PARAGRAPH_END.search(section)
    if end is None:
        end = (_LINE_OR_SENTENCE_END if ends_with_its_line else _SENTENCE_AND_LINE_END).search(section)
    return _after(end, section)


def _after(end: re.Match[str] | None, section: str) -> str:
    return section[end.end() :].strip() if end else ""


def joined(bodies: Sequence[str]) -> str:
    """One report from several columns. A column that says nothing counts only if they all do."""
    saying = [text for text in bodies if not reason_to_set_aside(text)]
    return "\n\n".join(saying) if saying else max(bodies, key=lambda text: reason_to_set_aside(text) != BLANK)


def reason_to_set_aside(text: str) -> str | None:
    """`BLANK`, `CROSS_REFERENCE` for the likes of "see above", or None for a report that says something."""
    key = " ".join(_REDACTION.sub("", text_key(text)).split())
    if key in _PLACEHOLDERS:
        return BLANK
    points = len(key) <= _LONGEST_POINTER and _POINTER.match(key) and not _POINTER.sub("", key)
    return CROSS_REFERENCE if points else None
