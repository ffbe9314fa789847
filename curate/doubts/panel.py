"""The readings that radiologists published for a built-in corpus, which need no import."""

from functools import cache
from pathlib import Path

import pandas as pd
import yaml
from pydantic import BaseModel

from curate.corpora import bundled_file
from curate.corpora.tables import read_table
from curate.evidence.expert_labels import Publication
from curate.measure.readings_file import NoReadings, read_readings
from curate.schema import Schema
from curate.store import CuratedDataset


class Panel(BaseModel):
    recipe: str
    file: str
    source: Publication
    questions: dict[str, list[tuple[str, ...]]]

    def answered_by(self, schema: Schema) -> dict[str, tuple[str, ...]]:
        """For each question that the dataset's findings can answer, the findings that together do."""
        found = {
            question: next((names for names in choices if set(names) <= set(schema.names)), ())
            for question, choices in self.questions.items()
        }
        return {question: names for question, names in found.items() if names}

    def question_of(self, schema: Schema) -> dict[str, str]:
        """For each finding that the panel judged on its own, the question that it was asked."""
        return {names[0]: question for question, names in self.answered_by(schema).items() if len(names) == 1}


@cache
def panel() -> Panel:
    return Panel.model_validate(yaml.safe_load(Path(__file__).with_name("panel.yaml").read_bytes()))


def has_panel(dataset: CuratedDataset) -> bool:
    return dataset.manifest.name == panel().recipe and not dataset.manifest.synthetic


def panel_readings(dataset: CuratedDataset) -> pd.DataFrame | None:
    """As any table of readings gives them; None if none is of the dataset's images and findings."""
    if not has_panel(dataset):
        return None
    path = bundled_file(panel().file)
    table, held = read_table(path), dataset.rows(columns=[])["image_id"]
    table = table[table["Image Index"].str.removesuffix(".png").isin(held)]
    try:
        return read_readings(path, dataset, table).readings if len(table) else None
    except NoReadings:
        return None
