"""The NLM's Shenzhen and Montgomery sets: the label ends each file's name, and a text file gives the rest."""

import re
from collections.abc import Iterator

import pandas as pd

from curate.corpora.harmonising import SourceRows, each_its_own_patient
from curate.corpora.listings.paths import IN_MASK_FOLDER
from curate.corpora.locating import CorpusFiles
from curate.images.source import tar_members

# By the recipe's reader, how the name of each of the set's files starts.
PREFIXES = {"shenzhen": "CHNCXR", "montgomery": "MCUCXR"}
_SEX = re.compile(r"(?:fe)?male?|(?<=sex:) *[fm]\b", re.IGNORECASE)
_SAME_PATIENT = re.compile(r"same\s+(?:pt|patient)\b(.*)", re.IGNORECASE | re.DOTALL)
_AGE = re.compile(r"(\d+) *([ymwd]?)", re.IGNORECASE)


def read(files: CorpusFiles) -> SourceRows:
    prefix = PREFIXES[files.recipe.reader]
    name = rf"{prefix}_\d+_(?P<labels>[01])"
    wanted = f"image named like {prefix}_0001_0.png"
    # A lung mask has its film's name.
    rows = files.named_images(rf"(?:^|/)(?P<image_id>{name})\.\w+$", wanted, unless=IN_MASK_FOLDER)
    readings = dict(_readings(files, re.compile(rf"(?:^|/)({name})\.txt$")))
    facts = [_sex_and_age(readings.get(image, "")) for image in rows["image_id"]]
    rows[["sex", "age"]] = pd.DataFrame(facts, index=rows.index, dtype="str")
    if linked := _same_patients(readings, prefix):
        rows = each_its_own_patient(rows, files.notices)
        rows["patient_id"] = rows["image_id"].replace(linked)
    files.record_listing(rows)
    return SourceRows(rows, lambda cell: [cell])


def _same_patients(readings: dict[str, str], prefix: str) -> dict[str, str]:
    """The first image of its patient, for each image that a note such as `same pt as MCUCXR_0113_1` links."""
    images = {name.rpartition("_")[0]: name for name in readings}
    groups: dict[str, set[str]] = {}
    for image, reading in readings.items():
        if note := _SAME_PATIENT.search(reading):
            others = re.findall(rf"({prefix}_\d+)(_[01])?", note[1], re.IGNORECASE)
            named = {image, *(images.get(stem.upper(), stem.upper() + label) for stem, label in others)}
            group = named.union(*(groups.get(each, ()) for each in named))
            groups |= dict.fromkeys(group, group)
    return {image: min(group) for image, group in groups.items()}


def _readings(files: CorpusFiles, wanted: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    assert files.source is not None  # It has given the images.
    found = [(file.path, file.read()) for file in files.source.files if wanted.search(file.path)]
    for tar in files.source.tars:
        found += tar_members(tar, lambda path: bool(wanted.search(path)))
    for path, content in found:
        if match := wanted.search(path):
            # Only the sex and the age are read, and they are ASCII.
            yield match[1], content.decode("ascii", errors="ignore")


def _sex_and_age(reading: str) -> tuple[str, str]:
    """From `male 45yrs`, or from the lines `Patient's Sex: F` and `Patient's Age: 027Y`."""
    lines = reading.strip().splitlines()
    opening = " ".join(lines[: 2 if "sex:" in reading.lower() else 1])
    sex, age = _SEX.search(opening), _AGE.search(opening)
    # The first letter will do, since some readings say `femal`.
    return sex[0].strip()[0] if sex else "", age[1] + age[2] if age else ""
