"""One vector per image, computed once and kept on disk.

Vectors are filed under the digest of the stored PNG, so they outlive a rebuild that changes labels, views or
balancing. They lie in packs, each named by a hash of its contents and written whole or not at all.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from curate.cache_files import is_whole, remove_cached, write_cached, writing_cached
from curate.execution import Executor, Threads, available_cores
from curate.files import hash_values
from curate.models.devices import choose_device
from curate.models.pixels import decode_square
from curate.progress import progress_bar
from curate.store import CuratedDataset
from curate.store.manifest import Shard
from curate.store.shards import IMAGES_PER_ROW_GROUP

# Raised whenever the same settings would give other vectors.
CACHE_VERSION = 2
# Whole row groups, so that none is read twice.
IMAGES_PER_PACK = 3 * IMAGES_PER_ROW_GROUP
# Its features keep a cosine of 0.998 to those in fp32. Those of DINOv2-base fall as low as 0.79.
_SOUND_IN_INT8 = "facebook/dinov2-small"


class Encoder(Protocol):
    """Anything that pickles and turns stored images into vectors."""

    @property
    def key(self) -> str:
        """Names the cache, so it must change with anything that changes the vectors."""

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray: ...


@dataclass(frozen=True)
class Backbone:
    """A frozen timm network. `hide_centre` is the share of each side blanked, to leave only the border."""

    name: str
    pretrained: bool = True
    size: int = 224
    hide_centre: float = 0.0
    seed: int = 34
    # None leaves it to this machine's hardware.
    bf16: bool | None = None
    # Lets DINOv2-small run in 8 bits on a CPU, where nothing has to repeat its features exactly.
    int8: bool = False

    @property
    def family(self) -> str:
        """Names the settings that are known without torch."""
        seed = None if self.pretrained else self.seed
        return hash_values(self.name, seed, self.size, self.hide_centre, CACHE_VERSION)[:16]

    @property
    def key(self) -> str:
        from curate.models.backbones import weights_of

        weights = hash_values(weights_of(self.name, self.pretrained, self.seed))[:8]
        return (
            f"{self.family}-{weights}-{'int8' if self._runs_in_int8 else choose_device(self.bf16).precision}"
        )

    @property
    def _runs_in_int8(self) -> bool:
        return self.int8 and self.name == _SOUND_IN_INT8 and choose_device().name == "cpu"

    def load(self) -> tuple[Any, Any]:
        """The network and its device. Call it early to fail before long work if the weights are missing."""
        return _load(self.name, self.pretrained, self.size, self.seed, choose_device(self.bf16))

    def encode(self, pngs: Sequence[bytes]) -> np.ndarray:
        return at_unit_scale(self.features(pngs))

    def features(self, pngs: Iterable[bytes]) -> np.ndarray:
        """The network's own outputs, on which a head can be fitted that works as its last layer."""
        from curate.models.inference import features_of

        network, device = self.load()
        if self._runs_in_int8:
            quantised, threads = _quantise(network, self.size), Threads(available_cores())
            return np.stack(list(threads.map(lambda png: quantised.features(self._square(png)), pngs)))
        return features_of(pngs, network, device, None if self.hide_centre else self.name, self._square)

    def _square(self, png: bytes) -> np.ndarray:
        square = decode_square(png, self.size)
        if self.hide_centre:
            margin = round(self.size * (1 - self.hide_centre) / 2)
            square[margin : self.size - margin, margin : self.size - margin] = 0
        return square


def timm_name(name: str) -> str:
    """On the Hub, timm's networks are named with `timm/` in front."""
    return name.removeprefix("timm/")


def at_unit_scale(features: np.ndarray) -> np.ndarray:
    """At unit scale any network's features fit half precision, however large or small they were."""
    vectors = features.astype(np.float64)
    scale = np.sqrt((vectors**2).mean(axis=1, keepdims=True))
    return (vectors / np.where(scale > 0, scale, 1)).astype(np.float16)


@lru_cache(maxsize=2)
def _load(name: str, pretrained: bool, size: int, seed: int, device: Any) -> tuple[Any, Any]:
    from curate.models.backbones import load_backbone

    return device.place(load_backbone(name, pretrained=pretrained, size=size, seed=seed).eval()), device


@lru_cache(maxsize=1)
def _quantise(network: Any, size: int) -> Any:
    from curate.models.dinov2_int8 import Int8Network

    return Int8Network(network, size)


@dataclass(frozen=True)
class _Pack:
    shard: Shard
    image_ids: list[str]
    digests: list[str]
    pngs: Sequence[bytes] = ()


class CachedVectors:
    """Vectors left on disk, numbered as the images were asked for."""

    def __init__(self, folder: Path, digests: pd.Series) -> None:
        codes, distinct = pd.factorize(digests)
        self._paths, held = [], []
        paths = sorted(folder.glob("*.npz"))
        for path, found in zip(paths, Threads(available_cores()).map(_digests_in, paths), strict=True):
            if found is not None:
                self._paths.append(path)
                held.append(found)
        places = np.full((len(distinct), 2), -1, np.int32)
        if held:
            # Looked up all at once, since each look-up has a cost of its own.
            at, sizes = distinct.get_indexer(np.concatenate(held)), [len(pack) for pack in held]
            stored = [np.repeat(np.arange(len(held)), sizes), np.concatenate(list(map(np.arange, sizes)))]
            places[at[at >= 0]] = np.column_stack(stored)[at >= 0]
        self._pack, self._offset = places[codes].T
        self.missing = self._pack < 0

    def blocks(
        self, rows: np.ndarray | None = None, kind: str = "vectors"
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield `(positions, vectors)` a pack at a time. With `rows`, the positions are within it.

        A `Backbone` files its `features` too, as another `kind`.
        """
        rows = np.arange(len(self._pack)) if rows is None else rows
        packs = pd.Series(rows).groupby(self._pack[rows]).indices

        def read(pack: int) -> tuple[np.ndarray, np.ndarray]:
            return packs[pack], _read(self._paths[pack], kind)[self._offset[rows[packs[pack]]]]

        return Threads(min(4, available_cores())).map(read, packs)

    def take(self, rows: np.ndarray | None = None, kind: str = "vectors") -> np.ndarray:
        count = len(self._pack if rows is None else rows)
        result = np.empty((count, 0), np.float16)
        for positions, vectors in self.blocks(rows, kind):
            if not result.size:
                result = np.empty((count, *vectors.shape[1:]), vectors.dtype)
            result[positions] = vectors
        return result


def fill_cache(
    dataset: CuratedDataset,
    image_ids: Sequence[str] | pd.Series,
    encoder: Encoder,
    executor: Executor | None = None,
    *,
    description: str = "Embedding",
) -> CachedVectors:
    """Encode the images that the cache lacks. They are streamed, so memory stays flat."""
    executor = executor or Threads()
    if isinstance(encoder, Backbone) and encoder.bf16 is None:
        encoder = replace(encoder, bf16=has_bf16(executor))
    folder = _folder(dataset, encoder)
    wanted = _locate(dataset, image_ids, executor)
    if not (cached := CachedVectors(folder, wanted["digest"])).missing.any():
        return cached
    packs = _packs_of(dataset, wanted[cached.missing])
    is_network = isinstance(encoder, Backbone)
    # A network takes one pack at a time, so the next is read and the last is written while it works. A
    # cluster's nodes read for themselves.
    read_here = is_network and isinstance(executor, Threads)
    units = Threads().map(partial(_with_images, dataset), packs) if read_here else packs
    total, writes = sum(len(pack.digests) for pack in packs), []
    with progress_bar(description, total) as advance, ThreadPoolExecutor(1) as writer:
        for arrays in executor.map(partial(_encode_pack, dataset, encoder), units, model=is_network):
            writes.append(writer.submit(_write_pack, folder, arrays))
            advance(len(arrays["digests"]))
            if len(writes) > 1:
                writes.pop(0).result()
        writes.pop().result()
    return CachedVectors(folder, wanted["digest"])


def embed(
    dataset: CuratedDataset,
    image_ids: Sequence[str] | pd.Series,
    encoder: Encoder,
    executor: Executor | None = None,
    *,
    description: str = "Embedding",
) -> np.ndarray:
    """Return one row per ID, in the order given: half precision for a `Backbone`."""
    return fill_cache(dataset, image_ids, encoder, executor, description=description).take()


def find_cached(dataset: CuratedDataset, image_ids: pd.Series, backbone: Backbone) -> CachedVectors | None:
    """Vectors of all these images in any one precision, found without waiting for torch to load."""
    wanted = _locate(dataset, image_ids, Threads(available_cores()))
    for folder in sorted(dataset.layout.cache("embeddings").glob(f"{backbone.family}*")):
        if not (cached := CachedVectors(folder, wanted["digest"])).missing.any():
            return cached
    return None


def share_vectors(source: CuratedDataset, dataset: CuratedDataset) -> None:
    """Link the packs of `source` into the cache of a dataset that has copied its images."""
    theirs, ours = source.layout.cache("embeddings"), dataset.layout.cache("embeddings")
    for path in theirs.glob("*/*.npz*"):
        link = ours / path.relative_to(theirs)
        # Where no link can be made, as across disks, the images are encoded again when needed.
        with suppress(OSError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)


def has_bf16(executor: Executor) -> bool:
    """Whether networks run in bf16 where `executor` runs them, which on a cluster is not this machine."""
    return all(executor.map(_runs_in_bf16, [None], model=True))


def _runs_in_bf16(_: None) -> bool:
    return choose_device().bf16


def count_missing(dataset: CuratedDataset, image_ids: Sequence[str] | pd.Series, encoder: Encoder) -> int:
    """How many images `embed` would have to encode."""
    digests = _locate(dataset, image_ids, Threads())["digest"]
    return digests[CachedVectors(_folder(dataset, encoder), digests).missing].nunique()


def _folder(dataset: CuratedDataset, encoder: Encoder) -> Path:
    return dataset.layout.cache("embeddings") / encoder.key


def _locate(
    dataset: CuratedDataset, image_ids: Sequence[str] | pd.Series, executor: Executor
) -> pd.DataFrame:
    """The `digest`, `shard` and `position` in storage of each image, indexed by its ID."""
    listings = executor.map(partial(_list_shard, dataset), dataset.shards())
    stored = pd.concat([listing.assign(shard=number) for number, listing in enumerate(listings)])
    return stored.rename_axis("position").reset_index().set_index("image_id").loc[list(image_ids)]


def _list_shard(dataset: CuratedDataset, shard: Shard) -> pd.DataFrame:
    path = dataset.layout.cache("embeddings") / "digests" / f"{shard.sha256[:32]}.parquet"
    if not is_whole(path):
        digests = [
            (name, blake2b(png, digest_size=16).hexdigest()) for name, png in dataset.images(None, [shard])
        ]
        write_cached(path, pd.DataFrame(digests, columns=["image_id", "digest"]).to_parquet())
    return pd.read_parquet(path)


def _digests_in(pack: Path) -> np.ndarray | None:
    """A damaged pack is deleted, so that its images are encoded again."""
    if is_whole(pack):
        return _read(pack, "digests")
    remove_cached(pack)
    return None


def _packs_of(dataset: CuratedDataset, images: pd.DataFrame) -> list[_Pack]:
    shards, packs = dataset.shards(), []
    for number, rows in images.drop_duplicates("digest").sort_values("position").groupby("shard"):
        for start in range(0, len(rows), IMAGES_PER_PACK):
            part = rows.iloc[start : start + IMAGES_PER_PACK]
            packs.append(_Pack(shards[number], part.index.tolist(), part["digest"].tolist()))
    return packs


def _with_images(dataset: CuratedDataset, pack: _Pack) -> _Pack:
    stored = islice(dataset.images(pack.image_ids, [pack.shard]), len(pack.image_ids))
    return replace(pack, pngs=[png for _, png in stored])


def _encode_pack(dataset: CuratedDataset, encoder: Encoder, pack: _Pack) -> dict[str, np.ndarray]:
    pngs, digests = pack.pngs or _with_images(dataset, pack).pngs, np.array(pack.digests)
    if isinstance(encoder, Backbone):
        features = encoder.features(pngs)
        return {"digests": digests, "features": features, "vectors": at_unit_scale(features)}
    return {"digests": digests, "vectors": encoder.encode(pngs)}


def _write_pack(folder: Path, arrays: dict[str, Any]) -> None:
    with writing_cached(folder / f"{hash_values(arrays['digests'].tolist())[:32]}.npz") as file:
        np.savez(file, **arrays)


def _read(path: Path, name: str) -> np.ndarray:
    with np.load(path) as pack:
        return pack[name]
