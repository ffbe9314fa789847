"""`report.html`: one file with no script, for a journal. What it shows has passed the privacy gate."""

import platform
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from io import BytesIO
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from curate.evidence.evaluation import EvaluationSummary
from curate.measure.intervals import PLENTY
from curate.measure.slices import LEAST_SHORTFALL
from curate.privacy import Gated, binding_licence
from curate.resources import resource_folder
from curate.stages.evaluate.evaluation import Evaluation
from curate.stages.evaluate.paper_tables import PaperTables, as_threshold
from curate.stages.evaluate.participants import flow
from curate.stages.evaluate.scored_models import ScoredModel
from curate.stages.evaluate.scored_set import RESAMPLES
from curate.stages.evaluate.table_formats import Table
from curate.version import __version__
from curate.wording import counted, listed

# Each film of the user's own is searched for text, which takes about a second.
_FINDINGS_SHOWN, _FILMS_OF_A_KIND, _FILM_SIDE = 4, 3, 320


class Film(NamedTuple):
    kind: str
    image_id: str
    probability: float


def render_report(
    evaluation: Evaluation,
    summaries: Sequence[EvaluationSummary],
    shown: Gated,
    paper: PaperTables,
    tables: Mapping[str, Table],
    plots: Mapping[str, bytes],
) -> str:
    on = evaluation.on
    has_films = not shown.settings.labels_only and (shown.own or binding_licence(shown.manifest).shareable)
    films = _worst_films(evaluation) if has_films else {}
    pictures = (
        dict(shown.images([film.image_id for each in films.values() for film in each])) if films else {}
    )
    templates = Environment(
        loader=FileSystemLoader(resource_folder("templates") / "evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "listed": listed, "threshold": as_threshold}
    shared_steps, last_steps = flow(evaluation)
    return templates.get_template("report.html.j2").render(
        on=on,
        shown=shown,
        about=shown.manifest.about,
        paper=paper,
        models=evaluation.models,
        summaries=summaries,
        evaluation=evaluation,
        weak=[each for each in evaluation.slices if each.significant],
        gaps=[shown.reword(warning.message) for summary in summaries for warning in summary.warnings],
        shared_steps=shared_steps,
        last_steps=last_steps,
        tables=tables,
        numbers={name: number for number, name in enumerate(tables, 1)},
        plots={name: _inline(png, "png") for name, png in plots.items()},
        films={name: [each for each in found if each.image_id in pictures] for name, found in films.items()},
        pictures={image_id: _inline(_reduced(png), "jpeg") for image_id, png in pictures.items()},
        has_patients=not on.rows["patient_id"].equals(on.rows["image_id"]),
        shared_patients=int((on.rows.groupby("patient_id")["split"].nunique() > 1).sum()),
        versions={"curate": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in ("NumPy", "SciPy", "pandas")},
        method={"resamples": RESAMPLES, "plenty": PLENTY, "shortfall": LEAST_SHORTFALL},
    )


def _worst_films(evaluation: Evaluation) -> dict[str, list[Film]]:
    """The first model's, for the findings that have weak slices and then for the commonest."""
    model = evaluation.models[0]
    weak = {each.finding for each in evaluation.slices if each.significant and each.model == model.name}
    counts = model.measured.counts
    findings = sorted(
        counts, key=lambda name: (name == model.on.schema.normal, name not in weak, -counts[name].positives)
    )
    return {finding: list(_errors(model, finding)) for finding in findings[:_FINDINGS_SHOWN]}


def _errors(model: ScoredModel, finding: str) -> Iterator[Film]:
    on, column = model.on, model.on.schema.names.index(finding)
    threshold, scores = model.measured.counts[finding].threshold, model.by_image[:, column]
    rows = on.rows[["image_id", "patient_id"]].assign(score=scores)
    for label, kind, without_threshold in ((1, "Miss", "Positive"), (0, "False alarm", "Negative")):
        is_wrong = np.isnan(threshold) | ((scores >= threshold) != label)
        wrong = rows[(on.labels[:, column] == label) & is_wrong].dropna(subset="score")
        wrong = wrong.sort_values("score", ascending=bool(label), kind="stable").drop_duplicates("patient_id")
        for image_id, score in wrong[["image_id", "score"]][:_FILMS_OF_A_KIND].itertuples(index=False):
            yield Film(without_threshold if np.isnan(threshold) else kind, image_id, score)


def _reduced(png: bytes) -> bytes:
    with Image.open(BytesIO(png)) as film:
        film.thumbnail((_FILM_SIDE, _FILM_SIDE))
        film.save(file := BytesIO(), "JPEG", quality=88)
    return file.getvalue()


def _inline(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
