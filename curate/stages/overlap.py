"""The films that datasets or plain folders share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from curate.checks.copies import find_copies, gather_records
from curate.checks.landmarks import SMALL, Landmarks, landmarks_of
from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.errors import DataError, UsageError
from curate.execution import Executor
from curate.files import atomic_path, write_atomically
from curate.images.decode import decode
from curate.images.dicom_headers import is_dicom
from curate.images.limits import Unreadable, check_file_size
from curate.images.normalise import normalise
from curate.images.source import Source, SourceFile, walk_tar
from curate.models.embeddings import fill_cache
from curate.progress import progress_bar
from curate.spreadsheet import guarded
from curate.store import CuratedDataset
from curate.store.layout import Layout
from curate.wording import distinct_names

COLUMNS = ["source", "image_id", "other_source", "other_image_id", "score"]
MOST_DRAWN = 120
_TILE, _CAPTION, _GAP, _PAIRS_ACROSS = 192, 48, 16, 3
_SUFFIX = re.compile(IMAGE_SUFFIXES)
Blocks = Iterator[tuple[np.ndarray, np.ndarray]]


@dataclass
class Collection:
    """A curated dataset, or a folder or archive of images. Its IDs are known once `blocks` has run."""

    name: str
    path: Path
    image_ids: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.path.exists():
            raise DataError(f"{self.path} does not exist. Give a curated dataset, or a folder of images.")
        self.dataset = CuratedDataset(self.path) if _is_curated(self.path) else None
        if self.dataset:
            self.dataset.require_images("a search for shared films")

    def blocks(self, executor: Executor) -> Blocks:
        if self.dataset:
            self.image_ids = self.dataset.rows(columns=[])["image_id"].tolist()
            description = f"Reading {self.name}"
            yield from fill_cache(
                self.dataset, self.image_ids, Landmarks(), executor, description=description
            ).blocks()
            return
        source, paths = Source(self.path), list[str]()
        with progress_bar(f"Reading {self.name}", None) as advance:
            for path, found in executor.map(_read, _files(source)):
                if isinstance(found, str):
                    self.unreadable.append(f"{path}: {found}")
                elif found is not None:
                    yield np.array([len(paths)]), found[None]
                    paths.append(path)
                advance(1)
        if not paths:
            example = f" For example, {self.unreadable[0]}." if self.unreadable else ""
            raise DataError(
                f"{self.path} holds no image that can be read.{example}{source.why_unseen()} Give a curated "
                "dataset, or a folder of PNG, JPEG, TIFF or DICOM files."
            )
        self.unreadable += [
            *(f"{path}: it is damaged" for path in source.damaged),
            *source.unreadable_archives.values(),
        ]
        stems = [_SUFFIX.sub("", path.rpartition("/")[2]) for path in paths]
        uses = Counter(stems)
        self.image_ids = [stem if uses[stem] == 1 else path for stem, path in zip(stems, paths, strict=True)]


def _is_curated(path: Path) -> bool:
    layout = Layout(path)
    return layout.manifest.is_file() and (layout.ledger.is_file() or any(path.glob("data/**/*.parquet")))


def _may_be_image(path: str) -> bool:
    """DICOM files often have no suffix, or a UID for a name."""
    return bool(_SUFFIX.search(path)) or not Path(path).suffix[1:].isalpha()


def _files(source: Source) -> Iterator[tuple[str, SourceFile | bytes]]:
    yield from ((file.path, file) for file in source.files if _may_be_image(file.path))
    for tar in source.tars:
        yield from ((f"{tar.path}/{path}", read()) for path, _, read in walk_tar(tar) if _may_be_image(path))


def _read(file: tuple[str, SourceFile | bytes]) -> tuple[str, np.ndarray | str | None]:
    """A file's landmarks, or why it cannot be read, or None if it is no image."""
    path, content = file
    try:
        if isinstance(content, SourceFile):
            check_file_size(path, content.stat()[0])
            content = content.read()
        if not _SUFFIX.search(path) and not is_dicom(content):
            return path, None
        return path, landmarks_of(normalise(decode(content, 2 * SMALL), 2 * SMALL))
    except Unreadable as error:
        return path, str(error)


def find_overlap(paths: Sequence[Path], out: Path | None, executor: Executor) -> dict[str, object]:
    if len({path.resolve() for path in paths}) < max(2, len(paths)):
        raise UsageError(
            "Give two or more different datasets or folders. `curate audit` finds copies within one."
        )
    if out is not None and (out.suffix.lower() != ".csv" or out.is_dir()):
        raise UsageError(f"--out must name a file that ends in .csv; got {out}.")
    if out is not None and out.exists() and not _is_overlap(out):
        raise UsageError(f"{out} already exists, and is no list of shared films. Give --out a new name.")
    names = distinct_names((path.resolve().name for path in paths), "source")
    collections = [Collection(name, path) for name, path in zip(names, paths, strict=True)]

    def blocks() -> Blocks:
        start = 0
        for each in collections:
            yield from ((start + positions, rows) for positions, rows in each.blocks(executor))
            start += len(each.image_ids)

    records = gather_records(blocks())
    sides = np.repeat(np.arange(len(collections)), [len(each.image_ids) for each in collections])
    pairs = find_copies(records, sides)
    image_ids = np.array([name for each in collections for name in each.image_ids], object)
    for prefix, places in (("", pairs["one"]), ("other_", pairs["other"])):
        pairs[f"{prefix}source"] = np.array(names, object)[sides[places]]
        pairs[f"{prefix}image_id"] = image_ids[places]
    pairs["score"] = pairs["score"].round(3)
    sheet = None
    if out is not None:
        write_atomically(out, guarded(pairs[COLUMNS]).to_csv(index=False))
        sheet = _draw(pairs, records, out.with_name(f"{out.stem}-pairs.jpg"))
    return {
        "sources": [
            {"source": each.name, "images": len(each.image_ids), "unreadable": each.unreadable}
            for each in collections
        ],
        "shared": [_shared(pairs, *two) for two in combinations(names, 2)],
        "pairs": pairs[[*COLUMNS, "mirrored"]].to_dict("records"),
        "out": out and str(out),
        "sheet": sheet and str(sheet),
    }


def _is_overlap(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(200).strip() in (b"", ",".join(COLUMNS).encode())


def _shared(pairs: pd.DataFrame, one: str, other: str) -> dict[str, object]:
    between = pairs[(pairs["source"] == one) & (pairs["other_source"] == other)]
    counts = {"images": between["one"].nunique(), "other_images": between["other"].nunique()}
    return {"source": one, "other_source": other, **counts}


def _draw(pairs: pd.DataFrame, records: np.ndarray, path: Path) -> Path | None:
    """The least sure pairs first, since those are the ones to look at."""
    if pairs.empty:
        path.unlink(missing_ok=True)
        return None
    shown, width, height = pairs[::-1][:MOST_DRAWN], 2 * _TILE + _GAP, _TILE + _CAPTION
    sheet = Image.new("L", (_PAIRS_ACROSS * width, -(-len(shown) // _PAIRS_ACROSS) * height), "white")
    for number, pair in enumerate(shown.itertuples()):
        left, top = number % _PAIRS_ACROSS * width, number // _PAIRS_ACROSS * height
        remark = f"score {pair.score:.2f}" + ", mirrored" * pair.mirrored
        for offset, place, lines in (
            (0, pair.one, (pair.source, pair.image_id, remark)),
            (_TILE, pair.other, (pair.other_source, pair.other_image_id)),
        ):
            film = Image.fromarray(records[place]["small"]).resize((_TILE - 2,) * 2, Image.Resampling.BICUBIC)
            sheet.paste(film, (left + offset, top))
            caption = "\n".join(line[-28:] for line in lines)
            ImageDraw.Draw(sheet).text(
                (left + offset, top + _TILE), caption, "black", spacing=1, font_size=11
            )
    with atomic_path(path) as temporary:
        sheet.save(temporary, "JPEG", quality=90)
    return path
