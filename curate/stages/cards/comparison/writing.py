"""A comparison as an HTML page, or as Markdown with its figure beside it."""

import math
import re
from functools import partial
from pathlib import Path

from curate.errors import UsageError
from curate.files import write_atomically
from curate.schema import NO_FINDING
from curate.stages.cards import templating
from curate.stages.cards.comparison.results import Comparison
from curate.stages.cards.document import SHOWN_WARNINGS
from curate.stages.cards.figures import draw_prevalences, prevalences_height, render_figure
from curate.stages.cards.markdown import image, listed, tidy
from curate.stages.cards.page import render_page
from curate.stages.cards.section import NARROW, Drawing
from curate.store.layout import Layout
from curate.vocabulary import MOST_LEADING, name_of

TITLE = "Chest X-ray datasets compared"
_FIT_A_CARD = 3  # Columns of datasets.


def check_destination(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".md") or out.is_dir():
        raise UsageError(f"--out must name a file that ends in .html or .md; got {out}.")
    layout = Layout(out.parent)
    if layout.manifest.exists() and out in (layout.readme, layout.card_page, layout.notes):
        raise UsageError(f"{out} belongs to the card of the dataset in that folder. Give --out another name.")
    if _is_comparison(out):
        return
    for path in [out, *[out.parent / _figure_path(out)] * (out.suffix.lower() == ".md")]:
        if path.exists():
            raise UsageError(
                f"{path} already exists, and is no comparison of curate's. Give --out a new name."
            )


def _is_comparison(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1000)
    return start.startswith(f"# {TITLE}\n".encode()) or f'"curate">\n<title>{TITLE}<'.encode() in start


def _figure_path(out: Path) -> str:
    stem = re.sub(r"[^\w-]", "-", out.stem, flags=re.ASCII)
    return f"figures/{stem}-prevalence.png"


def write_comparison(result: Comparison, out: Path) -> None:
    drawing = _prevalence_drawing(result, _figure_path(out))
    figures = {drawing.path: render_figure(drawing)} if drawing else {}
    names = [dataset.name for dataset in result.datasets]
    alt = f"Dot plot of each disease's prevalence in {listed(names)}. The table above has the figures."
    values = {
        "title": TITLE,
        "names": names,
        "shown": SHOWN_WARNINGS,
        "figure": drawing and image(drawing.path, alt),
    }
    text = tidy(templating.render("compare/comparison", dict(result) | values)) + "\n"
    if out.suffix.lower() == ".html":
        charts = [drawing] if drawing else []
        write_atomically(out, render_page(TITLE, text, figures, charts=charts, wide=len(names) > _FIT_A_CARD))
        return
    for path, png in figures.items():
        write_atomically(out.parent / path, png)
    write_atomically(out, text)


def _prevalence_drawing(result: Comparison, path: str) -> Drawing | None:
    diseases = [name for name in list(result.titles)[:MOST_LEADING] if name_of(name) != NO_FINDING]
    series = {
        dataset.name: {
            result.titles[name]: found.prevalence if (found := dataset.findings[name]) else math.nan
            for name in diseases
        }
        for dataset in result.datasets
        if any(dataset.findings[name] for name in diseases)
    }
    if not series:
        return None
    return Drawing(path, partial(draw_prevalences, series), prevalences_height(series), NARROW)
