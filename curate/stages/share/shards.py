"""The shards of an export. Those that differ from the dataset's own are written by the same writer."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curate.execution import Threads, available_cores
from curate.files import hash_values
from curate.images.normalise import encode_png
from curate.models.pixels import decode_grey
from curate.privacy.contact_sheet import tile, write_contact_sheets
from curate.privacy.films import Search
from curate.privacy.lettering import paint
from curate.privacy.pseudonyms import Pseudonyms, private_folder
from curate.progress import track
from curate.store import CuratedDataset, Hashes, Shard
from curate.store.layout import Layout
from curate.writer.fingerprint import hash_rows
from curate.writer.sharding import fill_shards, write_shards
from curate.writer.stored_images import StoredImages


def copy_shards(dataset: CuratedDataset, out: Path) -> None:
    """A public corpus's shards, byte for byte."""
    Layout(out).data.mkdir(parents=True, exist_ok=True)
    for shard in track(dataset.shards(), "Copying", len(dataset.shards()), "shards"):
        shutil.copyfile(dataset.layout.root / shard.path, out / shard.path)


def write_public(dataset: CuratedDataset, rows: pd.DataFrame, out: Path) -> tuple[Shard, ...]:
    """A public corpus's shards, with only the columns of `rows`."""
    images = None if dataset.settings.labels_only else StoredImages({"": dataset})
    rows = rows.join(dataset.pictures.hashes, on="image_id")
    return write_shards(Layout(out), rows, dataset.schema, images, earlier=())


@dataclass(frozen=True)
class _Waiting:
    """Films that have passed the gate, each in a temporary file under its pseudonym."""

    folder: Path

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        return [(self.folder / name).read_bytes() for name in image_ids]

    def shard_numbers(self, image_ids: pd.Series) -> np.ndarray:
        return fill_shards([(self.folder / name).stat().st_size for name in image_ids])


def write_own(
    dataset: CuratedDataset, rows: pd.DataFrame, searches: Mapping[str, Search], out: Path
) -> tuple[tuple[Shard, ...], list[Path]]:
    """Return the shards and the contact sheets. `rows` have pseudonyms, and are indexed by local ID.

    They leave in the order of their pseudonyms, since that of their names would tell of the names.
    """
    out.mkdir(parents=True, exist_ok=True)
    pseudonyms, hashes = rows["image_id"].to_dict(), dict[str, str]()

    def pass_film(film: tuple[str, bytes]) -> np.ndarray | None:
        (image_id, png), shown = film, None
        if boxes := searches[image_id].boxes:
            pixels = decode_grey(png)
            png, shown = encode_png(paint(pixels, boxes)), tile(pixels, boxes, pseudonyms[image_id])
        Path(folder, pseudonyms[image_id]).write_bytes(png)
        # A shard is named by its pictures' hashes, and that of an unpainted one must not leave.
        hashes[image_id] = hashlib.sha256(png).hexdigest()
        return shown

    with tempfile.TemporaryDirectory(dir=out) as folder:
        images = None if dataset.settings.labels_only else _Waiting(Path(folder))
        films = track(dataset.images(pseudonyms) if images else (), "Painting", len(rows))
        tiles = (each for each in Threads(available_cores()).map(pass_film, films) if each is not None)
        sheets = write_contact_sheets(private_folder(dataset.layout.root), tiles)
        rows = rows.assign(pixel_sha256=pd.Series(hashes, dtype="str")).sort_values("image_id")
        return write_shards(Layout(out), rows, dataset.schema, images, earlier=()), sheets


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
