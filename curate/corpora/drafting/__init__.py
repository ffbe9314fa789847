"""Drafting a recipe from a user's table or folder: guess what each part means, then write it down."""

from curate.corpora.drafting.draft import Draft
from curate.corpora.drafting.guessing import guess_recipe
from curate.corpora.drafting.sources import guess_source
from curate.corpora.drafting.writing import write_recipe
from curate.corpora.locating import Joins

__all__ = ["Draft", "Joins", "guess_recipe", "guess_source", "write_recipe"]
