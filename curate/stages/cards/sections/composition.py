"""The size of each split, and its findings before and after balancing."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from curate.evidence.build import BuildSummary
from curate.schema import SPLITS
from curate.stages.cards.census import Mask
from curate.stages.cards.figures import BLUE, GREY, label_bars, row_height, wrapped
from curate.stages.cards.markdown import counted, listed, percent
from curate.stages.cards.rules import Said, Use, caution, note, serious
from curate.stages.cards.section import NARROW, Section, Values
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
_ENOUGH = {"test": ENOUGH_TO_TEST, "train": ENOUGH_TO_TRAIN, "validation": ENOUGH_TO_CHOOSE_THRESHOLD}
_FEW = "A finding has fewer than {} positive patients in the {} split."


class Composition(Section):
    def gather(self) -> Values:
        census, leading = self.census, self.leading
        self.loaded = {split: census.split(split) & census.kept for split in SPLITS}
        self.scarce = {split: few for split in _ENOUGH if (few := self._scarce(split))}
        rare = [name for name in census.findings if any(name in few for few in self.scarce.values())]
        self.rare = rare if len(census.findings) > MOST_NAMED else []
        present = [np.bincount(census.patient_codes, census.split(split)) > 0 for split in SPLITS]
        self.is_shared = np.sum(present, axis=0) > 1
        build = self.evidence(BuildSummary, "Balancing", "curate build RECIPE --out DATASET")
        self.balance = build.summary.balance if build else None
        others = sorted(
            set(census.findings) - set(leading), key=lambda name: (-census.positive[name].sum(), name)
        )
        after, before = [*self.loaded.values(), census.kept], [*map(census.split, SPLITS), census.everyone]
        unbalanced = self._totals(before) + self._counts(leading, before, [])
        return {
            "counts": self._totals(after) + self._counts(leading, after, self.rare),
            "other_counts": self._counts(others, after, self.rare),
            "counts_unbalanced": None if census.kept.all() else unbalanced,
            "findings": census.findings,
            "rare": bool(self.rare),
            "figure": self._figure(),
            "balance": self.balance and dict(self.balance, before_split=self.settings.balance_before_split),
            "validation_from_train": bool(build and build.summary.validation_from_train),
            "shared_patients": int(self.is_shared.sum()),
            "unidentified": self.sources.noticed("no_patient_ids") > 0,
        }

    @serious(
        "A split holds no image, though --fractions gives it a share.",
        "Build with other `--fractions` or another `--seed`, or with `--split hash`.",
    )
    def empty_split(self) -> Said:
        intended = zip(self.loaded.items(), self.settings.fractions, strict=True)
        if empty := [split for (split, rows), share in intended if share and not rows.any()]:
            if self.settings.split == "official":
                yield f"The official split, as far as the source has it, gives no {listed(empty)} rows."
            else:
                yield f"There are too few patients to fill every split: no {listed(empty)} rows."

    @serious(
        _FEW.format(ENOUGH_TO_TEST, "test"),
        "`curate benchmark --folds 5` tests on every patient; `curate merge` adds cases.",
    )
    def few_test_positives(self) -> Said:
        return self._too_few("test", "estimate sensitivity")

    @caution(_FEW.format(ENOUGH_TO_TRAIN, "train"), "Add cases with `--views PA,AP` or `curate merge`.")
    def few_train_positives(self) -> Said:
        return self._too_few("train", "train on reliably")

    @note(
        _FEW.format(ENOUGH_TO_CHOOSE_THRESHOLD, "validation"),
        "Give validation a larger share with `--fractions`.",
    )
    def few_validation_positives(self) -> Said:
        return self._too_few("validation", "choose a threshold")

    @serious(
        f"Of more than {MOST_NAMED} findings, some have fewer than {ENOUGH_TO_TEST} positive patients in the "
        f"test split, {ENOUGH_TO_TRAIN} in train or {ENOUGH_TO_CHOOSE_THRESHOLD} in validation. It replaces "
        "the three rules about few positives.",
        "Choose fewer with `--findings`, or add cases with `curate merge`.",
    )
    def rare_findings(self) -> Said:
        if rare := sorted(self.rare, key=lambda name: name not in self.leading):
            limits = " or ".join(f"{_ENOUGH[split]} in {split}" for split in self.scarce)
            yield (
                f"{len(rare):,} of the {len(self.census.findings):,} findings {agree(len(rare), '[is|are]')} "
                f"too rare to train and test on, with fewer positive patients than {limits}: "
                f"{self.titles(rare, 4)}."
            )

    @serious(
        "The official split puts a patient in two splits.",
        "`--split hash` keeps each patient in one.",
        rules_out=(Use.TESTING,),
    )
    def patients_in_two_splits(self) -> Said:
        if shared := int(self.is_shared.sum()):
            tested = int((self.census.split("test") & self.is_shared[self.census.patient_codes]).sum())
            yield (
                f"The official split puts {counted(shared, 'patient')} in more than one split, with "
                f"{counted(tested, 'test image')}. That inflates scores."
            )

    @note(
        f"The tenth of patients with most images supply {CONCENTRATED:.0%} of the images or more.",
        "`curate evaluate` computes intervals over patients; `--one-per-patient` keeps one image of each.",
    )
    def repeat_patients(self) -> Said:
        images = np.sort(np.bincount(self.census.patient_codes))[::-1]
        if (share := images[: len(images) // 10].sum() / images.sum()) >= CONCENTRATED:
            yield (
                f"A tenth of the patients supply {percent(share, 0)} of the images, so the dataset is less "
                "varied than its size suggests."
            )

    @caution(
        "Balancing removed rows from validation or test.",
        "Evaluate on the `unbalanced` config, or build without `--balance-before-split`.",
        rules_out=(Use.PREVALENCE,),
    )
    def balanced_test(self) -> Said:
        if (~self.census.kept & ~self.census.split("train")).any():
            yield "Balancing came before the split, so validation and test have an artificial prevalence."

    @note(
        f"Balancing removed rows and left No Finding more than {RATIO_TOLERANCE:.0%} from its target.",
        "Try another `--majority-ratio`, or `--balance none`.",
    )
    def balance_missed(self) -> Said:
        if self.balance and self.balance.before and self.balance.applied:
            target, left = self.balance.target, self.balance.after
            if abs(left - target) > RATIO_TOLERANCE * target:
                yield f"Balancing aimed at {counted(target, 'No Finding image')} and left {left:,}."

    def _scarce(self, split: str) -> dict[str, int]:
        """The positive patients of each finding that has too few. An empty split has its own warning."""
        census, rows = self.census, self.loaded[split]
        patients = {name: census.patients(rows & census.positive[name]) for name in census.findings}
        return {name: total for name, total in patients.items() if total < _ENOUGH[split] and rows.any()}

    def _too_few(self, split: str, purpose: str) -> Said:
        if not self.rare and (few := self.scarce.get(split)):
            first, *others = few
            named = [f"{counted(few[first], 'patient')} with {self.title(first)}"]
            named += [f"{few[name]} with {self.title(name)}" for name in others]
            if others and len(few) == len(self.census.findings):
                named = [f"at most {counted(max(few.values()), 'patient')} with any one finding"]
            yield f"The {split} split has {listed(named)}: too few to {purpose}."

    def _totals(self, columns: list[Mask]) -> list[list[object]]:
        return [["Images", *map(np.sum, columns)], ["Patients", *map(self.census.patients, columns)]]

    def _counts(self, findings: list[str], columns: list[Mask], rare: list[str]) -> list[list[object]]:
        positive = self.census.positive
        return [
            [self.title(name) + " †" * (name in rare), *((mask & positive[name]).sum() for mask in columns)]
            for name in findings
        ]

    def _figure(self) -> str | None:
        census, shown = self.census, self.leading
        if len(shown) < 2:
            return None
        if len(shown) > MOST_NAMED:
            shown = sorted(shown, key=lambda name: -census.positive[name].sum())
        after = {self.title(name): int((census.kept & census.positive[name]).sum()) for name in shown}
        before = [int(census.positive[name].sum()) for name in shown]
        alt = "Bar chart of images per finding: " + ", ".join(f"{name} {n:,}" for name, n in after.items())
        height = 0.9 + row_height(after) * len(after)
        return self.figure("findings", alt, partial(_draw, after, before), height, NARROW)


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
