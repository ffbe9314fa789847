"""Committing a dataset, so that a kill or a power cut at any moment leaves one whole.

New shards have new names and lie beside the old ones. The ledger, the manifest, the decisions, the build's
evidence and the card's header are written to a draft folder, and renaming that folder is the commit: whoever
opens the dataset next moves its files into place. Old shards go last, once the header no longer lists them.
"""

import json
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from curate.errors import CurateError, DataError, UsageError
from curate.files import PARTIAL_SUFFIX, atomic_path, remove, remove_abandoned, sync, write_atomically
from curate.store.checksums import seal
from curate.store.layout import Layout
from curate.store.manifest import parse_manifest


@contextmanager
def writing(layout: Layout) -> Iterator[None]:
    """Hold the folder's lock, which may be nested. The system frees it when the process dies."""
    layout.private.mkdir(parents=True, exist_ok=True)
    lock = FileLock(layout.lock.resolve(), is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise DataError(
            f"Another curate command is writing {layout.root}. Wait for it to end, then run this one again."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claim(layout: Layout) -> Iterator[None]:
    """Lock a folder for a build. If a first build is refused before any costly work, remove its traces."""
    root = layout.root
    require_loadable_path(root)
    if layout.manifest.is_file():
        parse_manifest(layout.manifest.read_bytes(), str(layout.manifest))
    elif root.exists() and not _is_ours(layout) and (root.is_file() or any(root.iterdir())):
        raise DataError(
            f"{root} already holds files that curate did not write, so it was left alone. "
            "Give --out a new or empty folder."
        )
    existed, was_ours = root.exists(), _is_ours(layout)
    emptied = False
    try:
        with writing(layout):
            finish_publishing(layout)
            try:
                yield
            except CurateError:
                if not was_ours and not layout.manifest.exists():
                    emptied = _empty_unless_costly(layout, existed)
                raise
    finally:
        if emptied:
            # Only now, since Windows cannot delete a held lock. Another build may have come meanwhile.
            with suppress(OSError):
                layout.lock.unlink(missing_ok=True)
                layout.private.rmdir()
                if not existed:
                    root.rmdir()


def require_loadable_path(folder: Path) -> None:
    if found := re.search(r"[\[*?]|::", str(folder.resolve())):
        raise UsageError(
            f"The path {folder.resolve()} has {found[0]} in it, which `load_dataset` takes for a pattern, so "
            "the dataset would not load. Give --out a path without [, *, ? or ::."
        )


def _empty_unless_costly(layout: Layout, existed: bool) -> bool:
    """Remove all that a first build wrote but its lock, unless it has transcoded images."""
    shutil.rmtree(layout.data, ignore_errors=True)
    if any(pack.stat().st_size for pack in layout.cache("pixels").rglob("*.png-pack")):
        return False
    for path in {*layout.private.iterdir(), *(() if existed else layout.root.iterdir())}:
        if path not in (layout.private, layout.lock):
            remove(path)
    return True


def _is_ours(layout: Layout) -> bool:
    """A copy may lack `.curate/`, and a damaged manifest may have been deleted."""
    was_built = layout.ledger.is_file() and (layout.evidence / "build").is_dir()
    return layout.private.is_dir() or layout.manifest.is_file() or was_built


@contextmanager
def publishing(layout: Layout) -> Iterator[Layout]:
    """Yield a draft folder whose files replace the dataset's own, all or none. An empty one deletes."""
    with atomic_path(layout.staged) as draft:
        draft.mkdir()
        yield Layout(draft)
    finish_publishing(layout)


def finish_publishing(layout: Layout) -> None:
    if not layout.staged.exists():
        return
    with writing(layout):
        for path in sorted(layout.staged.rglob("*")):
            if path.is_file():
                target = layout.root / path.relative_to(layout.staged)
                target.parent.mkdir(parents=True, exist_ok=True)
                if path.stat().st_size:
                    path.replace(target)
                else:
                    target.unlink(missing_ok=True)
                sync(target.parent)
        _remove_stale_files(layout)
        remove(layout.staged)


def write_local(layout: Layout, facts: Mapping[str, object]) -> None:
    write_atomically(layout.local, seal(json.dumps(facts).encode()))


def _remove_stale_files(layout: Layout) -> None:
    """Delete earlier shards and killed writers' leftovers. Files of other names are the user's."""
    manifest = parse_manifest(layout.manifest.read_bytes(), str(layout.manifest))
    current = {layout.root / shard.path for shard in manifest.stored_shards}
    ours = "*-[0-9][0-9][0-9][0-9][0-9]-" + "[0-9a-f]" * 16
    found = {*layout.data.glob(f"{ours}.parquet"), *layout.pruned_pictures.glob(f"{ours}.pictures")}
    for path in (found - current).union(layout.data.glob(f".*{PARTIAL_SUFFIX}")):
        path.unlink()
    with suppress(OSError):
        layout.pruned_pictures.rmdir()
    remove_abandoned(layout.root.rglob(f".*{PARTIAL_SUFFIX}"))
