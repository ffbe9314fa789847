"""Checks of a finished folder: its files against their checksums, and its rows against the rules."""

import pyarrow.parquet as pq

from curate.cohort.rules import Cohort
from curate.evidence.build import Check
from curate.files import hash_file
from curate.progress import track
from curate.schema import IN_DATASET
from curate.store import CuratedDataset
from curate.store.card_files import lists_the_shards
from curate.store.decisions import DECISIONS
from curate.store.shards import column_types
from curate.writer.expectations import check_harmonised, check_result
from curate.writer.fingerprint import dataset_hashes


def check_files(dataset: CuratedDataset) -> list[Check]:
    for decisions in DECISIONS:
        decisions.require_intact(dataset)
    checksums, faults = dataset.checksums, []
    for path, checksum in track(checksums.items(), "Checking files", len(checksums), "files"):
        if not path.is_file() or hash_file(path) != checksum:
            name = path.relative_to(dataset.layout.root).as_posix()
            faults.append(f"{name} has changed" if path.is_file() else f"{name} is missing")
    header = [] if lists_the_shards(dataset) else [f"{dataset.layout.readme.name} is missing or has changed"]
    return [
        _check("files", "every file matches its checksum", len(checksums), faults),
        _check("files", "the card's header lists the shards", 1, header),
    ]


def check_contents(dataset: CuratedDataset) -> list[Check]:
    shards = dataset.manifest.shards
    # Great Expectations misjudges nullable integers, so types are read from the files.
    mistyped, expected_types = [], column_types(dataset.schema)
    for shard in shards:
        types = {field.name: field.type for field in pq.read_schema(dataset.layout.root / shard.path)}
        wrong = [name for name, expected in expected_types.items() if types.get(name) != expected]
        if wrong := wrong + [each.name for each in dataset.schema.attributes if each.name not in types]:
            mistyped.append(f"{shard.path}: {', '.join(wrong)}")
    types_check = _check("files", "every column is present with its type", len(shards), mistyped)
    if mistyped:
        return [types_check]

    ledger, rows = dataset.ledger(), dataset.rows()
    listed = ledger[ledger["status"].isin(IN_DATASET)].drop_duplicates("image_id")
    digests = [name for name in ("source_sha256", "pixel_sha256", "detail") if name in listed]
    rows = rows.merge(listed[["image_id", *digests]], on="image_id", how="left")
    places = [
        set(zip(*(side[name].tolist() for name in ("image_id", "split", "status")), strict=True))
        for side in (listed, rows)
    ]
    unmatched = sorted(", ".join(place) for place in places[0] ^ places[1])
    hashes = dataset_hashes(rows, dataset.schema, dataset.settings)
    stated = dict(dataset.manifest.hashes)
    changed = [f"the {part} hash differs" for part, value in hashes if stated[part] != value]
    if not changed and hashes.fingerprint() != dataset.manifest.fingerprint:
        changed = ["the manifest's fingerprint differs"]
    return [
        types_check,
        *check_harmonised(ledger, dataset.schema)(),
        *check_result(rows, Cohort(dataset.schema, dataset.settings))(),
        _check("result", "the shards hold the rows that the ledger lists", len(listed), unmatched),
        _check("result", "the rows give the manifest's fingerprint", 3, changed),
    ]


def _check(table: str, rule: str, total: int, faults: list[str]) -> Check:
    return Check(table, rule, not faults, total, len(faults), tuple(faults[:3]))
