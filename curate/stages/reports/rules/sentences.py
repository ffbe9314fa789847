"""Cut a report into statements: at full stops, the items of a list, and line breaks that are no wraps."""

import re
from collections.abc import Iterator

from curate.stages.reports.rules.phrases import any_of, find_spans, lexicon
from curate.stages.reports.rules.spelling import tokenise

_SHORTENED = "vs dr approx pl mod lg sm rt lt bilat pulm poss prob susp sig evid e.g i.e y.o"
_FULL_STOP = (
    r"[.!](?<!\.\.)(?!\.\.\.)"  # a row of dots leads to an answer
    + "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _SHORTENED.split())
    + r"(?!(?<=[\d ]\.)\d|(?<=\be\.)g|(?<=\bi\.)e|(?<=\by\.)o)"
)
_NUMBERED = r"\(?(?:\d{1,2}|[a-h]|i{2,3}|i)\)(?! (?:or|and|is|are|has|have)\b)"
_NEXT_ITEM = rf"[•●▪·|]| (?:\*|#\d|{_NUMBERED})(?= )| \d?-(?=[a-z])(?!ve\b|view|year|day|week|month|[cm]m\b)"
# A question that the next words do not answer, as they do in "Effusion? Yes".
_OPEN_QUESTION = r" (?<=\? )(?=(?-i:[A-Z])\w* (?!on |in )[a-z])(?!yes|no\b|none|not )"
_SENTENCE_END = re.compile(f"{_FULL_STOP}|{_NEXT_ITEM}|{_OPEN_QUESTION}", re.I)
_BULLET = re.compile(rf"[-–*•●▪·>+#\[☐☒☑]|\d{{1,2}}\.(?!\d)|{_NUMBERED}", re.I)
_FIELD = re.compile(r"[^\W\d_][\w /]{0,30}(?:[:=]| - )")
_ADJECTIVE = re.compile(r"(?:al|ic|ar|ary|ory|ous|ive|ble|ly|ant|ent|ing|ed|ite|ete|ute)$")
# Shorter lines were ended by their writer. Longer ones may have been ended by the margin.
_FULL_LINE = 55
_LONGEST_LEAD_IN, _MOST_WORDS_IN_AN_ITEM = 80, 4


def sentences(text: str) -> Iterator[str]:
    """Sentences with their hard wraps undone. The last needs no full stop."""
    for passage in _passages(text):
        yield from filter(None, (part.strip(" .") for part in _SENTENCE_END.split(passage)))


def _passages(text: str) -> Iterator[str]:
    """Lines joined where they wrap. Each item under the likes of "No sign of:" is given those words."""
    lines: list[str] = []
    lead_in, punctuated = "", text.rstrip().endswith(".")
    for line in (" ".join(line.split()) for line in text.splitlines()):
        bullet = _BULLET.match(line)
        item = line[bullet.end() :].strip() if bullet else line
        if lead_in and (bullet or lead_in.endswith(":")) and _is_bare_item(item):
            yield f"{lead_in} {item}"
            continue
        if lines and (bullet or not line or not _wraps(lines[-1], line, punctuated)):
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(line)
        if (lead_in := _lead_in(line)).endswith(":"):
            yield " ".join(lines)
            lines = []
    yield " ".join(lines)


def _lead_in(line: str) -> str:
    if not line.lower().endswith((":", "there is no", "there are no", " evidence of", "negative for")):
        return ""
    last = _SENTENCE_END.split(line)[-1].strip()
    spans = find_spans(tokenise(last))
    cued = any(span.kind in ("negation", "doubt", "resolution") for span in spans)
    named = any(span.group == "mentions" for span in spans)
    return last if cued and not named and len(last) <= _LONGEST_LEAD_IN else ""


def _is_bare_item(item: str) -> bool:
    tokens = tokenise(item)
    states_more = any_of("affirming", tokens) or any_of("sides", tokens) or ":" in tokens
    return 0 < len(tokens) <= _MOST_WORDS_IN_AN_ITEM and not states_more


def _wraps(line: str, following: str, punctuated: bool) -> bool:
    """In doubt a line ends its statement, since a negation that runs on would hide a disease."""
    if line.endswith(".") or _FIELD.match(following):
        return False
    before, after = tokenise(_SENTENCE_END.split(line)[-1]), tokenise(following)
    if not before or not after:
        return False
    if before[-2:] == [":", "no"] and any(span.group == "mentions" for span in find_spans(before)):
        return following.islower() and _is_bare_item(following) and after[0] in before
    if before[-1] in lexicon().words["never_last"]:
        return True
    if after[0] in lexicon().words["never_first"] and not _is_capitalised(following):
        return True
    if _is_capitalised(following) or after[0] in ("no", "nil"):
        return False
    spans = find_spans([*before, *after])
    if any(span.start < len(before) < span.end for span in spans):
        return True
    own = [span for span in spans if span.end <= len(before) and span.group not in ("sites", "decoys")]
    # "No visible" has yet to name its finding, as "no effusion visible" has not.
    if not own or own[-1].group in ("before", "joints") or own[-1].kind in ("large", "doubt"):
        last = before[-1:]
        ends_in_a_cue = bool(own) and own[-1].end == len(before) and own[-1].group == "before"
        qualifies = _ADJECTIVE.search(last[0]) or any_of("attributive", last) or any_of("sides", last)
        if ends_in_a_cue or qualifies:
            return True
    new_statement = any_of("affirming", after[:1]) or any_of("sides", after[:1])
    fills_its_line = punctuated and len(line) >= _FULL_LINE
    return fills_its_line and not new_statement and line.isupper() == following.isupper()


def _is_capitalised(line: str) -> bool:
    return line[0].isupper() and line[1:2].islower()
