"""The manifest of the user's own data as it leaves. It is written anew, from what is listed here."""

from collections.abc import Collection

from curate.privacy.licences import without_own_words
from curate.privacy.origin import built_in
from curate.privacy.pseudonyms import Pseudonyms
from curate.privacy.view import UNTITLED
from curate.schema import SOURCE, Schema
from curate.store import BuildSettings, Manifest
from curate.store.about import About, Licence
from curate.store.manifest import Merge, MergedSource
from curate.vocabulary import describe

_SETTINGS = {"labels_only", "size", "views", "cohort", "uncertain", "balance", "majority_ratio", "seed"}
_SETTINGS |= {"balance_before_split", "split", "fractions", "where", "one_per_patient"}


def own_manifest(stored: Manifest, columns: Collection[str], pseudonyms: Pseudonyms) -> Manifest:
    """`stored` has only the conditions that may leave. The hashes and shards are the caller's to fill in."""
    # A repository knows the dataset by this name from one push to the next.
    name = pseudonyms.dataset
    schema = Schema(
        findings=tuple(
            describe(each.name).model_copy(update={"disease": each.disease}) for each in stored.task.findings
        ),
        normal=stored.task.normal,
        attributes=tuple(each for each in stored.task.attributes if each.name in columns),
    )
    return Manifest(
        format_version=stored.format_version,
        name=name,
        fingerprint="",
        hashes=stored.hashes.model_copy(update=dict.fromkeys(dict(stored.hashes), "")),
        recipe={"name": name, **_about(stored).model_dump()},
        settings=BuildSettings(findings=schema.names, **stored.settings.model_dump(include=_SETTINGS)),
        schema=schema,
        synthetic=stored.synthetic,
        versions=stored.versions,
        merge=stored.merge and _merge(stored.merge, pseudonyms, named=SOURCE in columns),
    )


def _about(stored: Manifest) -> About:
    """The public corpora of a merge keep their credit and their terms, in the words that ship with curate."""
    sources = stored.merge.sources if stored.merge else ()
    public = {recipe.name: recipe for source in sources if (recipe := built_in(source.recipe))}.values()
    licence = without_own_words(stored.about.licence)
    terms = [f"{each.title} ({each.licence.name}): {each.licence.terms}" for each in public]
    return About(
        title=UNTITLED,
        description=" ".join(
            ["The data of whoever exported it.", *(f"It includes {x.title}." for x in public)]
        ),
        labeller="Not stated in the export.",
        licence=licence.model_copy(update={"terms": " ".join([licence.terms, *terms])}),
        citation="\n\n".join(each.citation.strip() for each in public),
    )


def _merge(merge: Merge, pseudonyms: Pseudonyms, *, named: bool) -> Merge:
    """A source is named after its folder, and keeps that name only if the column of sources leaves."""
    names = {each.name: each.name if named else f"source-{n}" for n, each in enumerate(merge.sources, 1)}
    sources = tuple(
        MergedSource(
            name=names[each.name],
            recipe=recipe.name if (recipe := built_in(each.recipe)) else "own",
            title=recipe.title if recipe else UNTITLED,
            fingerprint=pseudonyms.of("source", each.fingerprint).partition("-")[2],
            synthetic=each.synthetic,
            size=each.size,
            licence=Licence(**recipe.licence.model_dump()) if recipe else without_own_words(each.licence),
        )
        for each in merge.sources
    )
    return Merge(sources=sources, test_on=names.get(merge.test_on or ""))
