"""The one place that knows earlier formats.

What an earlier release stored is brought up to date as it is read, so a read-only folder opens too. The
folder itself changes only when a command next writes it, in that command's one commit.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.errors import DataError
from curate.schema import Schema
from curate.vocabulary import is_paper, paper_schema

_REVISED = "shown as a viewer shows it, which release 0.1.0 did not"


def require_known_format(origin: object, found: int, newest: int, repair: str) -> None:
    """`repair` says what to do about a file that only seems to be of a later format."""
    if found > newest:
        raise DataError(
            f"{origin} is in format {found}, and this curate reads formats up to {newest}. Upgrade curate; "
            f"nothing was changed. If no later release wrote it, it is damaged: {repair}."
        )


def manifest(fields: dict[str, Any], ledger: Path | None) -> dict[str, Any]:
    """`ledger` is None for a published manifest, which comes without one."""
    if "schema" not in fields:
        # Format 1 had the paper's findings, and knew one attribute.
        attributes = [{"name": "manufacturer"}] if ledger and "manufacturer" in _columns(ledger) else []
        fields = fields | {"schema": paper_schema().model_dump() | {"attributes": attributes}}
    if fields["format_version"] < 3 and fields.get("merge"):
        fields = fields | {"settings": fields["settings"] | {"split": "sources"}}
    # Format 1 recorded no hash of a shard's rows but the start of it, which ends the name.
    shards = [{"content": shard["path"]} | shard for shard in fields.get("shards", ())]
    return fields | {"shards": shards}


def ledger(file: pq.ParquetFile, columns: list[str] | None) -> pa.Table:
    """Before format 3 a pruned row's picture was not kept, so for an edit that row was built as pruned."""
    names = file.schema_arrow.names
    if "built_as" in names or (columns is not None and "built_as" not in columns):
        return file.read(columns)
    table = file.read(None if columns is None else list({*columns, "status"} - {"built_as"}))
    table = table.add_column(table.column_names.index("status") + 1, "built_as", table["status"])
    return table.select(columns or table.column_names)


def also_fingerprinted(rows: pd.DataFrame) -> list[str]:
    """Format 2 hashed the IDs of the pictures that format 1 had misread. They go with the next build."""
    return rows.loc[rows["detail"] == _REVISED, "image_id"].tolist()


def findings_in_pack_name(schema: Schema) -> tuple[str, ...]:
    """Browsers keep a reader's work under the pack's name, which in format 1 had no findings in it."""
    return () if is_paper(schema) else schema.names


def review_tables(connection: sqlite3.Connection, pictures_table: str, *, write: bool) -> None:
    """Review format 1 knew pictures by ID alone. Unless it is being written, its file stays as it is."""
    connection.execute(f"CREATE {'' if write else 'TEMP '}TABLE {pictures_table}")


def summary(stage: str, fields: dict[str, Any]) -> dict[str, Any]:
    """A stage's `summary.json`, with what earlier formats left unsaid."""
    if stage == "benchmark" and "findings" not in fields:
        schema = paper_schema()
        return {"findings": schema.names, "normal": schema.normal, "intervals": "percentile"} | fields
    if stage == "evaluate":
        is_fitted = fields.get("thresholds") == "validation"
        words = "chosen for best F1 on the validation split" if is_fitted else "the model's own"
        return {"threshold_source": words} | fields
    return fields


def upgrade_model(config: dict[str, Any]) -> dict[str, Any]:
    """A saved model's `config.json`. Format 1 squeezed with the area filter, and recorded no training."""
    if config.get("model_format") != 1:
        return config
    steps = config["preprocessing"] | {"filter": "area"}
    return config | {"preprocessing": steps, "has_training_record": False}


def require_consistent_classifier(fields: dict[str, Any]) -> None:
    """A report classifier of format 1 has no checksum, but states its main settings twice."""
    settings, training = fields["settings"], fields["training"]
    if any(training.get(name, settings[name]) != settings[name] for name in ("model", "classes", "language")):
        raise ValueError("its settings contradict each other")


def _columns(table: Path) -> list[str]:
    with suppress(OSError, pa.ArrowException):  # Whoever reads the ledger then says that it is damaged.
        return list(pq.read_schema(table).names)
    return []
