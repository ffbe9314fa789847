"""The scorer's tables, and the output folder that holds them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from curate.errors import UsageError
from curate.files import write_atomically
from curate.measure.prediction_scores import Tables
from curate.measure.shortfall_warnings import Comparison
from curate.store.evidence import as_json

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


@dataclass(frozen=True)
class ResultFolder:
    """What a command writes under `--out`. It knows its own folders by the format in their `summary` file."""

    command: str
    version: int
    summary: str
    tables: Sequence[str]
    other_files: Sequence[str]

    def refuse_foreign(self, out: Path) -> None:
        """Refuse, before any work, a folder in which the command would replace what it did not write."""
        if out.exists() and not out.is_dir():
            raise UsageError(f"--out must be a folder, and {out} is a file.")
        if (out / "manifest.json").exists():
            raise UsageError(f"{out} is a curated dataset. Give --out a folder of its own.")
        try:
            version = json.loads((out / self.summary).read_bytes())[f"{self.command}_format"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            version, files = 0, [self.summary, *self.other_files, *(f"{name}.csv" for name in self.tables)]
            if taken := [name for name in files if (out / name).exists()]:
                raise UsageError(
                    f"{out / taken[0]} was not written by `curate {self.command}`, so it was left alone. "
                    "Give --out a new or empty folder."
                ) from None
        if version > self.version:
            raise UsageError(f"{out} was written by a newer curate. Upgrade, or give --out another folder.")

    @contextmanager
    def writing(
        self, out: Path, frames: Mapping[str, pd.DataFrame], summary: Mapping[str, object]
    ) -> Iterator[None]:
        """Write the tables that have rows, and delete what an earlier run left of the others.

        The folder is marked first and summarised last, so that a run killed in between shows as unfinished.
        """
        mark = {f"{self.command}_format": self.version}
        write_atomically(out / self.summary, as_json({**mark, "finished": False}))
        for name in self.tables:
            if name in frames:
                write_atomically(out / f"{name}.csv", frames[name].to_csv(index=False))
            else:
                (out / f"{name}.csv").unlink(missing_ok=True)
        yield
        write_atomically(out / self.summary, as_json({**mark, "finished": True, **summary}))
