"""What a stage measured, filed with the hashes of the data that it was measured on."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel
from pydantic_core import to_json

from curate.evidence.base import Summary
from curate.files import hash_file, move_durably, partial_path, write_atomically
from curate.store import migrate
from curate.store.checksums import Damaged, is_intact, seal, unseal
from curate.store.layout import Layout
from curate.store.manifest import Hashes
from curate.version import __version__

Filed = TypeVar("Filed", bound=Summary)

_META, _SUMMARY = "meta.json", "summary.json"
# Where a stage's evidence does not come from the command of its own name.
_COMMANDS = {
    "expert_labels": "build",
    "shortcuts": "audit",
    "reports": "reports check",
    "review": "review summary",
}


class _Meta(BaseModel):
    inputs: dict[str, str | None]
    settings: dict[str, Any]
    files: dict[str, str] = {}
    """The checksum of each."""


@dataclass(frozen=True)
class Evidence(Generic[Filed]):
    name: str
    folder: Path
    inputs: dict[str, str | None]
    settings: dict[str, Any]
    summary: Filed
    out_of_date: bool

    def has_table(self, name: str) -> bool:
        return (self.folder / f"{name}.parquet").exists()

    def table(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name}.parquet"
        try:
            return pd.read_parquet(path)
        except (OSError, pa.ArrowException) as error:
            raise _damaged(path, self.name) from error

    def was_measured_on(self, hashes: Hashes) -> bool:
        return _agree(self.inputs, hashes)


def read_evidence(layout: Layout, name: str, current: Hashes, kind: type[Filed]) -> Evidence[Filed] | None:
    """Raises `Damaged` if any of its files is not as it was written."""
    # A writer killed between its two renames leaves only the earlier evidence, set aside.
    for folder in (layout.evidence / name, _set_aside(layout.evidence / name)):
        if not (folder / _META).exists() and not (folder / _SUMMARY).exists():
            continue
        try:
            meta = _Meta.model_validate(unseal((folder / _META).read_bytes()))
            is_current = _agree(meta.inputs, current)
        except (FileNotFoundError, ValueError, TypeError, AttributeError) as error:
            raise _damaged(folder / _META, name) from error
        for file, checksum in meta.files.items():
            if not is_intact(folder / Path(file).name, checksum, layout):
                raise _damaged(folder / file, name)
        try:
            fields = migrate.summary(kind.stage, json.loads((folder / _SUMMARY).read_bytes()))
            summary = kind.model_validate(fields)
        except (FileNotFoundError, ValueError) as error:
            raise _damaged(folder / _SUMMARY, name) from error
        return Evidence(name, folder, meta.inputs, meta.settings, summary, not is_current)
    return None


def write_evidence(
    folder: Path,
    current: Hashes,
    depends_on: Sequence[str],
    settings: Mapping[str, Any],
    summary: Summary,
    tables: Mapping[str, pd.DataFrame],
) -> None:
    draft = partial_path(folder)
    draft.mkdir()
    for name, table in tables.items():
        table.to_parquet(draft / f"{name}.parquet", index=False)
    inputs = {part: getattr(current, part) for part in depends_on}
    (draft / _SUMMARY).write_bytes(as_json(summary))
    files = {path.name: hash_file(path) for path in sorted(draft.iterdir())}
    meta = {"version": __version__, "inputs": inputs, "settings": settings, "files": files}
    (draft / _META).write_bytes(seal(as_json(meta)))
    if folder.exists():
        shutil.rmtree(_set_aside(folder), ignore_errors=True)
        folder.rename(_set_aside(folder))
    move_durably(draft, folder)
    shutil.rmtree(_set_aside(folder), ignore_errors=True)


def outdate_pixel_evidence(layout: Layout, draft: Layout) -> None:
    """For when the same files give other pictures than before, which the fingerprint cannot show."""
    for path in layout.evidence.glob(f"**/{_META}"):
        target = draft.evidence / path.relative_to(layout.evidence)
        with suppress(ValueError, KeyError, TypeError):  # Damaged evidence is reported when it is read.
            fields = unseal(path.read_bytes())
            if fields["inputs"]["pixels"] and not target.exists():
                fields["inputs"]["pixels"] = "decoded differently"
                write_atomically(target, seal(as_json(fields)))


def as_json(value: Any) -> bytes:
    """Strict JSON: NumPy values become plain ones, and NaN becomes null."""
    return to_json(value, indent=2, inf_nan_mode="null", fallback=lambda item: item.tolist()) + b"\n"


def _agree(inputs: Mapping[str, str | None], hashes: Hashes) -> bool:
    return all(getattr(hashes, part) == value for part, value in inputs.items())


def _damaged(path: Path, name: str) -> Damaged:
    stage = name.partition("/")[0]
    return Damaged(
        f"{path} is missing or damaged. Run `curate {_COMMANDS.get(stage, stage)}` again as before, "
        f"or delete {path.parent} to do without what it measured."
    )


def _set_aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.earlier")
