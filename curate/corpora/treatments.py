"""Which images a corpus labels as showing a treatment, whether or not the dataset has it as a finding."""

import pandas as pd

from curate.corpora import labels
from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import checked_ids
from curate.corpora.recipe import FindingTerms, Recipe
from curate.vocabulary import treatment_of


def read_treatments(recipe: Recipe, source: SourceRows) -> pd.DataFrame:
    """A row of `image_id` and `treatment` for each of the vocabulary's treatments on each image."""
    known = [*recipe.finding_terms, *recipe.other_terms, *recipe.neutral_terms]
    terms: dict[str, list[str]] = {}
    for term in known:
        if treatment := treatment_of(term):
            terms.setdefault(treatment, []).append(term)
    if not terms:
        return pd.DataFrame(columns=["image_id", "treatment"], dtype="str")
    findings = {name: FindingTerms(terms=words) for name, words in terms.items()}
    reading = recipe.model_copy(update={"findings": findings, "other_terms": known})
    rows = source.rows.reset_index(drop=True)
    found, _ = labels.translate(reading, rows, source.split_terms)
    images = checked_ids(rows, "image_id")
    parts = [images[found[name].eq(1).fillna(False)].to_frame().assign(treatment=name) for name in terms]
    return pd.concat(parts).drop_duplicates().sort_values(["treatment", "image_id"], ignore_index=True)
