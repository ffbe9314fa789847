"""How the images divide by each attribute. Values that could identify someone never reach the card."""

import numpy as np

from curate.groups import FEWEST_PATIENTS, MOST_GROUPS, OTHER
from curate.schema import Status
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.section import Section, note

OFTEN_UNKNOWN = 0.2

UNKNOWN = note(
    "attribute-unknown",
    f"An attribute is missing for {OFTEN_UNKNOWN:.0%} of the images or more.",
    "Supply the values with `--join`, or leave those rows out with `--where`.",
)


def gather(section: Section) -> dict[str, object] | None:
    if not section.schema.attributes:
        return None
    census = section.census
    kept, test = census.where("status", Status.KEPT), census.where("split", "test")
    tables, missing, pooled = [], [], False
    for attribute in section.schema.attributes:
        if attribute.kind == "text":
            continue
        groups = census.groups(attribute)
        pooled |= OTHER in groups
        unknown = ~np.any([~census.everyone, *groups.values()], axis=0)
        if (share := (unknown & kept).sum() / kept.sum()) >= OFTEN_UNKNOWN:
            missing.append(f"{attribute.title} for {percent(share, 0)}")
        masks = {title: mask & kept for title, mask in (groups | {"(unknown)": unknown}).items()}
        rows = [
            [title, mask.sum(), percent(mask.sum() / kept.sum()), census.patients(mask), (mask & test).sum()]
            for title, mask in masks.items()
            if mask.any()
        ]
        tables.append({"title": attribute.title.capitalize(), "rows": rows})
    if missing:
        section.warn(UNKNOWN, f"There is no {listed(missing, 4)} of the images, which hides bias among them.")
    return {
        "tables": tables,
        "pooled": pooled,
        "numbered": [name.replace("_", " ") for name in section.dataset.numbered],
        "fewest_patients": FEWEST_PATIENTS,
        "most_groups": MOST_GROUPS,
        "withheld": sum(attribute.kind == "text" for attribute in section.schema.attributes),
    }
