"""Writing an evaluation's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from curate.files import write_atomically
from curate.measure.tables import RESULT_COLUMNS, refuse_foreign_folder, write_tables
from curate.stages.evaluate.entrants import Entrant
from curate.stages.evaluate.paper_tables import as_latex, as_markdown, paper_tables
from curate.stages.evaluate.plots import FORMATS, PLOTS, draw_plot
from curate.store.evidence import as_json

FORMAT_VERSION = 1
SUMMARY, _FORMAT_KEY = "evaluation.json", "evaluate_format"
_TABLES = ("differences", "gaps", "comparisons", "thresholds")


def check_output_folder(out: Path) -> None:
    files = ["results.csv", "table.md", "table.tex", *(f"{name}.csv" for name in _TABLES)]
    files += (f"{name}.{suffix}" for name in PLOTS for suffix in FORMATS)
    refuse_foreign_folder(out, "evaluate", SUMMARY, FORMAT_VERSION, files)


def write_files(
    out: Path, result: Mapping[str, object], frames: Mapping[str, pd.DataFrame], entrants: Sequence[Entrant]
) -> None:
    # The folder is marked first and summarised last, so that a run killed in between shows as unfinished.
    write_atomically(out / SUMMARY, as_json({_FORMAT_KEY: FORMAT_VERSION, "finished": False}))
    results = frames["results"].reindex(columns=RESULT_COLUMNS)
    write_tables(out, {**frames, "results": results}, ("results", *_TABLES))
    tables = paper_tables(entrants[0].trial, frames)
    write_atomically(out / "table.md", "\n".join(map(as_markdown, tables)))
    write_atomically(out / "table.tex", "\n".join(map(as_latex, tables)))
    for name in PLOTS:
        for suffix, content in draw_plot(name, entrants).items():
            write_atomically(out / f"{name}.{suffix}", content)
    write_atomically(out / SUMMARY, as_json({_FORMAT_KEY: FORMAT_VERSION, "finished": True, **result}))
