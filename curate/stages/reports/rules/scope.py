"""How far a cue such as "no", "possible" or "has resolved" reaches within its clause."""

from itertools import pairwise

from curate.schema import UNCERTAIN
from curate.stages.reports.rules.clauses import ABSENT, CUE_VALUES, NORMAL, NOT_STATED, PRESENT, Item, Mention
from curate.stages.reports.rules.phrases import END, Span, any_of, lexicon, only_filler

# The cues that each of these phrases puts an end to.
_ENDS = {"cause": ("negation", "resolution", "removal"), "showing": ("aside", "doubt", "removal")}


def apply_cues(items: list[Item], tokens: list[str]) -> None:
    _apply_cues_before(items, tokens)
    _apply_cues_after(items, tokens)
    if items[0].joined_by != "still_there":
        _doubt_alternatives(items)


def _apply_cues_before(items: list[Item], tokens: list[str]) -> None:
    """A cue such as "no" covers the rest of its list, until an item makes a statement of its own."""
    cue: Span | None = None
    covered: Span | None = None  # the last mention that `cue` has reached
    for position, item in enumerate(items):
        if cue and _stands_alone(items, position, cue, tokens):
            cue = None
        item.cued = cue is not None
        for span in item.spans:
            if span.kind in _ENDS:
                cue = None if cue and cue.kind in _ENDS[span.kind] else cue
            elif span.group == "marks":
                cue = None if covered or span.kind == "question" else cue
            elif span.kind == "resolution" and _is_unfinished(span, item, tokens):
                cue = None
            elif _points_forwards(span, item, tokens):
                item.cued = True
                # In "no opacity suspicious for pneumonia", the negation holds.
                if not (cue and cue.kind in ("negation", "aside") and span.kind == "doubt"):
                    cue, covered = span, None
            elif cue and (mentions := [mention for mention in item.mentions if mention.span is span]):
                between = tokens[covered.end : span.start] if covered and covered.start >= item.start else []
                if _starts_afresh(between):
                    cue = None
                elif _is_taken_for_granted(span, item, cue, tokens):
                    # It goes on in "no air after the drain or fluid", and "whether the patch is a mass".
                    cue = cue if covered or cue.kind == "doubt" else None
                    item.cued = True
                else:
                    covered = span
                    for mention in mentions:
                        _qualify(mention, cue.kind)


def _points_forwards(span: Span, item: Item, tokens: list[str]) -> bool:
    """A cue may point forwards, as in "resolved effusion", or backwards, as in "effusion resolved"."""
    if span.group not in ("after", "either_side") or span.kind == "affirmation":
        return span.group == "before"
    has_subject = any(mention.span.end <= span.start for mention in item.mentions)
    if tokens[span.end : span.end + 1] == [":"]:  # "The following are not seen:"
        return not has_subject and tokens[span.start - 1] != ":"
    if span.group == "after":
        return False
    following = next((mention.span for mention in item.mentions if mention.span.start >= span.end), None)
    if span.kind != "doubt":
        return bool(following) and not has_subject and not any_of("verbs", tokens[item.start : span.start])
    if following:
        return not (has_subject and any_of("placing", tokens[span.end : following.start]))
    return not has_subject and span.end < item.end and tokens[span.end] != END


def _is_unfinished(span: Span, item: Item, tokens: list[str]) -> bool:
    """As in "almost resolved", "until resolution of" and "has cleared a little"."""
    before = tokens[max(item.start, span.start - 4) : span.start]
    after = [] if span.group == "before" else tokens[span.end : min(item.end, span.end + 2)]
    is_foreseen = any_of("foreseeing", tokens[item.start : span.start])
    return is_foreseen or any_of("unfinished", before) or any_of("partly", [*before, *after])


def _starts_afresh(between: list[str]) -> bool:
    """As in dictation without commas: "no pneumothorax small left effusion"."""
    affirmed = any_of("degrees", between) or any_of("sides", between)
    return affirmed and not any_of("prepositions", between) and "/" not in between


def _lead_up(span: Span, item: Item, start: int, tokens: list[str]) -> tuple[list[str], str, str]:
    """The words that qualify a mention, the preposition before those, and the word before that."""
    cues = (other.end for other in item.spans if other.end <= span.start and other.kind in CUE_VALUES)
    start = max(start, item.start, *cues)
    for position in range(span.start - 1, start - 1, -1):
        if tokens[position] in lexicon().words["verbs"]:  # "whether this is pneumonia"
            return tokens[position + 1 : span.start], "", ""
        is_a_range = tokens[position] == "to" and any_of("degrees", [tokens[position - 1]])
        if tokens[position] in lexicon().words["prepositions"] and not is_a_range:
            return tokens[position + 1 : span.start], tokens[position], tokens[position - 1]
    return tokens[start : span.start], "", ""


def _is_taken_for_granted(span: Span, item: Item, cue: Span, tokens: list[str]) -> bool:
    """What "no growth of the nodule" denies is growth. It takes the nodule for granted."""
    qualifiers, preposition, head = _lead_up(span, item, cue.end, tokens)
    if span.group == "states" and (not preposition or span.kind == NORMAL):
        return False
    words = lexicon().words
    is_placed = preposition in words["placing"]
    if head in words["properties"] or (is_placed and cue.kind != "doubt"):
        return True
    if cue.kind in ("resolution", "removal"):
        return False
    # But "no sign of the nodule" and "I cannot see the nodule" do deny it.
    is_object = not any(cue.end <= other.span.start < span.start - 2 for other in item.mentions)
    verb = [tokens[cue.end - 1], *qualifiers[:2]] if is_object else []
    if any_of("sighting", [head] if preposition else verb):
        return False
    is_described = any_of("sides", qualifiers) or any_of("degrees", qualifiers)
    is_described = is_described or ("large" in qualifiers and preposition != "of")
    if cue.kind == "doubt":  # "may be from a small effusion" is doubt still
        is_described = is_described and is_placed and preposition not in ("from", "by")
    return any_of("definite", qualifiers) or (is_described and bool(preposition) and cue.kind != "aside")


def _stands_alone(items: list[Item], position: int, cue: Span, tokens: list[str]) -> bool:
    """Tell "no pneumothorax, small effusion" from "no pneumothorax, small effusion or edema"."""
    item = items[position]
    if item.joined_by in ("or", "versus"):
        return False
    if any(span.kind == "doubt" and (span.group != "before" or span is item.spans[0]) for span in item.spans):
        return True
    if item.joined_by == "comma":
        for other in items[position + 1 :]:
            if other.joined_by == "or":
                return False
            if other.joined_by != "comma" or any(span.group == "before" for span in other.spans):
                break
    said = tokens[item.start : item.end]
    opening = tokens[item.start : item.mentions[0].span.start] if item.mentions else said
    if cue.kind in ("resolution", "removal") and item.joined_by == "and" and not any_of("verbs", said):
        return any_of("lasting", said) or any_of("degrees", opening) or any_of("arriving", opening)
    if any(span.kind == "affirmation" for span in item.spans) or any_of("sides", said):
        return True
    if any_of("affirming", opening) or any_of("concluding", opening) or any_of("lasting", said):
        return True
    # Two items make a poor list, so less will part them, as in "no edema, large effusion".
    ends_the_list = position + 1 == len(items) or items[position + 1].joined_by != "comma"
    is_pair = cue.start >= items[position - 1].start and ends_the_list and bool(items[position - 1].mentions)
    is_large = "large" in opening and len(item.mentions) == 1
    parted = any_of("verbs", said) or is_large or tokens[cue.start : cue.end] == ["not"]
    return parted and (is_pair or cue.kind == "aside")


def _apply_cues_after(items: list[Item], tokens: list[str]) -> None:
    """A cue such as "have resolved" covers its subject, which may be a list."""
    for position, item in enumerate(items):
        for span in item.spans:
            if span.group not in ("after", "either_side") or span.kind == "affirmation":
                continue
            if _points_forwards(span, item, tokens):
                continue
            item.cued = True
            if span.kind == "resolution" and _is_unfinished(span, item, tokens):
                continue
            is_foreseen = any_of("foreseeing", tokens[item.start : span.start])
            if span.kind == "negation" and (is_foreseen or _is_of_another_film(span, item, tokens)):
                continue
            for mention in _subject(span, items[:position], item, tokens):
                _qualify(mention, span.kind)


def _is_of_another_film(span: Span, item: Item, tokens: list[str]) -> bool:
    """What was "not seen on the last film" is there now."""
    if "longer" in tokens[span.start : span.end]:
        return False
    for word in tokens[span.end : item.end]:
        if word in lexicon().words["today"]:
            return False
        if word in lexicon().words["earlier"]:
            return True
    before = tokens[max(item.start, span.start - 2) : span.start]
    is_an_afterthought = before[-1:] in (["was"], ["were"]) and before[0] in ("which", "that", "was", "were")
    return is_an_afterthought or before[-1:] == ["previously"]


def _subject(cue: Span, earlier_items: list[Item], item: Item, tokens: list[str]) -> list[Mention]:
    words = lexicon().words
    subject: list[Mention] = []
    for mention in item.mentions:
        if mention.span.end > cue.start:
            break
        _, preposition, head = _lead_up(mention.span, item, item.start, tokens)
        if subject and mention.span.start == subject[-1].span.end and _is_complete(subject[-1], item, tokens):
            subject.pop()  # as in dictation without commas: "small effusion pneumothorax absent"
        # In "the fluid level in the mass has gone", the mass has not.
        if cue.kind == "doubt" or not (preposition in words["placing"] or head in words["properties"]):
            subject.append(mention)
    # "Large effusion, diaphragm not seen" has a subject of its own, though it is no finding.
    has_subject = not only_filler(tokens[item.start : cue.start])
    joint, in_list = item.joined_by, False
    said = tokens[item.start : cue.end + 1]
    plural = not any_of("singular", said)
    for earlier in reversed(earlier_items):
        in_list = in_list or joint == "or" or (joint == "and" and plural) or any_of("collective", said)
        before = tokens[earlier.start : earlier.end]
        if (has_subject and not in_list) or any_of("verbs", before) or any_of("lasting", before):
            break
        if has_subject and joint == "comma" and (any_of("affirming", before) or any_of("sides", before)):
            break
        subject += earlier.mentions
        joint, has_subject = earlier.joined_by, has_subject or bool(earlier.mentions)
    return subject


def _is_complete(mention: Mention, item: Item, tokens: list[str]) -> bool:
    if any_of("verbs", tokens[item.start : item.end]):
        return False
    qualifiers = tokens[item.start : mention.span.start]
    return any_of("degrees", qualifiers) or any_of("sides", qualifiers)


def _doubt_alternatives(items: list[Item]) -> None:
    """In "atelectasis or pneumonia", neither is certain."""
    for first, second in pairwise(items):
        either = second.joined_by == "or" and first.mentions and second.mentions and not first.cued
        if either or second.joined_by == "versus":
            for mention in (*first.mentions[-1:], *second.mentions[:1]):
                _qualify(mention, "doubt")


def _qualify(mention: Mention, cue: str) -> None:
    if mention.settled:
        return
    if mention.span.kind == NORMAL:
        if cue in ("negation", "aside", "doubt"):  # "not normal" and "if normal" vouch for nothing
            mention.value = NOT_STATED
    elif cue == "removal":
        if mention.topic in lexicon().devices:
            mention.value = ABSENT
    elif mention.value == PRESENT or (mention.value == UNCERTAIN and cue != "doubt"):
        mention.value = CUE_VALUES[cue]
