"""A Hugging Face dataset on disk: the Arrow files of `save_to_disk`, or a repository's Parquet files."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from curate.cache_files import is_whole, remove_cached, writing_cached
from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.listings.folders import split_named
from curate.corpora.tables import opened
from curate.errors import DataError
from curate.files import hash_values
from curate.images.source import Source, SourceFile, member_path
from curate.progress import track
from curate.vocabulary import word_key

_SHARD_NUMBER = re.compile(r"[-_]?\d+(?:-of-\d+)?(?:-[0-9a-f]{16})?$")
_NAMING_COLUMNS = ("path", "imageid", "filename", "imageindex")
_BATCH_ROWS = 64
# The ID of a picture without a name is this, and the start of the SHA-256 of its bytes.
UNNAMED, UNNAMED_DIGITS = "image-", 16
_Features = dict[str, Any]


def find_shards(source: Source) -> list[SourceFile]:
    """The files that have an `Image` column. `map` leaves caches beside them, which are not the dataset."""
    files = [file for file in source.find("*.arrow", "*.parquet") if not file.name.startswith("cache-")]
    return [file for file in files if _image_columns(_features(file))]


def part_of(shard: SourceFile) -> str:
    """A shard's path without its number: `saved/train` or `data/test`."""
    stem = _SHARD_NUMBER.sub("", shard.path.rpartition(".")[0])
    # curate's own datasets keep the rows that balancing removed in shards beside their split's.
    return stem.removesuffix("_balanced_out").removesuffix("/data").rstrip("/")


def class_columns(shard: SourceFile) -> list[str]:
    return [name for name, feature in _features(shard).items() if _class_names(feature)]


def list_shards(shards: list[SourceFile]) -> pd.DataFrame:
    """Every column as text, with each class by its name. `path` names the image, and `split` its part."""
    tables = []
    for shard in shards:
        features = _features(shard)
        image = _image_column(shard, features)
        with _batches(shard, [f"{n}.path" if n == image else n for n in features]) as batches:
            parts = [_as_text(batch, features, image) for batch in batches]
        part = part_of(shard).rpartition("/")[2]
        if parts:
            tables.append(pd.concat(parts).assign(**{"": split_named(part) or part}))
    if not tables:
        return pd.DataFrame({"path": []}, dtype="str")
    table = pd.concat(tables, ignore_index=True).fillna("")
    parts_of_rows = table.pop("")
    table["path"] = _names(table, shards)
    return table.assign(split=parts_of_rows) if parts_of_rows.nunique() > 1 else table


def _names(table: pd.DataFrame, shards: list[SourceFile]) -> pd.Series:
    """File names, and for a row without one of its own a hash of its picture, which no other row affects."""
    usable = {name: _is_own_name(table[name]) for name in table if word_key(name) in _NAMING_COLUMNS}
    column = max(usable, key=lambda name: usable[name].sum())
    if usable[column].all():
        return table[column]
    hashes = pd.Series([each for shard in shards for each in _hashes(shard, shard.stat())], dtype="str")
    names = table[column].where(usable[column], UNNAMED + hashes)
    copy = names.groupby(names).cumcount()
    return names.mask(copy > 0, names + "-" + (copy + 1).astype("str"))


def _is_own_name(cells: pd.Series) -> pd.Series:
    alone = ~cells.str.replace(IMAGE_SUFFIXES, "", regex=True).duplicated(keep=False)
    return alone & cells.map(lambda cell: member_path(cell) == cell).astype(bool)


@lru_cache(maxsize=4096)
def _hashes(shard: SourceFile, version: tuple[int, int]) -> list[str]:
    """Remembered, since a draft and then its build both ask."""
    return [hashlib.sha256(content or b"").hexdigest()[:UNNAMED_DIGITS] for content in _contents([shard])]


def uncover_images(shards: list[SourceFile], names: pd.Series, source: Source, cache: Path) -> None:
    """Add the images to the source under `names`. They are copied to a zip, to be read in any order."""
    identity = hash_values([(shard.path, *shard.stat()) for shard in shards], names.tolist())[:24]
    packed = cache / f"embedded-{identity}.zip"
    if not is_whole(packed):
        for stale in cache.glob("embedded-*.zip"):
            remove_cached(stale)
        contents = track(_contents(shards), "Taking images from the dataset", len(names))
        with writing_cached(packed) as file, zipfile.ZipFile(file, "w") as archive:
            for name, content in zip(names, contents, strict=True):
                # A row may hold only a path, and then the build looks for that file.
                if content:
                    archive.writestr(name, content)
    source.add_zip("embedded", str(packed))


def _contents(shards: list[SourceFile]) -> Iterator[bytes | None]:
    for shard in shards:
        image = _image_column(shard, _features(shard))
        with _batches(shard, [image]) as batches:
            for batch in batches:
                yield from pc.struct_field(batch[image], "bytes").to_pylist()


@contextmanager
def _batches(shard: SourceFile, columns: list[str]) -> Iterator[Iterator[pa.RecordBatch]]:
    """`columns` is the least that is wanted: an Arrow file gives all of its own."""
    with opened(shard) as (stream, name):
        if name.endswith(".arrow"):
            yield iter(pa.ipc.open_stream(stream))
        else:
            yield pq.ParquetFile(stream).iter_batches(_BATCH_ROWS, columns=columns)


def _features(shard: SourceFile) -> _Features:
    """As `datasets` stores them in the schema, which spares importing it."""
    with opened(shard) as (stream, name):
        schema = pa.ipc.open_stream(stream).schema if name.endswith(".arrow") else pq.read_schema(stream)
    stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {name: stored.get(name, {}) for name in schema.names}


def _image_columns(features: _Features) -> list[str]:
    described = {name: each for name, each in features.items() if isinstance(each, dict)}
    return [name for name, each in described.items() if each.get("_type") == "Image"]


def _image_column(shard: SourceFile, features: _Features) -> str:
    columns = _image_columns(features)
    if len(columns) > 1 and "image" not in columns:
        raise DataError(
            f"{shard.path} has several Image columns ({', '.join(columns)}), and curate cannot tell which is "
            "the radiograph. Save the dataset with that one named `image`."
        )
    return "image" if "image" in columns else columns[0]


def _class_names(feature: Any) -> list[str]:
    """Of a `ClassLabel`, or of a list of them in any of the forms that `datasets` has written."""
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    return inner["names"] if isinstance(inner, dict) and inner.get("_type") == "ClassLabel" else []


def _as_text(batch: pa.RecordBatch, features: _Features, image: str) -> pd.DataFrame:
    paths = pc.struct_field(batch[image], "path").to_pylist()
    columns = {"path": [re.split(r"[\\/]", path or "")[-1] for path in paths]}
    for field in batch.schema:
        kind = getattr(field.type, "value_type", field.type)
        if not pa.types.is_nested(kind) and "binary" not in str(kind):
            classes = _class_names(features[field.name])
            name = f"{field.name} (column)" if field.name == "path" else field.name
            columns[name] = [_cell(value, classes) for value in batch[field.name].to_pylist()]
    return pd.DataFrame(columns, dtype="str")


def _cell(value: object, classes: list[str]) -> str:
    if isinstance(value, list):
        return "|".join(_cell(each, classes) for each in value)
    if classes and isinstance(value, int):
        # -1 is how `datasets` marks a row without a label.
        return classes[value] if 0 <= value < len(classes) else ""
    return "" if value is None else str(value).strip()
