"""What left, what was changed and what was held back, in words for an ethics board."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from curate.files import write_atomically
from curate.privacy import private_folder
from curate.privacy.columns import OLDEST_SHOWN, REPORT
from curate.stages.share.release import FOR_EXPORT, Release
from curate.version import __version__
from curate.wording import counted, listed

NO_CERTAINTY = (
    "No tool can certify anonymity. A search can miss text, a kept column or a rare finding can single a "
    "person out, and a radiograph can be matched to another of the same chest. Look over what leaves, and "
    "follow your institution's rules."
)
_METHOD = (
    "The references are the basic profile of DICOM PS3.15 Annex E with clean pixel data, and HIPAA's Safe "
    "Harbor list. No DICOM file or header leaves: pictures are 8-bit PNG files without metadata."
)
Account = dict[str, list[str]]
HEADINGS = {"left": "What left", "changed": "What was changed", "held_back": "What was held back"}


def give_account(release: Release) -> Account:
    return {
        "left": list(_left(release)),
        "changed": list(_changed(release)) or ["Nothing."],
        "held_back": list(_held_back(release)),
    }


def save_account(release: Release, account: Account, destination: str) -> Path:
    """Each different export has its own account, so that an earlier one can still be shown."""
    now, fingerprint = datetime.now(UTC), release.manifest.fingerprint
    lines = [
        f"# Account of an export of {release.stored.name}",
        f"Made on {now:%Y-%m-%d at %H:%M} UTC by curate {__version__}, for {destination}. The export's "
        f"fingerprint is {fingerprint}.",
        *(f"## {HEADINGS[part]}\n\n" + "\n".join(f"- {line}" for line in account[part]) for part in HEADINGS),
        "## Limits",
        *[_METHOD] * (release.own and release.with_data),
        NO_CERTAINTY,
    ]
    path = private_folder(release.layout.root) / f"account-{now:%Y%m%d-%H%M%S}.md"
    write_atomically(path, "\n\n".join(lines) + "\n")
    return path


def _left(release: Release) -> Iterator[str]:
    if release.with_data:
        rows = release.rows(columns=["patient_id"])
        what = "row[|s] without pictures" if release.settings.labels_only else "image[|s]"
        yield f"{counted(len(rows), what)} of {counted(rows['patient_id'].nunique(), 'patient')}, by split."
        yield f"The columns {listed(release.columns, 60)}."
    if release.kept:
        yield f"On your word and unchecked: {listed(release.kept)}."
    if release.with_reports:
        yield "Report text, as it is: curate does not de-identify it."
    yield "The card, the Croissant record and the manifest."
    if _has_words(release.words.root):
        yield f"Your notes and templates in {release.words.root}, with their pictures, unchecked."


def _changed(release: Release) -> Iterator[str]:
    if not (release.own and release.with_data):
        return
    yield "The IDs of images, patients and studies became keyed pseudonyms, and the rows follow their order."
    if old := int((release.stored_rows["age"] >= OLDEST_SHOWN).sum()):
        yield f"The ages on {counted(old, 'row')} were over {OLDEST_SHOWN - 1}, and read {OLDEST_SHOWN}."
    if searches := release.searches:
        yield (
            f"Text was painted out of {len(release.painted_films):,} of the {counted(len(searches), 'film')} "
            "that were searched. Side and position markers stay."
        )
    if reduced := sum(not search.original for search in searches.values()):
        yield (
            f"For {counted(reduced, 'film')}, the source's file was out of reach or had changed, so only the "
            "dataset's copy was searched, in which small text is more easily missed."
        )


def _held_back(release: Release) -> Iterator[str]:
    if not release.with_data:
        yield f"Every row and image, since the licence ({release.licence.name}) does not allow sharing."
    elif columns := [name for name in release.withheld_columns if name != REPORT]:
        yield f"The columns {listed(columns, 60)}."
    if REPORT in release.withheld_columns:
        yield "Report text."
    if films := len(release.withheld_films):
        yield f"{counted(films, 'film')} marked BurnedInAnnotation = YES, in which no text was found."
    if conditions := len(release.withheld_conditions):
        yield f"{counted(conditions, 'condition')} of --where."
    if release.words.root != release.layout.root and _has_words(release.layout.root):
        yield f"Your notes.md and templates. Those that you put in {FOR_EXPORT}/ leave in their place."
    if release.own:
        yield "The recipe and its text, the names of files and folders, and the scores of your models."
        yield "The secret and the table of pseudonyms."
    yield "The ledger, the readers' verdicts, and every other file of the dataset's folder."


def _has_words(folder: Path) -> bool:
    return (folder / "notes.md").exists() or (folder / "templates").is_dir()
