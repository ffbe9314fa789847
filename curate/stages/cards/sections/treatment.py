"""Treatment in the picture: a drain or a line that gives a disease away, counted from the labels alone."""

from itertools import product

import numpy as np
import pandas as pd

from curate.evidence.build import BuildSummary
from curate.schema import Status
from curate.stages.cards.contrasts import FOLD, SURELY, Contrast
from curate.stages.cards.markdown import count, out_of, percent
from curate.stages.cards.rules import Said, Use, caution
from curate.stages.cards.section import Section, Values
from curate.vocabulary import treatment_of, vocabulary

NOTABLE, FEWEST_CASES = 0.05, 10
MOST_NAMED = 3


class Treatment(Section):
    def gather(self) -> Values | None:
        census, devices = self.census, vocabulary().roles.devices
        masks = self._labelled_treatments(census.rows["image_id"])
        is_labelled = bool(masks)
        if devices in self.rows:
            masks[vocabulary().findings[devices].title.capitalize()] = census.where(devices, 1).astype(float)
        masks = {title: shown for title, shown in masks.items() if (shown == 1).any()}
        diseases = [name for name in self.leading if name in census.diseases and not self._treats(name)]
        pairs = []
        for name, (title, shown) in product(diseases, masks.items()):
            # An image whose source does not label the treatment is on neither side.
            treated, known = shown == 1, census.known[name] & ~np.isnan(shown)
            ill, rest = known & census.positive[name], known & ~census.positive[name]
            if (treated & ill).any() and rest.any():
                high, low = census.share(treated, ill), census.share(treated, rest)
                pairs.append(Contrast(name, title, high, title, low))
        pairs.sort(key=lambda pair: -pair.least_fold)
        self.telling = [pair for pair in pairs if _is_telling(pair)]
        for name in diseases:
            text = "None labelled with it" if masks else "Not labelled, so unknown"
            if pair := next((pair for pair in self.telling + pairs if pair.finding == name), None):
                text = f"{pair.high_group}: {percent(pair.high.value)} against {percent(pair.low.value)}"
            self.fact("bias", "Treatment in the picture", text, finding=name)
        if not pairs and (masks or not diseases):
            return None
        usable = ~self.ledger["status"].isin([Status.OTHER_VIEW, Status.EXCLUDED_BY_SOURCE])
        in_corpus = (
            self._labelled_treatments(self.dataset.ledger(["image_id"])["image_id"][usable])
            if is_labelled
            else {}
        )
        treatments = vocabulary().treatments.values()
        return {
            "telling": [self._row(pair) for pair in self.telling],
            "others": [self._row(pair) for pair in pairs if pair not in self.telling],
            "in_corpus": [(title, int((shown == 1).sum())) for title, shown in in_corpus.items()],
            "unlabelled": [each.title.lower() for each in treatments if each.title not in masks],
            "whole": self.sources.whole,
            "times": FOLD,
            "usable": int(usable.sum()),
        }

    @caution(
        f"A treatment is labelled on {NOTABLE:.0%} or more of a leading disease's images ({FEWEST_CASES} at "
        f"least), and is {FOLD} times as common there as on the rest, {SURELY}.",
        "Build a test set without it by `--where NAME=0`; `curate recipes show RECIPE` lists the names.",
        rules_out=(Use.UNTREATED,),
        casts_doubt=True,
    )
    def treatment_in_picture(self) -> Said:
        widest: dict[str, str] = {}
        for pair in self.telling:
            widest.setdefault(
                pair.finding,
                f"{pair.high_group}: labelled on {count(pair.high.hits)} of {count(pair.high.total)} "
                f"{self.title(pair.finding)} images ({percent(pair.high.value, 0)}) and "
                f"{percent(pair.low.value)} of the rest.",
            )
        if widest:
            first, *others = widest
            also = f", here and for {self.titles(others, MOST_NAMED)}" if others else ""
            yield f"{widest[first]} A model can score by finding the treatment{also}.", widest

    def _labelled_treatments(self, image_ids: pd.Series) -> dict[str, np.ndarray]:
        """`CuratedDataset.treatments`, by their titles."""
        build = self.sources.current(BuildSummary)
        if build is None or not (shown := self.dataset.treatments(image_ids)):
            return {}
        self.files_read.add(f"evidence/{build.name}/")
        return {each.title: shown[name] for name, each in vocabulary().treatments.items() if name in shown}

    def _treats(self, finding: str) -> bool:
        mapped = self.manifest.about.findings.get(finding)
        return any(map(treatment_of, [finding, *(mapped.terms if mapped else [])]))

    def _row(self, pair: Contrast) -> list[str]:
        shares = (out_of(share.hits, share.total) for share in (pair.high, pair.low))
        return [self.title(pair.finding), pair.high_group, *shares]


def _is_telling(pair: Contrast) -> bool:
    return pair.high.hits >= FEWEST_CASES and pair.high.value >= NOTABLE and pair.least_fold >= FOLD
