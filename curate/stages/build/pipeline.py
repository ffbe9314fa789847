"""The order of a build."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from curate.cohort.filters import filter_notices
from curate.cohort.rules import Cohort
from curate.cohort.splits import assign_splits, lacks_validation
from curate.corpora import Corpus, Recipe, read_corpus
from curate.corpora.findings import Choice
from curate.corpora.locating import Labeller
from curate.evidence.build import TREATMENTS, BuildSummary, Check
from curate.execution import Executor
from curate.files import hash_values
from curate.images.source import FileNotInSource, Source
from curate.privacy import local_ids
from curate.schema import Notice, Status
from curate.stages.build import imaging
from curate.stages.build.balance import Balance, balance, not_balanced
from curate.stages.build.copies import mark_copies
from curate.stages.build.earlier_ids import earlier_images, with_earlier_ids
from curate.stages.build.image_files import ImageFiles
from curate.stages.build.transcode import CacheDamaged, CachedImages, PixelCache
from curate.store import BuildSettings
from curate.store.decisions import DECISIONS
from curate.version import __version__
from curate.vocabulary import vocabulary
from curate.writer.expectations import Pending, check_harmonised, require_passed
from curate.writer.fingerprint import hash_rows
from curate.writer.publication import Contents, Writer, as_ledger


@dataclass
class Build:
    """One build into a folder whose lock the caller holds."""

    choice: Choice
    source: Path | None
    joined: list[Path]
    settings: BuildSettings
    executor: Executor
    writer: Writer
    labeller: Labeller | None = None

    @property
    def recipe(self) -> Recipe:
        return self.choice.recipe

    def run(self) -> bool:
        """Write the dataset, unless it is up to date. Return whether it was written."""
        for kind in DECISIONS:
            self.writer.stored(kind)  # Before hours of decoding, in case a file of them was lost.
        try:
            return self._run()
        except CacheDamaged:
            PixelCache(self.writer.layout.cache("pixels"), self.settings.size).discard_damaged()
            return self._run()

    def _run(self) -> bool:
        image_files = None
        if self.source is not None:
            image_files = ImageFiles(
                Source(self.source), self.writer.layout, self.settings.size, self.executor
            )
        earlier = earlier_images(self.writer.earlier, self.recipe)
        corpus, fresh_ids = with_earlier_ids(self._read(image_files), self.recipe, earlier)
        origin, cohort = ", ".join(corpus.tables), Cohort(corpus.schema, self.settings)
        table = corpus.table.assign(split=assign_splits(corpus.table, self.settings))
        # A bad table or filter stops the build before hours of decoding. A table that passed before can wait,
        # which spares an unchanged rebuild the seconds that Great Expectations takes to load.
        cohort.require_rows(
            cohort.judge(table, hopeful=not self.settings.labels_only), origin, corpus.notices
        )
        checks = None if self._tables_unchanged(corpus) else _check_table(corpus)
        if checks and not self.settings.labels_only:
            checks()

        images, notices = None, []
        if image_files is not None and not self.settings.labels_only:
            wanted = imaging.wanted_images(table, cohort, corpus.paths, fresh_ids)
            images = CachedImages(image_files.pixels, image_files.read(wanted))
            table = imaging.account_for_images(table, images.entries, image_files, cohort, self.recipe)
            table = mark_copies(
                table, self.settings.split == "official", earlier["image_id"][earlier["held"]]
            )
            imaging.require_images(table, self.recipe, image_files.source)
            notices += image_files.notices
            notices += imaging.image_notices(table, images.entries, corpus, self.recipe, image_files.source)
        else:
            table = cohort.judge(table)
        cohort.require_rows(table, origin, corpus.notices)
        notices = corpus.notices + notices + cohort.lost_findings(table, self.recipe.findings, corpus.notices)
        notices += filter_notices(table, self.settings.conditions, corpus.schema)
        table = cohort.one_per_patient(table)

        inputs = self._hash_inputs(corpus, table, notices)
        if self.writer.is_up_to_date(inputs):
            return False
        checks = checks or _check_table(corpus)
        self._publish(corpus, self._as_ledger(table, cohort), images, notices, checks(), inputs)
        return True

    def _read(self, image_files: ImageFiles | None) -> Corpus:
        read = partial(
            read_corpus,
            self.choice,
            image_files.source if image_files else None,
            official=self.settings.split == "official",
            join=self.joined,
            join_columns=self.settings.join_columns,
            cache=None if self.settings.labels_only else self.writer.layout.cache("archives"),
            labeller=self.labeller,
            local_ids=partial(local_ids, self.writer.layout.root),
        )
        try:
            return read()
        except FileNotInSource:
            if image_files is None or not image_files.source.tars:
                raise
        image_files.uncover_tables(with_images=not self.settings.labels_only)
        return read()

    def _tables_unchanged(self, corpus: Corpus) -> bool:
        if self.writer.earlier is None:
            return False
        manifest = self.writer.earlier.manifest
        return manifest.tables == corpus.tables and manifest.recipe == self.recipe.as_stored()

    def _hash_inputs(self, corpus: Corpus, table: pd.DataFrame, notices: list[Notice]) -> str:
        return hash_values(
            *(__version__, self.recipe.as_stored(), self.settings.model_dump(mode="json")),
            *(
                self._local_paths(),
                corpus.schema.model_dump(),
                corpus.tables,
                corpus.synthetic,
                hash_rows(table),
                len(corpus.treatments),
            ),
            [asdict(notice) for notice in notices],
        )

    def _local_paths(self) -> dict[str, object]:
        return {
            "source": None if self.source is None else str(self.source.absolute()),
            "joined": [str(path.absolute()) for path in self.joined],
        }

    def _as_ledger(self, table: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
        # Findings that were read only for a filter go, but the column of devices is always carried.
        unchosen = self.recipe.findings.keys() - {*cohort.schema.names, vocabulary().roles.devices}
        return as_ledger(table.drop(columns=["excluded", *unchosen]), cohort)

    def _balance(self, rows: pd.DataFrame, images: CachedImages | None, cohort: Cohort) -> Balance:
        if images is None:
            return not_balanced(len(rows), self.settings, "Balancing needs pixels, and this build has none.")
        if self.settings.balance == "none":
            return not_balanced(len(rows), self.settings, "Balancing was turned off with --balance none.")
        if rows.empty:
            return not_balanced(0, self.settings, "The train split is empty.")
        thumbnails = b"".join(images.entries.loc[rows["image_id"], "thumbnail"])
        return balance(rows, np.frombuffer(thumbnails, np.uint8).reshape(len(rows), -1), cohort)

    def _publish(
        self,
        corpus: Corpus,
        ledger: pd.DataFrame,
        images: CachedImages | None,
        notices: list[Notice],
        checks: list[Check],
        inputs: str,
    ) -> None:
        settings, schema = self.settings, corpus.schema
        cohort = Cohort(schema, settings)
        thinnable = (ledger["split"] == "train") | settings.balance_before_split
        candidates = ledger[(ledger["status"] == Status.KEPT) & thinnable]
        balanced = self._balance(candidates, images, cohort)
        ledger.loc[candidates.index[balanced.removed], "status"] = Status.BALANCED_OUT.value

        described = {
            "name": self.recipe.name,
            "recipe": self.recipe.as_stored(),
            "synthetic": corpus.synthetic,
            "bundled_tables": self.source is None,
            "tables": corpus.tables,
        }
        measured = BuildSummary(
            notices=notices,
            validation=checks,
            balance=balanced.summary,
            validation_from_train=lacks_validation(corpus.table, settings),
        )
        local = self._local_paths() | {
            "recipe_folder": self.recipe.folder and str(self.recipe.folder),
            "inputs": inputs,
        }
        tables = {TREATMENTS: corpus.treatments} if len(corpus.treatments) else {}
        self.writer.write(Contents(ledger, cohort, images, described, measured, local, tables))


def _check_table(corpus: Corpus) -> Pending:
    pending = check_harmonised(corpus.table, corpus.schema)

    def passed() -> list[Check]:
        remedy = "Correct those rows, or the recipe that reads them, and build again."
        require_passed(checks := pending(), ", ".join(corpus.tables), remedy)
        return checks

    return passed
