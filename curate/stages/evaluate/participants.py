"""Who was studied: the flow of images from the source to those scored, and their characteristics."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from curate.evidence.subgroups import BY_AGE, BY_SEX
from curate.measure.grouping import PRESENT, groups_of
from curate.privacy import Gated
from curate.schema import HIDDEN_SOURCE, IN_DATASET, SOURCE, SPLITS, Status
from curate.stages.evaluate.evaluation import Evaluation
from curate.stages.evaluate.options import EVERY_SPLIT
from curate.stages.evaluate.table_formats import Table

_SITES = ("site", "hospital", "institution", "centre", "center", "clinic", SOURCE)
_REASONS = {
    Status.OTHER_VIEW: "Another view",
    Status.EXCLUDED_BY_SOURCE: "Marked unusable in the source",
    Status.FILTERED: "Did not meet the inclusion criteria",
    Status.UNCERTAIN: "An uncertain label",
    Status.NO_TARGET_FINDING: "None of the findings under study",
    Status.IMAGE_MISSING: "Image missing",
    Status.IMAGE_UNREADABLE: "Image unreadable",
    Status.DUPLICATE: "A copy of another image",
    Status.PRUNED: "Removed during curation",
}


class Step(NamedTuple):
    """A box of the flow diagram, with the images that left on the way to it."""

    title: str
    images: int
    patients: int
    excluded: dict[str, int]


def flow(evaluation: Evaluation) -> tuple[list[Step], list[Step]]:
    """The steps that every model shares, and the last step of each."""
    on = evaluation.on
    ledger = on.dataset.ledger(["status", "patient_id"])
    left = ledger["status"][~ledger["status"].isin(IN_DATASET)].value_counts()

    def step(title: str, patients: pd.Series, excluded: dict[str, int]) -> Step:
        return Step(title, len(patients), patients.nunique(), {why: n for why, n in excluded.items() if n})

    patients = on.rows["patient_id"]
    reasons = {
        _REASONS.get(Status(status), status.replace("_", " ").capitalize()): n
        for status, n in left.to_dict().items()
    }
    shared = [
        step("In the source", ledger["patient_id"], {}),
        step("In the dataset", patients, reasons),
        step("Eligible for scoring", patients[on.scored.among], on.exclusions),
    ]
    last = []
    for model in evaluation.models:
        unscored = {"No prediction": model.missing, "No label": model.unlabelled}
        excluded = {"The model learnt from the image or its patient": model.in_training, **unscored}
        last.append(step(f"Scored for {model.name}", patients[model.is_scored], excluded))
    return [shared[0], *(each for each in shared[1:] if each.excluded)], last


def table_1(evaluation: Evaluation, shown: Gated) -> Table:
    """By split; or by site, where every split is scored and the dataset has sites."""
    on, groups = evaluation.on, groups_of(evaluation.on.rows)
    is_scored = np.any([model.is_scored for model in evaluation.models], axis=0)
    site = next((name for name in _SITES if name in groups and groups[name].nunique() > 1), None)
    if site and on.options.split == EVERY_SPLIT:
        by, parts = site, groups.pop(site)
        columns = {
            shown.shown_value(site, each): is_scored & (parts == each).to_numpy()
            for each in parts.cat.categories
        }
    else:
        by, columns = "split", {split.capitalize(): on.in_split(split) for split in SPLITS}
    columns = {title: mask for title, mask in columns.items() if mask.any()} | {"Scored": is_scored}
    rows = shown.shown(on.rows)

    def line(title: str, cell: Callable[[np.ndarray], str]) -> list[str]:
        return [title, *map(cell, columns.values())]

    lines = [
        line("Images", lambda mask: f"{mask.sum():,}"),
        line("Patients", lambda mask: f"{rows['patient_id'][mask].nunique():,}"),
    ]
    if rows["age"].notna().any():
        lines.append(line("Age in years, median (quartiles)", lambda mask: _quartiles(rows["age"][mask])))
    for title, has in _characteristics(evaluation, shown, groups):
        if has.any():
            lines.append([title, *(_share(has[mask]) for mask in columns.values())])
    caption = f"The images by {by}, and those that were scored. Counts and percentages are of images."
    caption += " The findings of those scored are the readers'." * bool(on.reference)
    if on.reference:
        for place, name in enumerate(on.schema.names):
            labels = on.labels[is_scored, place]
            for row in (row for row in lines if row[0] == on.schema.title(name)):
                row[-1] = "–" if np.isnan(labels).all() else _share(labels == 1)
    return Table(
        caption + " The data is synthetic." * shown.manifest.synthetic, ["Characteristic", *columns], lines, 1
    )


def _characteristics(
    evaluation: Evaluation, shown: Gated, groups: dict[str, pd.Series]
) -> Iterator[tuple[str, np.ndarray]]:
    on = evaluation.on
    for title, column, subgroups in (("Age", "age_group", BY_AGE), ("Sex", "sex", BY_SEX)):
        for subgroup in subgroups:
            yield f"{title}: {subgroup.words}", on.rows[column].isin([getattr(subgroup, column)]).to_numpy()
        yield f"{title}: not recorded", on.rows[column].isna().to_numpy()
    attributes = {"view", "label_source", HIDDEN_SOURCE, *(each.name for each in on.schema.attributes)}
    for name, values in groups.items():
        title = name.replace("_", " ").capitalize()
        if name not in attributes:
            yield title, (values == PRESENT).to_numpy()
        elif values.nunique() > (name == "label_source"):
            for value in values.cat.categories:
                yield f"{title}: {shown.shown_value(name, value)}", (values == value).to_numpy()
            yield f"{title}: not recorded", values.isna().to_numpy()
    for name, labels in zip(on.schema.names, on.corpus_labels.T, strict=True):
        yield on.schema.title(name), labels == 1
        yield f"{on.schema.title(name)}: not labelled", np.isnan(labels)


def _share(has: np.ndarray) -> str:
    return f"{has.sum():,} ({has.mean():.1%})"


def _quartiles(ages: pd.Series) -> str:
    if ages.isna().all():
        return "–"
    low, median, high = ages.astype(float).quantile([0.25, 0.5, 0.75])
    return f"{median:g} ({low:g}–{high:g})"
