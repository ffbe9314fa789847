"""The size of each split, and its findings before and after balancing."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from curate.evidence.build import BuildSummary
from curate.schema import SPLITS, Status
from curate.stages.cards.census import Census, Mask
from curate.stages.cards.figures import BLUE, GREY, label_bars, row_height, wrapped
from curate.stages.cards.markdown import counted, listed, percent
from curate.stages.cards.section import NARROW, Section, Use, caution, note, serious
from curate.stages.cards.sections.unstated import images_without_patient
from curate.wording import agree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With 24 of 30 found, the 95% interval of a sensitivity still runs from 0.63 to 0.90.
ENOUGH_TO_TEST = 30
ENOUGH_TO_CHOOSE_THRESHOLD = 10
ENOUGH_TO_TRAIN = 100
CONCENTRATED = 0.4
RATIO_TOLERANCE = 0.15
# Of more findings than this, one warning covers all that are too rare.
MOST_NAMED = 6

EMPTY_SPLIT = serious(
    "empty-split",
    "A split holds no image, though --fractions gives it a share.",
    "Build with other `--fractions` or another `--seed`, or with `--split hash`.",
)
SHARED_PATIENTS = serious(
    "patients-in-two-splits",
    "The official split puts a patient in two splits.",
    "`--split hash` keeps each patient in one.",
    rules_out=(Use.TESTING,),
)
RARE = serious(
    "rare-findings",
    f"Of more than {MOST_NAMED} findings, some have fewer than {ENOUGH_TO_TEST} positive patients in the "
    f"test split, {ENOUGH_TO_TRAIN} in train or {ENOUGH_TO_CHOOSE_THRESHOLD} in validation. It replaces the "
    "three rules about few positives.",
    "Choose fewer with `--findings`, or add cases with `curate merge`.",
)
FEW_TEST = serious(
    "few-test-positives",
    f"A finding has fewer than {ENOUGH_TO_TEST} positive patients in the test split.",
    "`curate benchmark --folds 5` tests on every patient; `curate merge` adds cases.",
)
FEW_TRAIN = caution(
    "few-train-positives",
    f"A finding has fewer than {ENOUGH_TO_TRAIN} positive patients in the train split.",
    "Add cases with `--views PA,AP` or `curate merge`.",
)
FEW_VALIDATION = note(
    "few-validation-positives",
    f"A finding has fewer than {ENOUGH_TO_CHOOSE_THRESHOLD} positive patients in the validation split.",
    "Give validation a larger share with `--fractions`.",
)
REPEAT_PATIENTS = note(
    "repeat-patients",
    f"The tenth of patients with most images supply {CONCENTRATED:.0%} of the images or more.",
    "`curate evaluate` computes intervals over patients; `--one-per-patient` keeps one image of each.",
)
BALANCED_TEST = caution(
    "balanced-test",
    "Balancing removed rows from validation or test.",
    "Evaluate on the `unbalanced` config, or build without `--balance-before-split`.",
    rules_out=(Use.PREVALENCE,),
)
RATIO_MISSED = note(
    "balance-missed",
    f"Balancing removed rows and left No Finding more than {RATIO_TOLERANCE:.0%} from its target.",
    "Try another `--majority-ratio`, or `--balance none`.",
)


def gather(section: Section) -> dict[str, object]:
    census = section.census
    kept = census.where("status", Status.KEPT)
    splits = {split: census.where("split", split) for split in SPLITS}
    loaded = {split: mask & kept for split, mask in splits.items()}
    settings = section.dataset.settings
    rare = _warn_of_small_splits(section, loaded)
    shared = _warn_of_shared_patients(section, splits)
    build = section.evidence(BuildSummary, "Balancing", "curate build RECIPE --out DATASET")
    top_tenth = _share_of_top_tenth(census)
    if top_tenth >= CONCENTRATED:
        section.warn(
            REPEAT_PATIENTS,
            f"A tenth of the patients supply {percent(top_tenth, 0)} of the images, so the dataset is less "
            "varied than its size suggests.",
        )
    if (~kept & ~splits["train"]).any():
        section.warn(
            BALANCED_TEST,
            "Balancing came before the split, so validation and test have an artificial prevalence.",
        )
    columns, leading = [*loaded.values(), kept], section.leading
    others = sorted(
        set(census.findings) - set(leading), key=lambda name: (-census.positive[name].sum(), name)
    )
    totals = _totals(census, columns)
    before = [*splits.values(), census.everyone]
    return {
        "counts": totals + _counts(section, leading, columns, rare),
        "other_counts": _counts(section, others, columns, rare),
        "counts_unbalanced": None
        if kept.all()
        else _totals(census, before) + _counts(section, leading, before, []),
        "findings": census.findings,
        "rare": bool(rare),
        "figure": _figure(section, kept),
        "balance": build and _balance(section, build.summary),
        "seed": settings.seed,
        "official": section.dataset.settings.split == "official",
        "merged": section.dataset.manifest.merge is not None,
        "validation_from_train": bool(build and build.summary.validation_from_train),
        "shared_patients": shared,
        "unidentified": images_without_patient(section.dataset) > 0,
    }


def _totals(census: Census, columns: list[Mask]) -> list[list[object]]:
    return [["Images", *(mask.sum() for mask in columns)], ["Patients", *map(census.patients, columns)]]


def _counts(
    section: Section, findings: list[str], columns: list[Mask], rare: list[str]
) -> list[list[object]]:
    positive = section.census.positive
    return [
        [section.title(name) + " †" * (name in rare), *((mask & positive[name]).sum() for mask in columns)]
        for name in findings
    ]


def _warn_of_shared_patients(section: Section, splits: dict[str, Mask]) -> int:
    census = section.census
    present = [np.bincount(census.patient_codes, mask) > 0 for mask in splits.values()]
    shared = np.sum(present, axis=0) > 1
    if shared.any():
        tested = int((splits["test"] & shared[census.patient_codes]).sum())
        section.warn(
            SHARED_PATIENTS,
            f"The official split puts {counted(int(shared.sum()), 'patient')} in more than one split, with "
            f"{counted(tested, 'test image')}. That flatters scores.",
        )
    return int(shared.sum())


def _warn_of_small_splits(section: Section, splits: dict[str, Mask]) -> list[str]:
    """Returns the findings that the one warning about many rare ones covers."""
    census, settings = section.census, section.dataset.settings
    intended = [split for split, share in zip(SPLITS, settings.fractions, strict=True) if share]
    if empty := [split for split in intended if not splits[split].any()]:
        cause = "There are too few patients to fill every split: no"
        cause = (
            "The official split, as far as the source has it, gives no"
            if settings.split == "official"
            else cause
        )
        section.warn(EMPTY_SPLIT, f"{cause} {listed(empty)} rows.")
    scarce: dict[str, list[str]] = {}
    for rule, split, enough, purpose in (
        (FEW_TEST, "test", ENOUGH_TO_TEST, "estimate sensitivity"),
        (FEW_TRAIN, "train", ENOUGH_TO_TRAIN, "train on reliably"),
        (FEW_VALIDATION, "validation", ENOUGH_TO_CHOOSE_THRESHOLD, "choose a threshold"),
    ):
        patients = {name: census.patients(splits[split] & census.positive[name]) for name in census.findings}
        few = [name for name, total in patients.items() if total < enough]
        if few and splits[split].any():
            scarce[f"{enough} in {split}"] = few
            first, *others = few
            named = [f"{counted(patients[first], 'patient')} with {section.title(first)}"]
            named += [f"{patients[name]} with {section.title(name)}" for name in others]
            if others and len(few) == len(patients):
                named = [f"at most {counted(max(patients.values()), 'patient')} with any one finding"]
            if len(census.findings) <= MOST_NAMED:
                section.warn(rule, f"The {split} split has {listed(named)}: too few to {purpose}.")
    rare = [name for name in census.findings if any(name in few for few in scarce.values())]
    if not rare or len(census.findings) <= MOST_NAMED:
        return []
    named = [section.title(name) for name in sorted(rare, key=lambda name: name not in section.leading)]
    section.warn(
        RARE,
        f"{len(rare):,} of the {len(census.findings):,} findings {agree(len(rare), '[is|are]')} too "
        f"rare to train and test on, with fewer positive patients than {' or '.join(scarce)}: "
        f"{listed(named, 4)}.",
    )
    return rare


def _share_of_top_tenth(census: Census) -> float:
    images = np.sort(np.bincount(census.patient_codes))[::-1]
    return float(images[: len(images) // 10].sum() / images.sum())


def _balance(section: Section, build: BuildSummary) -> dict[str, object]:
    balance = build.balance
    if (
        balance.before
        and balance.applied
        and abs(balance.after - balance.target) > RATIO_TOLERANCE * balance.target
    ):
        section.warn(
            RATIO_MISSED,
            f"Balancing aimed at {counted(balance.target, 'No Finding image')} and left {balance.after:,}.",
        )
    return dict(balance) | {"before_split": section.dataset.settings.balance_before_split}


def _figure(section: Section, kept: Mask) -> str | None:
    census, shown = section.census, section.leading
    if len(shown) < 2:
        return None
    if len(shown) > MOST_NAMED:
        shown = sorted(shown, key=lambda name: -census.positive[name].sum())
    after = {section.title(name): int((kept & census.positive[name]).sum()) for name in shown}
    before = [int(census.positive[name].sum()) for name in shown]
    alt = "Bar chart of images per finding: " + ", ".join(f"{name} {n:,}" for name, n in after.items())
    return section.figure(
        "findings",
        alt,
        partial(_draw, after, before),
        height=0.9 + row_height(after) * len(after),
        width=NARROW,
    )


def _draw(after: dict[str, int], before: list[int], figure: "Figure") -> None:
    axes, places = figure.subplots(), range(len(after))
    axes.set_yticks(places, [wrapped(title) for title in after])
    removed = axes.barh(places, before, 0.7, color=GREY, label="Removed by balancing")
    kept = axes.barh(places, list(after.values()), 0.7, color=BLUE, label="Kept")
    pairs = zip(after.values(), before, strict=True)
    label_bars(axes, removed, [f"{now:,}" if now == was else f"{now:,} of {was:,}" for now, was in pairs])
    figure.suptitle("Images with each finding")
    if list(after.values()) != before:
        figure.legend(handles=[kept, removed], loc="outside lower center", ncols=2)
