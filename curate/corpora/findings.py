"""Which findings a recipe can give, and the choice among them that `--findings` makes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from curate.corpora.recipe import RULE_FINDINGS, FindingTerms, Recipe, is_free
from curate.corpora.recipe_files import load_recipe, recipe_names
from curate.corpora.words import denied_by, fold
from curate.errors import UsageError
from curate.schema import NO_FINDING, Schema
from curate.version import __version__
from curate.vocabulary import (
    ALL,
    PAPER,
    column_name,
    did_you_mean,
    name_of,
    normal_among,
    paper_schema,
    vocabulary,
    word_key,
)

MOST_FINDINGS = 1000


@dataclass(frozen=True)
class Choice:
    recipe: Recipe
    """The recipe with the chosen findings alone, and its other labels as terms that it merely knows."""
    names: tuple[str, ...]
    by_name: frozenset[str]
    """Those that were asked for one by one or in a set, and not through `all`."""

    def schema(self, unlabelled: Iterable[str] = ()) -> Schema:
        """`all` leaves out what the release at hand does not label."""
        names = [name for name in self.names if name in self.by_name or name not in unlabelled]
        return Schema(findings=tuple(map(self.recipe.describe, names)), normal=normal_among(names))


def offered_findings(recipe: Recipe) -> dict[str, FindingTerms]:
    """Those that the recipe names, then one for each other label of the corpus, named after its term."""
    offered = dict(recipe.findings)
    named = {fold(term) for mapped in recipe.findings.values() for term in mapped.terms}
    narrower = [term for mapped in recipe.findings.values() for term in mapped.narrower]
    devices = [term for term in recipe.neutral_terms if name_of(term) == vocabulary().roles.devices]
    # The paper's findings are only ever what `findings` says, as in the datasets that have been built.
    taken = {*recipe.findings, *map(name_of, recipe.findings), *paper_schema().names}
    taken |= recipe.table.columns.attributes.keys() if recipe.table else set()
    for term in sorted(
        {fold(term): term for term in (*narrower, *recipe.other_terms, *devices)}.values(), key=fold
    ):
        name = next((name for name in (name_of(term), column_name(term)) if name not in taken), "")
        # Without its sign, `COVID-` would be named as the disease that it denies.
        signed = word_key(denied_by(term) or "") == word_key(term)
        if fold(term) not in named and is_free(name) and name_of(term) != NO_FINDING and not signed:
            offered[name] = FindingTerms(terms=[*(offered[name].terms if name in offered else []), term])
    return offered


def corpus_labels(offered: dict[str, FindingTerms]) -> list[str]:
    """The set `all`. A finding that only gathers narrower ones is no label of the corpus."""
    return [name for name, mapped in offered.items() if mapped.terms]


def default_findings(recipe: Recipe) -> tuple[str, ...]:
    """The paper's, unless the recipe says otherwise or names findings of its own."""
    if recipe.defaults.findings:
        return tuple(recipe.defaults.findings)
    if recipe.findings.keys() <= set(paper_schema().names):
        return (PAPER,)
    names_them_all = list(recipe.findings) == corpus_labels(offered_findings(recipe))
    return (ALL,) if names_them_all else tuple(recipe.findings)


def choose_findings(recipe: Recipe, words: Sequence[str], also: Iterable[str] = ()) -> Choice:
    """`words` are sets and names. Those of `also` that the recipe offers are read too, for filters."""
    offered, sets = offered_findings(recipe), vocabulary().sets
    names: list[str] = []
    by_name: set[str] = set()
    for word in filter(None, map(column_name, words)):
        found = corpus_labels(offered) if word == ALL else sets.get(word) or [_resolve(word, offered, recipe)]
        names += found
        by_name.update([] if word == ALL else found)
    # Under two names, as `normal` and `no_finding`, a finding is still one.
    names = list({_offered_as(name, offered, recipe) or name: name for name in names}.values())
    if not 0 < len(names) <= MOST_FINDINGS:
        raise UsageError(
            f"--findings {','.join(words)[:80]!r} gives {len(names):,} findings of {recipe.name}, and a "
            f"dataset has from 1 to {MOST_FINDINGS:,}. `curate recipes show` lists what a recipe has."
        )
    filtered = [name for word in also for name in (word, name_of(word)) if name in offered]
    read = {_offered_as(name, offered, recipe): name for name in (*filtered, *names)}
    # The normal class is always read, since it says which rows are labelled.
    read.setdefault(recipe.normal, recipe.normal or "")
    chosen = {name: offered[key] for key, name in read.items() if key is not None}
    narrowed = _narrowed(recipe, offered, chosen)
    if recipe.table and recipe.table.label_reports:
        narrowed.labeller = _rule_labeller(narrowed, names)
    return Choice(narrowed, tuple(names), frozenset(by_name))


def _rule_labeller(recipe: Recipe, names: list[str]) -> str:
    """What the card says of labels that were read from reports."""
    known = set(vocabulary().sets[RULE_FINDINGS])
    read = [recipe.describe(name).title for name in names if known & set(map(name_of, recipe.terms_of(name)))]
    return (
        f"The rule labeller of curate {__version__} read each image's report for "
        f"{', '.join(read) or 'nothing'}. A finding that a report does not mention is negative, and a report "
        "that could not be read gives no labels."
    )


def _resolve(word: str, offered: dict[str, FindingTerms], recipe: Recipe) -> str:
    for name in (word, name_of(word)):
        if name in offered:
            return name
    if name_of(word) in vocabulary().findings:
        return name_of(word)
    if word in shipped_names():
        return word
    sets = [*vocabulary().sets, ALL]
    known = [*offered, *vocabulary().findings, *sets]
    hint = did_you_mean(word, known) or did_you_mean(word, shipped_names())
    raise UsageError(
        f"--findings: {word!r} is neither a finding nor a set.{hint} The sets are {', '.join(sets)}, and "
        f"`curate recipes show` lists the findings of {recipe.name}."
    )


def _offered_as(name: str, offered: dict[str, FindingTerms], recipe: Recipe) -> str | None:
    return name if name in offered else next((key for key in recipe.findings if name_of(key) == name), None)


@cache
def shipped_names() -> list[str]:
    return [name for recipe in map(load_recipe, recipe_names()) for name in offered_findings(recipe)]


def _narrowed(recipe: Recipe, offered: dict[str, FindingTerms], chosen: dict[str, FindingTerms]) -> Recipe:
    """No label's meaning may depend on the choice: what overrides No Finding in one does so in all."""
    flat = {
        name: each.model_copy(update={"terms": each.every_term, "narrower": []})
        for name, each in chosen.items()
    }
    default = list(default_findings(recipe))
    defaults = recipe.defaults.model_copy(update={"findings": [] if default == [PAPER] else default})
    narrowed = recipe.model_copy(update={"findings": flat, "defaults": defaults})
    whole = recipe.model_copy(update={"findings": offered})
    abnormal = {fold(term): term for term in (*whole.disease_terms, *recipe.other_terms)}
    mapped = set(map(fold, [*narrowed.disease_terms, *narrowed.terms_of(narrowed.normal)]))
    narrowed.other_terms = sorted(term for key, term in abnormal.items() if key not in mapped)
    harmless = [term for term in whole.finding_terms if fold(term) not in mapped | abnormal.keys()]
    narrowed.neutral_terms = list(dict.fromkeys([*recipe.neutral_terms, *harmless]))
    return narrowed
