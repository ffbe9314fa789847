"""Test data that a model has learnt from: an image stops the run, and a patient is kept out of training."""

from collections.abc import Sequence
from itertools import chain, permutations

import pandas as pd

from curate.errors import DataError
from curate.execution import Executor
from curate.models.embeddings import embed
from curate.models.sketches import Sketch, find_copies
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
    """Stop if a test image of one dataset is in another's training or validation split, resized or not."""
    if len(participants) < 2:
        return
    sketches = {
        member.name: embed(
            member.dataset, member.rows["image_id"], Sketch(), executor, description="Looking for copies"
        )
        for member in participants
    }
    pairs = (zip(one.folds, other.folds, strict=True) for one, other in permutations(participants, 2))
    for source, target in chain.from_iterable(pairs):
        is_seen = (source.rows["split"] != "test").to_numpy()
        is_tested = target.rows["image_id"].isin(target.test["image_id"]).to_numpy()
        originals = find_copies(sketches[target.name][is_tested], sketches[source.name][is_seen])
        if (is_copy := originals >= 0).any():
            tested, seen = target.rows[is_tested][is_copy], source.rows[is_seen].iloc[originals[is_copy]]
            raise _refusal(source, target, tested, seen)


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
    return DataError(
        f"{len(tested):,} of the {len(target.test):,} test images of {target.dataset.folder} are also in "
        f"the training or validation split of {source.dataset.folder} (such as {', '.join(pairs)}), "
        f"so an external score would leak. Nothing was trained. {remedy}"
    )
