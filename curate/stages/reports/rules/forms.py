"""Reports that are forms: "Effusion: no", "Pneumothorax? Yes", with or without stops between the fields."""

from dataclasses import dataclass, field

from curate.schema import UNCERTAIN
from curate.stages.reports.rules.clauses import ABSENT, CUE_VALUES, NOT_STATED, PRESENT, STOPS
from curate.stages.reports.rules.phrases import END, Span, any_of, lexicon, only_filler

_LONGEST_HEADING = 12


@dataclass
class Form:
    """`answers` has the value of each finding that heads a field, and `spent` the cues that gave them."""

    headings: set[Span] = field(default_factory=set)
    answers: dict[Span, int | None] = field(default_factory=dict)
    spent: set[Span] = field(default_factory=set)


def read_form(tokens: list[str], spans: list[Span]) -> Form:
    form = Form()
    named: list[Span] = []
    marks = [position for position, span in enumerate(spans) if span.group == "marks"]
    starts = [_heading_start(mark, tokens, spans) for mark in marks]
    for number, (start, mark) in enumerate(zip(starts, marks, strict=True)):
        before, after = tokens[spans[mark].start - 1], tokens[spans[mark].end]
        affirmed = any_of("yes", [after]) or any_of("degrees", [after])
        if start == mark and any_of("sides", [before]) and affirmed:
            form.answers.update(dict.fromkeys(named, PRESENT))  # "Effusion left: no right: yes"
        if start == mark or _is_governed(start, spans, form):
            continue
        if number:
            form.headings.add(spans[start])
        following = starts[number + 1] if number + 1 < len(marks) else len(spans)
        end = spans[following].start if following < len(spans) else len(tokens) - 1
        if named := [span for span in spans[start:mark] if span.group == "mentions"]:
            bare = number > 0 or spans[start].start == 0
            _answer(form, named, spans[mark], spans[mark + 1 : following], tokens, end, bare)
    return form


def _heading_start(mark: int, tokens: list[str], spans: list[Span]) -> int:
    """A heading is the finding or site before the mark, or a list of them: "Nodule or mass"."""
    start, listed = mark, False
    for position in range(mark - 1, max(-1, mark - _LONGEST_HEADING), -1):
        span, between = spans[position], tokens[spans[position].end : spans[start].start]
        if span.group == "joints":
            listed = listed or span.kind in ("and", "or")
            if not listed or span.kind in STOPS:
                break
            continue
        joined = only_filler(between) if start == mark else between[:1] in (["/"], ["and"], ["or"], [","])
        if span.group not in ("mentions", "sites") or not joined:
            break
        start = position
    return start


def _is_governed(start: int, spans: list[Span], form: Form) -> bool:
    """As in "no effusion: lungs clear", which is prose."""
    if spans[start].group == "sites":
        return False
    for span in reversed(spans[max(0, start - _LONGEST_HEADING) : start]):
        if span.group not in ("sites", "decoys") and span.kind != "large":
            return span.kind == "or" or (span.group in ("before", "either_side") and span not in form.spent)
    return False


def _answer(
    form: Form, named: list[Span], mark: Span, said: list[Span], tokens: list[str], end: int, bare: bool
) -> None:
    def give(value: int | None) -> None:
        form.answers.update(dict.fromkeys(named, value))

    if tokens[mark.end : mark.end + 1] == ["there"]:  # "there is none"
        said = said[1:]
    first_end = next((span.start for span in said if span.group == "joints"), end)
    words = tokens[mark.end : first_end]
    cue = said[0] if said and said[0].start < first_end else None
    is_last = tokens[end] == END or first_end < end
    if {span.kind for span in named} & {span.kind for span in said}:
        give(NOT_STATED if bare else PRESENT)  # the answer speaks for itself
    elif (said and said[0].kind == "still_there") or (words[:1] and words[0] in lexicon().words["yes"]):
        give(PRESENT)
    elif words in (["n"], ["false"]):
        give(ABSENT)
    elif cue and (cue.kind in CUE_VALUES or cue.kind == "normal"):
        rest = [word for word in tokens[cue.end : first_end] if word != END]
        # The next heading's first words may stand here: "Edema: no Pulmonary nodules: yes".
        closed = only_filler(rest) or (not is_last and len(rest) <= 2 and not any_of("properties", rest))
        if closed and only_filler(tokens[mark.end : cue.start]) and not any_of("earlier", rest):
            give(CUE_VALUES.get(cue.kind, ABSENT))
            form.spent.add(cue)
    if named[0] not in form.answers:
        if mark.kind == "question" and not (words and only_filler(words[1:]) and any_of("degrees", words)):
            give(UNCERTAIN)
        elif mark.end == end and bare:
            give(NOT_STATED)
