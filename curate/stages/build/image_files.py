"""Match rows to files anywhere in the source, and transcode those that are not in the cache."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from curate.corpora.listings.paths import is_mask
from curate.execution import Executor
from curate.images.source import Source, SourceFile
from curate.progress import progress_bar
from curate.schema import Notice
from curate.stages.build.matching import Wanted, is_image, may_be_dicom, one_picture
from curate.stages.build.tars import Tar
from curate.stages.build.transcode import Job, PixelCache
from curate.store.layout import Layout

_FILES_PER_PACK = 64
_BYTES_PER_PACK = 2**25


class _Place(NamedTuple):
    source_path: str
    key: str
    bytes: int


class ImageFiles:
    def __init__(self, source: Source, layout: Layout, size: int, executor: Executor) -> None:
        self.source = source
        self.pixels = PixelCache(layout.cache("pixels"), size)
        self.notices: list[Notice] = []
        self.absent: set[str] = set()
        """The IDs that only a DICOM file could admit, and that have no file, in a source of such files."""
        self.ambiguous: dict[str, str] = {}
        """The IDs that several different pictures answer to, each with their paths."""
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

    def read(self, wanted: Wanted) -> pd.DataFrame:
        """The cache's entry and the `source_path` of each image that was found, by `image_id`."""
        done = self._done()
        films = (file for file in self.source.files if is_image(file.path) and not is_mask(file.path))
        wanted.beside_masks = bool(self._tars) or any(films)
        candidates = self._loose_files(wanted, done)
        # A public corpus names no two pictures alike, so a tar beside its unpacked files can stay shut.
        for tar in self._tars:
            if wanted.paths or len(candidates) < len(wanted.always) + len(wanted.if_dicom):
                self._add_members(tar, wanted, candidates, done)
        index = self.pixels.index()
        found = self._choose(wanted, candidates, index)
        if damaged := self.source.damaged:
            message = "[archive is|archives are] cut short or damaged, so [its|their] images may be missing; "
            message += "download [it|them] again"
            self.notices.append(Notice("archive_damaged", len(damaged), message, tuple(damaged)))
        self._survey(wanted, {place.source_path: name for name, place in found.items()})
        places = pd.DataFrame(list(found.values()), list(found), _Place._fields, "str").drop(columns="bytes")
        return places.join(index, on="key").sort_index()

    def _survey(self, wanted: Wanted, used: dict[str, str]) -> None:
        """Find the files that no row names, and the rows that no file answers."""
        paths = [file.path for file in self.source.files]
        for tar in self._tars:
            members = tar.listing()[0] if tar.scanned else []
            paths += [f"{tar.file.path}/{member}" for member in members]
            self.source.note_nested(tar.file.path, members)
        rows = {path: used.get(path) or wanted.listed_id(path) for path in paths}
        unlisted = [path for path, row in rows.items() if not row and is_image(path)]
        message = "[image file is|image files are] in no row of the table, and so left out"
        self.notices += Notice.of("image_unlisted", unlisted, message)
        if wanted.if_dicom and (not any(rows.values()) or any(map(may_be_dicom, used))):
            self.absent = set(wanted.if_dicom).difference(rows.values())

    def _loose_files(self, wanted: Wanted, done: Collection[str]) -> dict[str, list[_Place]]:
        matches: defaultdict[str, dict[str, SourceFile]] = defaultdict(dict)
        for file in self.source.files:
            if image_id := wanted.image_id(file.path):
                matches[image_id][file.path] = file
        candidates: dict[str, list[_Place]] = {}
        jobs = []
        for image_id, files in sorted(matches.items()):
            versions: dict[object, _Place] = {}
            for path in wanted.likeliest(image_id, list(files)) if len(files) > 1 else files:
                size, stamp = files[path].stat()
                # In a zip the stamp is a checksum, so a second copy need not be opened.
                version = (size, stamp) if files[path].zip_member else path
                versions.setdefault(version, _Place(path, f"{path}:{size}:{stamp}", size))
            candidates[image_id] = list(versions.values())
            jobs += [Job(key, files[path]) for path, key, _ in versions.values() if key not in done]
        self._transcode(jobs, "Normalising images", len(jobs))
        return candidates

    def _add_members(
        self, tar: Tar, wanted: Wanted, candidates: dict[str, list[_Place]], done: Collection[str]
    ) -> None:
        settled = set() if wanted.paths else set(candidates)

        def needed(member: str) -> bool:
            return (image_id := wanted.image_id(member)) is not None and image_id not in settled

        if not tar.scanned or any(needed(name) and tar.key(name) not in done for name in tar.listing()[0]):
            self._scan(tar, needed, done)
        members, damaged = tar.listing()
        if damaged:
            self.source.damaged.append(tar.file.path)
        for member in filter(needed, members):
            place = _Place(f"{tar.file.path}/{member}", tar.key(member), 0)
            candidates.setdefault(str(wanted.image_id(member)), []).append(place)

    def _choose(
        self, wanted: Wanted, candidates: dict[str, list[_Place]], index: pd.DataFrame
    ) -> dict[str, _Place]:
        found = {}
        for image_id, places in candidates.items():
            by_path = {place.source_path: place for place in places}
            paths = wanted.likeliest(image_id, list(by_path)) if len(places) > 1 else list(by_path)
            path: str | None = paths[0]
            if len(paths) > 1 and len({index.at[by_path[each].key, "source_sha256"] for each in paths}) > 1:
                entries = pd.DataFrame([by_path[each] for each in paths]).join(index, on="key")
                path = one_picture(entries, wanted.paths.get(image_id, ""), self.pixels.read)
            if path is None:
                self.ambiguous[image_id] = " or ".join(paths)
            else:
                found[image_id] = by_path[path]
        return found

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
