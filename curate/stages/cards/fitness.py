"""Whether a dataset is fit for training and for testing on each finding, from all that was measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from curate.evidence.shortcuts import CUE_WORDS, ShortcutsSummary
from curate.stages.cards.census import Mask
from curate.stages.cards.markdown import decimal
from curate.stages.cards.model_scores import model_scores
from curate.stages.cards.rules import Alert, Use
from curate.stages.cards.sections.composition import ENOUGH_TO_TEST, ENOUGH_TO_TRAIN, Composition
from curate.stages.cards.sources import Sources
from curate.wording import agree, counted, listed

# The AUROC that a model's 95% interval must clear, and by how much the model must beat the best shortcut.
LEARNT, CLEARLY_BETTER = 0.7, 0.05
JUDGED = (Use.TRAINING, Use.TESTING)
Value = Literal["fit", "not_fit", "not_shown"]
_MOST_NAMED = 3
_NEEDS = {
    Use.TRAINING: ("train", ENOUGH_TO_TRAIN, Composition.few_train_positives),
    Use.TESTING: ("test", ENOUGH_TO_TEST, Composition.few_test_positives),
}
_AUDIT = "`curate audit DATASET` would settle it."
_TRAIN = "`curate benchmark DATASET --protocol paper` trains stronger models."


@dataclass(frozen=True)
class Ruling:
    verdict: Value
    cause: str
    """A few words for the first screen."""
    why: str
    remedy: str = ""

    @property
    def reason(self) -> str:
        return f"{self.why} {self.remedy}".strip()


class Fitness:
    """`alerts` are in the card's order, since a use that one rules out cites its number."""

    def __init__(self, sources: Sources, alerts: Sequence[Alert]) -> None:
        self._sources, self._alerts, self._census = sources, list(enumerate(alerts, 1)), sources.census
        self._scores = [each for each in model_scores(sources) if each.is_evidence]
        tested = sources.current(ShortcutsSummary)
        self._shortcuts = tested.summary.shortcuts if tested else []
        self.rulings = {
            (use, name): self._rule(use, name) for name in sources.dataset.schema.names for use in JUDGED
        }

    def records(self) -> list[dict[str, str]]:
        return [
            {"use": use.value, "finding": name, "verdict": each.verdict, "reason": each.reason}
            for (use, name), each in self.rulings.items()
        ]

    def _rule(self, use: Use, name: str) -> Ruling:
        if self._sources.dataset.manifest.synthetic:
            return Ruling("not_fit", "synthetic", "The images are drawn and the labels made up.")
        if name not in self._census.findings:
            return Ruling(
                "not_fit", "no labels", "No image has a label for it.", "`--findings` chooses others."
            )
        about = [(number, alert, why) for number, alert in self._alerts if (why := alert.on(name))]
        for number, alert, why in about:
            if {use, Use.ANY} & set(alert.rule.rules_out):
                return Ruling("not_fit", f"warning {number}", why, alert.rule.remedy)
        ruling = self._by_counts(use, name) or self._by_models(use, name)
        doubts = [each for each in about if each[1].rule.casts_doubt]
        if doubts and ruling.verdict != "not_fit":
            number, alert, why = doubts[0]
            return Ruling("not_shown", f"warning {number}", why, alert.rule.remedy)
        return ruling

    def _patients(self, split: str, name: str, among: Mask) -> dict[str, int]:
        census = self._census
        among = among & census.kept & census.split(split) & census.known[name]
        ill = census.positive[name]
        return {"with": census.patients(among & ill), "without": census.patients(among & ~ill)}

    def _by_counts(self, use: Use, name: str) -> Ruling | None:
        split, enough, rule = _NEEDS[use]
        for side, patients in self._patients(split, name, self._census.everyone).items():
            if patients < enough:
                why = f"The {split} split has {counted(patients, 'patient')} {side} it, and needs {enough}."
                return Ruling("not_fit", "too few patients", why, rule.remedy)
        return None

    def _by_models(self, use: Use, name: str) -> Ruling:
        if self._sources.dataset.settings.labels_only:
            why = "There are enough patients, but only images can show that a model can learn it."
            return Ruling("not_shown", "no images", why, f"Build with `--source PATH`; then {_AUDIT}")
        scores = [each for each in self._scores if each.finding == name]
        rivals = [each for each in self._shortcuts if each.finding == name]
        if not scores or not rivals:
            lacking = "no shortcut has been tested" if scores else "no model has been shown to learn it"
            return Ruling("not_shown", "no audit yet", f"There are enough patients, but {lacking}.", _AUDIT)
        best = max(scores, key=lambda each: each.low)
        reached = f"{best.model} reaches {best}"
        if best.low < LEARNT:
            capable = [each for each in scores if each.pretrained]
            if use is Use.TRAINING and capable and max(capable, key=lambda each: each.low).high < LEARNT:
                why = f"No model learns it from these labels: at best, {reached}."
                return Ruling("not_fit", "no model learns it", why, _TRAIN)
            why = f"No model has clearly learnt it: at best, {reached}."
            return Ruling("not_shown", "no model clearly learns it", why, _TRAIN if capable else _AUDIT)
        rival = max(rivals, key=lambda each: each.auroc)
        against = (
            f"{reached[0].upper()}{reached[1:]}, against {decimal(rival.auroc)} from {CUE_WORDS[rival.cue]}"
        )
        if best.low <= rival.auroc or best.value < rival.auroc + CLEARLY_BETTER:
            why = f"{against} alone, which is not clearly better."
            return Ruling("not_shown", "a shortcut does nearly as well", why, _TRAIN)
        return Ruling("fit", "", f"{against}, the best shortcut, and nothing measured speaks against it.")

    def phrases(self, verdict: Value) -> list[str]:
        """The uses that have this verdict, for the first screen. The normal class is left to its chapter."""
        if self._sources.dataset.manifest.synthetic:
            return {"fit": ["trying the tool"], "not_fit": [Use.ANY.value]}.get(verdict, [])
        if not (diseases := self._census.diseases or self._census.findings):
            return ["training or testing, having no labels"] * (verdict == "not_fit")
        found: dict[tuple[str, Use], list[str]] = {}
        for (use, name), ruling in self.rulings.items():
            if ruling.verdict == verdict and name in diseases:
                found.setdefault((ruling.cause, use), []).append(name)
        uses: dict[tuple[str, str], list[Use]] = {}
        for (cause, use), names in sorted(found.items(), key=lambda item: JUDGED.index(item[0][1])):
            uses.setdefault((cause, self._named(names, diseases, verdict)), []).append(use)
        joint = " or " if verdict == "not_fit" else " and "
        said = [
            f"{joint.join(each)} on {names}" + f" ({cause})" * bool(cause)
            for (cause, names), each in uses.items()
        ]
        return said + self._other_uses(diseases) if verdict == "not_fit" else said

    def _named(self, names: list[str], diseases: list[str], verdict: Value) -> str:
        if len(names) == len(diseases) > 1:
            return "any disease" if verdict == "not_fit" else "every disease"
        leading_first = sorted(names, key=lambda name: name not in self._sources.leading)
        return listed(map(self._sources.dataset.schema.title, leading_first), _MOST_NAMED)

    def _other_uses(self, diseases: list[str]) -> list[str]:
        said: list[str] = []
        testable = [name for name in diseases if self.rulings[Use.TESTING, name].verdict != "not_fit"]
        for title, groups in (("sexes", self._census.sexes()), ("age groups", self._census.age_groups())):
            if thin := [
                name
                for name in testable
                if min(min(self._patients("test", name, mask).values()) for mask in groups.values())
                < ENOUGH_TO_TEST
            ]:
                said.append(
                    f"comparing {title} on {self._named(thin, diseases, 'not_fit')} (too few patients)"
                )
        for use in (use for use in Use if use not in JUDGED):
            if numbers := [number for number, alert in self._alerts if use in alert.rule.rules_out]:
                said.append(f"{use} ({agree(len(numbers), 'warning[|s]')} {listed(numbers)})")
        return said

    def chapter(self) -> dict[str, object]:
        """The values of the template `verdicts`. Two uses with one ruling share a line."""
        findings = {}
        for name in self._sources.dataset.schema.names:
            uses: dict[Ruling, list[Use]] = {}
            for use in JUDGED:
                uses.setdefault(self.rulings[use, name], []).append(use)
            verdicts = [
                vars(ruling) | {"uses": listed(each), "verdict": ruling.verdict.replace("_", " ")}
                for ruling, each in uses.items()
            ]
            findings[name] = {"title": self._sources.dataset.schema.title(name), "verdicts": verdicts}
        leading = [findings.pop(name) for name in self._sources.leading]
        return {"leading": leading, "others": list(findings.values())}
