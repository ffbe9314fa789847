"""Treatment in the picture: a drain or a line that gives a disease away, counted from the labels alone."""

from collections.abc import Collection
from itertools import product

import numpy as np
import pandas as pd

from curate.evidence.build import BuildSummary
from curate.schema import Status
from curate.stages.cards.census import Share
from curate.stages.cards.contrasts import FOLD, Contrast
from curate.stages.cards.markdown import count, listed, percent
from curate.stages.cards.section import Section, Use, caution
from curate.vocabulary import treatment_of, vocabulary

NOTABLE, FEWEST_CASES = 0.05, 10
MOST_NAMED = 3

IN_THE_PICTURE = caution(
    "treatment-in-picture",
    f"A treatment is labelled on {NOTABLE:.0%} or more of a leading disease's images ({FEWEST_CASES} at "
    f"least), and is {FOLD} times as common there as on the rest, even between the nearer ends of their 95% "
    "intervals.",
    "Build a test set without it by `--where NAME=0`; `curate recipes show RECIPE` lists the names.",
    rules_out=(Use.UNTREATED,),
    casts_doubt=True,
)


def gather(section: Section) -> dict[str, object] | None:
    census, corpus = section.census, _labelled_treatments(section, section.census.rows["image_id"])
    masks = {title: shown for title, shown in (corpus | _devices(section)).items() if (shown == 1).any()}
    diseases = [name for name in section.leading if name in census.diseases and not _treats(section, name)]
    pairs = []
    for name, (title, shown) in product(diseases, masks.items()):
        # An image whose source does not label the treatment is on neither side.
        treated, known = shown == 1, census.known[name] & ~np.isnan(shown)
        ill, rest = known & census.positive[name], known & ~census.positive[name]
        if (treated & ill).any() and rest.any():
            high, low = census.share(treated, ill), census.share(treated, rest)
            pairs.append(Contrast(name, title, high, title, low))
    pairs.sort(key=lambda pair: -pair.least_fold)
    telling = [pair for pair in pairs if _is_telling(pair)]
    _offer_facts(section, diseases, [*telling, *pairs], masks)
    _warn(section, telling)
    if not pairs and (masks or not diseases):
        return None
    usable = section.ledger["status"].isin([Status.OTHER_VIEW, Status.EXCLUDED_BY_SOURCE]).eq(False)
    images = section.dataset.ledger(["image_id"])["image_id"][usable] if corpus else None
    in_corpus = {} if images is None else _labelled_treatments(section, images)
    return {
        "telling": [_row(section, pair) for pair in telling],
        "others": [_row(section, pair) for pair in pairs if pair not in telling],
        "in_corpus": [(title, int((shown == 1).sum())) for title, shown in in_corpus.items()],
        "unlabelled": [
            each.title.lower() for each in vocabulary().treatments.values() if each.title not in masks
        ],
        "whole": section.sources.whole,
        "times": FOLD,
        "usable": int(usable.sum()),
        "views": section.dataset.settings.views,
    }


def _labelled_treatments(section: Section, image_ids: pd.Series) -> dict[str, np.ndarray]:
    """`CuratedDataset.treatments`, by their titles."""
    build = section.dataset.evidence(BuildSummary)
    if build is None or build.out_of_date or not (shown := section.dataset.treatments(image_ids)):
        return {}
    section.files_read.add(f"evidence/{build.name}/")
    return {each.title: shown[name] for name, each in vocabulary().treatments.items() if name in shown}


def _devices(section: Section) -> dict[str, np.ndarray]:
    name = vocabulary().roles.devices
    if name not in section.rows:
        return {}
    return {vocabulary().findings[name].title.capitalize(): section.census.where(name, 1).astype(float)}


def _treats(section: Section, finding: str) -> bool:
    mapped = section.dataset.manifest.about.findings.get(finding)
    return any(map(treatment_of, [finding, *(mapped.terms if mapped else [])]))


def _is_telling(pair: Contrast) -> bool:
    return pair.high.hits >= FEWEST_CASES and pair.high.value >= NOTABLE and pair.least_fold >= FOLD


def _offer_facts(
    section: Section, diseases: list[str], pairs: list[Contrast], labelled: Collection[str]
) -> None:
    for name in diseases:
        text = "None labelled with it" if labelled else "Not labelled, so unknown"
        if pair := next((pair for pair in pairs if pair.finding == name), None):
            text = f"{pair.high_group}: {percent(pair.high.value)} against {percent(pair.low.value)}"
        section.fact("bias", "Treatment in the picture", text, finding=name)


def _warn(section: Section, telling: list[Contrast]) -> None:
    widest: dict[str, str] = {}
    for pair in telling:
        widest.setdefault(
            pair.finding,
            f"{pair.high_group}: labelled on {count(pair.high.hits)} of {count(pair.high.total)} "
            f"{section.title(pair.finding)} images ({percent(pair.high.value, 0)}) and "
            f"{percent(pair.low.value)} of the rest.",
        )
    if widest:
        first, *others = widest
        also = f", here and for {listed(map(section.title, others), MOST_NAMED)}" if others else ""
        section.warn(
            IN_THE_PICTURE, f"{widest[first]} A model can score by finding the treatment{also}.", widest
        )


def _row(section: Section, pair: Contrast) -> list[str]:
    return [section.title(pair.finding), pair.high_group, _cell(pair.high), _cell(pair.low)]


def _cell(share: Share) -> str:
    return f"{count(share.hits)} of {count(share.total)} ({percent(share.value)})"
