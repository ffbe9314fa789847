"""`curate build padchest`, with validation and card, beside a process that only reads its table."""

import sys
from statistics import median

from benchmark.speed.harness import CURATE, Measurement, run, scratch_folder
from curate.corpora import bundled_file
from curate.corpora.readers.padchest import BUNDLED

ROUNDS = 5
READ = "import sys, pandas; pandas.read_csv(sys.argv[1], low_memory=False)"


def measure() -> list[Measurement]:
    with scratch_folder() as scratch:
        rounds = [
            (
                run(sys.executable, "-c", READ, bundled_file(BUNDLED)),
                run(sys.executable, "-c", "import great_expectations"),
                run(CURATE, "build", "padchest", "--out", scratch / f"ours-{number}"),
            )
            for number in range(ROUNDS)
        ]
    read, library, ours = (median(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True))
    return [
        Measurement("Reading the table with pandas", read, "s"),
        Measurement("Importing Great Expectations", library, "s"),
        Measurement("curate build padchest", ours, "s"),
        Measurement("Times as long as reading", ours / read, "x", at_most=3),
    ]
