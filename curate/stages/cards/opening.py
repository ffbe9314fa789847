"""The first screen: what the dataset is, whether it may be shared, and what is most wrong with it."""

from curate.schema import SPLITS
from curate.stages.cards.sources import Sources

MOST_LABEL_SOURCES = 4


def opening_values(sources: Sources) -> dict[str, object]:
    census, manifest, schema = sources.census, sources.dataset.manifest, sources.dataset.schema
    kept = census.kept
    views = [view for view in manifest.settings.views if census.where("view", view).any()]
    # Where the source names no patient, each image stands in for one, and that is no count of people.
    names_patients = sources.noticed("no_patient_ids") < len(sources.rows)
    return {
        "title": sources.title,
        "description": sources.description,
        "images": int(kept.sum()),
        "balanced_out": int((~kept).sum()),
        "patients": census.patients(kept) if names_patients else None,
        "views": [] if census.rows["view"][kept].isna().any() else views,
        "shorter_side": sources.shorter_side,
        "bytes": sum(shard.bytes for shard in sources.dataset.shards("default")),
        "splits": {split: int((kept & census.split(split)).sum()) for split in SPLITS},
        "findings": {
            schema.title(name): int((kept & census.positive[name]).sum()) for name in sources.leading
        },
        "more_findings": len(census.findings) - len(sources.leading),
        "cautions": [
            each.caution for each in schema.findings if each.caution and each.name in sources.leading
        ],
        "conditions": list(sources.dataset.conditions.values()),
        "one_per_patient": manifest.settings.one_per_patient,
        "labeller": sources.labeller,
        "label_sources": {
            name: total
            for name, mask in census.commonest("label_source", MOST_LABEL_SOURCES).items()
            if (total := int((kept & mask).sum()))
        },
    }
