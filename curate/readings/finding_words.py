"""The words by which readers name a dataset's findings, and which findings can stand together."""

from collections.abc import Collection, Mapping

from curate.schema import NO_FINDING, Schema
from curate.vocabulary import Entry, name_of, vocabulary, word_key


def same_as(schema: Schema) -> dict[str, str]:
    """The finding that each `word_key` names. Words for a normal image mean that even with no such class."""
    known = vocabulary()
    words = dict.fromkeys(_spellings(NO_FINDING), normal_name(schema))
    names = {name_of(name): name for name in schema.names}
    for stand_in, meant in known.roles.stand_ins.items():
        if meant in names:
            words |= dict.fromkeys(_spellings(stand_in), names[meant])
    for name in schema.names:
        words |= dict.fromkeys(_spellings(name_of(name)), name)
    words |= {word_key(finding.title): finding.name for finding in schema.findings}
    return words | {word_key(name): name for name in schema.names}


def signs_of(schema: Schema) -> dict[str, str]:
    """As `same_as`, with the narrower findings too: seeing one confirms the wider, and none rules it out."""
    narrower = {
        word: name
        for name in schema.names
        for part in _entry(name_of(name)).narrower
        for word in _spellings(part)
    }
    return narrower | same_as(schema)


def offered_findings(schema: Schema) -> list[str]:
    """Findings that readers often see and the dataset lacks."""
    words = signs_of(schema)
    return [name for name in vocabulary().roles.offered_to_readers if word_key(name) not in words]


def normal_name(schema: Schema) -> str:
    return schema.normal or NO_FINDING


def require_consistent(schema: Schema, reading: Mapping[str, int], other_findings: Collection[str]) -> None:
    if reading.get(normal_name(schema)) and is_abnormal(schema, reading, other_findings):
        title = schema.title(schema.normal) if schema.normal else "A normal image"
        raise ValueError(f"{title} cannot stand beside a finding")


def is_abnormal(schema: Schema, reading: Mapping[str, int], other_findings: Collection[str]) -> bool:
    return bool(other_findings) or any(map(reading.get, schema.diseases))


def _entry(name: str) -> Entry:
    return vocabulary().findings.get(name) or Entry(title=name)


def _spellings(name: str) -> list[str]:
    return [word_key(word) for word in (name, *_entry(name).synonyms)]
