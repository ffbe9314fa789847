"""Run every image check over a dataset's thumbnails, a pack at a time."""

import numpy as np
import pandas as pd

from curate.checks.entries import BLANK_RANGE, COPY, IMAGE_CHECKS, Films, Scores
from curate.checks.thumbnails import grey_range, shrink
from curate.checks.usual_film import FEWEST_FRONTALS, UsualFilm
from curate.evidence.audit import ImageChecks
from curate.execution import map_arithmetic
from curate.models.embeddings import CachedVectors
from curate.progress import progress_bar
from curate.stages.audit import duplicates

SAMPLE = 5_000
_COLUMNS = {
    **{"image_id": "str", "issue": "str", "score": "float32", "other_image_id": "str"},
    **{"crosses_patients": "bool", "crosses_splits": "bool"},
}


def check_images(
    rows: pd.DataFrame, thumbnails: CachedVectors, found_twice: pd.DataFrame
) -> tuple[pd.DataFrame, ImageChecks]:
    """The table of flagged images, surest first within each issue, and its summary."""
    frontal = rows["view"].isin(["PA", "AP"]).to_numpy()
    usual = UsualFilm(sample) if len(sample := _sample(thumbnails, frontal)) >= FEWEST_FRONTALS else None
    blank = np.zeros(len(rows), bool)

    def check(block: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, dict[str, Scores | None]]:
        # Every check starts from this size or half of it, so each image is converted and reduced once.
        positions = block[0]
        films = Films(shrink(block[1], 32), frontal[positions], usual)
        blank[positions] = films.ranges < BLANK_RANGE
        return positions, {each.name: each.find(films) for each in IMAGE_CHECKS if each.find}

    found, judged = [], {COPY.name}
    with progress_bar("Checking images", len(rows)) as advance:
        for positions, results in map_arithmetic(check, thumbnails.blocks()):
            for name, scores in results.items():
                found += [(positions[place], name, score) for place, score in (scores or {}).items()]
            judged |= {name for name in results if results[name] is not None}
            advance(len(positions))
    odd = pd.DataFrame(found, columns=["position", "issue", "score"])
    odd["image_id"] = rows["image_id"].array[odd.pop("position").to_numpy(int)]
    odd = odd.assign(other_image_id=None, crosses_patients=False, crosses_splits=False)
    pairs = found_twice[["one", "other"]].to_numpy()
    shown = ~blank[pairs].any(axis=1)
    copies = duplicates.describe_copies(rows, pairs[shown], found_twice["score"].to_numpy()[shown])
    table = pd.concat([copies, odd])[list(_COLUMNS)].astype(_COLUMNS)
    table = table.sort_values(
        ["issue", "score", "image_id"], ascending=[True, False, True], ignore_index=True
    )
    return table, _summarise(table, len(rows), judged)


def _sample(thumbnails: CachedVectors, eligible: np.ndarray) -> np.ndarray:
    positions = np.flatnonzero(eligible)
    sample = thumbnails.take(positions[:: len(positions) // SAMPLE + 1])
    return sample[grey_range(sample) >= BLANK_RANGE] if len(sample) else sample


def _summarise(table: pd.DataFrame, checked: int, judged: set[str]) -> ImageChecks:
    names = [each.name for each in IMAGE_CHECKS]
    counts = {name: int((table["issue"] == name).sum()) if name in judged else None for name in names}
    return ImageChecks(
        checked=checked,
        flagged=table["image_id"].nunique(),
        issues=counts,
        copies_across_patients=int(table["crosses_patients"].sum()),
        copies_across_splits=int(table["crosses_splits"].sum()),
    )
