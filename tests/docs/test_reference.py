"""The reference pages list what the code declares."""

import re

from curate.corpora.recipe import Columns, Defaults, FindingTerms, Licence, Recipe, TableLayout
from tests.docs.pages import PAGES, ROOT
from tests.docs.tables import MARKED, with_current_tables


def test_the_generated_tables_are_current():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    assert {name for _, name in MARKED.findall(text)} == {"checks", "metrics", "recipes"}
    assert text == with_current_tables(text), "run `python -m tests.docs.tables`"


def test_every_key_of_a_recipe_is_explained():
    text = (ROOT / "docs" / "reference" / "recipes.md").read_text("utf-8").partition("## Keys")[2]
    explained = set(re.findall(r"[`.](\w+)(?=[`.])", text))
    sections = (Recipe, TableLayout, Columns, FindingTerms, Defaults, Licence)
    assert {key for section in sections for key in section.model_fields} <= explained
