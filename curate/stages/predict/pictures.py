"""What the model is shown: the images of a dataset or of a folder, prepared as in training."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.errors import DataError, UsageError
from curate.execution import Threads, available_cores
from curate.images.decode import decode
from curate.images.dicom_headers import Header, read_header
from curate.images.limits import Unreadable, check_file_size
from curate.images.normalise import normalise
from curate.images.source import Source, SourceFile
from curate.models.pixels import decode_grey, squeeze
from curate.models.saved import Preprocessing
from curate.models.sketches import sketch
from curate.store import CuratedDataset


class Picture(NamedTuple):
    name: str
    square: np.ndarray
    sketch: np.ndarray
    header: Header = Header()


def from_dataset(
    dataset: CuratedDataset, split: str | None, steps: Preprocessing
) -> tuple[int, Iterator[Picture]]:
    dataset.require_images("`curate predict`")
    shards = [shard for shard in dataset.shards() if split in (None, shard.split)]
    if not shards:
        raise UsageError(f"{dataset.folder} has no {split} split. Choose another, or leave out --split.")
    pictures = Threads(available_cores()).map(
        lambda image: _picture(image[0], decode_grey(image[1]), steps), dataset.images(None, shards)
    )
    return sum(shard.rows for shard in shards), pictures


def _picture(name: str, pixels: np.ndarray, steps: Preprocessing) -> Picture:
    return Picture(name, squeeze(pixels, steps.size, steps.filter), sketch(pixels))


def list_images(folder: Path) -> tuple[list[SourceFile], list[str]]:
    """The image files, those in zips too, and the archives that could not be looked into."""
    if not folder.exists():
        raise DataError(
            f"{folder} does not exist. Give a folder written by `curate build`, or one of images."
        )
    source = Source(folder)
    files = [file for file in source.files if re.search(IMAGE_SUFFIXES, file.name) or _is_dicom(file)]
    if not files:
        raise DataError(f"{folder} holds no PNG, JPEG, TIFF or DICOM file. Unpack any tar archive first.")
    return files, [*source.damaged, *(tar.path for tar in source.tars)]


def _is_dicom(file: SourceFile) -> bool:
    """Scanners often name their files with a bare number."""
    try:
        return read_header(file) is not None
    except Unreadable:
        return True


def from_files(
    files: list[SourceFile], steps: Preprocessing, unreadable: dict[str, str]
) -> Iterator[Picture]:
    for file, picture in zip(
        files, Threads(available_cores()).map(partial(_read, steps), files), strict=True
    ):
        if isinstance(picture, Unreadable):
            unreadable[file.path] = str(picture).rstrip(".")
        else:
            yield picture


def _read(steps: Preprocessing, file: SourceFile) -> Picture | Unreadable:
    """By the steps of a build and then of training, so that a file and its stored image give one result."""
    try:
        check_file_size(file.path, file.stat()[0])
        content = file.read()
        pixels = normalise(decode(content, steps.stored_size), steps.stored_size)
        return _picture(file.path, pixels, steps)._replace(header=read_header(content) or Header())
    except Unreadable as error:
        return error
    except OSError as error:
        return Unreadable(error.strerror)
