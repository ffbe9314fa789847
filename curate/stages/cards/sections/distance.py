"""Shift that needs no pixels: how far the findings and patients are from those of other corpora."""

from collections.abc import Sequence
from functools import partial

from curate.stages.cards.census import ratio
from curate.stages.cards.contrasts import FOLD
from curate.stages.cards.figures import draw_prevalences, prevalences_height
from curate.stages.cards.markdown import count, decimal, listed, percent
from curate.stages.cards.profiles import SAMPLE_BELOW, Profile, profile, reference_profiles, sampled_from
from curate.stages.cards.section import NARROW, Section, Use, caution, note

FAR_FOLD = 3
FAR_AGES = 0.25
FEWEST_IMAGES = 200
THIS = "This dataset"

SAMPLE = caution(
    "sample",
    f"The dataset has under {SAMPLE_BELOW:.0%} of the images that the same settings take from the corpus's "
    "complete table.",
    "Give `--source` the whole download.",
    rules_out=(Use.PREVALENCE,),
)
UNUSUAL_PREVALENCE = caution(
    "unusual-prevalence",
    f"A disease is at least {FAR_FOLD} times as common as in every other profiled corpus, or as many times "
    "rarer, at the nearer end of its 95% interval.",
    "Score on the patients you mean to serve, with `curate evaluate`.",
    rules_out=(Use.PREVALENCE,),
)
UNUSUAL_AGES = note(
    "unusual-ages",
    f"The age distance from every other profiled corpus is {FAR_AGES} or more, among at least "
    f"{FEWEST_IMAGES} images.",
    "`curate compare --for` finds a dataset with ages like these.",
)


def gather(section: Section) -> dict[str, object] | None:
    manifest = section.dataset.manifest
    references = reference_profiles(manifest.settings, section.schema)
    if manifest.synthetic or not references:
        return None
    census = section.census
    section.files_read.add("curate's profiles.csv")
    own = profile(THIS, census, census.everyone)
    whole = sampled_from(manifest, section.sources.unfiltered)
    others = [each for recipe, each in references.items() if recipe != manifest.name]
    filtered = section.sources.unfiltered > own.images
    if whole:
        section.warn(
            SAMPLE,
            f"This is a sample: {own.images:,} of the {whole.images:,} images that these settings take from "
            f"{whole.title}{' before any filter' * filtered}. Its figures describe the sample, not the "
            f"corpus.{_enrichment(section, whole)}",
        )
    _warn(section, own, others)
    itself = references.get(manifest.name) if whole or filtered else None
    shown = [*([itself] if itself else []), *others]
    if not shown:
        return None
    shared = [name for name in section.leading if any(each.prevalence(name) >= 0 for each in shown)]
    return {
        "titles": [THIS, *(each.title for each in shown)],
        "rows": _rows(section, own, shown, shared),
        "figure": _figure(section, [own, *shown], shared),
        "filtered": filtered,
        "views": manifest.settings.views,
    }


def _enrichment(section: Section, whole: Profile) -> str:
    """The disease that a sample most overstates, if it surely does so `FOLD` times."""
    census = section.census
    shares = {name: census.prevalence(name, census.everyone) for name in census.diseases}
    folds = {name: ratio(share.low, whole.prevalence(name)) for name, share in shares.items()}
    if not (enriched := [name for name in folds if folds[name] >= FOLD]):
        return ""
    name = max(enriched, key=folds.__getitem__)
    here, there = percent(shares[name].value), percent(whole.prevalence(name))
    return f" {section.title(name)} is on {here} here, {there} there."


def _rows(
    section: Section, own: Profile, others: list[Profile], findings: list[str]
) -> list[Sequence[object]]:
    everyone = [own, *others]
    return [
        ["Images", *(each.images for each in everyone)],
        *([section.title(name), *(percent(each.prevalence(name)) for each in everyone)] for name in findings),
        ["Female", *(percent(each.female) for each in everyone)],
        ["Mean age", *(count(each.mean_age) for each in everyone)],
        ["Label distance", None, *(decimal(own.label_distance(each, findings)) for each in others)],
        ["Age distance", None, *(decimal(own.age_distance(each)) for each in others)],
    ]


def _warn(section: Section, own: Profile, others: list[Profile]) -> None:
    if not others:
        return
    census, unusual = section.census, []
    for name in census.diseases:
        theirs = sorted(each.prevalence(name) for each in others if each.prevalence(name) >= 0)
        if not theirs:
            continue
        share = census.prevalence(name, census.everyone)
        if share.low >= FAR_FOLD * theirs[-1] or FAR_FOLD * share.high <= theirs[0]:
            span = " to ".join(dict.fromkeys([percent(theirs[0]), percent(theirs[-1])]))
            unusual.append(f"{section.title(name)} ({percent(share.value)} here, {span} there)")
    titles = listed(each.title for each in others)
    if unusual:
        section.warn(
            UNUSUAL_PREVALENCE,
            f"Prevalence is far from that of {titles} for {listed(unusual, 3)}. "
            "Thresholds and precision will not carry over.",
        )
    if own.images >= FEWEST_IMAGES and all(own.age_distance(each) >= FAR_AGES for each in others):
        section.warn(
            UNUSUAL_AGES,
            f"The patients' ages (mean {count(own.mean_age)}) are unlike those of {titles} "
            f"({listed(count(each.mean_age) for each in others)}).",
        )


def _figure(section: Section, profiles: list[Profile], shared: list[str]) -> str | None:
    diseases = [name for name in shared if name in section.census.diseases]
    if not diseases:
        return None
    series = {
        each.title: {section.title(name): each.prevalence(name) for name in diseases} for each in profiles
    }
    alt = f"Dot plot of each disease's prevalence in {listed(series)}. The table below has the figures."
    return section.figure(
        "prevalence", alt, partial(draw_prevalences, series), height=prevalences_height(series), width=NARROW
    )
