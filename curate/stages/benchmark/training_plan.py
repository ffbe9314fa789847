"""Everything that a run will train, from its datasets and its protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from curate.errors import DataError
from curate.models.embeddings import Backbone
from curate.stages.benchmark.cached_training import Task
from curate.stages.benchmark.leakage import describe_shared_patients
from curate.stages.benchmark.learners import FineTuning, Learner, Probe
from curate.stages.benchmark.participants import Images, Participant
from curate.stages.benchmark.protocol import Protocol
from curate.stages.benchmark.shared_findings import SharedFindings
from curate.stages.benchmark.shortcut_baselines import HIDDEN_CENTRE
from curate.stages.benchmark.source_classifier import SourceStudy, plan_source_study
from curate.wording import listed


@dataclass
class Plan:
    """`grid` is keyed by model and training dataset, `baselines` by kind and training dataset.

    Each has a task for every fold; without cross-validation, that is one.
    """

    protocol: Protocol
    participants: Sequence[Participant]
    tested: list[Participant]
    # Whether whole networks train in bf16. None leaves it to this machine's hardware.
    bf16: bool | None = None
    grid: dict[tuple[str, Participant], list[Task]] = field(default_factory=dict)
    baselines: dict[tuple[str, Participant], list[Task]] = field(default_factory=dict)
    source: SourceStudy | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def findings(self) -> SharedFindings:
        return self.participants[0].findings

    @property
    def tasks(self) -> list[Task]:
        return list(
            chain(*self.grid.values(), *self.baselines.values(), [self.source.task] if self.source else [])
        )


def make_plan(participants: Sequence[Participant], protocol: Protocol, bf16: bool | None = None) -> Plan:
    plan = Plan(protocol, participants, [member for member in participants if member.can_test], bf16)
    plan.notes += _caveats(plan)
    sources = [member for member in participants if plan.tested and not member.why_not_trained_on]
    # A fold's model is tested on that fold of every dataset, so that each image gets one prediction.
    tests = [
        tuple(fold.images(fold.test) for fold in folds)
        for folds in zip(*(member.folds for member in plan.tested), strict=True)
    ]
    examples = {
        fold: (fold.examples(fold.train), fold.examples(fold.validation))
        for member in sources
        for fold in member.folds
    }
    for model in protocol.models:
        learner = _learner(plan, model, protocol.pretrained)
        for member in sources:
            tasks = plan.grid[model, member] = []
            for fold, tested in zip(member.folds, tests, strict=True):
                title = f"Training {model} on {_where(member, fold)}"
                queries = (fold.images(fold.validation), *tested)
                tasks.append(Task(title, learner, *examples[fold], queries))
    for member in sources:
        if member in plan.tested:
            _add_baselines(plan, member, tests[0])
    if len(participants) > 1 and protocol.source_classifier.enabled:
        _add_source_study(plan)
    if not plan.tasks:
        raise DataError(f"There is nothing to benchmark. {' '.join(plan.notes)} {_remedy(plan)}")
    return plan


def _where(member: Participant, fold: Participant) -> str:
    return member.name if fold is member else f"{member.name} without fold {member.folds.index(fold) + 1}"


def _caveats(plan: Plan) -> Iterator[str]:
    if count := plan.protocol.folds:
        yield (
            f"The figures are cross-validated in {count} folds by patient, over every split and the rows "
            "that balancing removed: each image is scored by a model, and at thresholds, fixed without its "
            "patient. Threshold curves and any source classifier are the first fold's."
        )
    if plan.findings.unshared and not plan.findings.names:
        yield "The datasets share no finding, so no model of the findings was trained."
        return
    for member in plan.participants:
        if reason := member.why_not_trained_on:
            yield f"No model of the findings was trained on {member.name}: {reason}."
        elif member.test.empty:
            yield f"Nothing was tested on {member.name}: it has no test split."
        elif not member.can_test:
            yield (
                f"Nothing was tested on {member.name}: "
                "no finding has both positives and negatives in its test split."
            )
        elif overlap := describe_shared_patients(member.folds[0]):
            yield overlap


def _remedy(plan: Plan) -> str:
    if plan.findings.unshared and not plan.findings.names:
        owned = "; ".join(
            f"{dataset} has {listed(names, most=6)}" for dataset, names in plan.findings.unshared.items()
        )
        return f"Build them with the same --findings, or benchmark them apart: {owned}."
    if all(member.test.empty for member in plan.participants):
        return "Build with --split hash, add a dataset that has a test split, or use --folds."
    return "Build from more labelled images."


def _learner(plan: Plan, model: str, pretrained: bool) -> Learner:
    protocol = plan.protocol
    if protocol.method == "probe":
        return _probe(plan, model, pretrained)
    return FineTuning(model, pretrained, protocol.size, protocol.seed, protocol.training, plan.bf16)


def _probe(plan: Plan, model: str, pretrained: bool, hide_centre: float = 0.0) -> Probe:
    protocol = plan.protocol
    # A probe fitted on features in bf16 would give other probabilities on a machine without it.
    backbone = Backbone(model, pretrained, protocol.size, hide_centre, protocol.seed, bf16=False)
    return Probe(backbone, protocol.c_values)


def _add_baselines(plan: Plan, member: Participant, tests: tuple[Images, ...]) -> None:
    protocol, model = plan.protocol, plan.protocol.models[0]
    defaults = plan.grid[model, member]
    if protocol.shortcut_baselines:
        plan.baselines["border", member] = [
            replace(
                default,
                title=f"Training {model} on the image borders of {_where(member, fold)}",
                learner=_probe(plan, model, protocol.pretrained, HIDDEN_CENTRE),
                queries=(fold.images(fold.test),),
            )
            for fold, default in zip(member.folds, defaults, strict=True)
        ]
    # Folds take every row, so they leave nothing to compare here.
    if protocol.balancing_gain and len(member.unbalanced_train) > len(member.train):
        title = f"Training {model} on {member.name} unbalanced"
        train = member.examples(member.unbalanced_train)
        plan.baselines["unbalanced", member] = [replace(defaults[0], title=title, train=train, queries=tests)]


def _add_source_study(plan: Plan) -> None:
    protocol, wanted = plan.protocol, plan.protocol.source_classifier
    learner = _learner(
        plan, wanted.model or protocol.models[0], protocol.pretrained and not wanted.from_scratch
    )
    plan.source = plan_source_study([member.folds[0] for member in plan.participants], learner, protocol.seed)
    if plan.source is None:
        lacking = (
            f"{member.name} has no {split} split"
            for member in plan.participants
            for split, images in member.describe().images.items()
            if not images
        )
        cause = next(lacking, "a dataset has no image in one split of the first fold")
        plan.notes.append(f"The source classifier was not trained: {cause}.")
        return
    if not plan.source.views_matched:
        plan.notes.append(
            "In some split the datasets share no view, so the source classifier may go by the view."
        )
    if len({member.dataset.settings.size for member in plan.participants}) > 1:
        plan.notes.append(
            "The datasets were built at different --size, which the source classifier may notice."
        )
