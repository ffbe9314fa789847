"""What checking stored files adds to commands that have little else to do, on the ChestX-ray14 sample.

Two whole runs differ by more than the checks cost, so the checking functions are timed inside each command.
"""

import json
import sys
from pathlib import Path
from statistics import median

from benchmark.speed.harness import CURATE, Measurement, run, sample_data, scratch_folder

ROUNDS = 3
# Wrapped before anything else imports them. A check inside another is counted twice, which errs against us.
TIMED = """
import atexit, json, pathlib, sys, time
spent, report = [], pathlib.Path(sys.argv.pop(1))
def wrap(module, name):
    work = getattr(module, name)
    def timed(*arguments):
        start = time.perf_counter()
        try:
            return work(*arguments)
        finally:
            spent.append(time.perf_counter() - start)
    setattr(module, name, timed)
import curate.files; wrap(curate.files, "hash_file"); wrap(curate.files, "hash_values")
import curate.cache_files as cached; wrap(cached, "is_whole")
atexit.register(lambda: report.write_text(json.dumps(sum(spent))))
from curate.cli.app import main; main()
"""


def _added(report: Path, *arguments: object) -> float:
    whole = run(sys.executable, "-c", TIMED, report, *arguments).seconds
    checking = json.loads(report.read_text())
    return 100 * checking / (whole - checking)


def measure() -> list[Measurement]:
    with scratch_folder() as scratch:
        dataset = scratch / "dataset"
        commands = {
            "an unchanged rebuild": ("build", "chestxray14", "--source", sample_data() / "nih-256", "--out"),
            "a card": ("card",),
            "a second audit": ("audit",),
        }
        for words in commands.values():
            run(CURATE, *words, dataset)
        added = {
            name: median(_added(scratch / "spent.json", *words, dataset) for _ in range(ROUNDS))
            for name, words in commands.items()
        }
    return [Measurement(f"Checks add to {name}", share, "%", at_most=10) for name, share in added.items()]
