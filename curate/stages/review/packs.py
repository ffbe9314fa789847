"""Offline packs for readers who have only a browser, and the files of verdicts that come back from them."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import ValidationError

from curate.errors import DataError, UsageError
from curate.execution import Threads, available_cores
from curate.files import PARTIAL_SUFFIX, atomic_path, hash_values
from curate.privacy import gated
from curate.privacy.films import painted
from curate.privacy.pseudonyms import Pseudonyms
from curate.progress import track
from curate.readings.database import ReviewLog, open_log
from curate.readings.opinions import read_review
from curate.readings.records import REVIEW_FORMAT, Case, Imported, Journal, Name, Record, Undo, Verdict
from curate.stages.review.corrections import conflicts_of
from curate.stages.review.journals import first_problem, load_journal, store_journal, with_own_ids
from curate.stages.review.page import Json, describe_cases, render_page
from curate.stages.review.population import Population
from curate.stages.review.spreadsheets import worksheet
from curate.store import migrate
from curate.web.pictures import Picture
from curate.wording import listed


class SavedVerdicts(Record):
    """The file that a pack's Save button writes."""

    kind: Literal["curate-verdicts"]
    format: int
    dataset: str
    pack: str
    reader: Name
    simulated: bool
    journal: Journal


class Packed(Record):
    originals: int
    reports: int
    painted: int
    warnings: list[str]


def require_free(out: Path) -> None:
    # A pack's folder may hold a reader's filled worksheet or saved verdicts by now.
    if out.exists() and (out.is_file() or out.suffix.lower() == ".zip" or not out.name or any(out.iterdir())):
        raise UsageError(f"{out} already exists, and was left alone. Give --out a new name.")


@contextmanager
def _drafting(out: Path) -> Iterator[Path]:
    """Yield a folder that becomes `out` when the block ends, as one archive if `out` ends in .zip."""
    with atomic_path(out) as temporary:
        draft = temporary.with_suffix(f".files{PARTIAL_SUFFIX}")
        try:
            (draft / out.stem / "images").mkdir(parents=True)
            yield draft / out.stem
            if out.suffix.lower() == ".zip":
                Path(shutil.make_archive(str(draft / "archive"), "zip", draft, out.stem)).replace(temporary)
            else:
                if out.exists():
                    out.rmdir()
                (draft / out.stem).rename(temporary)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def write_pack(
    population: Population,
    cases: list[Case],
    out: Path,
    *,
    reader: str | None,
    simulated: bool,
    reports: bool | None,
) -> Packed:
    """The reports of the user's own data go in only if they are asked for."""
    dataset, warnings = gated(population.dataset), []
    found = dataset.films.search([case.image_id for case in cases], full_size=True) if dataset.own else {}
    if withheld := [image_id for image_id, search in found.items() if search.withheld]:
        cases = [case for case in cases if case.image_id not in withheld]
        warnings.append(
            f"The pack lacks {listed(withheld, 5)}, marked BurnedInAnnotation = YES, in which no text was "
            "found. `curate review serve` shows every film on this machine."
        )
    if not cases:
        raise DataError(" ".join(["No image of the sample can be put in a pack.", *warnings]))
    image_ids = [case.image_id for case in cases]
    files = [f"images/{number:04}.png" for number in range(1, len(cases) + 1)]
    if reports is None and dataset.own and population.has_reports:
        warnings.append("The pack lacks the reports, which could name patients. --include-reports adds them.")
    texts = population.texts("report", image_ids) if reports or (reports is None and not dataset.own) else {}
    pictures, originals = population.pictures(image_ids), []

    def passed(image_id: str) -> Picture:
        if not dataset.own:
            return pictures.get(image_id)
        # Only the picture that was searched may leave.
        search = found[image_id]
        picture = pictures.get(image_id) if search.original else None
        picture = picture or Picture(pictures.open_copies().read(image_id) or b"", original=False)
        return Picture(painted(picture.png, search.boxes), picture.original)

    with open_log(population.dataset) as log:
        name = _pack_name(log, simulated)
        so_far = load_journal(log, reader, simulated) if reader else Journal()
        conflicts = conflicts_of(read_review(log), population, cases, reader, simulated) if reader else {}
    pack: Json = {"name": name, "journal": so_far.model_dump(mode="json"), "conflicts": conflicts}
    described, title = list(map(dict, describe_cases(population, cases, texts, leaves=dataset.own))), None
    with _drafting(out) as folder:
        passing = track(Threads(available_cores()).map(passed, image_ids), "Packing", len(cases))
        for case, image_id, file, picture in zip(described, image_ids, files, passing, strict=True):
            (folder / file).write_bytes(picture.png)
            originals.append(picture.original)
            case |= {"image": file, "original": picture.original, "report": texts.get(image_id)}
        if dataset.own:
            with dataset.writing():
                pseudonyms = Pseudonyms(dataset.stored)
                named = pseudonyms.replace(pd.DataFrame({"image_id": image_ids}))["image_id"]
            cases = [case.model_copy(update={"image_id": n}) for case, n in zip(cases, named, strict=True)]
            title = pseudonyms.dataset
        page = render_page(population, described, reader=reader, simulated=simulated, pack=pack, name=title)
        (folder / "index.html").write_text(page, "utf-8")
        (folder / "worksheet.csv").write_bytes(worksheet(population, cases, files, reader, simulated))
    return Packed(
        originals=sum(originals),
        reports=len(texts),
        painted=sum(bool(found[image_id].boxes) for image_id in image_ids) if found else 0,
        warnings=[*warnings, *pictures.warnings(originals)],
    )


def _pack_name(log: ReviewLog, simulated: bool) -> str | None:
    """Named after the first case ever drawn, so a later, larger pack resumes from what the browser kept.

    One with other findings asks other questions, and does not.
    """
    findings = migrate.findings_in_pack_name(log.schema)
    return next((hash_values(case.key, simulated, *findings)[:16] for case in log.all(Case)), None)


def is_saved_from_pack(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_saved_verdicts(path: Path) -> SavedVerdicts:
    try:
        fields = json.loads(path.read_bytes())
        if fields["kind"] == "curate-verdicts":
            migrate.require_known_format(path, fields["format"], REVIEW_FORMAT, "have it saved again")
        return SavedVerdicts.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        cause = f" ({first_problem(error)})" if isinstance(error, ValidationError) else ""
        raise DataError(
            f"{path} is damaged, or was not saved by a review pack{cause}. Ask the reader to open the pack "
            "and press Save verdicts again."
        ) from error


def import_saved_verdicts(
    log: ReviewLog, path: Path, saved: SavedVerdicts, reader: str, simulated: bool
) -> Imported:
    simulated = simulated or saved.simulated
    from_real_pack = not saved.simulated and saved.pack == _pack_name(log, False)
    is_trial = simulated != saved.simulated
    journal = with_own_ids(log, saved.journal, reader, simulated, trial=is_trial, real=from_real_pack)
    held, undone_before = {verdict.id for verdict in log.all(Verdict)}, {undo.id for undo in log.all(Undo)}
    try:
        store_journal(log, journal, reader, simulated, "pack")
    except DataError as error:
        raise DataError(
            f"{path}, saved from a pack of {saved.dataset!r}, cannot be imported. {error}"
        ) from error
    # Counted in cases: the journal has a further entry for each note, confidence and change of mind.
    not_added = held | {undo.verdict_id for undo in journal.undos}
    newly_undone = {undo.verdict_id for undo in journal.undos if undo.id not in undone_before} & held
    return Imported(
        readers=[reader],
        simulated=simulated,
        added=len({sent.case for sent in journal.verdicts if sent.id not in not_added}),
        already_present=len({sent.case for sent in journal.verdicts if sent.id in held}),
        undone=len({sent.case for sent in journal.verdicts if sent.id in newly_undone}),
    )
