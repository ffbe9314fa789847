"""The scorer's tables, and the output folder that holds them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from curate.errors import UsageError
from curate.files import write_atomically
from curate.measure.prediction_scores import Tables
from curate.measure.shortfall_warnings import Comparison

RESULT_COLUMNS = [
    *("model", "train", "test", "subgroup", "finding", "metric", "value", "low", "high", "n"),
    *("positives", "few", "findings", "protocol", "initialisation", "device", "weights", "seed", "folds"),
    *("unit", "interval", "threshold", "threshold_source"),
]


def as_frames(tables: Tables, comparisons: Sequence[Comparison]) -> dict[str, pd.DataFrame]:
    """Every table that has rows, by name."""
    tests = [
        vars(each) | {"subgroup": str(each.subgroup), "findings": " ".join(each.findings)}
        for each in comparisons
    ]
    frames = {name: pd.DataFrame(rows) for name, rows in {**tables, "comparisons": tests}.items() if rows}
    return {
        name: frame.astype({"positives": "Int64"}) if "positives" in frame else frame
        for name, frame in frames.items()
    }


def write_tables(out: Path, frames: Mapping[str, pd.DataFrame], names: Iterable[str]) -> None:
    """Write those of `names` that have rows, and delete what an earlier run left of the others."""
    for name in names:
        if name in frames:
            write_atomically(out / f"{name}.csv", frames[name].to_csv(index=False))
        else:
            (out / f"{name}.csv").unlink(missing_ok=True)


def refuse_foreign_folder(out: Path, command: str, summary: str, newest: int, files: Sequence[str]) -> None:
    """Refuse, before any work, a folder in which `command` would replace `files` that it did not write.

    It knows its own by the format that their `summary` file states, which is `newest` at most.
    """
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out must be a folder, and {out} is a file.")
    if (out / "manifest.json").exists():
        raise UsageError(f"{out} is a curated dataset. Give --out a folder of its own.")
    try:
        version = json.loads((out / summary).read_bytes())[f"{command}_format"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        if taken := [name for name in (summary, *files) if (out / name).exists()]:
            raise UsageError(
                f"{out / taken[0]} was not written by `curate {command}`, so it was left alone. "
                "Give --out a new or empty folder."
            ) from None
    else:
        if version > newest:
            raise UsageError(f"{out} was written by a newer curate. Upgrade, or give --out another folder.")
