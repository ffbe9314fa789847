"""Yes-or-no questions about a film, and the one or two of them that best tell a finding."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from curate.evidence.shortcuts import PlainRule
from curate.stages.shortcuts.traits import common_values

_CUTS = np.linspace(0, 1, 17)[1:-1]
# What a second question must add to sensitivity plus specificity, to be worth its words.
_WORTH_SAYING = 0.08
_OPPOSITES = {
    "a size of": "a size other than",
    "the format": "a format other than",
    "a depth of": "a depth other than",
    "a name of the form": "a name of another form than",
    "one grey channel": "colour channels",
    "colour channels": "one grey channel",
}


@dataclass(frozen=True)
class Questions:
    """`answers` has a row for each film. `words` say what a yes and a no mean."""

    answers: np.ndarray
    words: list[tuple[str, str]]

    @classmethod
    def about(cls, traits: pd.DataFrame, numbers: pd.DataFrame, patients: pd.Series) -> Self:
        asked = {}
        for _, values in traits.items():
            for value in common_values(values, patients):
                asked[value, _negated(value)] = (values == value).to_numpy(bool)
        for name, column in numbers.items():
            known = column.dropna().to_numpy(float)
            for cut in np.unique(np.quantile(known, _CUTS, method="lower")) if len(known) else ():
                below = f"a {name} of {cut:g} or less" if column.notna().all() else f"no {name} over {cut:g}"
                asked[f"a {name} over {cut:g}", below] = (column > cut).to_numpy(bool)
        varied = {words: answers for words, answers in asked.items() if 0 < answers.sum() < len(answers)}
        return cls(np.array(list(varied.values()), bool).reshape(len(varied), len(patients)).T, list(varied))

    def best_rule(self, positive: np.ndarray, known: np.ndarray) -> PlainRule:
        """Of questions that do equally well, the first is taken, so a trait comes before a number."""
        answers, positive = self.answers[known], positive[known]
        answers = np.stack([answers, ~answers], axis=2).reshape(len(answers), -1)
        words = [each for pair in self.words for each in pair]

        def merits(met: np.ndarray) -> np.ndarray:
            return (met[positive].mean(axis=0) - met[~positive].mean(axis=0)).round(2)

        first = int(merits(answers).argmax())
        best = merits(answers[:, first]) + _WORTH_SAYING, words[first], answers[:, first]
        for joint, joined in (("and", answers & answers[:, [first]]), ("or", answers | answers[:, [first]])):
            if (found := merits(joined)).max() > best[0]:
                best = (
                    found.max(),
                    f"{words[first]} {joint} {words[found.argmax()]}",
                    joined[:, found.argmax()],
                )
        _, said, met = best
        return PlainRule(
            words=said,
            positives_met=int(met[positive].sum()),
            positives=int(positive.sum()),
            negatives_met=int(met[~positive].sum()),
            negatives=int((~positive).sum()),
        )


def _negated(value: str) -> str:
    for said, opposite in _OPPOSITES.items():
        if value.startswith(said):
            return opposite + value.removeprefix(said)
    return f"anything but {value}"
