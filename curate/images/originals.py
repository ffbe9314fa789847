"""A dataset's images at the corpus's own resolution, as 8-bit PNGs without metadata."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from PIL.PngImagePlugin import PngImageFile

from curate.cache_files import is_whole, write_cached
from curate.execution import Threads, available_cores
from curate.files import hash_values
from curate.images.decode import decode
from curate.images.limits import Unreadable
from curate.images.normalise import encode_png, normalise
from curate.images.picture import PIXEL_METHOD
from curate.images.source import TAR_SUFFIXES, SourceFile, locate, tar_members
from curate.progress import progress_bar


@dataclass(frozen=True)
class Originals:
    """Images go by their `source_path`. A tar has no index, so `cache` keeps its images.

    A file that no longer has the SHA-256 that `checksums` gives for its path is out of reach.
    """

    source: Path
    cache: Path
    checksums: Mapping[str, str] = field(default_factory=dict)

    def fetch_from_tars(self, source_paths: Iterable[str]) -> None:
        """Copy out those that lie in tars and are not yet kept, reading each tar no further than needed."""
        wanted: defaultdict[SourceFile, set[str]] = defaultdict(set)
        for source_path in source_paths:
            if (place := self._place_in_tar(source_path)) and not is_whole(self._kept(*place)):
                wanted[place[0]].add(place[1])
        if not wanted:
            return
        with progress_bar("Fetching originals", sum(map(len, wanted.values()))) as advance:

            def fetch(tar: SourceFile) -> None:
                # Whatever a damaged archive still gives is used; the rest are simply out of reach.
                with suppress(Unreadable):
                    for member, content in tar_members(tar, wanted[tar].__contains__):
                        if self._is_unchanged(f"{tar.path}/{member}", content):
                            write_cached(self._kept(tar, member), _as_png(content))
                        advance(1)
                        wanted[tar].remove(member)
                        if not wanted[tar]:
                            return

            list(Threads(available_cores()).map(fetch, wanted))

    def has(self, source_path: str) -> bool:
        return self.read(source_path) is not None

    def read(self, source_path: str) -> bytes | None:
        """None if the image is out of reach."""
        with suppress(Unreadable, FileNotFoundError):
            if place := self._place_in_tar(source_path):
                if (kept := self._kept(*place)).exists():
                    self.fetch_from_tars([source_path])  # Again, if the copy has been damaged since.
                return kept.read_bytes() if is_whole(kept) else None
            if file := locate(self.source, source_path):
                content = file.read()
                return _as_png(content) if self._is_unchanged(source_path, content) else None
        return None

    def _is_unchanged(self, source_path: str, content: bytes) -> bool:
        return self.checksums.get(source_path) in (None, hashlib.sha256(content).hexdigest())

    def _place_in_tar(self, source_path: str) -> tuple[SourceFile, str] | None:
        parts = source_path.split("/")
        for depth in range(1, len(parts)):
            named_as_tar = parts[depth - 1].lower().endswith(TAR_SUFFIXES)
            if named_as_tar and (tar := locate(self.source, "/".join(parts[:depth]))):
                return tar, "/".join(parts[depth:])
        return None

    def _kept(self, tar: SourceFile, member: str) -> Path:
        checksum = self.checksums.get(f"{tar.path}/{member}")
        return self.cache / f"{hash_values(tar.path, *tar.stat(), member, checksum, PIXEL_METHOD)[:32]}.png"


def is_whole_png(png: bytes) -> bool:
    """Checks every chunk against its CRC, which is far quicker than decoding."""
    try:
        PngImageFile(io.BytesIO(png)).verify()
    except (OSError, SyntaxError, ValueError, IndexError):
        return False
    # Pillow stops short of the last chunk's length and CRC, without which browsers may refuse the file.
    return png.endswith(b"\0\0\0\0IEND\xaeB`\x82")


def _as_png(content: bytes) -> bytes:
    return encode_png(normalise(decode(content), size=None))
