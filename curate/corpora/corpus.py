"""Reading a corpus: the recipe's reader, then the harmonising that all corpora share."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pandas as pd

from curate.corpora import attributes, labels
from curate.corpora.findings import Choice, choose_findings, default_findings
from curate.corpora.harmonising import FROM_TAG, harmonise
from curate.corpora.joined_tables import give_views, join_tables
from curate.corpora.locating import CorpusFiles, Joins, Labeller
from curate.corpora.readers import nlm_tuberculosis
from curate.corpora.recipe import Recipe
from curate.errors import DataError, UsageError
from curate.images.source import Source
from curate.schema import Attribute, Notice, Schema
from curate.vocabulary import is_paper, vocabulary
from curate.wording import listed

SYNTHETIC_MARKER = "SYNTHETIC-PHANTOMS.txt"
_MOST_NAMED = 8


@dataclass(frozen=True)
class Corpus:
    table: pd.DataFrame
    """One row per image, of every view, sorted by `image_id`. It has `split` if that is the official one."""
    schema: Schema
    tables: dict[str, str]
    """The SHA-256 of each file that was read, by its name."""
    notices: list[Notice]
    synthetic: bool
    paths: dict[str, str]
    """For a user's own data, the name or path that the source gives each image ID."""
    treatments: pd.DataFrame


def read_corpus(
    recipe: Recipe | Choice,
    source: Source | None,
    *,
    official: bool = False,
    joins: Joins | None = None,
    cache: Path | None = None,
    labeller: Labeller | None = None,
) -> Corpus:
    """Read and harmonise a corpus's tables; with no source, those that torchxrayvision carries."""
    choice = recipe if isinstance(recipe, Choice) else choose_findings(recipe, default_findings(recipe))
    recipe = choice.recipe
    files = CorpusFiles(recipe, source, official, joins or Joins(), cache, labeller)
    rows = _reader(recipe).read(files)
    if rows.rows.empty:
        raise DataError(f"{', '.join(files.checksums)} lists no image. Check that it is the whole table.")
    if official and "split" not in rows.rows:
        raise UsageError(f"{recipe.title} has no official split. Build it with --split hash.")
    table, treatments, notices = harmonise(recipe, rows)
    schema = choice.schema(rows.unlabelled)
    absent = [name for name in schema.names if name not in recipe.findings]
    table = table.assign(**dict.fromkeys(absent, labels.unknown(table)))
    # The paper's six are a default that many corpora lack in part, and the card says so.
    reasons = {} if is_paper(schema) else dict.fromkeys(absent, f"{recipe.title} has none")
    files.notices += _not_labelled(schema, reasons | rows.unlabelled, len(table))
    files.notices += _near_misses(schema) if recipe.table else []

    table, joined = join_tables(files, table)
    table = _filled_from_tags(table)
    described = [Attribute(name="manufacturer")] if "manufacturer" in table else []
    for name in (*(recipe.table.columns.attributes if recipe.table else ()), *joined):
        cells = table[name]
        attribute, table[name] = attributes.classify(name, cells, table["patient_id"])
        described.append(attribute)
        notices += attributes.not_numbers(name, cells, table[name])
    synthetic = source is not None and bool(source.find(SYNTHETIC_MARKER))
    schema = schema.model_copy(update={"attributes": tuple(described)})
    return Corpus(table, schema, files.checksums, files.notices + notices, synthetic, rows.paths, treatments)


def has_bundled_tables(recipe: Recipe) -> bool:
    """Whether the recipe builds labels-only with no source."""
    return hasattr(_reader(recipe), "BUNDLED")


def has_unstated_views(recipe: Recipe, source: Path, official: bool, joined: Sequence[Path]) -> bool:
    """Whether a choice of views would lose images only because the source says nothing of theirs."""
    ask = getattr(_reader(recipe), "has_unstated_views", None)
    return ask is not None and ask(recipe, source, official) and not give_views(joined)


def _reader(recipe: Recipe) -> ModuleType:
    name = "nlm_tuberculosis" if recipe.reader in nlm_tuberculosis.PREFIXES else recipe.reader
    return import_module(f"curate.corpora.readers.{name.replace('-', '_')}")


def _filled_from_tags(table: pd.DataFrame) -> pd.DataFrame:
    tagged = [name for name in ("view", "age", "sex") if FROM_TAG + name in table]
    table = table.assign(**{name: table[name].fillna(table[FROM_TAG + name]) for name in tagged})
    return table.drop(columns=[name for name in table if name.startswith(FROM_TAG)])


def _not_labelled(schema: Schema, reasons: dict[str, str], images: int) -> list[Notice]:
    notices = []
    for reason in dict.fromkeys(reasons.values()):
        if titles := [each.title for each in schema.findings if reasons.get(each.name) == reason]:
            message = (
                f"[image has|images have] no label for {listed(titles, _MOST_NAMED)}, because {reason}. Such "
                "a finding is null, not negative."
            )
            notices.append(Notice("finding_not_labelled", images, message))
    return notices


def _near_misses(schema: Schema) -> list[Notice]:
    """A slip in a recipe's key makes a finding of its own, which no other dataset would share."""
    known = [name for name in vocabulary().findings if name not in schema.names]
    return [
        Notice("finding_misspelt", 1, f"finding of the recipe is named {name}. Did you mean {close[0]}?")
        for name in schema.names
        if name not in vocabulary().findings and (close := get_close_matches(name, known, 1, 0.88))
    ]
