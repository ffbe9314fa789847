"""The folder of an export, which appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from curate.errors import UsageError
from curate.files import hash_file, move_durably, partial_path, remove
from curate.stages.share.receipt import MANIFEST, Pushed


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `out`, which is new, empty, or an export that nobody changed."""
    _require_replaceable(out)
    out = out.resolve()
    draft, earlier = partial_path(out), partial_path(out)
    try:
        draft.mkdir()
        yield draft
        _require_replaceable(out)  # Again, since a search can take hours.
        if out.exists():
            out.rename(earlier)
        move_durably(draft, out)
    finally:
        remove(draft)
        remove(earlier)


def _require_replaceable(out: Path) -> None:
    if out.resolve() == Path.cwd().resolve() or (out.exists() and not out.is_dir()):
        raise UsageError(f"--out {out} is a file or the working folder. Give it the name of a new folder.")
    try:
        written = Pushed.model_validate_json((out / MANIFEST).read_bytes()).published.files
    except (OSError, ValueError):
        written = {}
    for file in (file for file in out.rglob("*") if not file.is_dir()):
        path = file.relative_to(out).as_posix()
        if not (written and path == MANIFEST) and (path not in written or hash_file(file) != written[path]):
            raise UsageError(
                f"{out} holds {path}, which is not as an export left it, so the folder was left alone. Give "
                "--out a new folder."
            )
