"""Recipes, and the readers that turn a corpus's own files into one harmonised table."""

from curate.corpora.bundled import bundled_file
from curate.corpora.corpus import SYNTHETIC_MARKER, Corpus, read_corpus
from curate.corpora.locating import missing_archives
from curate.corpora.recipe import Recipe
from curate.corpora.recipe_files import load_recipe, recipe_names

__all__ = [
    "SYNTHETIC_MARKER",
    "Corpus",
    "Recipe",
    "bundled_file",
    "load_recipe",
    "missing_archives",
    "read_corpus",
    "recipe_names",
]
