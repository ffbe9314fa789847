"""From a judged table to a published dataset: the last steps of a build and of a merge."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

import pandas as pd
import pyarrow.parquet as pq

from curate.cohort.rules import Cohort
from curate.evidence.build import BuildSummary
from curate.evidence.expert_labels import ExpertLabelsSummary
from curate.files import hash_file
from curate.schema import IN_DATASET, LEDGER_COLUMNS, Status, age_groups
from curate.store import CuratedDataset, Manifest
from curate.store.card_files import card_is_whole
from curate.store.checksums import Damaged, seal
from curate.store.decisions import CORRECTIONS, PRUNED
from curate.store.evidence import write_evidence
from curate.store.layout import Layout
from curate.store.publishing import publishing, write_local
from curate.store.shards import to_table
from curate.version import __version__
from curate.writer.corrections import apply_corrections, read_corrections
from curate.writer.expectations import check_result, require_passed
from curate.writer.fingerprint import dataset_hashes
from curate.writer.pruning import apply_pruning, read_pruned
from curate.writer.sharding import Images, write_shards

_LIBRARIES = ("imbalanced-learn", "scikit-learn", "opencv-python-headless", "pillow", "pydicom", "pyarrow")


def as_ledger(table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    columns = cohort.schema.columns
    table = table.assign(age_group=age_groups(table["age"]), labels=cohort.labels(table))
    absent = pd.Series(index=table.index, dtype="str")
    table = table.assign(**{name: absent for name in LEDGER_COLUMNS if name not in table})
    extras = [name for name in table if name not in (*columns, *LEDGER_COLUMNS)]
    return table[[*columns, *extras, *LEDGER_COLUMNS]]


@dataclass(frozen=True)
class Publisher:
    """Writes into a folder whose lock the caller holds."""

    layout: Layout
    earlier: CuratedDataset | None

    def decisions(self) -> list[str | None]:
        """The checksums of the corrections and the pruned rows, once sure that neither was lost."""
        for each in (CORRECTIONS, PRUNED):
            if self.earlier is not None:
                each.require_intact(self.earlier)
        return [each.checksum(self.layout) for each in (CORRECTIONS, PRUNED)]

    def is_up_to_date(self, inputs: str) -> bool:
        earlier = self.earlier
        if earlier is None or earlier.local.get("finished") != inputs:
            return False
        try:
            earlier.require_intact()
            earlier.evidence(ExpertLabelsSummary)
            return earlier.evidence(BuildSummary) is not None and card_is_whole(earlier)
        except Damaged:
            return False

    def publish(
        self,
        ledger: pd.DataFrame,
        cohort: Cohort,
        images: Images | None,
        described: Mapping[str, object],
        measured: BuildSummary,
        local: dict[str, object],
        tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        """`described` holds the manifest's fields that do not follow from the rows."""
        schema, settings = cohort.schema, cohort.settings
        # Balancing never sees these decisions, so a few of them cannot reshuffle it.
        original = ledger[ledger["status"].isin(IN_DATASET)]
        rows, corrections = apply_corrections(original, read_corrections(self.layout), schema)
        rows["labels"] = cohort.labels(rows)
        if corrections.applied:
            diseases = list(schema.diseases)
            newly_ill = (rows[diseases].eq(1) & original[diseases].ne(1).fillna(True)).any(axis=1)
            rows.loc[newly_ill, "status"] = ledger.loc[rows.index[newly_ill], "status"] = Status.KEPT.value
        pruned = apply_pruning(ledger, read_pruned(self.layout))
        unpruned = dataset_hashes(rows, schema, settings) if pruned else None
        if pruned:
            rows = rows[ledger.loc[rows.index, "status"] != Status.PRUNED]

        pending = check_result(rows, cohort)
        hashes = dataset_hashes(rows, schema, settings)
        checks = measured.validation + pending()
        require_passed(
            checks, "the result", "Nothing was published. This is a fault in curate; please report it."
        )
        shards = write_shards(
            self.layout, rows, schema, images, self.earlier.shards() if self.earlier else []
        )
        counts = ledger["status"].value_counts()
        summary = measured.model_copy(
            update={
                "flow": {status.value: int(counts.get(status, 0)) for status in Status},
                "validation": checks,
                "corrections": corrections,
                "pruned": pruned,
                "shorter_side": images.shorter_sides(rows["image_id"]) if images else None,
            }
        )
        with publishing(self.layout) as draft:
            pq.write_table(to_table(ledger), draft.ledger, compression="zstd")
            fields = {
                "fingerprint": hashes.fingerprint(),
                "hashes": hashes,
                "unpruned": unpruned,
                "settings": settings,
                "schema": schema,
                "versions": {"curate": __version__} | {name: version(name) for name in _LIBRARIES},
                "shards": tuple(shards),
                "ledger_sha256": hash_file(draft.ledger),
                "corrections_sha256": CORRECTIONS.checksum(self.layout),
                "pruned_sha256": PRUNED.checksum(self.layout),
            }
            manifest = Manifest.model_validate({**described, **fields})
            draft.manifest.write_bytes(seal(manifest.model_dump_json().encode()))
            folder = draft.evidence / summary.stage
            write_evidence(folder, hashes, list(dict(hashes)), dict(settings), summary, tables or {})
            write_local(draft, local)
