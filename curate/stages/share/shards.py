"""The shards of an export."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from curate.execution import Threads, available_cores
from curate.files import hash_file, hash_values
from curate.images.normalise import encode_png
from curate.privacy.contact_sheet import ContactSheets, tile
from curate.privacy.films import Search, decoded
from curate.privacy.lettering import paint
from curate.privacy.pseudonyms import Pseudonyms
from curate.progress import progress_bar
from curate.schema import SPLITS, Status
from curate.store import CuratedDataset, Hashes, Shard
from curate.store.shards import shard_path, to_table, write_shard
from curate.writer.fingerprint import hash_rows
from curate.writer.sharding import fill_shards


def copy_shards(dataset: CuratedDataset, columns: Sequence[str], out: Path) -> list[Shard]:
    """A public corpus's shards, byte for byte unless they have other `columns` too."""
    (out / "data").mkdir(parents=True, exist_ok=True)
    copies = []
    with progress_bar("Copying", len(dataset.shards()), "shards") as advance:
        for shard in dataset.shards():
            path = dataset.layout.root / shard.path
            if set(pq.read_schema(path).names) <= {"image", *columns}:
                shutil.copyfile(path, out / shard.path)
                copies.append(shard)
            else:
                stored = dataset.images(shards=[shard]) if not dataset.settings.labels_only else iter(())

                def load(ids: Sequence[str]) -> list[bytes]:
                    return [png for _, png in islice(stored, len(ids))]  # noqa: B023

                with pq.ParquetFile(path) as file:
                    rows = file.read(list(columns))
                place = shard.split, shard.balanced_out, int(shard.path.split("-")[-2])
                copies.append(_write(dataset, rows, load, place, out))
            advance(1)
    return copies


def write_own(
    dataset: CuratedDataset,
    rows: pd.DataFrame,
    searches: Mapping[str, Search],
    sheets: ContactSheets,
    out: Path,
) -> list[Shard]:
    """`rows` have pseudonyms, and are indexed by local ID.

    They leave in the order of their pseudonyms, since that of their names would tell of the names. The films
    wait for their turn in a temporary file.
    """
    out.mkdir(parents=True, exist_ok=True)
    places: dict[str, tuple[int, int]] = {}
    pseudonyms = rows["image_id"].to_dict()

    def pass_film(film: tuple[str, bytes]) -> tuple[str, bytes, np.ndarray | None]:
        image_id, png = film
        if not (boxes := searches[image_id].boxes):
            return pseudonyms[image_id], png, None
        pixels = decoded(png)
        return (
            pseudonyms[image_id],
            encode_png(paint(pixels, boxes)),
            tile(pixels, boxes, pseudonyms[image_id]),
        )

    with tempfile.TemporaryFile(dir=out) as waiting, progress_bar("Writing", len(rows), "rows") as advance:

        def load(image_ids: Sequence[str]) -> list[bytes]:
            pngs = []
            for start, length in map(places.__getitem__, image_ids):
                waiting.seek(start)
                pngs.append(waiting.read(length))
            return pngs

        films = () if dataset.settings.labels_only else dataset.images(pseudonyms)
        for pseudonym, png, shown in Threads(available_cores()).map(pass_film, films):
            places[pseudonym] = waiting.tell(), waiting.write(png)
            if shown is not None:
                sheets.add(shown)
            advance(1)
        written = []
        for split in SPLITS:
            for status in (Status.KEPT, Status.BALANCED_OUT):
                part = rows[(rows["split"] == split) & (rows["status"] == status)].sort_values("image_id")
                lengths = [places.get(each, (0, 0))[1] for each in part["image_id"]]
                for number, piece in part.groupby(fill_shards(lengths)):
                    table = to_table(piece.drop(columns=["split", "status"]))
                    written.append(
                        _write(dataset, table, load, (split, status != Status.KEPT, int(number)), out)
                    )
    return written


def _write(
    dataset: CuratedDataset,
    rows: pa.Table,
    load: Callable[[Sequence[str]], list[bytes]],
    place: tuple[str, bool, int],
    out: Path,
) -> Shard:
    draft = out / "data" / "draft.parquet"
    write_shard(draft, rows, dataset.schema.names, None if dataset.settings.labels_only else load)
    # As in the curated folder, a shard's name ends in its content's hash, so no cache serves old rows.
    checksum, (split, balanced_out, _) = hash_file(draft), place
    path = shard_path(*place, checksum)
    size = draft.replace(out / path).stat().st_size
    return Shard(
        path=path, split=split, balanced_out=balanced_out, rows=len(rows), bytes=size, sha256=checksum
    )


def hashes_of(
    shards: Sequence[Shard], rows: pd.DataFrame, pseudonyms: Pseudonyms, labels_only: bool
) -> Hashes:
    """Keyed, so that nobody can confirm a guess at the IDs or the source's files by them."""

    def keyed(*values: object) -> str:
        return hash_values(pseudonyms.of("hash", hash_values(*values)))

    return Hashes(
        labels=keyed(hash_rows(rows.drop(columns="status"))),
        pixels=None if labels_only else keyed([shard.sha256 for shard in shards]),
        selection=keyed(hash_rows(rows[["image_id", "status"]])),
    )
