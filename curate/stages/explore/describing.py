"""Rows as the page shows them: in the grid, one at full size, and saved as a table."""

from typing import Any

import numpy as np
import pandas as pd

from curate.schema import IN_DATASET, Status
from curate.spreadsheet import as_csv
from curate.stages.explore.catalogue import AUDIT, Catalogue, in_words
from curate.stages.explore.searching import PAGE, Ranking

Json = dict[str, Any]
_SHOWN = ["image_id", "patient_id", "split", "status", "view", "sex", "age"]
_FACTS = ["patient_id", "study_id", "split", "status", "detail", "label_source", "source_path"]
_MOST_ABSENT_LISTED = 15


def tiles(catalogue: Catalogue, places: np.ndarray, ranking: Ranking | None = None) -> list[Json]:
    rows, title = catalogue.rows, catalogue.present.name_of
    described = _records(rows[_SHOWN].iloc[places])
    has_file = rows["source_path"].iloc[places].notna() if "source_path" in rows else [False] * len(places)
    marks = (tags.of_rows(places) for tags in (catalogue.present, catalogue.uncertain, catalogue.issues))
    for tile, place, file, present, uncertain, issues in zip(
        described, places.tolist(), has_file, *marks, strict=True
    ):
        tile |= {
            "key": place,
            "pictured": tile["status"] in IN_DATASET
            or (bool(file) and tile["status"] != Status.IMAGE_UNREADABLE),
            "labels": [title(name) for name in present if name not in uncertain]
            + [f"{title(name)}?" for name in uncertain],
            "checks": [in_words(issue) for issue in issues],
            "group": int(catalogue.copy_groups[place]),
        }
        if ranking and ranking.model and ranking.findings is not None and ranking.findings[place] >= 0:
            name = catalogue.schema.names[ranking.findings[place]]
            probability = float(catalogue.models[ranking.model][name][place])
            tile["score"] = {
                "finding": title(name),
                "probability": probability,
                "labelled": name in present,
                "weak": ranking.model == AUDIT and name in catalogue.weak,
            }
    return described


def details(catalogue: Catalogue, place: int) -> Json:
    rows, schema, one = catalogue.rows, catalogue.schema, np.array([place])
    (row,) = _records(rows.iloc[one])
    facts = [*_FACTS, *(attribute.name for attribute in schema.attributes)]
    same_patient = np.flatnonzero((rows["patient_id"] == row["patient_id"]).to_numpy(bool))
    group = catalogue.copy_groups[place]
    copies = np.flatnonzero((catalogue.copy_groups == group) & (group >= 0))
    return {
        "tile": tiles(catalogue, one)[0],
        "findings": _findings(catalogue, place),
        "models": ["Audit" if name == AUDIT else name for name in catalogue.models],
        "facts": [
            [in_words(name).replace(" id", ""), row[name]] for name in facts if row.get(name) is not None
        ],
        "report": row.get("report"),
        "copies": tiles(catalogue, copies[copies != place][:PAGE]),
        "studies": tiles(catalogue, same_patient[same_patient != place][:PAGE]),
    }


def selection_table(catalogue: Catalogue, places: np.ndarray) -> bytes:
    """`curate prune --list` reads `image_id`, and `reason` if the user fills it in."""
    columns = ["image_id", "patient_id", "split", "status"]
    marks = (tags.of_rows(places) for tags in (catalogue.present, catalogue.issues))
    cells = zip(catalogue.rows[columns].iloc[places].to_numpy(), *marks, strict=True)
    return as_csv(
        [*columns, "labels", "image_checks", "reason"],
        ([*row, "; ".join(present), "; ".join(issues), ""] for row, present, issues in cells),
    )


def _findings(catalogue: Catalogue, place: int) -> list[Json]:
    """Of many findings, the absent ones are listed only if doubted, or if a model finds them likely."""
    present, absent, uncertain, doubted = (
        tags.of_rows(np.array([place]))[0]
        for tags in (catalogue.present, catalogue.absent, catalogue.uncertain, catalogue.doubted)
    )
    labels = dict.fromkeys(absent, "absent") | dict.fromkeys(present, "present")
    labels |= dict.fromkeys(uncertain, "uncertain")
    described = []
    for name in sorted(labels, key=lambda name: labels[name] == "absent"):
        given = [
            float(model[name][place]) if name in model else np.nan for model in catalogue.models.values()
        ]
        notable = labels[name] != "absent" or name in doubted or any(chance >= 0.5 for chance in given)
        if notable or len(absent) <= _MOST_ABSENT_LISTED:
            described.append(
                {
                    "title": catalogue.present.name_of(name),
                    "label": labels[name],
                    "doubted": name in doubted,
                    "weak": name in catalogue.weak,
                    "probabilities": [None if np.isnan(chance) else chance for chance in given],
                }
            )
    return described


def _records(rows: pd.DataFrame) -> list[Json]:
    return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))
