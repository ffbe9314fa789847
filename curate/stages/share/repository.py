"""A repository as it stands on the Hub, and what a push must change in it."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from huggingface_hub import HfApi, RepoFile
from pydantic import BaseModel, ValidationError

from curate.errors import UsageError
from curate.stages.share.connection import download
from curate.stages.share.receipt import MANIFEST, Receipt
from curate.stages.share.release import ReleaseFile
from curate.store.manifest import parse_manifest

Visibility = Literal["private", "gated", "public"]
_TO_PUSH = {"private": "leave out --public and --gated", "gated": "give --gated", "public": "give --public"}
_TO_MAKE = {"private": "--private", "gated": "--public --gated manual", "public": "--public --gated false"}


class _AnyManifest(BaseModel):
    """Enough to tell a manifest of any format from someone else's file of the same name."""

    format_version: int
    fingerprint: str
    published: object = None


@dataclass(frozen=True)
class Changes:
    added: list[ReleaseFile]
    removed: list[str]
    # Files that someone other than curate wrote or edited, and that `added` replaces.
    foreign: list[str]


class Repository:
    """One revision of a dataset repository."""

    def __init__(self, hub: HfApi, repo_id: str) -> None:
        info = hub.dataset_info(repo_id, timeout=60)
        self.hub, self.repo_id, self.revision = hub, repo_id, info.sha
        self.visibility: Visibility = "private" if info.private else "gated" if info.gated else "public"
        tree = hub.list_repo_tree(repo_id, repo_type="dataset", revision=info.sha, recursive=True)
        self.files = {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}
        self.corpus: str | None = None
        self.receipt = Receipt()
        if MANIFEST in self.files:
            self._read_receipt()

    def require_visibility(self, wanted: Visibility) -> None:
        """Never open a repository up: that would also publish its other files and its whole history."""
        if self.visibility == wanted or (self.visibility, wanted) == ("public", "gated"):
            return
        raise UsageError(
            f"{self.repo_id} already exists and is {self.visibility}, but this push is {wanted}. Nothing was "
            f"sent. To push to it as it is, {_TO_PUSH[self.visibility]}. To make it {wanted}, with all its "
            "files and history, first run: "
            f"hf repos settings {self.repo_id} --repo-type dataset {_TO_MAKE[wanted]}"
        )

    def changes(self, files: Sequence[ReleaseFile]) -> Changes:
        """Only a file that the last push wrote, and that nobody has edited since, is ever removed."""
        paths = {file.path for file in files}
        held = self._checksums(paths | self.receipt.files.keys())
        ours = {path for path, checksum in self.receipt.files.items() if held.get(path) == checksum}
        if self.corpus:
            ours.add(MANIFEST)
        added = [file for file in files if held.get(file.path) != file.sha256]
        foreign = [file.path for file in added if file.path in held and file.path not in ours]
        return Changes(added, sorted(ours - paths), foreign)

    def _checksums(self, paths: Collection[str]) -> dict[str, str]:
        """The Hub lists the SHA-256 of large files; the small ones are read."""
        return {
            path: entry.lfs.sha256 if entry.lfs else hashlib.sha256(self._read(path)).hexdigest()
            for path, entry in self.files.items()
            if path in paths
        }

    def _read(self, path: str) -> bytes:
        return download(self.hub, self.repo_id, path, self.revision)

    def _read_receipt(self) -> None:
        content = self._read(MANIFEST)
        with suppress(ValidationError):
            published = _AnyManifest.model_validate_json(content).published
            corpus = parse_manifest(content, f"{MANIFEST} of {self.repo_id}").name
            self.corpus, self.receipt = corpus, Receipt.model_validate(published)
