"""The YAML header that the Hub and `datasets` read."""

import re

import yaml

from curate.privacy.licences import STANDARD_LICENCES
from curate.stages.cards.sources import Sources
from curate.store.about import Licence

_SIZES = {10**3: "n<1K", 10**4: "1K<n<10K", 10**5: "10K<n<100K", 10**6: "100K<n<1M", 10**7: "1M<n<10M"}


def yaml_header(sources: Sources) -> str:
    dataset = sources.dataset
    manifest, licence = dataset.manifest, dataset.manifest.about.licence
    images = sum(shard.rows for shard in dataset.shards("default"))
    marks = {"synthetic": manifest.synthetic, "labels-only": manifest.settings.labels_only}
    header: dict[str, object] = {
        "pretty_name": sources.title,
        **_licence_fields(licence),
        "task_categories": ["image-classification"],
        "task_ids": ["multi-label-image-classification"],
        "size_categories": [next((name for below, name in _SIZES.items() if images < below), "10M<n<100M")],
        "tags": ["medical", "radiology", "chest-x-ray", "curate", *(tag for tag in marks if marks[tag])],
    }
    if sources.dataset.exported and sources.with_data:
        header["extra_gated_prompt"] = f"{licence.name}. {licence.terms}"
    header |= dataset.loading_header() if sources.with_data else {"viewer": False}
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True, width=1000)}---\n"


def _licence_fields(licence: Licence) -> dict[str, str]:
    # The Hub refuses a `license` that it does not know, so any other goes in `license_name`.
    if licence.slug in STANDARD_LICENCES:
        return {"license": licence.slug}
    name = re.sub(r"[^a-z0-9.]+", "-", licence.name.lower()).strip("-.") or "unnamed"
    link = {"license_link": licence.url} if licence.url.startswith("https://") else {}
    return {"license": "other", "license_name": name, **link}
