"""Measure the corpus profiles that ship with curate, from the complete tables in torchxrayvision.

Run `python -m cards.profiles` after changing one of these recipes or its reader; a test says when.
"""

import pandas as pd

from curate.corpora import load_recipe, read_corpus
from curate.corpora.findings import choose_findings
from curate.files import write_atomically
from curate.schema import UNCERTAIN, Schema
from curate.stages.cards.census import Census
from curate.stages.cards.profiles import KEYS, PROFILES, profile
from curate.vocabulary import paper_schema, vocabulary

COMPLETE_TABLES = ("chestxray14", "padchest", "chexpert")


def measure_profiles(recipe: str, title: str, table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The rows of `profiles.csv` for one corpus's harmonised table."""
    table = table[~table["excluded"].astype(bool)].assign(view=lambda rows: rows["view"].fillna("UNKNOWN"))
    certain = ~table[list(paper_schema().names)].eq(UNCERTAIN).any(axis=1).to_numpy(bool)
    cells = []
    for policy in ("negative", "positive", "drop"):
        rows = table[certain] if policy == "drop" else table
        census = Census(rows, schema, policy)
        has_finding = (paper_schema().targets(rows, policy) == 1).any(axis=1)
        for view in sorted(census.rows["view"].unique()):
            for wanted in (True, False):
                counts = profile(title, census, census.where("view", view) & (has_finding == wanted)).counts
                if counts["images"]:
                    cells.append(dict(zip(KEYS, (recipe, title, policy, view, wanted), strict=True)) | counts)
    return pd.DataFrame(cells)


def measure() -> str:
    cells = []
    for recipe in map(load_recipe, COMPLETE_TABLES):
        corpus = read_corpus(choose_findings(recipe, list(vocabulary().sets)), None)
        cells.append(measure_profiles(recipe.name, recipe.title, corpus.table, corpus.schema))
    return pd.concat(cells).to_csv(index=False, lineterminator="\n")


if __name__ == "__main__":
    write_atomically(PROFILES, measure())
    print(f"Wrote {PROFILES}")
