"""Writing a dataset again from its own ledger and shards, with other decisions laid over them."""

import pandas as pd

from curate.cohort.rules import Cohort
from curate.evidence.build import TREATMENTS, TREATMENTS_UNKNOWN, BuildSummary
from curate.schema import Status
from curate.store import CuratedDataset
from curate.store.checksums import Damaged
from curate.store.decisions import Decisions
from curate.store.identity import with_hashes
from curate.writer.publication import Contents, Writer
from curate.writer.stored_images import StoredImages

_DESCRIBED = ("name", "recipe", "synthetic", "bundled_tables", "tables", "merge")


def replace_decisions(dataset: CuratedDataset, kind: Decisions, decisions: pd.DataFrame) -> bool:
    """Return whether that changed anything. The caller holds the folder's lock."""
    decisions = dataset.pictures.place(with_hashes(decisions))
    if kind.is_built_in(dataset) and kind.as_table(decisions).equals(kind.as_table(kind.read(dataset))):
        return False
    Writer(dataset.layout, dataset).write(_as_built(dataset), {kind: decisions})
    return True


def lacks_pruned_rows(dataset: CuratedDataset) -> bool:
    return bool((dataset.ledger(["built_as"])["built_as"] == Status.PRUNED).any())


def _as_built(dataset: CuratedDataset) -> Contents:
    build, ledger = dataset.evidence(BuildSummary), dataset.ledger()
    if build is None:
        raise Damaged(
            f"{dataset.layout.evidence / BuildSummary.stage} is missing. Restore it from a copy, or run the "
            "same `curate build` or `curate merge` again."
        )
    ledger["detail"] = ledger["detail"].mask(ledger["status"] == Status.PRUNED)
    of_the_source = [check for check in build.summary.validation if check.table != "result"]
    return Contents(
        ledger=ledger.assign(status=ledger["built_as"]),
        cohort=Cohort(dataset.schema, dataset.settings),
        images=None if dataset.settings.labels_only else StoredImages({"": dataset}),
        described={name: getattr(dataset.manifest, name) for name in _DESCRIBED},
        measured=build.summary.model_copy(update={"validation": of_the_source}),
        local=dataset.local,
        tables={
            name: build.table(name) for name in (TREATMENTS, TREATMENTS_UNKNOWN) if build.has_table(name)
        },
    )
