"""What is under review: the dataset's images with the corpus's own labels, before any correction.

Reviewing the original labels keeps error rates true of the corpus, and keeps "disagree" meaning the same
thing before and after `review apply`.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import pandas as pd

from curate.schema import IN_DATASET
from curate.store import CuratedDataset
from curate.vocabulary import leading_findings
from curate.web.pictures import Pictures


class Population:
    def __init__(self, dataset: CuratedDataset) -> None:
        self.dataset, self.schema = dataset, dataset.schema
        self.ledger = dataset.ledger().set_index("image_id")
        self.rows = self.ledger[self.ledger["status"].isin(IN_DATASET)].sort_index()
        self.labels = pd.DataFrame(dataset.targets(self.rows), self.rows.index, list(self.schema.names))

    @cached_property
    def focus(self) -> list[str]:
        """The findings that are sampled, and listed to a reader even when absent: all, unless many."""
        positives, labelled = self.labels.eq(1).sum(), self.labels.notna().any()
        counts = {name: int(positives[name]) for name in self.schema.names if labelled[name]}
        return leading_findings(counts, self.schema.normal)

    def patients_of(self, image_ids: pd.Series) -> pd.Series:
        """An image that has left the corpus's table counts as a patient of its own."""
        return self.ledger["patient_id"].reindex(image_ids).set_axis(image_ids.index).fillna(image_ids)

    def listed(self, labels: Mapping[str, int]) -> dict[str, int]:
        """The labels that a reader is shown, and so all that agreeing can vouch for."""
        shown = {name: value for name, value in labels.items() if value or name in self.focus}
        return shown or dict(labels)

    def restated(self, image_id: str, stored: Mapping[str, int]) -> dict[str, int]:
        """A case's labels as they were drawn, for the findings that the dataset has now."""
        known = {**self.labels_of(image_id), **stored}
        return {name: known[name] for name in self.schema.names if name in known}

    def labels_of(self, image_id: str) -> dict[str, int]:
        """An image's labels as a model would be trained on them, without those that the corpus lacks."""
        return {finding: int(value) for finding, value in self.labels.loc[image_id].dropna().items()}

    def texts(self, column: str, image_ids: Collection[str]) -> dict[str, str]:
        """An optional text column, for those of the images that have a value in it."""
        if column not in self.ledger:
            return {}
        values = self.ledger.loc[self.ledger.index.isin(list(image_ids)), column].dropna()
        return {image_id: text for image_id, text in values.items() if text.strip()}

    def pictures(self, image_ids: Iterable[str]) -> Pictures:
        pictures = Pictures(self.dataset, self.rows.loc[list(image_ids)])
        pictures.fetch_from_tars()
        return pictures

    @property
    def has_reports(self) -> bool:
        return "report" in self.rows and bool(self.rows["report"].notna().any())

    @cached_property
    def digest(self) -> str:
        """Changes when the images or their original labels do, but not with corrections or balancing."""
        digest = hashlib.sha256("\n".join(self.labels.index.tolist()).encode())
        digest.update(self.labels.fillna(2).to_numpy("int8").tobytes())
        return digest.hexdigest()
