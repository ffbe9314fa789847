"""Parquet shards that `datasets` loads with the right features, written without importing it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.files import atomic_path
from curate.schema import Schema

# The Hub's viewer reads whole row groups, and advises this many rows where they hold images.
IMAGES_PER_ROW_GROUP = 100
IMAGE_TYPE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_COLUMN_TYPES = {
    **dict.fromkeys(["image_id", "patient_id", "study_id", "view"], pa.string()),
    "age": pa.int16(),
    **dict.fromkeys(["age_group", "sex"], pa.string()),
    "labels": pa.list_(pa.int64()),
    "label_source": pa.string(),
}
_NULLABLE = {
    pa.int8(): pd.Int8Dtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
    _COLUMN_TYPES["labels"]: pd.ArrowDtype(_COLUMN_TYPES["labels"]),
}


def shard_path(
    split: str, balanced_out: bool, number: int, content_hash: str, *, pruned: bool = False
) -> str:
    """A pruned shard is Parquet too, but under a suffix that no loader looks for."""
    name = f"{split}{'_balanced_out' if balanced_out else ''}-{number:05d}-{content_hash[:16]}"
    return f"pruned/{name}.pictures" if pruned else f"data/{name}.parquet"


def column_types(schema: Schema) -> dict[str, pa.DataType]:
    """The columns that every shard of a dataset must have."""
    return _COLUMN_TYPES | dict.fromkeys(schema.names, pa.int8())


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Convert without turning a column of integers with gaps into floats."""
    return table.to_pandas(types_mapper=_NULLABLE.get, ignore_metadata=True)


def to_table(frame: pd.DataFrame) -> pa.Table:
    columns = {name: pa.array(frame[name], type=_COLUMN_TYPES.get(name)) for name in frame}
    return pa.table(
        {
            name: column.cast(pa.string()) if column.type in (pa.large_string(), pa.null()) else column
            for name, column in columns.items()
        }
    )


def write_shard(
    path: Path,
    rows: pa.Table,
    findings: Sequence[str],
    load_images: Callable[[Sequence[str]], list[bytes]] | None,
) -> None:
    """Write `rows`, with an `image` column first unless `load_images` is None, a row group at a time."""
    schema = rows.schema if load_images is None else rows.schema.insert(0, pa.field("image", IMAGE_TYPE))
    features = {field.name: _feature(field, findings) for field in schema}
    schema = schema.with_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    # PNG does not compress again, and statistics of image bytes help nobody.
    plain = [name for name in rows.column_names if name != "labels"]
    with (
        atomic_path(path) as temporary,
        pq.ParquetWriter(
            temporary,
            schema,
            compression=dict.fromkeys(plain, "zstd"),
            use_dictionary=plain,
            write_statistics=plain,
            write_page_index=True,
        ) as writer,
    ):
        if load_images is None:
            writer.write_table(rows)
            return
        for start in range(0, len(rows), IMAGES_PER_ROW_GROUP):
            group = rows.slice(start, IMAGES_PER_ROW_GROUP)
            images = [{"bytes": png, "path": None} for png in load_images(group["image_id"].to_pylist())]
            writer.write_table(group.add_column(0, "image", pa.array(images, IMAGE_TYPE)))


def _feature(field: pa.Field, findings: Sequence[str]) -> dict[str, object]:
    if field.name == "image":
        return {"_type": "Image"}
    if field.name == "labels":
        return {"_type": "List", "feature": {"_type": "ClassLabel", "names": list(findings)}}
    name = str(field.type)
    return {"_type": "Value", "dtype": {"double": "float64", "float": "float32"}.get(name, name)}
