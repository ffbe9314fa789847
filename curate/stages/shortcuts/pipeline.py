"""The shortcut test from end to end. It needs no network, and reads only the ledger."""

from functools import cached_property

import numpy as np
import pandas as pd

from curate.evidence.shortcuts import SOURCES_TABLE, TELLING, Cue, Shortcut, ShortcutsSummary
from curate.images.making import border_statistics
from curate.models.pixels import decode_grey
from curate.schema import HIDDEN_SOURCE, MADE_FACTS
from curate.stages.shortcuts import traits
from curate.stages.shortcuts.hidden_sources import find_sources
from curate.stages.shortcuts.rules import Questions
from curate.stages.shortcuts.scoring import Sample
from curate.store import CuratedDataset


class Cues:
    """All that is known of a dataset's films but their chests, in the order of `rows`."""

    def __init__(self, dataset: CuratedDataset) -> None:
        self.rows = rows = dataset.rows(columns=["patient_id", "view", "age", "sex", *dataset.schema.names])
        facts = (
            dataset.ledger()
            .set_index("image_id")
            .reindex(rows["image_id"], columns=[*MADE_FACTS, "source_path"])
        )
        facts = facts.set_axis(rows.index)
        self.patients = pd.Series(pd.factorize(rows["patient_id"])[0], rows.index)
        self._codes = pd.DataFrame({"patient": self.patients, "view": pd.factorize(rows["view"])[0]})
        # In a merge of old and new folders, the facts' very absence would look like a trait.
        self.files_known = bool(facts["made_format"].notna().all())
        nothing, names = rows[[]], traits.name_traits(facts["source_path"], dataset.schema.names)
        made = traits.file_traits(facts) if self.files_known else nothing
        self.traits = made.join(names)
        self._borders = traits.border_numbers(_borders(dataset, rows["image_id"], facts["made_border"]))
        self._questions: dict[Cue, Questions] = {
            "file": Questions.about(
                made, traits.file_numbers(facts) if self.files_known else nothing, self.patients
            ),
            "name": Questions.about(names, nothing, self.patients),
            "patient": Questions.about(rows[["view", "sex"]], rows[["age"]].astype(float), self.patients),
        }

    @cached_property
    def _about_borders(self) -> Questions:
        return Questions.about(self.rows[[]], self._borders, self.patients)

    def test(self, finding: str, positive: np.ndarray, known: np.ndarray) -> list[Shortcut]:
        if not (sample := Sample(self._codes, positive, known)).is_enough:
            return []
        features: dict[Cue, np.ndarray] = {cue: each.answers for cue, each in self._questions.items()}
        features["border"] = self._borders.to_numpy()
        found = []
        for cue in (cue for cue in features if features[cue].shape[1]):
            (auroc, low), rule = sample.score(features[cue]), None
            if low >= TELLING.get(cue, np.inf):
                questions = self._about_borders if cue == "border" else self._questions[cue]
                rule = questions.best_rule(positive, known)
            found.append(
                Shortcut(finding=finding, cue=cue, auroc=round(auroc, 4), low=round(low, 4), rule=rule)
            )
        return found


def _borders(dataset: CuratedDataset, image_ids: pd.Series, stored: pd.Series) -> pd.Series:
    """Those that an earlier format's ledger lacks are measured on the stored pictures."""
    if stored.notna().all():
        return stored
    lacking = dataset.images(image_ids[stored.isna()].tolist())
    measured = image_ids.map({name: border_statistics(decode_grey(png)) for name, png in lacking})
    return measured.where(stored.isna(), stored.astype(object))


def ensure_shortcuts(dataset: CuratedDataset) -> None:
    """A build measures them, but a folder of an earlier format has had no such test."""
    if (tested := dataset.evidence(ShortcutsSummary)) is None or tested.out_of_date:
        measure_shortcuts(dataset)


def measure_shortcuts(dataset: CuratedDataset) -> None:
    """File the evidence `shortcuts`, if the dataset has images."""
    if dataset.settings.labels_only:
        return
    cues, schema = Cues(dataset), dataset.schema
    shortcuts = [
        shortcut
        for name in schema.names
        for shortcut in cues.test(name, *schema.masks(cues.rows, name, dataset.settings.uncertain))
    ]
    sources, of_films = find_sources(cues.traits, cues.patients)
    table = pd.DataFrame({"image_id": cues.rows["image_id"], HIDDEN_SOURCE: of_films})
    dataset.file_evidence(
        ShortcutsSummary(shortcuts=shortcuts, sources=sources, files_known=cues.files_known),
        depends_on=["labels", "pixels"],
        tables={SOURCES_TABLE: table} if sources else {},
    )
