"""The order of a build."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from curate.cohort.filters import filter_notices
from curate.cohort.rules import Cohort
from curate.cohort.splits import assign_splits, lacks_validation
from curate.corpora import Corpus, read_corpus
from curate.corpora.findings import Choice
from curate.corpora.locating import Joins, Labeller
from curate.evidence.build import TREATMENTS, Balancing, BuildSummary, Check
from curate.execution import Executor
from curate.files import hash_values
from curate.images.source import FileNotInSource, Source
from curate.privacy import local_ids
from curate.schema import Notice, Status
from curate.stages.build import imaging
from curate.stages.build.balance import balance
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

    def __post_init__(self) -> None:
        self.recipe = self.choice.recipe
        self.local_paths = {
            "source": None if self.source is None else str(self.source.absolute()),
            "joined": [str(path.absolute()) for path in self.joined],
        }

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
        settings, image_files = self.settings, None
        if self.source is not None:
            image_files = ImageFiles(Source(self.source), self.writer.layout, settings.size, self.executor)
        earlier = earlier_images(self.writer.earlier, self.recipe)
        corpus, fresh_ids = with_earlier_ids(self._read(image_files), self.recipe, earlier)
        origin, cohort = ", ".join(corpus.tables), Cohort(corpus.schema, settings)
        table = corpus.table.assign(split=assign_splits(corpus.table, settings))
        # A bad table or filter stops the build before hours of decoding. A table that passed before can wait,
        # which spares an unchanged rebuild the seconds that Great Expectations takes to load.
        judged = cohort.judge(table, hopeful=not settings.labels_only)
        cohort.require_rows(judged, origin, corpus.notices)
        checks = None if self._tables_unchanged(corpus) else _check_table(corpus)

        images, notices = None, list(corpus.notices)
        if image_files is None or settings.labels_only:
            table = judged
        else:
            if checks:
                checks()
            wanted = imaging.wanted_images(table, cohort, corpus.paths, fresh_ids)
            images = CachedImages(image_files.pixels, image_files.read(wanted))
            table = imaging.account_for_images(table, images.entries, image_files, cohort, self.recipe)
            table = mark_copies(table, settings.split == "official", earlier["image_id"][earlier["held"]])
            imaging.require_images(table, self.recipe, image_files.source)
            notices += image_files.notices
            notices += imaging.image_notices(table, images.entries, corpus, self.recipe, image_files.source)
        cohort.require_rows(table, origin, corpus.notices)
        notices += cohort.lost_findings(table, self.recipe.findings, corpus.notices)
        notices += filter_notices(table, settings.conditions, corpus.schema)
        table = cohort.one_per_patient(table)

        inputs = self._hash_inputs(corpus, table, notices)
        if self.writer.is_up_to_date(inputs):
            return False
        checks = checks or _check_table(corpus)
        # Findings that were read only for a filter go, but the column of devices is always carried.
        unchosen = self.recipe.findings.keys() - {*corpus.schema.names, vocabulary().roles.devices}
        ledger = as_ledger(table.drop(columns=["excluded", *unchosen]), cohort)
        measured = BuildSummary(
            notices=notices,
            validation=checks(),
            balance=_balance(ledger, images, cohort),
            validation_from_train=lacks_validation(corpus.table, settings),
        )
        described = {
            "name": self.recipe.name,
            "recipe": self.recipe.as_stored(),
            "synthetic": corpus.synthetic,
            "bundled_tables": self.source is None,
            "tables": corpus.tables,
        }
        folder = self.recipe.folder and str(self.recipe.folder)
        local = {**self.local_paths, "recipe_folder": folder, "inputs": inputs}
        tables = {TREATMENTS: corpus.treatments} if len(corpus.treatments) else {}
        self.writer.write(Contents(ledger, cohort, images, described, measured, local, tables))
        return True

    def _read(self, image_files: ImageFiles | None) -> Corpus:
        layout, settings = self.writer.layout, self.settings
        read = partial(
            read_corpus,
            self.choice,
            image_files.source if image_files else None,
            official=settings.split == "official",
            joins=Joins(self.joined, settings.join_columns, local_ids=partial(local_ids, layout.root)),
            cache=None if settings.labels_only else layout.cache("archives"),
            labeller=self.labeller,
        )
        try:
            return read()
        except FileNotInSource:
            if image_files is None or not image_files.source.tars:
                raise
        image_files.uncover_tables(with_images=not settings.labels_only)
        return read()

    def _tables_unchanged(self, corpus: Corpus) -> bool:
        earlier = self.writer.earlier and self.writer.earlier.manifest
        return bool(earlier and earlier.tables == corpus.tables and earlier.recipe == self.recipe.as_stored())

    def _hash_inputs(self, corpus: Corpus, table: pd.DataFrame, notices: list[Notice]) -> str:
        asked = self.recipe.as_stored(), self.settings.model_dump(mode="json"), self.local_paths
        # Reports are most of a table's bytes, and `corpus.tables` has the checksum of whatever gave them.
        rows = hash_rows(table.drop(columns="report", errors="ignore"))
        read = corpus.schema.model_dump(), corpus.tables, corpus.synthetic, rows
        return hash_values(__version__, *asked, *read, len(corpus.treatments), list(map(asdict, notices)))


def _balance(ledger: pd.DataFrame, images: CachedImages | None, cohort: Cohort) -> Balancing:
    """Mark in `ledger` the rows that balancing sets aside."""
    thinnable = (ledger["split"] == "train") | cohort.settings.balance_before_split
    rows = ledger[(ledger["status"] == Status.KEPT) & thinnable]
    balanced = balance(rows, images.thumbnails(rows["image_id"]) if images else None, cohort)
    ledger.loc[rows.index[balanced.removed], "status"] = Status.BALANCED_OUT.value
    return balanced.summary


def _check_table(corpus: Corpus) -> Pending:
    pending = check_harmonised(corpus.table, corpus.schema)

    def passed() -> list[Check]:
        remedy = "Correct those rows, or the recipe that reads them, and build again."
        require_passed(checks := pending(), ", ".join(corpus.tables), remedy)
        return checks

    return passed
