"""Whether the card's files are still those that were written. README.md also decides what is loaded."""

import hashlib
import re
from collections.abc import Iterable

import yaml

from curate.files import hash_file, write_atomically
from curate.progress import remark
from curate.store.dataset import CuratedDataset
from curate.store.layout import Layout
from curate.store.manifest import Manifest

_SEAL = re.compile(rb"<!-- checksum ([0-9a-f]{16}) -->\n\Z")
_UNWRITTEN = "The card of this dataset has not been written yet. `curate card` writes it."


def sealed_readme(text: str) -> bytes:
    """With a checksum at its end, by which a user's edits are noticed."""
    return text.encode() + f"<!-- checksum {_checksum(text.encode())} -->\n".encode()


def stage_header(layout: Layout, draft: Layout, manifest: Manifest) -> None:
    """Have a commit replace the earlier card with a header that lists the new shards."""
    keep_edits(layout)
    header = yaml.safe_dump(manifest.loading_header())
    draft.readme.write_bytes(sealed_readme(f"---\n{header}---\n\n{_UNWRITTEN}\n"))
    draft.card_page.touch()
    draft.croissant.touch()


def keep_edits(layout: Layout) -> None:
    """Set aside a README.md that is no longer what curate wrote."""
    readme = layout.readme
    if not readme.exists() or not (content := readme.read_bytes()):
        return
    seal = _SEAL.search(content)
    if seal is None or seal[1].decode() != _checksum(content[: seal.start()]):
        copy = readme.with_name(f"README.edited-{_checksum(content)[:8]}.md")
        write_atomically(copy, content)
        remark(f"{readme} had been edited, so it is kept as {copy.name}. Words in notes.md stay on the card.")


def record_card(layout: Layout, paths: Iterable[str]) -> None:
    write_atomically(
        layout.card_record, "".join(f"{hash_file(layout.root / path)} {path}\n" for path in paths)
    )


def lists_the_shards(dataset: CuratedDataset) -> bool:
    """Without its header, `load_dataset` would serve every Parquet file in the folder as data."""
    try:
        header = yaml.safe_load(dataset.layout.readme.read_text("utf-8").split("\n---\n")[0])
        return bool(header["configs"] == dataset.loading_header()["configs"])
    except (FileNotFoundError, ValueError, yaml.YAMLError, TypeError, KeyError):
        return False


def card_is_whole(dataset: CuratedDataset) -> bool:
    layout = dataset.layout
    record = layout.card_record.read_text("utf-8", "replace") if layout.card_record.exists() else ""
    written = [(layout.root / line[65:], line[:64]) for line in record.splitlines()]
    return (
        lists_the_shards(dataset)
        and _UNWRITTEN.encode() not in layout.readme.read_bytes()
        and all(path.is_file() and hash_file(path) == was for path, was in written)
    )


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
