"""Writing a run: its files in the output folder, and its evidence in each dataset."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from curate.evidence.benchmark import FORMAT_VERSION, MACRO, BenchmarkSummary, RunSummary
from curate.files import atomic_path, write_atomically
from curate.measure.tables import RESULT_COLUMNS, ResultFolder
from curate.stages.benchmark.model_folders import ModelFolder
from curate.stages.benchmark.participants import Participant
from curate.stages.benchmark.run_tables import ScoredRun

CSV_TABLES = (
    *("results", "drops", "gaps", "comparisons", "thresholds", "left_out", "shortcuts", "balancing"),
    *("devices", "source", "source_confusion", "training"),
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
FOLDER = ResultFolder(
    "benchmark", FORMAT_VERSION, "run.json", CSV_TABLES, [*_PARQUET_FILES, "protocol-used.yaml"]
)


def write_files(out: Path, summary: RunSummary, scored: ScoredRun, models: list[ModelFolder]) -> None:
    plan, results = scored.plan, scored.frames.get("results", pd.DataFrame(columns=RESULT_COLUMNS))
    folders = {
        "model_folders": {task.title: str(task.folder) for task in plan.tasks},
        "saved_models": [model.path.relative_to(out).as_posix() for model in models],
    }
    with FOLDER.writing(out, scored.frames | {"results": results[RESULT_COLUMNS]}, dict(summary) | folders):
        predictions, baselines, source = (out / name for name in _PARQUET_FILES)
        _write_predictions(predictions, scored.prediction_rows())
        _write_predictions(baselines, scored.baseline_rows())
        if plan.source:
            write_atomically(source, plan.source.predictions().to_parquet(index=False))
        else:
            source.unlink(missing_ok=True)
        write_atomically(out / "protocol-used.yaml", yaml.safe_dump(plan.protocol.as_dict(), sort_keys=False))
        for model in models:
            model.write(plan.protocol, summary)


def _write_predictions(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(temporary, PREDICTION_SCHEMA, compression="zstd") as writer,
    ):
        for part in parts:
            writer.write_table(pa.Table.from_pandas(part, PREDICTION_SCHEMA, preserve_index=False))


def file_evidence(member: Participant, summary: BenchmarkSummary, scored: ScoredRun) -> None:
    """File totals only. No image or patient is named, since another dataset's licence may forbid it."""
    tables = {}
    for name in EVIDENCE_TABLES:
        if (frame := scored.frames.get(name)) is not None:
            is_kept = frame.filter(["train", "test", "dataset"]).eq(member.name).any(axis=1)
            if "fold" in frame:  # The card draws the first fold's threshold curves.
                is_kept &= frame["fold"] == 1
            if name == "drops":  # The heat maps show the whole grid.
                is_kept |= frame["finding"] == MACRO
            tables[name] = frame[is_kept].replace({"finding": member.own_names})
    member.dataset.file_evidence(
        summary,
        run=summary.run,
        depends_on=("labels", "pixels", "selection", "attributes"),
        settings=scored.plan.protocol.as_dict(),
        tables={name: table for name, table in tables.items() if len(table)},
    )
