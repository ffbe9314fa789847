"""Reading a curated folder, and adding evidence to it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from curate.errors import DataError
from curate.evidence.base import Summary
from curate.evidence.build import TREATMENTS, TREATMENTS_UNKNOWN, BuildSummary
from curate.schema import ESTIMATED, Status
from curate.store import migrate
from curate.store.checksums import Damaged, is_intact, unseal
from curate.store.evidence import Evidence, Filed, read_evidence, write_evidence
from curate.store.identity import PICTURE, PictureIndex
from curate.store.layout import Layout
from curate.store.manifest import Shard, parse_manifest
from curate.store.publishing import finish_publishing, writing
from curate.store.shards import to_frame


class CuratedDataset:
    """A curated folder as it was when opened. Instances pickle, for workers that share its storage."""

    def __init__(self, folder: str | Path, *, tolerant: bool = False) -> None:
        """If `tolerant`, damaged evidence counts as absent and is noted in `damage`."""
        self.damage: dict[str, str] | None = {} if tolerant else None
        self.folder = Path(folder)
        self.layout = Layout(self.folder.absolute())
        finish_publishing(self.layout)
        if not self.layout.manifest.is_file():
            raise DataError(
                f"{self.folder} is not a curated dataset: it has no manifest.json. Give the folder that "
                "`curate build` wrote, or run that build again, which keeps reviews and evidence."
            )
        self.manifest = parse_manifest(
            self.layout.manifest.read_bytes(), str(self.folder / "manifest.json"), self.layout.ledger
        )
        self.settings, self.schema = self.manifest.settings, self.manifest.task

    @property
    def name(self) -> str:
        """The folder's own name, which tells apart two builds of one recipe."""
        return self.folder.resolve().name

    @cached_property
    def pictures(self) -> PictureIndex:
        """Where each picture is, whatever ID it had when something was decided about it."""
        return PictureIndex(self.ledger([*PICTURE, "built_as"]))

    @cached_property
    def local(self) -> dict[str, Any]:
        """Facts about this machine: the last build's `source`, and a hash of its `inputs`."""
        try:
            return unseal(self.layout.local.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}  # Commands then ask for --source, and the next build writes it again.

    @property
    def source(self) -> Path | None:
        """The corpus that the dataset was built from, if it can still be reached."""
        source = self.local.get("source")
        return Path(source) if source and Path(source).exists() else None

    def writing(self) -> AbstractContextManager[None]:
        return writing(self.layout)

    def require_images(self, purpose: str) -> None:
        if self.settings.labels_only:
            raise DataError(
                f"{self.folder} is labels-only, and {purpose} needs images. Add them with "
                f"`curate build {self.manifest.name} --source PATH --out {self.folder}`."
            )

    def ledger(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """One row per image of the source table, with its `split`, `status` and original labels."""
        with self._open(self.layout.ledger) as file:
            return to_frame(migrate.ledger(file, None if columns is None else list(columns)))

    def rows(self, config: str = "unbalanced", columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The rows that users load, corrections applied, sorted by `image_id`, with `split` and `status`."""
        tables = []
        for shard in self.shards(config):
            with self._open(self.layout.root / shard.path) as file:
                names = [name for name in file.schema_arrow.names if name != "image"]
                table = file.read([n for n in names if columns is None or n in ("image_id", *columns)])
            status = Status.BALANCED_OUT if shard.balanced_out else Status.KEPT
            table = table.append_column("split", pa.repeat(shard.split, len(table)))
            tables.append(table.append_column("status", pa.repeat(status.value, len(table))))
        return to_frame(pa.concat_tables(tables).sort_by("image_id"))

    def without_estimates(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some of `rows()`, with the corpus's own labels in place of estimated ones, which score no model."""
        if not self.manifest.corrections_sha256:
            return rows
        ids = self.rows(columns=["label_source"]).query(f"label_source == '{ESTIMATED}'")["image_id"]
        places, rows = rows["image_id"].isin(ids), rows.copy()
        columns = [name for name in (*self.schema.names, "labels", "label_source") if name in rows]
        originals = self.ledger(["image_id", *columns]).set_index("image_id").reindex(rows["image_id"])
        for name in columns:
            rows[name] = rows[name].mask(places, originals[name].set_axis(rows.index))
        return rows

    def targets(self, rows: pd.DataFrame) -> np.ndarray:
        """`rows` by findings as 1, 0 or NaN (unlabelled), under this dataset's `uncertain` policy."""
        return self.schema.targets(rows, self.settings.uncertain)

    def treatments(self, image_ids: pd.Series) -> dict[str, np.ndarray]:
        """For each treatment that the corpus labels, the images as 1, 0 or NaN (unlabelled)."""
        build, shown = self.evidence(BuildSummary), dict[str, np.ndarray]()
        for table, value in ((TREATMENTS, 1), (TREATMENTS_UNKNOWN, np.nan)):
            if build and build.has_table(table):
                for name, images in build.table(table).groupby("treatment")["image_id"]:
                    listed = pc.is_in(pa.array(image_ids, pa.large_string()), pa.array(images))
                    shown[name] = np.where(listed, value, shown.get(name, 0.0))
        return shown

    def shards(self, config: str = "unbalanced") -> list[Shard]:
        return self.manifest.shards_of(config)

    def images(
        self, image_ids: Collection[str] | None = None, shards: Sequence[Shard] | None = None
    ) -> Iterator[tuple[str, bytes]]:
        """Stream `(image_id, PNG bytes)` in storage order, reading only the row groups that are asked for."""
        self.require_images("this command")
        wanted = None if image_ids is None else set(image_ids)
        for shard in self.shards() if shards is None else shards:
            with self._open(self.layout.root / shard.path) as file:
                for group in range(file.num_row_groups):
                    ids = file.read_row_group(group, ["image_id"])["image_id"].to_pylist()
                    if wanted is not None and wanted.isdisjoint(ids):
                        continue
                    images = file.read_row_group(group, ["image"])["image"]
                    for image_id, image in zip(ids, images, strict=True):
                        if wanted is None or image_id in wanted:
                            yield image_id, image["bytes"].as_py()

    def require_intact(self) -> None:
        """Check the ledger and every shard now. Otherwise each is checked as it is opened."""
        for path in self.checksums:
            self._require_intact(path)

    def loading_header(self) -> dict[str, Any]:
        return self.manifest.loading_header()

    def evidence(self, kind: type[Filed], run: str | None = None) -> Evidence[Filed] | None:
        """What a stage filed, or one `run` of it; None if it was never measured."""
        name = f"{kind.stage}/{run}" if run else kind.stage
        try:
            return read_evidence(self.layout, name, self.manifest.hashes, kind)
        except Damaged as error:
            if self.damage is None:
                raise
            self.damage[name] = str(error)
            return None

    def evidence_runs(self, kind: type[Filed]) -> list[Evidence[Filed]]:
        """Every run that a stage filed, by name."""
        runs = sorted((self.layout.evidence / kind.stage).glob("[!.]*"))
        return [found for run in runs if (found := self.evidence(kind, run.name))]

    def file_evidence(
        self,
        summary: Summary,
        *,
        depends_on: Sequence[str],
        run: str | None = None,
        settings: Mapping[str, object] | None = None,
        tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> None:
        """Replace a stage's evidence. It goes out of date when a hash in `depends_on` changes."""
        with self.writing():
            folder = self.layout.evidence / summary.stage / (run or "")
            write_evidence(folder, self.manifest.hashes, depends_on, settings or {}, summary, tables or {})

    @cached_property
    def checksums(self) -> dict[Path, str | None]:
        """Of the ledger and every shard."""
        shards = {self.layout.root / shard.path: shard.sha256 for shard in self.manifest.stored_shards}
        return {self.layout.ledger: self.manifest.ledger_sha256, **shards}

    def _require_intact(self, path: Path) -> None:
        checksum = self.checksums.get(path)
        if not (is_intact(path, checksum, self.layout) if checksum else path.is_file()):
            command = "build" if self.manifest.merge is None else "merge"
            raise Damaged(
                f"{path} is missing or damaged. Run the same `curate {command}` again to restore it."
            )

    def _open(self, path: Path) -> pq.ParquetFile:
        self._require_intact(path)
        return pq.ParquetFile(path)
