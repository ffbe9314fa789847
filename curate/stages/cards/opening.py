"""The first screen: what the dataset is, whether it may be shared, and what is most wrong with it."""

from curate.schema import SPLITS, Status
from curate.stages.cards.profiles import sampled_from
from curate.stages.cards.section import Sources
from curate.stages.cards.sections.unstated import images_without_patient

MOST_LABEL_SOURCES = 4


def title_of(sources: Sources) -> str:
    manifest = sources.dataset.manifest
    title, images = manifest.about.title, len(sources.rows)
    if manifest.synthetic:
        return f"Synthetic phantoms in the layout of {title}"
    return f"{title}: a {images:,}-image sample" if sampled_from(manifest, sources.unfiltered) else title


def description_of(sources: Sources) -> str:
    """What the source is. A recipe describes the real corpus, which phantoms are not."""
    manifest = sources.dataset.manifest
    return "Drawn images and made-up labels." if manifest.synthetic else manifest.about.description


def labeller_of(sources: Sources) -> str:
    manifest = sources.dataset.manifest
    return "The labels were made up with the images." if manifest.synthetic else manifest.about.labeller


def opening_values(sources: Sources) -> dict[str, object]:
    census, manifest, schema = sources.census, sources.dataset.manifest, sources.dataset.schema
    kept = census.where("status", Status.KEPT)
    views = [view for view in manifest.settings.views if census.where("view", view).any()]
    # Where the source names no patient, each image stands in for one, and that is no count of people.
    names_patients = images_without_patient(sources.dataset) < len(sources.rows)
    return {
        "title": title_of(sources),
        "description": description_of(sources),
        "synthetic": manifest.synthetic,
        "labels_only": manifest.settings.labels_only,
        "with_data": sources.with_data,
        "images": int(kept.sum()),
        "balanced_out": int((~kept).sum()),
        "patients": census.patients(kept) if names_patients else None,
        "views": [] if census.rows["view"][kept].isna().any() else views,
        "shorter_side": sources.shorter_side,
        "bytes": sum(shard.bytes for shard in sources.dataset.shards("default")),
        "splits": {split: int((kept & census.where("split", split)).sum()) for split in SPLITS},
        "findings": {
            schema.title(name): int((kept & census.positive[name]).sum()) for name in sources.leading
        },
        "more_findings": len(census.findings) - len(sources.leading),
        "cautions": [
            each.caution for each in schema.findings if each.caution and each.name in sources.leading
        ],
        "official": manifest.settings.split == "official",
        "conditions": list(sources.conditions.values()),
        "one_per_patient": manifest.settings.one_per_patient,
        "labeller": labeller_of(sources),
        "label_sources": {
            name: total
            for name, mask in census.commonest("label_source", MOST_LABEL_SOURCES).items()
            if (total := int((kept & mask).sum()))
        },
        "licence": manifest.about.licence,
    }
