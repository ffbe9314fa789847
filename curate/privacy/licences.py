"""Whether a dataset's rows may leave this machine."""

import re

from curate.corpora import recipe_names
from curate.privacy.origin import built_in
from curate.store import Manifest
from curate.store.about import Licence

# As the Hub spells them.
STANDARD_LICENCES = frozenset(
    {"apache-2.0", "mit", "cc0-1.0", "odbl", "odc-by", "pddl", "cdla-permissive-2.0", "cdla-sharing-1.0"}
    | {
        f"cc-by{terms}-{version}"
        for terms in ("", "-sa", "-nc", "-nc-sa", "-nc-nd")
        for version in ("3.0", "4.0")
    }
)


def binding_licence(manifest: Manifest) -> Licence:
    """The manifest's licence, unless the corpus is one that this release knows to be restricted.

    A manifest may predate a correction to a recipe, or come from an edited copy of one. So a corpus is
    known by its recipe's name or by its reader, and the stricter licence holds.
    """
    stated = Licence.model_validate(manifest.recipe.get("licence") or {})
    if not stated.shareable:
        return stated
    names = (manifest.name, manifest.recipe.get("name"))
    for shipped in filter(None, map(built_in, recipe_names())):
        same_layout = shipped.reader != "table" and shipped.reader == manifest.recipe.get("reader")
        if (shipped.name in names or same_layout) and not shipped.licence.shareable:
            return shipped.licence
    return stated


def without_own_words(licence: Licence) -> Licence:
    """A standard licence by its name. Any other is the recipe's own text, which could name a person."""
    spellings = (licence.slug, re.sub(r"[^a-z0-9.]+", "-", licence.name.lower()))
    if slug := next((each for each in spellings if each in STANDARD_LICENCES), None):
        name = " ".join(slug.upper().replace("CC-", "CC ").rsplit("-", slug[-1].isdigit()))
        terms = "The standard terms of that licence apply."
        return Licence(name=name, slug=slug, terms=terms, shareable=licence.shareable)
    terms = "Ask whoever gave you the data for its terms."
    return Licence(name="Set by the data's owner", terms=terms, shareable=licence.shareable)
