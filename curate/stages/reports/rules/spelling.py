"""A text as plain English words: shorthand written out, slips of the pen mended, other languages known."""

import re
from functools import cache, lru_cache

import simplemma
from rapidfuzz import process
from rapidfuzz.distance import OSA

from curate.stages.reports.rules.phrases import TOKEN, lexicon
from curate.stages.reports.splitting import WORD

_SHORTEST_MENDED, _LONGEST_MENDED = 5, 30
_NORMAL_RATIO = 0.5
_MOST_FOREIGN = 0.34
_SIGNS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (r"\bcan['’]t\b", "cannot"),
        (r"n['’]t\b", " not"),
        # Only where the date ends the sentence, since "had a nodule in 2015 that has grown" is of today.
        (r"\bhad (?=[^,;]{1,60} (?:in (?:19|20)\d\d|\d+ years? ago)$)", "history of "),
        (r"\((?=no|without|nil)([^()]{1,80})\)", r" \1 ;"),  # a negation stays inside its brackets
        (r"(?:\[ ?\]|☐|\(-\)|-ve\b) ?(?=$|[,;])", " : no"),
        (r"\[ ?\]|☐|\(-\)", " ; no "),
        (r"\[x\]|[☒☑✓✔]|\(\+\)", " ; "),
        (r"-ve\b", " negative"),
        (r"\(y(?:es)?/no?\)", ""),
        (r"^negative$", "negative study"),
        (r"(?<= )/(?= (?:left|right|small|moderate|large) )", ";"),
        (r"\+/-|±", " , possible "),
        (r"&| \+ ", " and "),
        (r"(?<!\d) -+ |--|[–—=]|->|\.{4}", " : "),
        (r": {0,3}0 ?(?=$|[,;])", ": no"),
        (r"(?<![\w)])\?", " query "),
        (r"(?<=\d)(?:st|nd|rd|th)\b|['’]s\b", ""),
    )
]
_ANY_SIGN = re.compile(r"[-'’(\[☐☒☑✓✔+±&–—=:?/\d]|\.\.|^negative$")
_SLASHED = re.compile(r"\b[a-z]/[a-z]\b|\bw/(?:out\b)?")
_RATIO = re.compile(
    r"\b(?:ctr|cardio-? ?thoracic (?:ratio|index))\b[a-z :=~(]{0,30}?"
    r"(?P<width>\d{0,3}\.?\d{1,3})(?: ?[/:] ?(?P<chest>[1-9][\d]{0,2}(?:\.\d)?))?"
)


def tokenise(sentence: str) -> list[str]:
    text = sentence.lower()
    if _ANY_SIGN.search(text):
        text = _RATIO.sub(_ratio_in_words, text)
        for sign, meaning in _SIGNS:
            text = sign.sub(meaning, text)
    if "/" in text:
        text = _SLASHED.sub(lambda found: f" {lexicon().abbreviations.get(found[0], found[0])} ", text)
    return [word for token in TOKEN.findall(text) for word in spelt_out(token)]


def _ratio_in_words(found: re.Match[str]) -> str:
    if "normal" in found[0]:  # the writer's own judgement stands, as it must for a child or an AP film
        return found[0]
    width = float(found["width"])
    ratio = width / float(found["chest"] or (100 if width > 1 else 1))
    return f"{found[0]} {'enlarged' if ratio > _NORMAL_RATIO else 'normal'} "


@lru_cache(maxsize=100_000)
def is_known(word: str) -> bool:
    """Whether it is English, or one of the rules' own words. Open-I blanks out words with XXXX."""
    ours = word in lexicon().vocabulary or word in lexicon().abbreviations
    return ours or not word.strip("x") or simplemma.is_known(word, "en")


@lru_cache(maxsize=100_000)
def spelt_out(word: str) -> tuple[str, ...]:
    """A real word is never mended: "infusion" is no effusion."""
    if word in lexicon().abbreviations:
        return tuple(lexicon().abbreviations[word].split())
    if not _SHORTEST_MENDED <= len(word) <= _LONGEST_MENDED or not word.isascii() or is_known(word):
        return (word,)
    return _nearest(word, 1) or _run_together(word) or _nearest(word, 2) or (word,)


@cache
def _spellings(slips: int) -> list[str]:
    """Findings come first, to win a tie, and only they are worth the risk of two slips."""
    names = lexicon().names
    if slips > 1:
        return sorted(name for name in names if len(name) > _SHORTEST_MENDED)
    return sorted(names) + sorted(lexicon().vocabulary - names - lexicon().words["medical"])


def _nearest(word: str, slips: int) -> tuple[str, ...]:
    close = process.extract(word, _spellings(slips), scorer=OSA.distance, score_cutoff=slips)
    # Two letters at the front make another word: "unresolved", "hypoinflated".
    return next(((near,) for near, _, _ in close if slips == 1 or near[:2] == word[:2]), ())


def _run_together(word: str) -> tuple[str, ...]:
    for cut in range(2, len(word) - 1):
        parts = word[:cut], word[cut:]
        if all(
            part in (lexicon().vocabulary if len(part) > 3 else lexicon().words["short"]) for part in parts
        ):
            return parts
    return ()


def is_english(text: str) -> bool:
    """Whether about two words in three are English. One unknown word is taken for a slip of the pen.

    The rules would take "pas de pneumothorax" for a pneumothorax.
    """
    words = [word for word in WORD.findall(text.lower()) if word.strip("x")]
    strangeness = sum(map(_strangeness, words))
    return strangeness <= max(1, _MOST_FOREIGN * len(words))


@lru_cache(maxsize=100_000)
def _strangeness(word: str) -> float:
    if word in lexicon().words["foreign"] or not word.isascii():
        return 2
    if is_known(word) or len(word) == 1:
        return 0
    return 1 if spelt_out(word) == (word,) else 0.5  # "cardiomegalia" can be mended too
