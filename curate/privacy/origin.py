"""Whether a dataset is a public corpus, which its publisher de-identified, or the user's own."""

from functools import cache

import pandas as pd

from curate.corpora import Recipe, load_recipe, recipe_names
from curate.corpora.readers.kermany import PATIENT, PNEUMONIA_NAME
from curate.store import CuratedDataset

# A hospital may copy a corpus's layout to use its recipe. These are the ones whose licence lets rows leave:
# how all of their images are named, and how some of them must be.
_IMAGE_NAMES = {
    "chestxray14": (r"\d{8}_\d{3}", ""),
    "rsna": (r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", ""),
    "kermany": (rf"(?:.*/)?(?:{PATIENT})[-_\d]*", PNEUMONIA_NAME),
}


@cache
def built_in(name: str) -> Recipe | None:
    return load_recipe(name) if name in recipe_names() else None


def is_own(dataset: CuratedDataset) -> bool:
    """Public data has a built-in recipe's name and reader. A merge is own if any of its sources is."""
    manifest = dataset.manifest
    if manifest.merge is None:
        recipe = built_in(manifest.name)
        if recipe is None or recipe.reader != manifest.recipe.get("reader"):
            return True
        return manifest.name in _IMAGE_NAMES and _has_other_names(manifest.name, _image_ids(dataset))
    image_ids = _image_ids(dataset)
    for source in manifest.merge.sources:
        recipe, prefix = built_in(source.recipe), f"{source.name}/"
        if recipe is None or recipe.title != source.title:
            return True
        if _has_other_names(source.recipe, image_ids[image_ids.str.startswith(prefix)].str[len(prefix) :]):
            return True
    return False


def _image_ids(dataset: CuratedDataset) -> pd.Series:
    return dataset.ledger(["image_id"])["image_id"]


def _has_other_names(corpus: str, image_ids: pd.Series) -> bool:
    if corpus not in _IMAGE_NAMES:
        return False
    every, some = _IMAGE_NAMES[corpus]
    return not (image_ids.str.fullmatch(every).all() and image_ids.str.contains(some).any())
