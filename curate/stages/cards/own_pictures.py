"""Pictures of the user's own, which their notes or templates show."""

import posixpath
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from curate.stages.cards.page import PICTURE_TYPES
from curate.stages.cards.sources import Sources
from curate.wording import listed


@dataclass
class OwnPictures:
    sources: Sources
    drawn: Collection[str]
    """The paths of curate's own figures, which notes may show too."""
    files: dict[str, bytes] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """A message for each picture that the card leaves out."""

    def locate(self, address: str) -> str | None:
        """The picture's path in the curated folder, if the card can show it."""
        given = unquote(address)
        path = posixpath.normpath(given.replace("\\", "/"))
        if path in self.drawn:
            return path
        if fault := self._fault(address, path):
            self.refused[given] = f"The card does not show the picture {given[:120]}: {fault}"
            return None
        self.files[path] = (self.sources.dataset.words.root / path).read_bytes()
        return path

    def _fault(self, address: str, path: str) -> str | None:
        dataset = self.sources.dataset
        root = dataset.words.root
        folder = dataset.folder / root.relative_to(dataset.layout.root)
        if self.sources.restricted:
            return "it could be a radiograph, and the corpus's licence forbids sharing one."
        # What a card shows is pushed with it, and a curated folder can come from someone else.
        inside = not path.startswith(("/", "../")) and (root / path).resolve().is_relative_to(root.resolve())
        if urlsplit(address).scheme or not inside:
            return f"it is not a path within {folder}. Save it in figures/ there, and show figures/NAME."
        if posixpath.splitext(path)[1].lower() not in PICTURE_TYPES:
            return f"a card takes only {listed(PICTURE_TYPES)}. Save it as one of those."
        if not (root / path).is_file():
            return f"{folder} has no such file. Correct the path, which starts from that folder."
        return None
