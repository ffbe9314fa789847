"""Match rows to files anywhere in the source, and transcode those that are not in the cache."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from curate.execution import Executor
from curate.images.source import Source, SourceFile
from curate.progress import progress_bar
from curate.schema import Notice
from curate.stages.build.tars import Tar
from curate.stages.build.transcode import Job, PixelCache
from curate.store.layout import Layout

_NOT_DICOM = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".jp2")
_IMAGE_SUFFIXES = (*_NOT_DICOM, ".dcm", ".dicom")
_FILES_PER_PACK = 64
_BYTES_PER_PACK = 2**25


@dataclass
class Wanted:
    """Image IDs to look for. Those in `if_dicom` have no view in the table, which only tags could supply."""

    always: Collection[str]
    if_dicom: Collection[str]
    listed: Collection[str] = ()
    """Every ID of the table, in the cohort or not."""

    def __post_init__(self) -> None:
        names = (*self.always, *self.if_dicom, *self.listed)
        self._depths = sorted({name.count("/") + 1 for name in names}, reverse=True)

    def image_id(self, path: str) -> str | None:
        """The wanted ID that a path ends with, whatever its folders above and its image suffixes."""
        for tail in self._tails(path):
            if tail in self.always or (tail in self.if_dicom and _may_be_dicom(path)):
                return tail
        return None

    def listed_id(self, path: str) -> str | None:
        for tail in self._tails(path):
            if tail in self.listed:
                return tail
        return None

    def _tails(self, path: str) -> list[str]:
        while _is_image(path):
            path = path.rpartition(".")[0]
        parts = path.split("/")
        return ["/".join(parts[-depth:]) for depth in self._depths]


class Gatherer:
    def __init__(self, source: Source, layout: Layout, size: int, executor: Executor) -> None:
        self.source = source
        self.pixels = PixelCache(layout.cache("pixels"), size)
        self.notices: list[Notice] = []
        self.absent: set[str] = set()
        """The IDs that only a DICOM file could admit, and that have no file, in a source of such files."""
        self._tars = [Tar(file, layout.cache("archives")) for file in source.tars]
        self._executor = executor
        self.pixels.remove_other_methods()

    def uncover_tables(self, with_images: bool) -> None:
        """Add the documents inside tars to the source.

        The cohort is unknown until its table turns up, so every image on the way is transcoded. That costs
        less than a second pass over a compressed archive.
        """
        done = self._done()
        for tar in self._tars:
            if not tar.scanned:
                self._scan(tar, lambda _: with_images, done)
            self.source.add_zip(tar.file.path, str(tar.documents))

    def gather(self, wanted: Wanted) -> pd.DataFrame:
        """The cache's entry and the `source_path` of each image that was found, by `image_id`."""
        done = self._done()
        files = self._match_files(wanted)
        found = {
            name: (file.path, "{}:{}:{}".format(file.path, *file.stat())) for name, file in files.items()
        }
        jobs = [Job(key, files[name]) for name, (_, key) in sorted(found.items()) if key not in done]
        self._transcode(jobs, "Normalising images", len(jobs))
        for tar in self._tars:
            if len(found) < len(wanted.always) + len(wanted.if_dicom):
                found |= self._gather_from_tar(tar, wanted, found, done)
        if damaged := self.source.damaged:
            message = "[archive is|archives are] cut short or damaged, so [its|their] images may be missing; "
            message += "download [it|them] again"
            self.notices.append(Notice("archive_damaged", len(damaged), message, tuple(damaged)))
        self._survey(wanted, {path: name for name, (path, _) in found.items()})
        places = pd.DataFrame(list(found.values()), list(found), ["source_path", "key"], dtype="str")
        return places.join(self.pixels.index(), on="key").sort_index()

    def _survey(self, wanted: Wanted, used: dict[str, str]) -> None:
        """Find the files that no row names, and the rows that no file answers."""
        paths = [file.path for file in self.source.files]
        for tar in self._tars:
            members = tar.listing()[0] if tar.scanned else []
            paths += [f"{tar.file.path}/{member}" for member in members]
            self.source.note_nested(tar.file.path, members)
        rows = {path: used.get(path) or wanted.listed_id(path) for path in paths}
        if unlisted := [path for path, row in rows.items() if not row and _is_image(path)]:
            message = "[image file is|image files are] in no row of the table, and so left out"
            self.notices.append(Notice("image_unlisted", len(unlisted), message, tuple(unlisted[:3])))
        if wanted.if_dicom and (not any(rows.values()) or any(map(_may_be_dicom, used))):
            self.absent = set(wanted.if_dicom).difference(rows.values())

    def _match_files(self, wanted: Wanted) -> dict[str, SourceFile]:
        matches: defaultdict[str, list[SourceFile]] = defaultdict(list)
        for file in self.source.files:
            if image_id := wanted.image_id(file.path):
                matches[image_id].append(file)
        unlike = [files for files in matches.values() if len(files) > 1 and len(set(map(_size, files))) > 1]
        if unlike:
            message = (
                "[image matches|images match] several different files under the source, and the largest "
            )
            message += "was used"
            examples = tuple(" or ".join(file.path for file in files) for files in unlike[:3])
            self.notices.append(Notice("image_ambiguous", len(unlike), message, examples))
        # The largest is the original beside a reduced copy, the film beside its mask, the whole download.
        return {
            name: max(files, key=_size) if len(files) > 1 else files[0] for name, files in matches.items()
        }

    def _gather_from_tar(
        self, tar: Tar, wanted: Wanted, found: Collection[str], done: Collection[str]
    ) -> dict[str, tuple[str, str]]:
        def needed(member: str) -> bool:
            return (image_id := wanted.image_id(member)) is not None and image_id not in found

        if not tar.scanned or any(needed(name) and tar.key(name) not in done for name in tar.listing()[0]):
            self._scan(tar, needed, done)
        members, damaged = tar.listing()
        if damaged:
            self.source.damaged.append(tar.file.path)
        return {
            str(wanted.image_id(member)): (f"{tar.file.path}/{member}", tar.key(member))
            for member in members
            if needed(member)
        }

    def _scan(self, tar: Tar, needed: Callable[[str], bool], done: Collection[str]) -> None:
        jobs = tar.scan(lambda member: tar.key(member) not in done and needed(member))
        self._transcode(jobs, f"Reading {tar.file.name}", None)

    def _done(self) -> set[str]:
        index = self.pixels.index()
        return set(index.index[~index["try_again"].to_numpy(bool)].tolist())

    def _transcode(self, jobs: Iterable[Job], description: str, total: int | None) -> None:
        with progress_bar(description, total) as advance:
            for count in self._executor.map(self.pixels.transcode, _packs(jobs)):
                advance(count)


def _is_image(path: str) -> bool:
    return path.lower().endswith(_IMAGE_SUFFIXES)


def _may_be_dicom(path: str) -> bool:
    return not path.lower().endswith(_NOT_DICOM)


def _size(file: SourceFile) -> int:
    return file.stat()[0]


def _packs(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    pack: list[Job] = []
    held = 0
    for job in jobs:
        pack.append(job)
        held += len(job.content) if isinstance(job.content, bytes) else 0
        if len(pack) == _FILES_PER_PACK or held >= _BYTES_PER_PACK:
            yield pack
            pack, held = [], 0
    if pack:
        yield pack
