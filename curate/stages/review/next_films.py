"""`--next`: the films on which readers are expected to find the most wrong labels, and some at random."""

import math
from collections.abc import Callable, Collection, Iterator

import numpy as np
import pandas as pd

from curate.doubts.chances import ReaderModel
from curate.doubts.readings import readings_of
from curate.doubts.second_opinions import SecondOpinions
from curate.readings.records import EXPECTED, UNIFORM, Draw
from curate.stages.review.population import Population

# Without these, nothing would show what the model misses among the labels that it believes.
RANDOM_SHARE = 0.1


class NextFilms:
    def __init__(self, population: Population, count: int) -> None:
        opinions = SecondOpinions.of_last_audit(population.dataset, "--next")
        readings, schema = readings_of(population.dataset, published=opinions.with_panel), population.schema
        model = ReaderModel(opinions, readings.all)
        findings = [name for name in population.focus if name not in opinions.weak] or population.focus
        columns = {name: schema.names.index(name) for name in findings}
        doubts = {name: np.abs(opinions.labels[:, at] - model.chance(at)) for name, at in columns.items()}
        self.count, self.read = count, set(readings.stored["image_id"])
        self.labels = labels = population.labels[population.focus].dropna(how="all")
        known = pd.DataFrame(doubts, opinions.rows["image_id"]).reindex_like(labels)
        self.doubts = known.fillna(0).where(labels.notna())
        """By image and finding, given the readings so far."""

    def draws(self, earlier: Collection[Draw], ticket: Callable[[str], bytes]) -> Iterator[Draw]:
        """`count` new films, or as many as are left."""
        cases = {draw.image_id for draw in earlier}
        uniform = {draw.image_id for draw in earlier if draw.sample == UNIFORM}
        taken = cases | self.read
        wanted = len(taken) + math.ceil(RANDOM_SHARE * self.count) * (self.count > 1)
        most = len(taken) + self.count
        # A case drawn for another reason keeps its chance here, or the random films would lack the doubted.
        for image_id in sorted(set(self.labels.index) - (self.read - cases), key=ticket):
            if len(taken) == wanted:
                break
            taken.add(image_id)
            if image_id not in uniform:
                yield self._draw(image_id, UNIFORM)
        expected = self.doubts.sum(axis=1).drop(list(taken), errors="ignore")
        for image_id in expected.nlargest(most - len(taken)).index:
            yield self._draw(image_id, EXPECTED)

    def _draw(self, image_id: str, sample: str) -> Draw:
        finding = self.doubts.loc[image_id].idxmax()
        given, size = int(self.labels.at[image_id, finding]), len(self.labels)
        return Draw(image_id=image_id, sample=sample, finding=finding, given=given, stratum_size=size)
