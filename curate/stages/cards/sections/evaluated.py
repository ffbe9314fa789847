"""The user's own models, as `curate evaluate` scored them."""

from itertools import chain

from curate.evidence.benchmark import MACRO, UNDERDIAGNOSIS
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import EVERYONE
from curate.measure.metrics import COMPARED, RANKING_METRICS, REPORTED
from curate.stages.cards.rules import Said, note
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sections._benchmark_run import Scores, with_macro
from curate.wording import listed

COMMAND = "curate evaluate DATASET --predictions FILE"
# Of the metrics by which models are compared, those that need no threshold and those that do.
_RANKING = tuple(name for name in COMPARED if not REPORTED[name].needs_threshold)
_AT_THRESHOLD = tuple(name for name in COMPARED if REPORTED[name].kind == "threshold")

Model = Scores[EvaluationSummary]


class Evaluated(Section):
    def gather(self) -> Values | None:
        # A dataset lacks nothing for having no such model.
        if not self.dataset.evidence_runs(EvaluationSummary):
            return None
        self.models = [Scores(each) for each in self.runs(EvaluationSummary, "The user's models", COMMAND)]
        if not self.models:
            return None
        return {"models": list(map(self._details, self.models)), "differences": _differences(self.models)}

    @note(
        "A model of the user's does significantly worse for a subgroup, after Holm's adjustment.",
        "`curate evaluate` writes every gap to gaps.csv, and `--by COLUMN` looks for what lies behind it.",
    )
    def user_model_gap(self) -> Said:
        if warned := [model.summary for model in self.models if model.summary.warnings]:
            first, others = warned[0], dict.fromkeys(summary.model for summary in warned[1:])
            also = f" There are gaps with {listed(others, most=3)} too." if others else ""
            yield first.warnings[0].message.replace("The", "The user's", 1) + also

    def _details(self, model: Model) -> Values:
        summary = model.summary

        def rows(metrics: list[str]) -> tuple[list[list[object]], list[list[object]]]:
            by_finding = {
                name: [
                    "Macro" if name == MACRO else self.title(name),
                    model.rows("results", subgroup=EVERYONE, finding=name)["positives"].iloc[0],
                    *model.cells("results", metrics, subgroup=EVERYONE, finding=name),
                ]
                for name in with_macro(summary.findings)
            }
            return self.shown_and_folded(by_finding, self.foremost(summary.findings))

        ranking, at_threshold = (
            [name for name in each if name in summary.macro] for each in (_RANKING, _AT_THRESHOLD)
        )
        has_thresholds = "f1" in summary.macro
        gaps = ["auroc", "sensitivity"] if has_thresholds else ["auroc"]
        shown, too_small = model.subgroups({})
        return {
            "summary": summary,
            "titles": [[REPORTED[name].title for name in names] for names in (ranking, at_threshold)],
            "thresholds": [
                f"{self.title(name)} {value:.3g}" for name, value in summary.threshold_values.items()
            ],
            "ranking": rows(ranking),
            "at_threshold": list(chain(*rows(at_threshold))) if has_thresholds else [],
            "underdiagnosis": model.row("results", subgroup=EVERYONE, metric=UNDERDIAGNOSIS),
            "gap_titles": [REPORTED[name].title for name in gaps + [UNDERDIAGNOSIS] * bool(summary.normal)],
            "gaps": [
                [subgroup.title, images, *model.means("gaps", gaps, summary.normal, subgroup=subgroup)]
                for subgroup, images in shown.items()
            ],
            "is_tested": bool(model.tested({})),
            "too_small": [subgroup.words for subgroup in too_small],
        }


def _differences(models: list[Model]) -> list[list[str]]:
    """Only against predictions that the card still shows: the other model may have been scored anew."""
    current = {(each.summary.model, each.summary.split, each.summary.predictions_sha256) for each in models}
    return [
        [
            f"{model.summary.model} minus {other}",
            model.summary.split,
            *model.cells("differences", RANKING_METRICS, against=other, finding=MACRO),
        ]
        for model in models
        for other, sha256 in model.summary.compared_with.items()
        if (other, model.summary.split, sha256) in current and len(model.rows("differences", against=other))
    ]
