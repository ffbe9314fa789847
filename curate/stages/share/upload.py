"""Putting a release on the Hub in one commit, so that readers see all of it or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, get_token
from huggingface_hub.errors import RepositoryNotFoundError

from curate.errors import CurateError, UsageError
from curate.stages.share.connection import open_hub, persist
from curate.stages.share.release import Release, ReleaseFile
from curate.stages.share.repository import Changes, Repository, Visibility
from curate.version import __version__


@dataclass
class Outcome:
    url: str
    revision: str | None = None
    created: bool = False
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def require_token() -> None:
    if not get_token():
        raise UsageError(
            "You are not logged in to the Hub. Run `hf auth login` or set HF_TOKEN, with a write token. "
            "--dry-run needs none."
        )


@dataclass
class Upload:
    """Each attempt reads the repository again, so it is safe to repeat even if only the answer was lost."""

    release: Release
    files: Sequence[ReleaseFile]
    repo_id: str
    visibility: Visibility
    overwrite: bool

    def __post_init__(self) -> None:
        self.hub = open_hub()
        self.outcome = Outcome(f"{self.hub.endpoint}/datasets/{self.repo_id}")

    def run(self) -> Outcome:
        persist(self._attempt, self.repo_id)
        if self.outcome.added:
            persist(self._confirm, self.repo_id)
        return self.outcome

    def _attempt(self) -> None:
        repository = self._find_or_create()
        repository.require_visibility(self.visibility)
        changes = repository.changes(self.files)
        if not self.overwrite:
            self._refuse_to_overwrite(repository, changes)
        if self.visibility == "gated" and repository.visibility == "public":
            self.hub.update_repo_settings(self.repo_id, repo_type="dataset", gated="manual")
        self.outcome.revision = repository.revision
        if not changes.added and not changes.removed:
            return
        self.outcome.added, self.outcome.removed = [file.path for file in changes.added], changes.removed
        self.outcome.warnings = self._history_warnings(repository)
        operations: list[CommitOperation] = [CommitOperationAdd(f.path, f.source) for f in changes.added]
        operations += map(CommitOperationDelete, changes.removed)
        manifest = self.release.manifest
        contents = "dataset" if self.release.with_data else "card and manifest"
        self.outcome.revision = self.hub.create_commit(
            self.repo_id,
            operations,
            repo_type="dataset",
            commit_message=f"Publish the {manifest.name} {contents}",
            commit_description=f"Fingerprint {manifest.fingerprint}, pushed by curate {__version__}.",
            parent_commit=repository.revision,
        ).oid

    def _find_or_create(self) -> Repository:
        try:
            return Repository(self.hub, self.repo_id)
        except RepositoryNotFoundError:
            private = self.visibility == "private"
            self.hub.create_repo(self.repo_id, repo_type="dataset", private=private, exist_ok=True)
            self.outcome.created = True
            # Its visibility is read back, since the Hub ignores `private` if someone created it first.
            return Repository(self.hub, self.repo_id)

    def _refuse_to_overwrite(self, repository: Repository, changes: Changes) -> None:
        if repository.corpus not in (None, self.release.manifest.name, self.release.stored.manifest.name):
            raise UsageError(
                f"{self.repo_id} holds a {repository.corpus} dataset, and this one is "
                f"{self.release.manifest.name}. Nothing was sent. Push to another repository, or add "
                "--overwrite to replace it."
            )
        if changes.foreign:
            raise UsageError(
                f"This push would replace {', '.join(changes.foreign)} in {self.repo_id}, which someone "
                "wrote or edited outside curate. Nothing was sent. Copy any words worth keeping into "
                f"{self.release.words.notes}, then add --overwrite; the repository's history keeps "
                "the old version."
            )

    def _history_warnings(self, repository: Repository) -> list[str]:
        if self.release.own and repository.corpus and not repository.receipt.own:
            withdrawn = "a push without pseudonyms or painted films"
        elif repository.receipt.data and not self.release.with_data:
            withdrawn = "the splits"
        elif repository.receipt.reports and not self.release.with_reports:
            withdrawn = "report text"
        elif columns := [name for name in repository.receipt.kept if name not in self.release.columns]:
            withdrawn = f"the column {' and '.join(columns)}"
        else:
            return []
        return [
            f"Earlier revisions of {self.repo_id} still hold {withdrawn}, and whoever can read the "
            "repository can read them. To withdraw them, delete the repository and push again."
        ]

    def _confirm(self) -> None:
        """The client leaves out, without an error, files that the repository's .gitignore matches."""
        held = self.hub.list_repo_files(self.repo_id, repo_type="dataset", revision=self.outcome.revision)
        if missing := sorted(set(self.outcome.added) - set(held)):
            raise CurateError(
                f"{self.repo_id} is incomplete: the Hub left out {len(missing)} of the files, such as "
                f"{missing[0]}. Remove the rule that matches them from the repository's .gitignore, and push "
                "again."
            )
