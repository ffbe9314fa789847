"""The user's own models, as `curate evaluate` scored them."""

from curate.evidence.benchmark import MACRO, UNDERDIAGNOSIS
from curate.evidence.evaluation import EvaluationSummary
from curate.evidence.subgroups import EVERYONE
from curate.measure.metrics import COMPARED, RANKING_METRICS, REPORTED
from curate.stages.cards.section import Section, note
from curate.stages.cards.sections._benchmark_run import Scores, Where, lead_and_rest
from curate.wording import listed

COMMAND = "curate evaluate DATASET --predictions FILE"
USER_MODEL_GAP = note(
    "user-model-gap",
    "A model of the user's does significantly worse for a subgroup, after Holm's adjustment.",
    "`curate evaluate` writes every gap to gaps.csv, and `--by COLUMN` looks for what lies behind it.",
)
# Of the metrics by which models are compared, those that need no threshold and those that do.
_RANKING = tuple(name for name in COMPARED if not REPORTED[name].needs_threshold)
_AT_THRESHOLD = tuple(name for name in COMPARED if REPORTED[name].kind == "threshold")

Model = Scores[EvaluationSummary]


def gather(section: Section) -> dict[str, object] | None:
    # A dataset lacks nothing for having no such model.
    if not section.dataset.evidence_runs(EvaluationSummary):
        return None
    models = [Scores(each) for each in section.runs(EvaluationSummary, "The user's models", COMMAND)]
    if not models:
        return None
    if warned := [model.summary for model in models if model.summary.warnings]:
        first, others = warned[0], dict.fromkeys(summary.model for summary in warned[1:])
        also = f" There are gaps with {listed(others, most=3)} too." if others else ""
        section.warn(USER_MODEL_GAP, first.warnings[0].message.replace("The", "The user's", 1) + also)
    return {
        "models": [_details(section, model) for model in models],
        "differences": _differences(models),
    }


def _details(section: Section, model: Model) -> dict[str, object]:
    summary = model.summary
    leading, rest = lead_and_rest(section, summary.findings)

    def rows(names: list[str], metrics: list[str]) -> list[list[object]]:
        return [
            [
                "Macro" if name == MACRO else section.title(name),
                model.rows("results", subgroup=EVERYONE, finding=name)["positives"].iloc[0],
                *(model.cell("results", subgroup=EVERYONE, finding=name, metric=each) for each in metrics),
            ]
            for name in names
        ]

    leading += [MACRO] * (len(leading) > 1)
    ranking, at_threshold = (
        [name for name in each if name in summary.macro] for each in (_RANKING, _AT_THRESHOLD)
    )
    has_thresholds = "f1" in summary.macro
    gaps: list[Where] = [{"finding": MACRO, "metric": "auroc"}]
    if has_thresholds:
        gaps.append({"finding": MACRO, "metric": "sensitivity"})
    if summary.normal:
        gaps.append({"finding": summary.normal, "metric": UNDERDIAGNOSIS})
    shown, too_small = model.subgroups({})
    return {
        "summary": summary,
        "titles": [[REPORTED[name].title for name in names] for names in (ranking, at_threshold)],
        "thresholds": [
            f"{section.title(name)} {value:.3g}" for name, value in summary.threshold_values.items()
        ],
        "ranking": [rows(names, ranking) for names in (leading, rest)],
        "at_threshold": rows([*leading, *rest], at_threshold) if has_thresholds else [],
        "underdiagnosis": model.row("results", subgroup=EVERYONE, metric=UNDERDIAGNOSIS),
        "gap_titles": [REPORTED[str(where["metric"])].title for where in gaps],
        "gaps": [
            [subgroup.title, images, *(model.cell("gaps", subgroup=subgroup, **where) for where in gaps)]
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
            *(
                model.cell("differences", against=other, finding=MACRO, metric=each)
                for each in RANKING_METRICS
            ),
        ]
        for model in models
        for other, sha256 in model.summary.compared_with.items()
        if (other, model.summary.split, sha256) in current and len(model.rows("differences", against=other))
    ]
