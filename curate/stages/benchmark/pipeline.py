"""A benchmark run, from curated folders to results."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from curate.evidence.benchmark import RunSummary
from curate.execution import open_executor
from curate.models.embeddings import has_bf16
from curate.stages.benchmark.cached_training import Backlog
from curate.stages.benchmark.leakage import refuse_leaks
from curate.stages.benchmark.model_folders import model_folders
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.protocol import Protocol
from curate.stages.benchmark.result_files import FOLDER, file_evidence, write_files
from curate.stages.benchmark.run_summary import summarise, summary_for
from curate.stages.benchmark.run_tables import ScoredRun
from curate.stages.benchmark.training_plan import make_plan


def run_benchmark(
    participants: Sequence[Participant], protocol: Protocol, name: str, run: str, out: Path, ray: str | None
) -> tuple[RunSummary, int, list[Path]]:
    """Train, score, write `out` and file the evidence. `name` is the protocol's, and `run` the evidence's.

    Returns the summary, how many models were not in a cache, and the models' folders.
    """
    FOLDER.refuse_foreign(out)
    if protocol.folds:
        for member in participants:
            member.cross_validate(protocol.folds, protocol.seed)
    with ExitStack() as stack:
        for member in participants:
            stack.enter_context(member.dataset.writing())
        executor = stack.enter_context(open_executor(ray=ray))
        plan = make_plan(participants, protocol, has_bf16(executor))
        folders = list(model_folders(plan, out))
        backlog = Backlog(plan.tasks)
        backlog.announce()
        refuse_leaks(participants, executor)
        # Made now, so that a folder that cannot be written is found before the training and not after it.
        out.mkdir(parents=True, exist_ok=True)
        backlog.work_off(executor)

        scored = ScoredRun(plan, name)
        summary = summarise(scored, name, run)
        for member in participants:
            file_evidence(member, summary_for(member, summary, scored.frames), scored)
        write_files(out, summary, scored, folders)
    return summary, len(backlog.tasks), [folder.path for folder in folders]
