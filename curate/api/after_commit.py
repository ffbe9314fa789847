"""What follows the commit of a build or an edit: the card, and the result that users get."""

from pathlib import Path
from typing import Any

from curate import sidecar
from curate.evidence.build import BuildSummary
from curate.evidence.review import ReviewSummary
from curate.evidence.shortcuts import ShortcutsSummary
from curate.schema import SPLITS
from curate.store import CuratedDataset
from curate.store.card_files import card_is_whole


def complete_card(folder: str | Path) -> bool:
    """A commit leaves only the card's header. The rest is written here, also after a run that broke off.

    Returns whether there was anything to write.
    """
    dataset = CuratedDataset(folder, tolerant=True)
    if card_is_whole(dataset):
        return False
    # The second process draws the figures, so it loads what they need while this one loads the rest.
    sidecar.begin(sidecar.load, "curate.stages.cards", "matplotlib.figure", "matplotlib.backends.backend_agg")
    from curate.stages.audit.expert_labels import compare_with_experts
    from curate.stages.cards import write_card
    from curate.stages.shortcuts import measure_shortcuts

    compare_with_experts(dataset)
    measure_shortcuts(dataset)
    review = dataset.evidence(ReviewSummary)
    if review and review.summary.corrections_sha256 != dataset.manifest.corrections_sha256:
        from curate.stages.review.summary import file_summary

        file_summary(dataset)
    write_card(dataset)
    return True


def summarise(dataset: CuratedDataset) -> dict[str, Any]:
    manifest, schema = dataset.manifest, dataset.schema
    rows = dataset.rows("default", columns=["patient_id", *schema.names])
    parts = {split: (rows["split"] == split).to_numpy(bool) for split in SPLITS}
    counts: dict[str, dict[str, int | None]] = {
        split: {"images": int(part.sum()), "patients": rows["patient_id"][part].nunique()}
        for split, part in parts.items()
    }
    for name in schema.names:
        positive, known = schema.masks(rows, name, dataset.settings.uncertain)
        for split, part in parts.items():
            # None where the corpus has no such label, which is not the same as no positives.
            counts[split][name] = int((positive & part).sum()) if known.any() else None
    evidence = dataset.evidence(BuildSummary)
    measured = evidence.summary.model_dump(mode="json") if evidence else {}
    tested = dataset.evidence(ShortcutsSummary)
    telling = tested.summary.telling if tested and not tested.out_of_date else []
    # Reversed, so that each finding keeps its plainest cue.
    plainest = {each.finding: each.in_words(schema.title(each.finding)) for each in reversed(telling)}
    return {
        "dataset": str(dataset.folder),
        "recipe": manifest.name,
        "fingerprint": manifest.fingerprint,
        "settings": manifest.settings.model_dump(mode="json"),
        "schema": schema.model_dump(mode="json"),
        "synthetic": manifest.synthetic,
        "bundled_tables": manifest.bundled_tables,
        "licence": manifest.recipe["licence"],
        "download": manifest.about.download,
        "splits": counts,
        **{key: measured.get(key) for key in ("flow", "balance", "corrections", "notices")},
        "shortcuts": {name: plainest[name] for name in schema.names if name in plainest},
        "card": str(dataset.folder / dataset.layout.card_page.name),
    }
