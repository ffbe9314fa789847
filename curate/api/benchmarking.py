"""`curate benchmark`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curate.api.arguments import Paths, as_paths
from curate.models.devices import running_on
from curate.stages.benchmark import load_protocol, open_participants, run_benchmark
from curate.stages.cards import write_card
from curate.store.evidence import as_json


def benchmark(
    *datasets: Paths,
    protocol: str | Path = "quick",
    models: str | Sequence[str] | None = None,
    pretrained: bool = True,
    size: int | None = None,
    folds: int | None = None,
    by: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    ray: str | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Train models on each dataset, test them on every one, and add the results to the datasets' cards.

    Args:
        datasets: Folders written by `curate build`, or a list of them. One alone gives internal and
            subgroup results.
        protocol: `quick`, `paper`, or a YAML file.
        models: timm names, in place of the protocol's.
        pretrained: False starts from random weights, as `--no-pretrained` does.
        size: The side of the square that models see, in place of the protocol's.
        folds: Cross-validate in this many folds by patient, in place of the datasets' own splits.
        by: Attributes whose groups are scored apart, as sex and age always are.
        out: The folder for the tables, predictions and models; by default `benchmark-results/RUN`.
        ray: The address of a running Ray cluster that shares the datasets' storage.
        device: Where networks run: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Returns:
        The run's summary: `macro` figures per model and pair of datasets, `warnings`, `small_counts`,
        what was `left_out`, the `source_classifier`, the `findings` that the datasets share, and by dataset
        the `unshared` ones. `saved_models` are the folders that `predict` and timm load.
    """
    name, run, settings = load_protocol(protocol, models, pretrained, size, folds)
    participants = open_participants(as_paths(*datasets), by)
    out = Path("benchmark-results", run) if out is None else Path(out)
    with running_on(device, ray):
        summary, trained, saved = run_benchmark(participants, settings, name=name, run=run, out=out, ray=ray)
    for member in participants:
        write_card(member.dataset)
    where = {"out": str(out), "folders": [str(member.dataset.folder) for member in participants]}
    return json.loads(
        as_json({**dict(summary), "trained": trained, "saved_models": list(map(str, saved)), **where})
    )
