"""The dataset as the page shows it, which is read again when another command has changed it."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from curate.errors import CurateError, DataError
from curate.evidence.audit import AuditSummary
from curate.stages.explore.catalogue import Catalogue
from curate.stages.explore.searching import Search
from curate.store import CuratedDataset
from curate.web.page import render
from curate.web.pictures import Pictures

_SCRIPTS = ("link.js", "selection.js", "filters.js", "results.js", "detail.js", "watch.js", "main.js")
_CHANGED = "Another command changed the dataset, so it was read again. This page shows it as it is now."


@dataclass(frozen=True)
class Subject:
    """A folder, tables of predictions by the model's name, and one of `evaluate`'s slices."""

    folder: Path
    predictions: Mapping[str, Path]
    slice: str | None = None


class Showing:
    """One reading of the dataset. Its rows have keys from `first_key` on, which no earlier reading used."""

    def __init__(self, subject: Subject, earlier: "Showing | None" = None) -> None:
        dataset = CuratedDataset(subject.folder)
        self._subject, self._layout = subject, dataset.layout
        self._stamp = self._files_stamp()
        self.version = secrets.token_hex(8)
        self.start: str = earlier.start if earlier else self.version
        self.first_key: int = earlier.first_key + len(earlier.catalogue.rows) if earlier else 0
        catalogue = Catalogue(dataset, subject.predictions)
        self.catalogue: Catalogue = catalogue
        self.opening_view = catalogue.add_slice(subject.slice) if subject.slice else ""
        self.search, self.pictures = (
            Search(catalogue),
            Pictures(dataset, catalogue.rows.set_index("image_id")),
        )
        self._pictured_by = [] if dataset.settings.labels_only else catalogue.pictured_by()
        if self._pictured_by:
            self.pictures.open_copies()
        setup = {
            "dataset": dataset.name,
            "fingerprint": dataset.manifest.fingerprint,
            "synthetic": dataset.manifest.synthetic,
            "images": not dataset.settings.labels_only,
            "start": self.start,
            "version": self.version,
            "firstKey": self.first_key,
        }
        self.page = render(
            "explore",
            _SCRIPTS,
            setup=setup,
            orders=self.search.orders,
            findings=dataset.schema.findings,
            warnings=[*([_CHANGED] if earlier else []), *catalogue.warnings],
        )

    def current(self) -> "Showing":
        if self._files_stamp() == self._stamp:
            return self
        try:
            return Showing(self._subject, self)
        except CurateError as error:
            raise DataError(f"The dataset has changed, and cannot be shown as it is now. {error}") from error

    def image_of(self, key: str) -> str | None:
        place = int(key) - self.first_key if key.isdecimal() and len(key) < 16 else -1
        return self._pictured_by[place] if 0 <= place < len(self._pictured_by) else None

    def _files_stamp(self) -> list[int]:
        files = self._layout.manifest, self._layout.evidence / AuditSummary.stage
        return [file.stat().st_mtime_ns for file in files if file.exists()]
