"""The findings that curate knows by name, their synonyms and the named sets, from `vocabulary.yaml`."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import yaml
from pydantic import BaseModel

from curate.schema import NO_FINDING, Finding, Schema

PAPER = "paper"
ALL = "all"
# Enough for ChestX-ray14's findings and its normal class.
MOST_LEADING = 15
_ALWAYS_LEADING = 5


class Entry(BaseModel):
    title: str
    synonyms: tuple[str, ...] = ()
    narrower: tuple[str, ...] = ()
    may_be: tuple[str, ...] = ()
    predicted_as: tuple[str, ...] = ()
    meaning: str = ""
    caution: str = ""
    disease: bool = True


class Treatment(BaseModel):
    title: str
    terms: tuple[str, ...]


class Roles(BaseModel):
    devices: str
    offered_to_readers: tuple[str, ...]
    stand_ins: dict[str, str]


class Vocabulary(BaseModel):
    findings: dict[str, Entry]
    sets: dict[str, tuple[str, ...]]
    treatments: dict[str, Treatment]
    roles: Roles


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary.model_validate(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()))


def word_key(word: str) -> str:
    """The form in which names are compared: `Patient ID`, `patient_id` and `PatientID` are one."""
    letters = unicodedata.normalize("NFKC", word).casefold()
    return "".join(filter(str.isalnum, letters)) or letters.strip()


def column_name(term: str) -> str:
    """`COPD signs` is `copd_signs`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", term).lower()))


@cache
def known_words() -> dict[str, str]:
    """The finding that each `word_key` means."""
    entries = vocabulary().findings.items()
    return {word_key(word): name for name, entry in entries for word in (name, *entry.synonyms)}


def name_of(term: str) -> str:
    """The vocabulary's name for a term, or else the term as a column's name."""
    return known_words().get(word_key(term)) or column_name(term)


@cache
def treatment_of(term: str) -> str | None:
    """The treatment that a corpus's term stands for, if any."""
    treatments = vocabulary().treatments.items()
    return next((name for name, each in treatments if word_key(term) in map(word_key, each.terms)), None)


def describe(name: str, spellings: Iterable[str] = ()) -> Finding:
    """What the vocabulary says of a finding. Failing that, one of its `spellings` lends it capitals."""
    if entry := vocabulary().findings.get(name_of(name)):
        known = entry.model_dump(include=set(Finding.model_fields))
        return Finding(name=name, **known)
    spelt = next((word for word in spellings if column_name(word) == name), name)
    words = spelt.replace("_", " ").split()
    return Finding(name=name, title=" ".join(word[0].upper() + word[1:] for word in words))


def normal_among(names: Iterable[str]) -> str | None:
    """The one that means a normal image, under whatever synonym."""
    return next((name for name in names if name_of(name) == NO_FINDING), None)


def schema_of(names: Collection[str]) -> Schema:
    """A schema of findings as the vocabulary describes them, with no attribute."""
    return Schema(findings=tuple(map(describe, names)), normal=normal_among(names))


@cache
def paper_schema() -> Schema:
    """The six findings of the default study."""
    return schema_of(vocabulary().sets[PAPER])


def is_paper(schema: Schema) -> bool:
    return schema.names == paper_schema().names


def leading_findings(positives: Mapping[str, int], normal: str | None) -> list[str]:
    """Of many findings: the normal class, the commonest few, the paper's, then others in the vocabulary.

    They keep the order of `positives`.
    """

    commonest = sorted(positives, key=positives.__getitem__, reverse=True)[:_ALWAYS_LEADING]

    def weight(name: str) -> tuple[bool, bool, bool, int]:
        is_leading = name in commonest or (name in vocabulary().sets[PAPER] and positives[name] > 0)
        return name == normal, is_leading, name in vocabulary().findings, positives[name]

    chosen = sorted(positives, key=weight, reverse=True)[:MOST_LEADING]
    return [name for name in positives if name in chosen]


def did_you_mean(word: str, names: Iterable[str]) -> str:
    """A sentence, after a space, with the nearest of `names`; empty if none is near."""
    names, wanted = list(dict.fromkeys(names)), column_name(word)
    close = get_close_matches(wanted, names, n=3, cutoff=0.7)
    close = close or [name for name in names if len(wanted) > 2 and wanted in name][:3]
    return f" Did you mean {' or '.join(close)}?" if close else ""
