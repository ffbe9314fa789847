"""Who the filters, the cohort and the balancing left out."""

from itertools import permutations

import numpy as np

from curate.conditions import ONE_PER_PATIENT
from curate.schema import IN_DATASET, Status
from curate.stages.cards.census import Census, Mask, Share, ratio
from curate.stages.cards.markdown import count, listed, percent
from curate.stages.cards.section import Section, caution

MOST_LOST = 0.5
FEWEST_PATIENTS = 20
UNEVEN = 0.1

VIEW_FILTER = caution(
    "view-filter-loses-cases",
    f"At least {FEWEST_PATIENTS} of the corpus's patients have a disease, and over {MOST_LOST:.0%} of them "
    "have it only in views that were left out.",
    "`--views PA,AP` keeps both frontal views.",
)
UNEVEN_BALANCING = caution(
    "uneven-balancing",
    f"Balancing removed at least {100 * UNEVEN:.0f} points more of one sex's or age group's No Finding "
    "images than of another's, even between the nearer ends of their 95% intervals.",
    "Load the `unbalanced` config, or build with `--balance none`.",
)


def gather(section: Section) -> dict[str, object] | None:
    settings = section.dataset.settings
    corpus = Census(section.ledger, section.schema, settings.uncertain)
    if corpus.where("status", Status.KEPT).all():
        return None
    return {
        "views": settings.views,
        "groups": _groups(section, corpus),
        "cases": _cases_lost_to_views(section, corpus),
        "balancing": _balancing(section, corpus),
    }


def _groups(section: Section, corpus: Census) -> list[list[object]]:
    other_view = corpus.where("status", Status.OTHER_VIEW)
    conditions = section.sources.conditions
    groups = {
        "Kept": corpus.where("status", Status.KEPT),
        "Removed: AP": other_view & corpus.where("view", "AP"),
        "Removed: PA": other_view & corpus.where("view", "PA"),
        "Removed: lateral": other_view & corpus.where("view", "LATERAL"),
        "Removed: other view": other_view & ~corpus.where("view", "AP", "PA", "LATERAL"),
        **{
            f"Removed: not {shown}": corpus.where(
                "detail", *(t for t in conditions if conditions[t] == shown)
            )
            for shown in conditions.values()
        },
        "Removed: uncertain": corpus.where("status", Status.UNCERTAIN),
        f"Removed: none of {section.its_findings.removesuffix(' labels')}": corpus.where(
            "status", Status.NO_TARGET_FINDING
        ),
        "Removed: no usable image": corpus.where("status", Status.IMAGE_MISSING, Status.IMAGE_UNREADABLE),
        "Removed: further images of a patient": corpus.where("detail", ONE_PER_PATIENT),
        "Removed: pruned": corpus.where("status", Status.PRUNED),
        "Removed: balancing": corpus.where("status", Status.BALANCED_OUT),
    }
    ill = np.any([~corpus.everyone, *(corpus.positive[name] for name in corpus.diseases)], axis=0)
    labelled = np.any([~corpus.everyone, *(corpus.known[name] for name in corpus.diseases)], axis=0)

    def describe(mask: Mask) -> list[object]:
        with_disease = ratio((mask & ill).sum(), (mask & labelled).sum())
        return [
            mask.sum(),
            count(corpus.median_age(mask)),
            percent(corpus.female(mask)),
            percent(with_disease),
        ]

    return [[title, *describe(mask)] for title, mask in groups.items() if mask.any()]


def _cases_lost_to_views(section: Section, corpus: Census) -> list[list[object]]:
    """Patients, not images: a lateral film beside a kept PA one loses nobody."""
    in_view = ~corpus.where("status", Status.OTHER_VIEW)
    if in_view.all():
        return []
    rows: list[list[object]] = []
    heavy = {}
    for name in corpus.findings:
        everyone = corpus.patients(corpus.positive[name])
        lost = everyone - corpus.patients(corpus.positive[name] & in_view)
        share = percent(ratio(lost, everyone), 0)
        section.fact("bias", "Patients lost to the view filter", share, finding=name)
        if name in corpus.diseases and everyone >= FEWEST_PATIENTS and lost > MOST_LOST * everyone:
            heavy[section.title(name)] = lost / everyone
        if name in section.leading or section.title(name) in heavy:
            rows.append([section.title(name), everyone, lost, share])
    if heavy:
        worst_first = sorted(heavy, key=lambda title: -heavy[title])
        section.warn(
            VIEW_FILTER,
            f"Keeping only {listed(section.dataset.settings.views)} images loses most of the "
            f"{section.sources.whole}'s "
            f"patients with {listed((f'{title} ({percent(heavy[title], 0)})' for title in worst_first), 4)}.",
        )
    return rows


def _balancing(section: Section, corpus: Census) -> list[list[object]]:
    removed = corpus.where("status", Status.BALANCED_OUT)
    if not removed.any() or section.schema.normal is None:
        return []
    candidates = corpus.where("status", *IN_DATASET) & corpus.positive[section.schema.normal]
    if not section.dataset.settings.balance_before_split:
        candidates &= corpus.where("split", "train")
    groupings = [
        {title: corpus.share(removed, candidates & mask) for title, mask in groups.items()}
        for groups in (corpus.sexes(), corpus.age_groups())
    ]
    _warn_if_uneven(section, groupings)
    return [
        [title, share.total, share.hits, percent(share.value)]
        for shares in groupings
        for title, share in shares.items()
        if share.total
    ]


def _warn_if_uneven(section: Section, groupings: list[dict[str, Share]]) -> None:
    uneven = [
        (shares[more].low - shares[less].high, more, shares[more].value, less, shares[less].value)
        for shares in groupings
        for more, less in permutations(shares, 2)
        if shares[more].low - shares[less].high >= UNEVEN
    ]
    if uneven:
        _, more, more_share, less, less_share = max(uneven)
        section.warn(
            UNEVEN_BALANCING,
            f"Balancing removed {percent(more_share, 0)} of the No Finding images in the group "
            f'"{more}" and {percent(less_share, 0)} in "{less}", which ties the label to the group.',
        )
