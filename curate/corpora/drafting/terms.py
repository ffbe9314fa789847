"""What a source's label words mean: which name a finding, which a kind of one, and which deny one."""

import re
from collections.abc import Collection, Iterator

from curate.corpora.drafting.draft import Draft
from curate.corpora.findings import shipped_names
from curate.corpora.recipe import is_free
from curate.corpora.words import denied_by
from curate.schema import NO_FINDING
from curate.vocabulary import column_name, name_of, vocabulary, word_key

_ABNORMAL = "abnormal"
_AFFIRMED = re.compile(r"(?i)(.*?[^\W_])[ _-]*\(?\+(?:ve)?\)?|(.+?)[ _-]+\(?(?:positive|pos|present)\)?")
_LEVELS = re.compile(r"\s*(?:[/\\]|-?>(?![\d=])|:+|\s-\s)\s*")
# What a column's name loses, and a label's meaning may hang on.
_SIGNS = re.compile(r"[+?<>=≤≥±~!]|-$")
_BUT_NOT = re.compile(r"(?i)\bnon[ _-]?[^\W_]+(?:-19)?[ _-]")
# Words that say where, how much or of what cause, and leave it the same finding.
_QUALIFIER = re.compile(
    r"left|right|l|r|bilateral|unilateral|upper|middle|lower|lobes?|lungs?|apical|basal|small|large|massive"
    r"|mild|moderate|severe|early|late|acute|chronic|active|lobar|interstitial|(?:multi)?focal|diffuse|other"
    r"|virus|viral|bacteria|bacterial|fungal|a?typical|aspiration|covid|19|pulmonary|cases?|images?|class"
)


def is_known(term: str) -> bool:
    """Whether the vocabulary, or some recipe that ships, has a finding of this name."""
    name = name_of(term)
    return name in vocabulary().findings or _gathered_by(name) is not None or name in shipped_names()


def names_a_finding(term: str) -> bool:
    """Whether it is known, with or without a sign, a qualifier or further levels."""
    return is_known(_unsigned(term)) or bool(_broader(term, ()))


def sort_terms(terms: list[str], draft: Draft, *, listed: bool) -> None:
    """Draft a finding for each term. `listed` terms are words of a list, and the others are columns."""
    draft.denials = [term for term in terms if _denies_another(term, terms)]
    names = {term: _name(term, draft.denials) for term in terms if term not in draft.denials}
    _doubt_signs(names, draft)
    for term, name in names.items():
        broader = _broader(term, names.values())
        if NO_FINDING in broader:
            draft.findings.setdefault(NO_FINDING, []).append(term)
            continue
        if not listed:
            # A column for the left side alone says nothing of the right.
            broader = [each for each in broader if each in names.values() or each == _gathered_by(name)]
        for parent in broader:
            draft.findings.setdefault(parent, [])
            draft.narrower.setdefault(parent, []).append(term)
        if is_free(name) and (not broader or name != name_of(term)):
            draft.findings.setdefault(name, []).append(term)
            draft.own_terms += [] if names_a_finding(term) else [term]
    if listed:
        _leave_open(names, draft)
    else:
        draft.denials = []


def _leave_open(names: dict[str, str], draft: Draft) -> None:
    """`Pneumonia` does not deny viral pneumonia, nor `Possible pneumonia` pneumonia."""
    counted = draft.terms_by_finding
    # `Non-COVID` and `Abnormal` do not say which other disease an image has.
    for term in [*draft.denials, *(term for term, name in names.items() if name == _ABNORMAL)]:
        settled = (NO_FINDING, names.get(term), name_of(_denied(term) or ""))
        denied = set(counted.get(settled[2], ()))
        for finding in dict.fromkeys([*draft.findings, *names.values()]):
            if finding not in settled and denied.isdisjoint(_terms_of(finding, names)):
                _open(finding, term, names, draft)
    for term, name in names.items():
        narrower = set(draft.narrower.get(name, []))
        kinds = [names[kind] for kind in draft.narrower.get(name, [])]
        kinds += [finding for finding, terms in counted.items() if narrower.issuperset(terms)]
        mentioned = [each for each in _mentioned(term) if each in counted and term not in counted[each]]
        # A source that names the finding itself has told it from those that may be it.
        kinds += [
            each for each in _may_be(name) if draft.findings.get(each) == [] and term not in counted[each]
        ]
        for finding in dict.fromkeys([*kinds, *([] if is_known(term) else mentioned)]):
            if finding not in (name, NO_FINDING):
                _open(finding, term, names, draft)


def _open(finding: str, term: str, names: dict[str, str], draft: Draft) -> None:
    is_normal = any(each in draft.findings.get(NO_FINDING, ()) for each in _terms_of(finding, names))
    if is_free(finding) and not is_normal:
        draft.unknown_if.setdefault(finding, []).append(term)
        draft.findings[finding] = draft.findings.get(finding) or _terms_of(finding, names)


def _terms_of(finding: str, names: dict[str, str]) -> list[str]:
    return [term for term, name in names.items() if name == finding]


def _name(term: str, denials: list[str]) -> str:
    bare = _unsigned(term)
    opposed = name_of(bare) in (name_of(_denied(denial) or "") for denial in denials)
    return name_of(bare if opposed or is_known(bare) else term)


def _unsigned(term: str) -> str:
    affirmed = _AFFIRMED.fullmatch(term)
    return affirmed[1] or affirmed[2] if affirmed else term


def _denied(term: str) -> str | None:
    return denied_by(_LEVELS.split(term)[0])


def _denies_another(term: str, terms: list[str]) -> bool:
    if (denied := _denied(term)) is None:
        return False
    by_its_sign = word_key(denied) == word_key(term)
    if is_known(term):
        return by_its_sign
    others = [_unsigned(other) for other in terms if other != term]
    return name_of(denied) in {name for each in others for name in (name_of(each), *_broader(each, ()))}


def _doubt_signs(names: dict[str, str], draft: Draft) -> None:
    """`TB?` is not `TB`, nor `grade <2` `grade >2`, though each pair would share a column."""
    first: dict[str, str] = {}
    for term, name in names.items():
        other = first.setdefault(name, term)
        signs, others = (
            _SIGNS.findall(_unsigned(each) if is_known(each) else each) for each in (term, other)
        )
        if signs != others or (signs and is_known(term)):
            which = repr(term) if term == other else f"{other!r} and {term!r}"
            draft.doubts.append(
                f"Without the signs, {which} would be {name}. Say what each label means under `findings`."
            )


def _gathered_by(name: str) -> str | None:
    return next((parent for parent, entry in vocabulary().findings.items() if name in entry.narrower), None)


def _may_be(name: str) -> tuple[str, ...]:
    return entry.may_be if (entry := vocabulary().findings.get(name)) else ()


def _broader(term: str, present: Collection[str]) -> list[str]:
    """The findings of which the term is a kind, as `Pneumonia/Lobar` and `lobar pneumonia` are."""
    term, found = _unsigned(term), []
    levels = [] if is_known(term) else _LEVELS.split(term)
    if _is_hedged(levels):
        return []
    for depth, level in enumerate(levels, 1):
        above = name_of(" ".join(levels[:depth]))
        found += [above] if above in present and depth < len(levels) else []
        found += [name_of(level)] if is_known(level) else _qualified(level)
    # `COVID-19 pneumonia` is both, though only one of them is qualified by the other.
    found += _mentioned(term) if found and len(levels) == 1 else []
    found += filter(None, map(_gathered_by, [name_of(term), *found]))
    return [name for name in dict.fromkeys(found) if name != name_of(term)]


def _is_hedged(levels: list[str]) -> bool:
    """As in `Pneumonia: no` and `Effusion / suspected`."""
    words = r"(?i)no|not|none|neg|negative|absent|0|false|resolved|possible|probable|suspected|uncertain|\?"
    return any(re.fullmatch(words, level) for level in levels[1:])


def _qualified(phrase: str) -> list[str]:
    """The known findings in a phrase whose other words only qualify them."""
    return [name for name, others in _mentions(phrase) if all(map(_QUALIFIER.fullmatch, others))]


def _mentioned(term: str) -> list[str]:
    return [name for name, _ in _mentions(term)]


def _mentions(phrase: str) -> Iterator[tuple[str, list[str]]]:
    """Each finding of the vocabulary that up to three of the words name, with the words that are left."""
    words = column_name(_BUT_NOT.sub("", phrase)).split("_")
    for start in range(len(words)):
        for end in range(start + 1, min(start + 3, len(words)) + 1):
            if (name := name_of(" ".join(words[start:end]))) in vocabulary().findings:
                yield name, words[:start] + words[end:]
