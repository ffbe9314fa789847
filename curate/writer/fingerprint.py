"""Hashes of what a dataset holds, free of paths, library versions and encodings."""

import hashlib

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curate.files import hash_values
from curate.schema import Schema, Status
from curate.store import BuildSettings, Hashes, migrate
from curate.store.shards import to_table
from curate.vocabulary import is_paper

_ABOUT_THE_IMAGE = ("image_id", "patient_id", "study_id", "split", "view", "age", "sex")


def hash_rows(rows: pd.DataFrame) -> str:
    """SHA-256 of the rows as text: a unit separator between cells, a record separator after each row."""
    digest = hashlib.sha256()
    for batch in to_table(rows).to_batches(max_chunksize=2_000_000 // len(rows.columns)):
        cells = [as_text(column).fill_null("\x00") for column in batch.columns]
        lines = pc.binary_join_element_wise(*cells, "\x1f")
        if len(lines):
            text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\x1e")
            digest.update(text[0].as_buffer())
            digest.update(b"\x1e")
    return digest.hexdigest()


def dataset_hashes(rows: pd.DataFrame, schema: Schema, settings: BuildSettings) -> Hashes:
    """`rows` are those kept or balanced out, sorted by `image_id`, with their corrections."""
    pixels = None
    if not settings.labels_only:
        pixels = hash_values(
            hash_rows(rows[["image_id", "source_sha256"]]), settings.size, *migrate.also_fingerprinted(rows)
        )
    labels = hash_rows(rows[[*_ABOUT_THE_IMAGE, *schema.names, "labels"]])
    # Published fingerprints of the paper's study cover neither its findings' names nor the manufacturer.
    added = sorted(each.name for each in schema.attributes if each.name != "manufacturer")
    return Hashes(
        labels=labels if is_paper(schema) else hash_values(labels, schema.names),
        attributes=hash_values(hash_rows(rows[["image_id", *added]]), added) if added else None,
        pixels=pixels,
        selection=hash_rows(rows.loc[rows["status"] == Status.KEPT, ["image_id"]]),
    )


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), ",")
    return column.cast(pa.string())
