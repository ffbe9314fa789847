"""What an export holds: the dataset as it leaves, and the files that make it up.

Nothing is found by listing the curated folder. A file leaves only because this module names it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from curate.conditions import parse_condition
from curate.errors import DataError, UsageError
from curate.evidence.audit import AuditSummary
from curate.evidence.build import BuildSummary
from curate.evidence.reports import ReportsSummary
from curate.evidence.review import ReviewSummary
from curate.evidence.shortcuts import ShortcutsSummary
from curate.execution import Executor
from curate.files import hash_file, write_atomically
from curate.privacy import Gated, binding_licence
from curate.privacy.columns import LABEL_SOURCES, REPORT, leaving_columns, may_show
from curate.privacy.films import WITHHELD
from curate.privacy.manifest import own_manifest
from curate.privacy.pseudonyms import Pseudonyms
from curate.schema import Status
from curate.stages.share import shards
from curate.stages.share.receipt import MANIFEST, Receipt
from curate.store import CuratedDataset, Evidence
from curate.store.evidence import Filed
from curate.store.layout import Layout
from curate.wording import listed

FOR_EXPORT = "for-export"
# A field that a later release adds to the manifest stays local until it is listed here.
PUBLISHED_FIELDS = frozenset(
    {"format_version", "name", "fingerprint", "hashes", "recipe", "settings", "synthetic", "bundled_tables"}
    | {"versions", "tables", "corrections_sha256", "pruned_sha256", "merge", "task"}
)
# Totals alone. A benchmark and an evaluation also hold the names of folders, runs and models.
_OWN_EVIDENCE = (BuildSummary, AuditSummary, ReviewSummary, ReportsSummary, ShortcutsSummary)
_PLACE = ("split", "status")


@dataclass(frozen=True)
class ReleaseFile:
    path: str
    source: Path
    bytes: int
    sha256: str


class Release(Gated):
    """The dataset that a card describes once `write_data` has run. Its IDs are still the local ones."""

    exported = True

    def __init__(
        self,
        dataset: CuratedDataset,
        staging: Path,
        *,
        keep: Sequence[str] = (),
        permission: bool = False,
        include_reports: bool = False,
    ) -> None:
        super().__init__(dataset)
        self.staging, self.licence = staging, binding_licence(dataset.manifest)
        self.with_data = self.licence.shareable or permission
        if (include_reports or keep) and not self.with_data:
            raise UsageError(
                f"{'--include-reports' if include_reports else '--keep'} needs --i-have-permission: the "
                f"licence of {dataset.manifest.name} ({self.licence.name}) does not allow sharing any of it."
            )
        self.stored_rows = dataset.rows()
        stored = [name for name in self.stored_rows if name not in _PLACE]
        self.columns = leaving_columns(
            stored, dataset.schema, own=self.own, keep=keep, reports=include_reports
        )
        self.withheld_columns = [name for name in stored if name not in self.columns]
        usual = leaving_columns(stored, dataset.schema, own=self.own, keep=(), reports=False)
        self.kept = [name for name in self.columns if name not in (*usual, REPORT)]
        self.with_reports = self.with_data and REPORT in self.columns
        self.contact_sheets: list[Path] = []
        self._keeps_label_source = not self.own or "label_source" in keep
        # Values that leave in a column need no hiding on its card.
        self.numbered = {}
        self._describe()

    def _describe(self) -> None:
        stored = self.stored.manifest
        where = tuple(text for text, shown in self.conditions.items() if text == shown)
        settings = stored.settings.model_copy(update={"where": where})
        recipe = stored.recipe | {"licence": self.licence.model_dump()}
        self.manifest = stored.model_copy(update={"recipe": recipe, "settings": settings})
        if self.own:
            self.pseudonyms = Pseudonyms(self.stored)
            self.manifest = own_manifest(self.manifest, self.columns, self.pseudonyms)
        self.settings, self.schema = self.manifest.settings, self.manifest.task

    @cached_property
    def conditions(self) -> dict[str, str]:
        shown, schema = {}, self.stored.schema
        for each in self.stored.settings.conditions:
            if self.own:
                # Even on a column that leaves, a condition could name a value that does not.
                hidden = None if may_show(each, schema) else "(withheld)"
            else:
                is_local = each.column in self.withheld_columns or not self.licence.shareable
                hidden = each.without_identifiers(schema) if is_local else None
            shown[str(each)] = hidden or str(each)
        return shown

    @property
    def withheld_conditions(self) -> list[str]:
        return [shown for text, shown in self.conditions.items() if text != shown]

    @property
    def withheld_films(self) -> list[str]:
        return [image_id for image_id, search in self.searches.items() if search.withheld]

    @property
    def painted_films(self) -> list[str]:
        return [image_id for image_id, search in self.searches.items() if search.boxes]

    @property
    def words(self) -> Layout:
        """Notes could quote whatever is held back, so they leave only if they were written to."""
        for_export = Layout(self.layout.root / FOR_EXPORT)
        holds_back = self.own or not self.with_data or self.withheld_columns
        return for_export if holds_back or for_export.root.is_dir() else self.layout

    def rows(self, config: str = "unbalanced", columns: Sequence[str] | None = None) -> pd.DataFrame:
        rows = self.stored_rows[~self.stored_rows["image_id"].isin(self.withheld_films)]
        if config != "unbalanced":
            rows = rows[rows["status"] == Status.KEPT]
        wanted = [name for name in self.columns if columns is None or name in ("image_id", *columns)]
        rows = self.shown(rows[[*wanted, *_PLACE]].reset_index(drop=True))
        if "label_source" in rows and not self._keeps_label_source:
            rows.loc[~rows["label_source"].isin(LABEL_SOURCES), "label_source"] = "table"
        return rows

    def ledger(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        ledger = super().ledger(columns)
        if self.withheld_films and {"status", "detail"} <= set(ledger):
            withheld = self.stored.ledger(["image_id"])["image_id"].isin(self.withheld_films)
            ledger.loc[withheld, ["status", "detail"]] = Status.FILTERED.value, WITHHELD
        return ledger

    def evidence(self, kind: type[Filed], run: str | None = None) -> Evidence[Filed] | None:
        return super().evidence(kind, run) if not self.own or kind in _OWN_EVIDENCE else None

    def omissions(self) -> list[str]:
        """For the card: where what leaves falls short of the dataset that was built."""
        if self.own:
            return [
                "This is an export of its owner's data. The recipe, the source's file names and any scores "
                "of models stay with the owner, and no tool can certify that what remains is anonymous."
            ]
        said = []
        if self.with_data and (lacking := [name for name in self.withheld_columns if name != REPORT]):
            said.append(
                f"The published files lack {listed(lacking, 12)}: free text, or what could identify someone. "
                "The fingerprint covers that too, so only a rebuild from the source can confirm it."
            )
        hidden = [parse_condition(text).column for text, shown in self.conditions.items() if text != shown]
        if hidden:
            said.append(
                f"The values of --where on {listed(dict.fromkeys(hidden))} could identify someone and are "
                "not published, so `curate build --like` needs the manifest of the builder's own folder."
            )
        return said

    def write_data(self, executor: Executor | None = None) -> None:
        """Write the shards that leave, if any do."""
        if self.own:
            self._write_own(executor)
        elif self.with_data and self.withheld_columns:
            written = shards.write_public(self.stored, self.rows(), self.staging)
            self.manifest = self.manifest.model_copy(update={"shards": written})
        elif self.with_data:
            shards.copy_shards(self.stored, self.staging)

    def _write_own(self, executor: Executor | None) -> None:
        if self.with_data and not self.settings.labels_only:
            self.searches = self.films.search(self.stored_rows["image_id"].tolist(), executor)
        local = self.rows()
        if not (local["status"] == Status.KEPT).any():
            raise DataError(
                f"No image of {self.folder} can be exported: each is tagged BurnedInAnnotation = YES, but no "
                "text was found to paint out. Look at them with `curate explore`. If the tag is wrong, "
                "correct it and build again."
            )
        written = self.stored.manifest.shards
        if self.with_data:
            rows = self.pseudonyms.replace(local).set_axis(local["image_id"].to_numpy())
            written, self.contact_sheets = shards.write_own(self.stored, rows, self.searches, self.staging)
        hashes = shards.hashes_of(written, local, self.pseudonyms, self.settings.labels_only)
        self.manifest = self.manifest.model_copy(
            update={"shards": written, "hashes": hashes, "fingerprint": hashes.fingerprint()}
        )

    def stage(self, card: Mapping[str, bytes]) -> list[ReleaseFile]:
        """Write the card and the manifest beside the shards, and list all that leaves."""
        files = [self._stage_file(path, content) for path, content in sorted(card.items())]
        if self.with_data:
            files += [ReleaseFile(s.path, self.staging / s.path, s.bytes, s.sha256) for s in self.shards()]
        manifest = json.dumps(self._published_manifest(files), indent=2, ensure_ascii=False) + "\n"
        return [*files, self._stage_file(MANIFEST, manifest.encode())]

    def _published_manifest(self, files: list[ReleaseFile]) -> dict[str, object]:
        named = self.with_data and not self.own
        receipt = Receipt(
            data=self.with_data,
            reports=self.with_reports,
            own=self.own,
            kept=tuple(self.kept),
            files={file.path: file.sha256 for file in files},
            withheld_attributes=tuple(name for name in self.withheld_columns if named and name != REPORT),
            withheld_conditions=tuple(self.withheld_conditions),
        )
        fields = {*PUBLISHED_FIELDS, *["shards"] * self.with_data}
        return self.manifest.model_dump(mode="json", include=fields) | {"published": receipt.model_dump()}

    def _stage_file(self, path: str, content: bytes) -> ReleaseFile:
        write_atomically(self.staging / path, content)
        return ReleaseFile(path, self.staging / path, len(content), hash_file(self.staging / path))
