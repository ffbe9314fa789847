"""Treatment in the picture: a drain or a line that gives a disease away, counted from the labels alone."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curate.evidence.build import TREATMENTS, BuildSummary
from curate.schema import Status
from curate.stages.cards.census import Mask, Share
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
    census, corpus = section.census, _labelled_treatments(section)
    masks = {title: _among(census.rows["image_id"], images) for title, images in corpus.items()}
    masks = {title: mask for title, mask in (masks | _devices(section)).items() if mask.any()}
    diseases = [name for name in section.leading if name in census.diseases and not _treats(section, name)]
    pairs = [
        Contrast(name, title, census.share(mask, ill), title, census.share(mask, census.known[name] & ~ill))
        for name in diseases
        for title, mask in masks.items()
        if (mask & (ill := census.positive[name])).any() and (census.known[name] & ~ill).any()
    ]
    pairs.sort(key=lambda pair: -pair.least_fold)
    telling = [pair for pair in pairs if _is_telling(pair)]
    _offer_facts(section, diseases, [*telling, *pairs], masks)
    _warn(section, telling)
    if not pairs and (masks or not diseases):
        return None
    usable = section.ledger["status"].isin([Status.OTHER_VIEW, Status.EXCLUDED_BY_SOURCE]).eq(False)
    images = section.dataset.ledger(["image_id"])["image_id"][usable] if corpus else None
    return {
        "telling": [_row(section, pair) for pair in telling],
        "others": [_row(section, pair) for pair in pairs if pair not in telling],
        "in_corpus": [] if images is None else [(t, int(_among(images, corpus[t]).sum())) for t in corpus],
        "unlabelled": [
            each.title.lower() for each in vocabulary().treatments.values() if each.title not in masks
        ],
        "whole": section.sources.whole,
        "times": FOLD,
        "usable": int(usable.sum()),
        "views": section.dataset.settings.views,
    }


def _labelled_treatments(section: Section) -> dict[str, list[str]]:
    """The corpus's images that show each treatment, by its title."""
    build = section.dataset.evidence(BuildSummary)
    if build is None or build.out_of_date or not build.has_table(TREATMENTS):
        return {}
    section.files_read.add(f"evidence/{build.name}/")
    images = build.table(TREATMENTS).groupby("treatment")["image_id"].agg(list)
    return {each.title: images[name] for name, each in vocabulary().treatments.items() if name in images}


def _among(images: pd.Series, chosen: list[str]) -> Mask:
    """`isin` would first turn each of `chosen` into an Arrow scalar."""
    return pc.is_in(pa.array(images), pa.array(chosen, pa.large_string())).to_numpy(zero_copy_only=False)


def _devices(section: Section) -> dict[str, Mask]:
    name = vocabulary().roles.devices
    if name not in section.rows:
        return {}
    return {vocabulary().findings[name].title.capitalize(): section.census.where(name, 1)}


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
