"""Where the labels come from, and how the corpus's terms became the dataset's findings."""

import numpy as np

from curate.evidence.build import BuildSummary, Corrections
from curate.schema import UNCERTAIN
from curate.stages.cards.contrasts import FOLD, widest_contrast
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.opening import labeller_of
from curate.stages.cards.section import Section, Use, caution, serious
from curate.vocabulary import is_paper

OFTEN_UNCERTAIN = 0.25
MOST_SOURCES = 4
# Corrected rows were chosen for being wrong, so their prevalence says nothing about a labeller.
_CORRECTED = ("reviewed", "simulated review")

UNCERTAIN_LABELS = caution(
    "uncertain-labels",
    f"{OFTEN_UNCERTAIN:.0%} or more of a finding's positive or uncertain labels are uncertain.",
    "Compare with a build under another `--uncertain`.",
)
NOT_LABELLED = caution(
    "not-labelled",
    "No image has a label for one of the dataset's findings.",
    "Choose those that the corpus has with `--findings`.",
)
LABELLERS_DIFFER = caution(
    "labellers-differ",
    f"A disease is at least {FOLD} times as common under one label source as under another, even between the "
    "nearer ends of their 95% intervals.",
    "`curate evaluate --by label_source` scores each apart.",
)
SIMULATED = serious(
    "simulated-corrections",
    "Labels were changed on the verdicts of simulated readers.",
    "`curate review apply --revert` restores the labels.",
    rules_out=(Use.ANY,),
)


def gather(section: Section) -> dict[str, object]:
    census, manifest = section.census, section.dataset.manifest
    policy, mapped = manifest.settings.uncertain, manifest.about.findings
    uncertain = {name: int(census.where(name, UNCERTAIN).sum()) for name in census.findings}
    stated = {name: int(census.where(name, 1).sum()) for name in census.findings}
    _warn_of_uncertainty(section, uncertain, stated)
    if census.findings:
        hedged = np.any([census.where(name, UNCERTAIN) for name in census.findings], axis=0)
        text = percent(hedged.mean()) if hedged.any() else "None marked"
        section.fact("label quality", "Images with an uncertain label", text)
    absent = [section.title(name) for name in section.schema.names if name not in census.findings]
    if absent:
        named = (
            listed(absent, 6)
            if census.findings
            else f"any of the {'six ' * is_paper(section.schema)}findings"
        )
        section.warn(NOT_LABELLED, f"There are no labels for {named}. Their nulls are not negatives.")
    mapping = {
        name: {"finding": section.title(name), "terms": mapped[name].terms, "reason": mapped[name].reason}
        for name in census.findings
        if name in mapped
    }
    return {
        "labeller": labeller_of(section.sources),
        "mapping": [row for name, row in mapping.items() if name in section.leading],
        "other_mapping": [row for name, row in mapping.items() if name not in section.leading],
        "cautions": [
            each.caution for each in section.schema.findings if each.caution and each.name in mapping
        ],
        "normal": section.schema.normal and section.title(section.schema.normal),
        "absent": absent,
        "policy": policy,
        "uncertain": any(uncertain.values()),
        "values": _values(section, stated, uncertain),
        "sources": _sources(section),
        "corrections": _corrections(section),
    }


def _values(section: Section, stated: dict[str, int], uncertain: dict[str, int]) -> list[list[object]]:
    """Counts of each value, or nothing where every label is a plain yes or no."""
    census = section.census
    unknown = {name: int(census.rows[name].isna().sum()) for name in census.findings}
    if not any(uncertain.values()) and not any(unknown.values()):
        return []
    return [
        [section.title(name), stated[name], uncertain[name], census.where(name, 0).sum(), unknown[name]]
        for name in sorted(census.findings, key=lambda name: name not in section.leading)
    ]


def _warn_of_uncertainty(section: Section, uncertain: dict[str, int], stated: dict[str, int]) -> None:
    often = [
        f"{section.title(name)} ({total:,} uncertain, {stated[name]:,} positive)"
        for name, total in uncertain.items()
        if total and total >= OFTEN_UNCERTAIN * (total + stated[name])
    ]
    if often:
        section.warn(
            UNCERTAIN_LABELS,
            f"Labels are often uncertain for {listed(often, 4)}. They count as "
            f"{section.dataset.settings.uncertain} here, and another choice would change the results.",
        )


def _sources(section: Section) -> dict[str, object] | None:
    census = section.census
    sources = census.commonest("label_source", MOST_SOURCES)
    labellers = {name: mask for name, mask in sources.items() if name not in _CORRECTED}
    if len(labellers) < 2:
        return None
    shares = {
        f: {name: census.prevalence(f, mask) for name, mask in labellers.items()} for f in census.findings
    }
    if contrast := widest_contrast({name: shares[name] for name in census.diseases}, section.leading):
        section.warn(
            LABELLERS_DIFFER,
            f"{section.title(contrast.finding)} is on {percent(contrast.high.value)} of the images labelled "
            f"by {contrast.high_group} and {percent(contrast.low.value)} of those by {contrast.low_group}. "
            "Either the labellers or their patients differ.",
        )
    return {
        "names": list(labellers),
        "rows": [
            ["Images", *(mask.sum() for mask in labellers.values())],
            *(
                [section.title(f), *(percent(share.value) for share in shares[f].values())]
                for f in section.leading
            ),
        ],
    }


def _corrections(section: Section) -> Corrections | None:
    build = section.evidence(BuildSummary, "Corrections", "curate build RECIPE --out DATASET")
    if build is None or not build.summary.corrections.applied:
        return None
    corrections = build.summary.corrections
    if corrections.simulated:
        section.warn(
            SIMULATED,
            f"Simulated readers, not people, changed {corrections.simulated:,} of the labels. "
            "Use this dataset only to try the tool.",
        )
    return corrections
