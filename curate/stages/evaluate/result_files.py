"""Writing an evaluation's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from curate.evidence.evaluation import EvaluationSummary
from curate.files import write_atomically
from curate.measure.tables import ResultFolder
from curate.privacy import gated
from curate.spreadsheet import guarded
from curate.stages.evaluate.evaluation import CORPUS_RESULTS, Evaluation
from curate.stages.evaluate.paper_tables import PaperTables
from curate.stages.evaluate.participants import table_1
from curate.stages.evaluate.plots import FORMATS, PLOTS, draw_plot
from curate.stages.evaluate.report import render_report
from curate.stages.evaluate.table_formats import as_latex, as_markdown

REPORT = "report.html"
_TABLES = (
    *("results", CORPUS_RESULTS, "differences", "gaps", "comparisons", "thresholds"),
    *("slices", "table1", "sample_size", "decision_curves"),
)
_FILES = [REPORT, "table.md", "table.tex", *(f"{name}.{suffix}" for name in PLOTS for suffix in FORMATS)]
FOLDER = ResultFolder("evaluate", version=1, summary="evaluation.json", tables=_TABLES, other_files=_FILES)


def write_files(
    out: Path, result: Mapping[str, object], evaluation: Evaluation, summaries: Sequence[EvaluationSummary]
) -> None:
    shown = gated(evaluation.on.dataset)
    paper, first = PaperTables(evaluation, shown), table_1(evaluation, shown)
    tables, characteristics = paper.all(), guarded(pd.DataFrame(first.rows, columns=first.header))
    with FOLDER.writing(out, evaluation.frames | {"table1": characteristics}, result):
        write_atomically(out / "table.md", "\n".join(map(as_markdown, [*tables.values(), first])))
        write_atomically(out / "table.tex", "\n".join(map(as_latex, [*tables.values(), first])))
        plots = {name: draw_plot(name, evaluation) for name in PLOTS}
        for name, files in plots.items():
            for suffix, content in files.items():
                write_atomically(out / f"{name}.{suffix}", content)
        pngs = {name: files["png"] for name, files in plots.items() if files}
        report = render_report(evaluation, summaries, shown, paper, {"table1": first} | tables, pngs)
        write_atomically(out / REPORT, report)
