"""`curate review`: readers judge a sample of the labels, and their agreed corrections are built in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from curate.api.after_commit import complete_card
from curate.api.arguments import Paths, as_paths
from curate.errors import DataError, UsageError
from curate.evidence.review import ReviewSummary
from curate.files import write_atomically
from curate.readings.database import open_log
from curate.readings.opinions import LABEL, review_of
from curate.readings.records import tidy_name
from curate.schema import ESTIMATED
from curate.stages.cards import write_card
from curate.stages.edit.editing import replace_decisions
from curate.stages.review import corrections, packs
from curate.stages.review.estimates import estimate_labels
from curate.stages.review.next_films import NextFilms
from curate.stages.review.population import Population
from curate.stages.review.sampling import draw_sample
from curate.stages.review.spreadsheets import is_verdict_table, verdict_table
from curate.stages.review.summary import file_summary
from curate.stages.review.table_import import import_table
from curate.store import CuratedDataset
from curate.store.decisions import CORRECTIONS


def review_serve(
    dataset: str | Path,
    *,
    reader: str,
    port: int = 0,
    per_finding: int | None = None,
    per_queue: int | None = None,
    next: int | None = None,
    simulated: bool = False,
    on_ready: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Serve the review page to one reader on loopback, until interrupted.

    `on_ready` is called with the result, whose `url` is the link to open, once the server is listening; by
    default the link is printed. Port 0 takes any free port. `next` adds so many films to the sample: those
    from which the most is expected, given the readings so far, and a tenth at random.
    """
    from curate.stages.review.server import create_app
    from curate.web import server

    reader = _checked_name(reader)
    population = _open_for_reading(dataset)
    with server.listen(port) as listener:
        sample = draw_sample(population, per_finding, per_queue, _next_films(population, next))
        token, pictures = server.new_token(), population.pictures(case.image_id for case in sample.cases)
        app = create_app(population, sample.cases, pictures, reader, simulated, token)
        result = {
            "dataset": str(dataset),
            "url": server.link(listener, token),
            "reader": reader,
            "simulated": simulated,
            "sample": sample.counts(),
            "warnings": [*sample.notices, *pictures.warnings()],
        }
        server.run(app, listener, result, on_ready)
    return result


def review_export(
    dataset: str | Path,
    *,
    out: str | Path | None = None,
    reader: str | None = None,
    per_finding: int | None = None,
    per_queue: int | None = None,
    next: int | None = None,
    reports: bool | None = None,
    simulated: bool = False,
) -> dict[str, Any]:
    """Write an offline pack of the sample: a folder, or one archive if `out` ends in `.zip`.

    The user's own data goes under pseudonyms, with text painted out, and with its reports only if `reports`.
    """
    reader = None if reader is None else _checked_name(reader)
    population = _open_for_reading(dataset)
    pack = Path(out or f"{population.dataset.name}-review").expanduser()
    packs.require_free(pack)
    sample = draw_sample(population, per_finding, per_queue, _next_films(population, next))
    packed = packs.write_pack(
        population, sample.cases, pack, reader=reader, simulated=simulated, reports=reports
    )
    warnings = [*sample.notices, *packed.warnings]
    if not population.dataset.manifest.about.licence.shareable:
        warnings.append(
            "The corpus's licence restricts sharing, and the pack holds its data. Give it only to readers "
            "who have their own access to the corpus."
        )
    return {
        "dataset": str(dataset),
        "pack": str(pack),
        "reader": reader,
        "simulated": simulated,
        "sample": sample.counts(),
        "originals": packed.originals,
        "reports": packed.reports,
        "painted": packed.painted,
        "warnings": warnings,
    }


def review_import(
    dataset: str | Path,
    files: Paths,
    *,
    reader: str | None = None,
    simulated: bool = False,
) -> dict[str, Any]:
    """Add verdicts saved from a pack (`.json`) or listed in tables. All the files go in, or none does.

    `reader` is the reader of rows that name none. It replaces the name in saved files only if they are all
    that is given, and all one person's.
    """
    reader = None if reader is None else _checked_name(reader)
    paths = as_paths(files)
    if absent := [path for path in paths if not path.is_file()]:
        raise UsageError(
            f"{absent[0]} is not a file. Give a pack's saved .json file, or a table of verdicts."
        )
    curated = CuratedDataset(dataset)
    population = Population(curated)
    saved = {path: packs.read_saved_verdicts(path) for path in paths if packs.is_saved_from_pack(path)}
    # A name that was meant for a table, or for one of several people, would merge readers for good.
    renaming = saved.keys() == set(paths) and len({file.reader.casefold() for file in saved.values()}) == 1
    outcome = f"is filed under {reader}." if renaming else f"keeps that name. For {reader}, import it alone."
    others = {
        path: file.reader
        for path, file in saved.items()
        if reader and reader.casefold() != file.reader.casefold()
    }
    imported, warnings = [], [f"{path} was saved by {name}, and {outcome}" for path, name in others.items()]
    with curated.writing():
        with open_log(curated, write=True) as log:
            for path in paths:
                if path in saved:
                    name = reader if reader and renaming else saved[path].reader
                    counts = packs.import_saved_verdicts(log, path, saved[path], name, simulated)
                else:
                    counts = import_table(log, population, path, reader, simulated)
                warnings += counts.warnings
                imported.append({"file": str(path), **counts.model_dump(exclude={"warnings"})})
        _record(curated)
    return {
        "dataset": str(dataset),
        "added": sum(file["added"] for file in imported),
        "files": imported,
        "warnings": warnings,
    }


def review_summary(dataset: str | Path, *, csv: str | Path | None = None) -> dict[str, Any]:
    """Measure agreement, error rates and the queues' hit rates, and put them on the card.

    `csv` names a file to write every standing verdict to. It replaces only a file written this way.
    """
    table = None if csv is None else Path(csv).expanduser()
    if table is not None and table.exists() and not (table.is_file() and is_verdict_table(table)):
        raise UsageError(f"{csv} already exists, and may hold a reader's work. Give --csv a new name.")
    curated = CuratedDataset(dataset)
    population = Population(curated)
    with curated.writing():
        review, summary = review_of(curated), _record(curated)
    if table is not None:
        write_atomically(table, verdict_table(review, population))
    return {
        "dataset": str(dataset),
        **summary.model_dump(exclude={"corrections_sha256"}),
        "csv": None if csv is None else str(csv),
        "titles": _titles(population),
    }


def review_apply(
    dataset: str | Path,
    *,
    min_readers: int | None = None,
    estimate: bool = False,
    all_splits: bool = False,
    revert: bool = False,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Apply the corrections that the readers agree on, in place of any applied before.

    `min_readers` defaults to 2, or to 1 if the review has only one reader. `estimate` also relabels the
    unread films of train, for the findings where cross-validation shows fewer errors than the corpus has.
    Estimates, and corrections to images that were read because of a doubt, reach validation and test only
    with `all_splits`. `revert` withdraws them all.
    """
    if estimate and revert:
        raise UsageError("--revert withdraws estimates and corrections alike, so leave out --estimate.")
    if min_readers is not None and min_readers < 1:
        raise UsageError(f"--min-readers must be at least 1; got {min_readers}.")
    with CuratedDataset(dataset).writing():
        curated = CuratedDataset(dataset)
        population, review, earlier = Population(curated), review_of(curated), CORRECTIONS.read(curated)
        # Corrections may have come from the dataset's owner without their verdicts, and must not be lost.
        estimates = estimate_labels(curated, all_splits=all_splits) if estimate else None
        if not review.readers and not revert and not (estimates and estimates.checks):
            raise DataError(
                f"{dataset} has no verdicts to apply. Collect some with `curate review serve` or "
                "`curate review import`, or withdraw earlier corrections with --revert."
            )
        min_readers = min_readers or max(1, min(2, len(review.readers)))
        decision = corrections.decide(review, population, min_readers, all_splits)
        chosen = decision.corrections.head(0) if revert else decision.corrections
        stored = chosen if revert else corrections.with_former(chosen, earlier, population)
        if estimates:
            # Without verdicts, the earlier corrections are all that is left of someone's readings.
            stored = stored if review.readers else earlier[earlier["sample"] != ESTIMATED]
            unread = ~estimates.corrections["image_id"].isin(stored["image_id"])
            stored = pd.concat([stored, estimates.corrections[unread]])
        rebuilt = not dry_run and replace_decisions(curated, CORRECTIONS, stored)
        if not dry_run:
            file_summary(CuratedDataset(dataset))
            if not complete_card(dataset):  # The labels are as they were, but the summary may be new.
                write_card(CuratedDataset(dataset))
    return {
        "dataset": str(dataset),
        "simulated": review.simulated,
        "dry_run": dry_run,
        "reverted": revert,
        "rebuilt": rebuilt,
        "min_readers": min_readers,
        "applied": corrections.count_corrections(stored, population).model_dump(),
        "cross_validation": estimates
        and {name: each.model_dump() for name, each in estimates.checks.items()},
        "withdrawn": len(earlier) - len(earlier.merge(stored[LABEL].astype("str"), on=LABEL)),
        "corrections": _listed(chosen),
        "held_back": _listed(decision.held_back),
        "too_few_readers": _listed(decision.too_few_readers),
        "conflicts": _listed(decision.conflicts),
        "titles": _titles(population),
    }


def _next_films(population: Population, count: int | None) -> NextFilms | None:
    if count is not None and count < 1:
        raise UsageError(f"--next must be at least 1; got {count}.")
    return None if count is None else NextFilms(population, count)


def _checked_name(reader: str) -> str:
    try:
        return tidy_name(reader)
    except ValueError as error:
        raise UsageError(f"--reader is the reader's name, and {error}; got {reader!r}.") from None


def _open_for_reading(folder: str | Path) -> Population:
    dataset = CuratedDataset(folder)
    dataset.require_images("a review")
    return Population(dataset)


def _record(dataset: CuratedDataset) -> ReviewSummary:
    summary = file_summary(dataset)
    if dataset.evidence(ReviewSummary):
        write_card(dataset)
    return summary


def _titles(population: Population) -> dict[str, str]:
    return {finding.name: finding.title for finding in population.schema.findings}


def _listed(labels: pd.DataFrame) -> list[dict[str, Any]]:
    columns = ["image_id", "finding", "original", "value", "split", "sample", "simulated", "change", "keep"]
    return labels[columns].to_dict("records")
