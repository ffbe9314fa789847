"""Seeded examples of each finding, and how its mean image differs from that of the normals."""

import numpy as np
import pandas as pd

from curate.stages.cards.census import Census, Mask
from curate.stages.cards.radiographs import ACROSS, FULL_SCALE
from curate.stages.cards.section import Section, Values
from curate.store.shards import IMAGES_PER_ROW_GROUP

FEWEST_AVERAGED, MOST_AVERAGED = 20, 100
# A shard is read a row group at a time, so drawing from a few keeps a large dataset's card quick.
COMMON_GROUPS, GROUPS_PER_FINDING = 32, 2


class Examples(Section):
    def gather(self) -> Values | None:
        if not self.shows_radiographs:
            return None
        census, schema = self.census, self.schema
        masks = {name: census.kept & census.positive[name] for name in self.leading}
        has_normals = schema.normal in masks
        baseline = masks[str(schema.normal)] if has_normals else census.kept & _without_disease(census)
        normals, *drawn = draw_films(self, [baseline, *masks.values()])
        strips, used = [], set[str]()
        labels = pd.Series(sum(census.positive.values()), census.rows["image_id"])
        for name, images in zip(masks, drawn, strict=True):
            if not images:
                continue
            averaged = images if min(len(images), len(normals)) >= FEWEST_AVERAGED else ()
            less = normals if averaged and name != schema.normal else ()
            # A film stands for one finding only, and one with no other finding stands for it best.
            fresh = sorted((each for each in images if each not in used), key=lambda each: labels[each] > 1)
            if not (shown := tuple(fresh[: ACROSS - bool(averaged)])):
                continue
            used.update(shown)
            title = self.title(name)
            alt = f"Images labelled {title}, chosen at random" + ", then their mean" * bool(averaged)
            alt += " less that of the normals." if less else "."
            figure = self.strip(str(schema.names.index(name)), alt, shown, mean_of=averaged, less=less)
            named = shown if self.shows_ids else ()
            strips.append({"title": title, "figure": figure, "images": named, "averaged": len(averaged)})
        if not strips:
            return None
        normal = self.title(str(schema.normal)) if has_normals else None
        return {"strips": strips, "normals": len(normals), "normal": normal, "full_scale": FULL_SCALE}


def _without_disease(census: Census) -> Mask:
    free = [census.known[name] & ~census.positive[name] for name in census.diseases]
    return np.all([census.everyone, *free], axis=0)


def draw_films(section: Section, masks: list[Mask]) -> list[tuple[str, ...]]:
    """For each mask, images of different patients in a seeded order."""
    census, random = section.census, np.random.default_rng(section.dataset.settings.seed)
    groups = row_groups(section)
    places = random.permutation(groups.max() + 1)[groups]
    readable = places < COMMON_GROUPS
    for mask in masks:
        if census.patients(mask & readable) < MOST_AVERAGED:
            readable |= np.isin(places, np.unique(places[mask & ~readable])[:GROUPS_PER_FINDING])
    order, drawn = random.permutation(len(groups)), []
    for mask in masks:
        rows = order[(mask & readable)[order]]
        firsts = np.sort(np.unique(census.patient_codes[rows], return_index=True)[1])
        drawn.append(tuple(census.rows["image_id"].iloc[rows[firsts[:MOST_AVERAGED]]]))
    return drawn


def row_groups(section: Section) -> np.ndarray:
    """A number for the row group of each kept row. A split's shards hold its rows in order."""
    census = section.census
    groups, written = np.zeros(len(census.rows), int), dict.fromkeys(census.rows["split"].unique(), 0)
    for shard in section.dataset.shards("default"):
        of_split = np.flatnonzero(census.kept & census.split(shard.split))
        rows = of_split[written[shard.split] :][: shard.rows]
        groups[rows] = groups.max() + 1 + np.arange(len(rows)) // IMAGES_PER_ROW_GROUP
        written[shard.split] += shard.rows
    return groups
