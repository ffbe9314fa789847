"""Writing a run: its files in the output folder, and its evidence in each dataset."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from curate.evidence.benchmark import FORMAT_VERSION, MACRO, BenchmarkSummary, RunSummary
from curate.files import atomic_path, write_atomically
from curate.measure.tables import RESULT_COLUMNS, refuse_foreign_folder, write_tables
from curate.stages.benchmark.model_folders import ModelFolder
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.protocol import Protocol
from curate.stages.benchmark.run_tables import ScoredRun
from curate.store.evidence import as_json

CSV_TABLES = (
    *("drops", "gaps", "comparisons", "thresholds", "left_out", "shortcuts", "balancing", "devices"),
    *("source", "source_confusion", "training"),
)
EVIDENCE_TABLES = ("results", "drops", "gaps", "thresholds", "curves", "shortcuts", "balancing", "devices")
PREDICTION_SCHEMA = pa.schema(
    {
        **dict.fromkeys(["model", "train", "test", "split", "image_id", "finding"], pa.string()),
        "label": pa.int8(),
        **dict.fromkeys(["probability", "threshold"], pa.float64()),
        **dict.fromkeys(["patient_id", "sex", "age_group"], pa.string()),
        "fold": pa.int8(),
    }
)
_PARQUET_FILES = ("predictions.parquet", "baseline_predictions.parquet", "source_predictions.parquet")


def check_output_folder(out: Path) -> None:
    files = ["results.csv", *_PARQUET_FILES, *(f"{name}.csv" for name in CSV_TABLES), "protocol-used.yaml"]
    refuse_foreign_folder(out, "benchmark", "run.json", FORMAT_VERSION, files)


def write_files(
    out: Path,
    summary: RunSummary,
    frames: dict[str, pd.DataFrame],
    scored: ScoredRun,
    models: list[ModelFolder],
) -> None:
    # The folder is marked first and summarised last, so that a run killed in between shows as unfinished.
    write_atomically(out / "run.json", as_json({"benchmark_format": FORMAT_VERSION, "finished": False}))
    results = frames.get("results", pd.DataFrame(columns=RESULT_COLUMNS))
    write_tables(out, {**frames, "results": results[RESULT_COLUMNS]}, ("results", *CSV_TABLES))
    predictions, baselines, source = (out / name for name in _PARQUET_FILES)
    _write_predictions(predictions, scored.prediction_rows())
    _write_predictions(baselines, scored.baseline_rows())
    if study := scored.plan.source:
        write_atomically(source, study.predictions().to_parquet(index=False))
    else:
        source.unlink(missing_ok=True)
    write_atomically(
        out / "protocol-used.yaml", yaml.safe_dump(scored.plan.protocol.as_dict(), sort_keys=False)
    )
    for model in models:
        model.write(scored.plan.protocol, summary)
    folders = {task.title: str(task.folder) for task in scored.plan.tasks}
    finished = {
        "benchmark_format": FORMAT_VERSION,
        "finished": True,
        **dict(summary),
        "model_folders": folders,
        "saved_models": [model.path.relative_to(out).as_posix() for model in models],
    }
    write_atomically(out / "run.json", as_json(finished))


def _write_predictions(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(temporary, PREDICTION_SCHEMA, compression="zstd") as writer,
    ):
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part, PREDICTION_SCHEMA, preserve_index=False))


def file_evidence(
    member: Participant, summary: BenchmarkSummary, frames: dict[str, pd.DataFrame], protocol: Protocol
) -> None:
    """File totals only. No image or patient is named, since another dataset's licence may forbid it."""
    tables = {}
    for name in EVIDENCE_TABLES:
        if (frame := frames.get(name)) is not None:
            is_own = (
                frame[[key for key in ("train", "test", "dataset") if key in frame]]
                .eq(member.name)
                .any(axis=1)
            )
            # The heat maps show the whole grid.
            if "fold" in frame:
                # The card draws the first fold's threshold curves.
                is_own &= frame["fold"] == 1
            tables[name] = frame[is_own | ((frame["finding"] == MACRO) & (name == "drops"))].replace(
                {"finding": member.own_names}
            )
    member.dataset.file_evidence(
        summary,
        run=summary.run,
        depends_on=("labels", "pixels", "selection", "attributes"),
        settings=protocol.as_dict(),
        tables={name: table for name, table in tables.items() if len(table)},
    )
