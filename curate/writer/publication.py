"""From a ledger and its pictures to a committed dataset: the last step of a build and of every edit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version

import pandas as pd
import pyarrow.parquet as pq

from curate.cohort.rules import Cohort
from curate.errors import DataError
from curate.evidence.build import BuildSummary
from curate.evidence.expert_labels import ExpertLabelsSummary
from curate.files import hash_file
from curate.readings.database import open_log
from curate.schema import FILE_FACTS, LEDGER_COLUMNS, Notice, Status, age_groups
from curate.store import CuratedDataset, Manifest
from curate.store.card_files import card_is_whole, stage_header
from curate.store.checksums import Damaged, seal
from curate.store.decisions import CORRECTIONS, DECISIONS, PRUNED, Decisions
from curate.store.evidence import outdate_pixel_evidence, write_evidence
from curate.store.identity import HASHES, PICTURE, PictureIndex
from curate.store.layout import Layout
from curate.store.publishing import publishing, write_local
from curate.store.shards import to_table
from curate.version import __version__
from curate.writer.expectations import check_result, require_passed
from curate.writer.fingerprint import dataset_hashes
from curate.writer.following import follow
from curate.writer.overlay import apply_corrections, apply_pruning
from curate.writer.sharding import Images, MeasuredImages, write_shards

_LIBRARIES = ("imbalanced-learn", "scikit-learn", "opencv-python-headless", "pillow", "pydicom", "pyarrow")


def as_ledger(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    columns, last = cohort.schema.columns, [*LEDGER_COLUMNS, *(name for name in FILE_FACTS if name in table)]
    table = table.assign(age_group=age_groups(table["age"]), labels=cohort.labels(table))
    absent = pd.Series(index=table.index, dtype="str")
    table = table.assign(**{name: absent for name in LEDGER_COLUMNS if name not in table})
    return table[[*columns, *(name for name in table if name not in (*columns, *last)), *last]]


@dataclass(frozen=True)
class Contents:
    """A dataset before any decision is laid over it."""

    ledger: pd.DataFrame
    cohort: Cohort
    images: MeasuredImages | None
    described: Mapping[str, object]
    """The manifest's fields that do not follow from the rows."""
    measured: BuildSummary
    local: Mapping[str, object]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)


@dataclass(frozen=True)
class Writer:
    """Writes into a folder whose lock the caller holds."""

    layout: Layout
    earlier: CuratedDataset | None
    replaced: str | None = None
    """The user's word on pictures that decisions cannot be followed to: the `same` films, or `other` ones."""
    expected: str | None = None
    """The fingerprint, if the dataset must come out as it was."""

    def stored(self, kind: Decisions) -> pd.DataFrame:
        if self.earlier is None:
            return kind.stored(self.layout)
        kind.require_intact(self.earlier)
        stored = kind.stored(self.layout)
        # Those without hashes take them from the earlier ledger. The rest do without, as it may be damaged.
        return kind.read(self.earlier) if stored[HASHES].isna().all(axis=1).any() else stored

    def is_up_to_date(self, inputs: str) -> bool:
        earlier = self.earlier
        if earlier is None or earlier.local.get("inputs") != inputs:
            return False
        try:
            earlier.require_intact()
            earlier.evidence(ExpertLabelsSummary)
            decided = all(kind.is_built_in(earlier) for kind in DECISIONS)
            return decided and earlier.evidence(BuildSummary) is not None and card_is_whole(earlier)
        except Damaged:
            return False

    def write(self, contents: Contents, edited: Mapping[Decisions, pd.DataFrame] = {}) -> None:
        """An edit gives the decisions that are to replace the stored ones."""
        cohort, images, earlier = contents.cohort, contents.images, self.earlier
        schema, settings = cohort.schema, cohort.settings
        ledger = contents.ledger.assign(built_as=contents.ledger["status"])
        decisions = {kind: edited[kind] if kind in edited else self.stored(kind) for kind in DECISIONS}
        notices = [] if edited else self._follow(decisions, ledger, images)
        if not decisions[CORRECTIONS]["value"].isin([0, 1]).all():
            raise CORRECTIONS.damaged(self.layout)
        unpruned, corrections = apply_corrections(ledger, decisions[CORRECTIONS], cohort)
        pruned = apply_pruning(ledger, decisions[PRUNED])
        is_pruned = ledger.loc[unpruned.index, "status"] == Status.PRUNED
        rows = unpruned[~is_pruned] if pruned else unpruned

        pending = check_result(rows, cohort)
        hashes = dataset_hashes(rows, schema, settings)
        if self.expected not in (None, hashes.fingerprint()):
            raise DataError(
                f"The corpus has changed since {self.layout.root} was built from it, so the dataset was left "
                "as it is. Run `curate build` again to bring it up to date, and then repeat this command."
            )
        checks = contents.measured.validation + pending()
        remedy = "Nothing was published. This is a fault in curate; please report it."
        require_passed(checks, "the result", remedy)
        counts = ledger["status"].value_counts()
        summary = contents.measured.model_copy(
            update={
                "flow": {status.value: int(counts.get(status, 0)) for status in Status},
                "notices": contents.measured.notices + notices,
                "validation": checks,
                "corrections": corrections,
                "pruned": pruned,
                "shorter_side": images.shorter_sides(rows["image_id"]) if images else None,
            }
        )
        written = earlier.manifest.stored_shards if earlier else ()
        fields = {
            "fingerprint": hashes.fingerprint(),
            "hashes": hashes,
            "unpruned": dataset_hashes(unpruned, schema, settings) if pruned else None,
            "settings": settings,
            "schema": schema,
            "versions": {"curate": __version__} | {name: version(name) for name in _LIBRARIES},
            "shards": write_shards(self.layout, rows, schema, images, written),
        }
        if images and is_pruned.any():
            aside = unpruned[is_pruned]
            fields["pruned_shards"] = write_shards(self.layout, aside, schema, images, written, pruned=True)
        with publishing(self.layout) as draft:
            pq.write_table(to_table(ledger), draft.ledger, compression="zstd")
            fields["ledger_sha256"] = hash_file(draft.ledger)
            for kind, table in decisions.items():
                fields[f"{kind.name}_sha256"] = _stage(kind, table, self.layout, draft)
            manifest = Manifest.model_validate({**contents.described, **fields})
            draft.manifest.write_bytes(seal(manifest.model_dump_json().encode()))
            folder = draft.evidence / summary.stage
            write_evidence(folder, hashes, list(dict(hashes)), dict(settings), summary, contents.tables)
            if self._decodes_differently(ledger, cohort):
                outdate_pixel_evidence(self.layout, draft)
            stage_header(self.layout, draft, manifest)
            write_local(draft, contents.local)

    def _follow(
        self, decisions: dict[Decisions, pd.DataFrame], ledger: pd.DataFrame, images: Images | None
    ) -> list[Notice]:
        """Move `decisions`, and the readers' verdicts, to the IDs that their pictures have in `ledger`."""
        reviewed = self.earlier if self.layout.verdicts.exists() else None
        decided = [table[PICTURE] for table in decisions.values()]
        if not reviewed and not any(map(len, decided)):
            return []
        index = PictureIndex(ledger)
        if reviewed:
            with open_log(reviewed, write=True) as log:
                log.names.store_hashes()
                decided.append(log.names.absent_from(index))
        everything = pd.concat(decided, ignore_index=True).drop_duplicates()
        index, notices = follow(everything, self.earlier, ledger, index, images, self.replaced)
        decisions |= {kind: index.place(table) for kind, table in decisions.items()}
        if reviewed:
            with open_log(reviewed, write=True) as log:
                log.names.follow(index)
        return notices

    def _decodes_differently(self, ledger: pd.DataFrame, cohort: Cohort) -> bool:
        earlier = self.earlier
        if earlier is None or cohort.settings.labels_only or earlier.settings.size != cohort.settings.size:
            return False
        try:
            before, now = (table[PICTURE].dropna() for table in (earlier.ledger(PICTURE), ledger))
        except Damaged:
            return False
        both = before.merge(now, on=["image_id", "source_sha256"])
        return bool((both["pixel_sha256_x"] != both["pixel_sha256_y"]).any())


def _stage(kind: Decisions, decisions: pd.DataFrame, layout: Layout, draft: Layout) -> str | None:
    """Put a file of decisions into the commit, and return its checksum."""
    path = kind.path(draft)
    if len(decisions) or kind.path(layout).exists():
        path.parent.mkdir(exist_ok=True)
        path.touch()
    if decisions.empty:
        return None
    pq.write_table(kind.as_table(decisions), path)
    return hash_file(path)
