"""Every finding that a recipe can give, with its counts where the table is at hand."""

from dataclasses import dataclass, replace

from curate.corpora.corpus import read_corpus
from curate.corpora.findings import choose_findings, corpus_labels, offered_findings
from curate.corpora.recipe import Recipe
from curate.images.source import Source
from curate.schema import UNCERTAIN
from curate.vocabulary import ALL, vocabulary


@dataclass(frozen=True)
class Offer:
    name: str
    title: str
    terms: list[str]
    reason: str
    sets: list[str]
    # Over every view. None where no table was read, or the one at hand lacks the label.
    images: int | None = None
    patients: int | None = None
    uncertain: int | None = None


def list_offers(recipe: Recipe) -> list[Offer]:
    offered = offered_findings(recipe)
    sets = vocabulary().sets | {ALL: tuple(corpus_labels(offered))}
    whole = recipe.model_copy(update={"findings": offered})
    offers = []
    for name, each in offered.items():
        in_sets = [title for title, names in sets.items() if name in names]
        offers.append(Offer(name, whole.describe(name).title, each.every_term, each.reason, in_sets))
    return offers


def count_offers(recipe: Recipe, offers: list[Offer], source: Source | None) -> tuple[list[Offer], int]:
    """The offers with their counts, commonest first, and the number of images in the table."""
    table = read_corpus(choose_findings(recipe, [offer.name for offer in offers]), source).table
    patients = table["patient_id"].astype("category")

    def counted(offer: Offer) -> Offer:
        if (labels := table[offer.name]).isna().all():
            return offer
        positive, uncertain = (labels.eq(code).fillna(False) for code in (1, UNCERTAIN))
        ill = patients[positive]
        return replace(offer, images=len(ill), patients=ill.nunique(), uncertain=int(uncertain.sum()))

    return sorted(map(counted, offers), key=lambda offer: -(offer.images or 0)), len(table)
