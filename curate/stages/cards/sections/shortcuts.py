"""What gives a finding away without the chest, and the groups of films that were made in different ways."""

import numpy as np

from curate.doubts.second_opinions import TABLE
from curate.evidence.audit import AuditSummary
from curate.evidence.shortcuts import CUE_WORDS, TELLING, Cue, ShortcutsSummary
from curate.measure.grouping import hidden_sources
from curate.schema import HIDDEN_SOURCE, Status
from curate.stages.cards.census import Mask
from curate.stages.cards.contrasts import widest_contrast
from curate.stages.cards.markdown import decimal, listed, percent
from curate.stages.cards.radiographs import ACROSS
from curate.stages.cards.section import Rule, Section, Use, caution, serious
from curate.stages.cards.sections.examples import draw_films

FEWEST_SCORED = 10
_MOST_NAMED = 4


def _rule(cue: Cue) -> Rule:
    return serious(
        f"{cue}-gives-away",
        f"Trees tell a finding from {CUE_WORDS[cue]} alone with an AUROC of {TELLING[cue]} or more "
        "(lower 95% limit, within a view).",
        "Take every class from one source, or test on another hospital's films with `curate evaluate`.",
        rules_out=(Use.TRAINING, Use.TESTING),
    )


BY_FILE, BY_BORDER, BY_NAME = map(_rule, TELLING)
HIDDEN_SOURCES = caution(
    "hidden-sources",
    "The films fall into groups that were made in different ways, and a disease is at least twice as "
    "common in one as in another, even between the nearer ends of their 95% intervals.",
    f"`curate evaluate` and `curate benchmark` score within each, as `--by {HIDDEN_SOURCE}`.",
)
_MEANING = {
    BY_FILE: "Its films were made differently from the rest, and a model can score by seeing that.",
    BY_BORDER: "A model can score well here without reading the lungs.",
    BY_NAME: "Its films were gathered apart from the rest, so they may differ in more than disease.",
}


def gather(section: Section) -> dict[str, object] | None:
    command = "curate card DATASET"
    if not (
        found := section.evidence(ShortcutsSummary, "Shortcuts in the files", command, needs_images=True)
    ):
        return None
    summary, title = found.summary, section.title
    for cue, rule in zip(TELLING, _MEANING, strict=True):
        telling = [each for each in summary.telling if each.cue == cue]
        telling.sort(key=lambda each: each.finding not in section.schema.diseases)
        if said := {each.finding: each.in_words(title(each.finding)) for each in telling}:
            first, *others = said
            also = f" It gives away {listed(map(title, others), _MOST_NAMED)} too." if others else ""
            section.warn(rule, f"{said[first]}{also} {_MEANING[rule]}", said)
    cells = {
        (each.finding, each.cue): decimal(each.auroc) + " ‡" * bool(each.rule) for each in summary.shortcuts
    }
    tested = list(dict.fromkeys(name for name, _ in cells))
    for name in tested:
        best = max((each for each in summary.shortcuts if each.finding == name), key=lambda each: each.auroc)
        text = f"{decimal(best.auroc)}, from {CUE_WORDS[best.cue]}"
        section.fact("bias", "Best AUROC without the chest", text, finding=name)
    return {
        "rows": [[title(name), *(cells.get((name, cue)) for cue in CUE_WORDS)] for name in tested],
        "rules": [each.in_words(title(each.finding)) for each in summary.telling],
        "files_known": summary.files_known,
        "sources": _sources(section, summary) if summary.sources else None,
        "about": section.dataset.manifest.about,
        "synthetic": section.dataset.manifest.synthetic,
    }


def _sources(section: Section, summary: ShortcutsSummary) -> dict[str, object]:
    census = section.census
    groups = hidden_sources(section.dataset, census.rows["image_id"])[HIDDEN_SOURCE]
    masks = {each.name: np.asarray(groups == each.name) for each in summary.sources}
    shares = {
        name: {s: census.prevalence(name, mask) for s, mask in masks.items()} for name in census.findings
    }
    if gap := widest_contrast({name: shares[name] for name in census.diseases}, section.leading):
        section.warn(
            HIDDEN_SOURCES,
            f"The films were made in different ways, which shows hidden sources. "
            f"{section.title(gap.finding)} is on "
            f"{percent(gap.high.value, 0)} of those from {gap.high_group} and {percent(gap.low.value, 0)} of "
            f"those from {gap.low_group}.",
        )
    kept = census.where("status", Status.KEPT)
    films = draw_films(section, [mask & kept for mask in masks.values()]) if section.shows_radiographs else []
    strips = {
        name: section.strip(str(place), f"A few of the images from {name}, chosen at random.", shown[:ACROSS])
        for place, (name, shown) in enumerate(zip(masks, films, strict=False))
        if shown
    }
    return {
        "each": [
            {"name": each.name, "traits": each.traits, "figure": strips.get(each.name)}
            for each in summary.sources
        ],
        "shown": bool(strips),
        "header": ["", *map(str.capitalize, masks)],
        "rows": [
            ["Images", *(mask.sum() for mask in masks.values())],
            *(
                [section.title(name), *(percent(share.value) for share in shares[name].values())]
                for name in section.leading
            ),
        ],
        "scores": _probe_within(section, list(masks.values())),
    }


def _probe_within(section: Section, masks: list[Mask]) -> list[list[object]]:
    """The AUROC of the audit's out-of-fold model, on all films and then on each source's."""
    audit, census = section.dataset.evidence(AuditSummary), section.census
    if audit is None or audit.out_of_date or not audit.settings.get("model") or not audit.has_table(TABLE):
        return []
    from sklearn.metrics import roc_auc_score

    logits = audit.table(TABLE).set_index("image_id").reindex(census.rows["image_id"])

    def auroc(name: str, among: Mask) -> str | None:
        scores, ill = logits[f"image:{name}"].to_numpy(), census.positive[name]
        among = among & census.known[name] & ~np.isnan(scores)
        enough = min(census.patients(among & ill), census.patients(among & ~ill)) >= FEWEST_SCORED
        return decimal(roc_auc_score(ill[among], scores[among])) if enough else None

    return [
        [section.title(name), *(auroc(name, mask) for mask in (census.everyone, *masks))]
        for name in section.leading
        if f"image:{name}" in logits
    ]
