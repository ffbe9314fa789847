"""In a rebuild, an image keeps its ID, and so its split, when a file of the same name comes or goes."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from curate.corpora import Corpus, Recipe
from curate.corpora.listings.huggingface import UNNAMED, UNNAMED_DIGITS
from curate.corpora.listings.paths import files_named
from curate.schema import IN_DATASET
from curate.store import CuratedDataset
from curate.store.checksums import Damaged


def earlier_images(earlier: CuratedDataset | None, recipe: Recipe) -> pd.DataFrame:
    """The images whose files the earlier build read. `held` marks those that it put in the dataset."""
    columns = ["image_id", "source_path", "source_sha256", "built_as"]
    ledger = pd.DataFrame(columns=columns, dtype="str")
    # Whoever changes `path_parts` asks for other IDs.
    layout = (earlier and earlier.manifest.recipe.get("table")) or {}
    if earlier is not None and recipe.table and layout.get("path_parts") == recipe.table.path_parts:
        with suppress(Damaged):  # This build is what mends it.
            ledger = earlier.ledger(columns).dropna(subset="source_path")
    return ledger.assign(held=ledger["built_as"].isin(IN_DATASET))


def with_earlier_ids(corpus: Corpus, recipe: Recipe, earlier: pd.DataFrame) -> tuple[Corpus, dict[str, str]]:
    """Also return, for each ID that was kept, the one that a first build would give."""
    if earlier.empty or recipe.table is None:
        return corpus, {}
    paths = pd.Series(corpus.paths, dtype="str")
    known_as = earlier["source_path"]
    if recipe.table.listing == "huggingface":
        known_as = UNNAMED + earlier["source_sha256"].str[:UNNAMED_DIGITS]
    elif not recipe.table.listing:
        paths = files_named(paths[paths.str.contains(r"[\\/]")], earlier["source_path"])
    kept = paths.map(dict(zip(known_as, earlier["image_id"], strict=True))).dropna()
    kept = kept[(kept != kept.index) & ~kept.duplicated(keep=False)]
    while (taken := kept.isin(corpus.paths.keys() - set(kept.index))).any():
        kept = kept[~taken]
    if kept.empty:
        return corpus, {}

    table, fresh = corpus.table.copy(), corpus.table["image_id"]
    # Where nothing names the patient or the study, the image's ID stands in.
    for name in ("image_id", "patient_id", "study_id"):
        table[name] = table[name].mask(table[name] == fresh, fresh.map(kept).fillna(fresh).astype("str"))
    new = kept.to_dict()
    return replace(
        corpus,
        table=table.sort_values("image_id", ignore_index=True),
        paths={new.get(image, image): path for image, path in corpus.paths.items()},
        treatments=corpus.treatments.replace({"image_id": new}),
    ), {image: fresh_id for fresh_id, image in new.items()}
