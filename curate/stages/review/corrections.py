"""From readers' opinions to the corrections that a build applies."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from curate.evidence.review import CorrectedFinding, CorrectionCounts
from curate.readings.opinions import LABEL, QUEUE, Review
from curate.readings.records import Case
from curate.schema import ESTIMATED, SPLITS
from curate.stages.review.population import Population
from curate.store.decisions import CORRECTIONS


@dataclass(frozen=True)
class Decision:
    """Every label that some reader would change is in exactly one of these tables."""

    corrections: pd.DataFrame
    held_back: pd.DataFrame
    too_few_readers: pd.DataFrame
    conflicts: pd.DataFrame


def decide(review: Review, population: Population, min_readers: int, all_splits: bool) -> Decision:
    """Correct a label when all who could tell reject it, and they are at least `min_readers`."""
    opinions = review.opinions.assign(sample=review.origins()).dropna(subset="read")
    # The label as the corpus gives it now, which a changed recipe may have moved since it was shown.
    current = population.labels.reindex(opinions["image_id"].unique()).rename_axis(index="image_id")
    originals = current.reset_index().melt("image_id", var_name="finding", value_name="original").dropna()
    opinions = opinions.merge(originals.astype({"finding": "str"}), on=LABEL)
    disputed = opinions.assign(rejects=opinions["read"] != opinions["original"])
    disputed = disputed[disputed.groupby(LABEL)["rejects"].transform("any").astype(bool)]
    labels = pd.DataFrame(
        [
            {
                "image_id": image_id,
                "finding": finding,
                "value": 1 - int(votes["original"].iloc[0]),
                "original": int(votes["original"].iloc[0]),
                "readers": int(votes["rejects"].sum()),
                "sample": votes["sample"].iloc[0],
                "simulated": review.simulated,
                "split": population.rows.at[image_id, "split"],
                "change": sorted(votes.loc[votes["rejects"], "reader"]),
                "keep": sorted(votes.loc[~votes["rejects"], "reader"]),
            }
            for (image_id, finding), votes in disputed.groupby(LABEL)
        ],
        columns=[*CORRECTIONS.columns, "split", "change", "keep"],
    )
    split_opinion = labels["keep"].map(len) > 0
    too_few = ~split_opinion & (labels["readers"] < min_readers)
    conflict = split_opinion | _normal_beside_disease(labels, ~split_opinion & ~too_few, population)
    queued_outside_train = (labels["sample"] == QUEUE) & (labels["split"] != "train")
    held = ~conflict & ~too_few & queued_outside_train & (not all_splits)
    return Decision(labels[~(conflict | too_few | held)], labels[held], labels[too_few], labels[conflict])


def conflicts_of(
    review: Review, population: Population, cases: list[Case], reader: str, simulated: bool
) -> dict[str, dict[str, int]]:
    """By the case's key, what one reader says of each label on which readers are in conflict."""
    if simulated != review.simulated or len(review.readers) < 2:
        return {}
    labels = decide(review, population, min_readers=1, all_splits=True).conflicts
    keys = {case.image_id: case.key for case in cases}
    conflicts: dict[str, dict[str, int]] = {}
    for label in labels[labels["image_id"].isin(keys)].itertuples():
        for names, read in ((label.change, label.value), (label.keep, label.original)):
            if reader.casefold() in map(str.casefold, names):
                conflicts.setdefault(keys[label.image_id], {})[label.finding] = read
    return conflicts


def _normal_beside_disease(labels: pd.DataFrame, agreed: pd.Series, population: Population) -> pd.Series:
    """Agreed changes to the normal class on images that would keep a disease, which would override them."""
    after = population.labels.loc[labels["image_id"].unique()].copy()
    for label in labels[agreed].itertuples():
        after.at[label.image_id, label.finding] = label.value
    diseased = after.index[(after[list(population.schema.diseases)] == 1).any(axis=1)]
    made_normal = agreed & (labels["finding"] == population.schema.normal) & (labels["value"] == 1)
    return made_normal & labels["image_id"].isin(diseased)


def _in_dataset(corrections: pd.DataFrame, population: Population) -> pd.Series:
    has_finding = corrections["finding"].isin(population.schema.names)
    return has_finding & corrections["image_id"].isin(population.rows.index)


def with_former(chosen: pd.DataFrame, earlier: pd.DataFrame, population: Population) -> pd.DataFrame:
    """Add the earlier corrections of images and findings that the dataset lacks, for when they return."""
    former = earlier[~_in_dataset(earlier, population) & (earlier["sample"] != ESTIMATED)]
    return pd.concat([chosen[list(CORRECTIONS.columns)], former]).sort_values(LABEL)


def count_corrections(corrections: pd.DataFrame, population: Population) -> CorrectionCounts:
    """Of the corrections whose images and findings are in the dataset."""
    table, names = corrections[_in_dataset(corrections, population)], population.schema.names
    table = table.assign(split=population.rows.loc[table["image_id"], "split"].to_numpy())
    estimated, table = table[table["sample"] == ESTIMATED], table[table["sample"] != ESTIMATED]
    return CorrectionCounts(
        labels=len(table),
        images=table["image_id"].nunique(),
        simulated=bool(table["simulated"].any()),
        fewest_readers=int(table["readers"].min()) if len(table) else None,
        queued_outside_train=int(((table["sample"] == QUEUE) & (table["split"] != "train")).sum()),
        by_sample={sample: len(rows) for sample, rows in table.groupby("sample")},
        by_finding=_by_finding(table, names),
        estimated=_by_finding(estimated, names),
    )


def _by_finding(table: pd.DataFrame, names: Sequence[str]) -> list[CorrectedFinding]:
    return [
        CorrectedFinding(
            finding=finding,
            added=int((rows["value"] == 1).sum()),
            removed=int((rows["value"] == 0).sum()),
            **{split: int((rows["split"] == split).sum()) for split in SPLITS},
        )
        for finding in names
        if len(rows := table[table["finding"] == finding])
    ]
