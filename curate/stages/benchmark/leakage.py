"""Test data that a model has learnt from: an image stops the run, and a patient is kept out of training."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from curate.checks.copies import find_copies, gather_records
from curate.checks.landmarks import Landmarks
from curate.errors import DataError
from curate.execution import Executor
from curate.models.embeddings import fill_cache
from curate.stages.benchmark.participants import Participant
from curate.wording import counted, listed


def describe_shared_patients(member: Participant) -> str | None:
    if member.leaking.empty:
        return None
    return (
        f"The split of {member.name} has {member.leaking['patient_id'].nunique():,} of its "
        f"{member.test['patient_id'].nunique():,} test patients in training or validation too. Their "
        f"{counted(len(member.leaking), 'image')} there went unused, so that no model is tested on a patient "
        "whom it saw."
    )


def refuse_leaks(participants: Sequence[Participant], executor: Executor) -> None:
    """Stop if a test image of one dataset is in another's training or validation split, altered or not.

    The sources of a merged dataset count as several.
    """
    sources = [f"{number}/" + _source_of(member) for number, member in enumerate(participants)]
    origins, distinct = pd.factorize(pd.concat(sources))
    if len(distinct) < 2:
        return
    starts = np.cumsum([0, *(len(member.rows) for member in participants)])
    blocks = (
        (start + positions, rows)
        for start, member in zip(starts, participants, strict=False)
        for positions, rows in fill_cache(
            member.dataset, member.rows["image_id"], Landmarks(), executor, description="Finding landmarks"
        ).blocks()
    )
    sides = np.repeat(np.arange(len(participants)), np.diff(starts))
    pairs = find_copies(gather_records(blocks), origins)[["one", "other"]].to_numpy()
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    for between in product(range(len(participants)), repeat=2):
        here, there = (pairs[(sides[pairs] == between).all(axis=1)] - starts[list(between)]).T
        for source, target in zip(*(participants[side].folds for side in between), strict=True):
            seen, tested = source.rows.iloc[here], target.rows.iloc[there]
            leaks = (seen["split"] != "test").to_numpy()
            if (leaks := leaks & tested["image_id"].isin(target.test["image_id"]).to_numpy()).any():
                raise _refusal(source, target, tested[leaks], seen[leaks])


def _source_of(member: Participant) -> pd.Series:
    ids = member.rows["image_id"]
    return ids.str.partition("/")[0] if member.dataset.manifest.merge else pd.Series("", ids.index)


def _refusal(source: Participant, target: Participant, tested: pd.DataFrame, seen: pd.DataFrame) -> DataError:
    pairs = [
        f"{one} = {other}" for one, other in zip(tested["image_id"][:3], seen["image_id"][:3], strict=True)
    ]
    differing = [
        f"--{option}"
        for option in ("split", "fractions", "seed")
        if getattr(source.dataset.settings, option) != getattr(target.dataset.settings, option)
    ]
    remedy = (
        f"If they come from one corpus, build both with the same {listed(differing)}; "
        "otherwise benchmark them apart."
        if differing and "fold" not in target.rows
        else "Benchmark them apart, or remove the shared images from one source and build it again."
    )
    if source.dataset is target.dataset:
        remedy = (
            f"Run `curate audit` and `curate prune --images` on {source.dataset.folder} to remove the copies."
        )
    return DataError(
        f"{tested['image_id'].nunique():,} of the {len(target.test):,} test images of "
        f"{target.dataset.folder} are also in "
        f"the training or validation split of {source.dataset.folder} (such as {', '.join(pairs)}), "
        f"so its scores would be too good. Nothing was trained. {remedy}"
    )
