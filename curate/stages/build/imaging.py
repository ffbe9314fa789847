"""What the image files change in the table: tags, and rows that are missing, unreadable or repeated."""

from collections.abc import Mapping

import pandas as pd

from curate.cohort.filters import FROM_FILES
from curate.cohort.rules import Cohort
from curate.corpora import Corpus, Recipe, missing_archives
from curate.errors import DataError
from curate.images.source import Source
from curate.schema import MADE_FACTS, Notice, Status
from curate.stages.build.copies import CONTRADICTED, pool_labels
from curate.stages.build.image_files import ImageFiles
from curate.stages.build.matching import Wanted

_AMBIGUOUS = "different pictures have its name: "
_RENAME = "Remove the files that are not meant, or give the table paths that tell them apart"
# Grey levels, of 255.
_LEAST_CONTRAST = 16


def wanted_images(
    table: pd.DataFrame, cohort: Cohort, paths: Mapping[str, str], names: Mapping[str, str]
) -> Wanted:
    """The cohort's images, and those that only their own files can admit to it."""
    possible = cohort.judge(table, hopeful=True)["status"] == Status.KEPT
    # Any file gives its size, but only a DICOM file gives a view, an age or a sex.
    by_size = any(each.column.startswith("original_") for each in cohort.settings.conditions)
    kept = possible if by_size else cohort.judge(table)["status"] == Status.KEPT
    ids = table["image_id"]
    return Wanted(set(ids[kept].tolist()), set(ids[possible & ~kept].tolist()), ids.tolist(), paths, names)


def account_for_images(
    table: pd.DataFrame, images: pd.DataFrame, image_files: ImageFiles, cohort: Cohort, recipe: Recipe
) -> pd.DataFrame:
    """Return `table`, which is sorted by `image_id`, judged with what its files tell."""
    files = images.reindex(table["image_id"]).set_axis(table.index)
    files["age"] = files["age"].mask(files["age"] < recipe.youngest_age)
    told = {name: table[name].fillna(files[name]) if name in table else files[name] for name in FROM_FILES}
    told |= {name: files[name] for name in ("source_path", "source_sha256", "pixel_sha256")}
    # A table may give the size of another file than the one that was downloaded.
    told |= {name: files[name if name in files else name.replace("made", "original")] for name in MADE_FACTS}
    if files["burned_in"].any():
        told["burned_in"] = files["burned_in"].fillna(False).astype(bool)
    table = table.assign(**told, detail=table.get("detail", pd.Series(index=table.index, dtype="str")))
    table = cohort.judge(pool_labels(table, recipe))
    table["detail"] = table["detail"].fillna(files["fault"])
    status = table["status"].copy()
    status[(status == Status.KEPT) & files["key"].isna()] = Status.IMAGE_MISSING.value
    untold = table["image_id"][table["image_id"].isin(image_files.absent | image_files.ambiguous.keys())]
    status[untold.index] = Status.IMAGE_MISSING.value
    table.loc[untold.index, "detail"] = _AMBIGUOUS + untold.map(image_files.ambiguous).astype("str")
    # A DICOM file that cannot be read has no view either, and the first fact is the cause of the second.
    no_view = (status == Status.OTHER_VIEW) & table["view"].isna()
    status[((status == Status.KEPT) | no_view) & files["fault"].notna()] = Status.IMAGE_UNREADABLE.value
    return table.assign(status=status)


def require_images(table: pd.DataFrame, recipe: Recipe, source: Source) -> None:
    if (table["status"] == Status.KEPT).any():
        return
    unreadable = table[table["status"] == Status.IMAGE_UNREADABLE]
    missing = table[table["status"] == Status.IMAGE_MISSING]
    if len(unreadable):
        example = unreadable.iloc[0]
        raise DataError(
            f"None of the {len(unreadable):,} images found under {source.root} can be read. For example, "
            f"{example['source_path']}: {example['detail']}. Download them again."
        )
    if len(ambiguous := missing.dropna(subset="detail")):
        first = ambiguous.iloc[0]
        raise DataError(
            f"No image is left to build from. For {first['image_id']}, {first['detail']}. {_RENAME}."
        )
    if len(missing):
        remedy = "Then build again" if source.unreadable_archives else "Put the images or archives there"
        raise DataError(
            f"None of the cohort's {len(missing):,} images is under {source.root}; the first would be named "
            f"{missing['image_id'].iloc[0]}, with an image suffix.{source.why_unseen()}"
            f"{_absent_archives(recipe, source)} {remedy}, or add --labels-only to build from the table "
            "alone."
        )


def image_notices(
    table: pd.DataFrame, images: pd.DataFrame, corpus: Corpus, recipe: Recipe, source: Source
) -> list[Notice]:
    kept = table[table["status"] == Status.KEPT].set_index("image_id")
    files = images.loc[kept.index]
    missing = table[(table["status"] == Status.IMAGE_MISSING) & table["detail"].isna()]
    unreadable = table[table["status"] == Status.IMAGE_UNREADABLE]
    copies = table[table["status"] == Status.DUPLICATE]
    originals = table[table["status"] == Status.KEPT].set_index("pixel_sha256").loc[copies["pixel_sha256"]]

    def copies_with_other(columns: list[str]) -> pd.Series:
        theirs, ours = (rows[columns].astype("str").fillna("").to_numpy() for rows in (originals, copies))
        return described[(theirs != ours).any(axis=1)]

    def detailed(opening: str) -> pd.Series:
        details = table["detail"][table["detail"].str.startswith(opening)]
        return details.str.removeprefix(opening).drop_duplicates()

    described = copies["image_id"] + " is " + copies["detail"]
    # An image that stands in for its own patient is filed under nobody.
    unidentified = copies.index[copies["patient_id"] == copies["image_id"]]
    absent = _absent_archives(recipe, source).rstrip(".") if len(missing) else ""
    cases = {
        Status.IMAGE_MISSING.value: (
            missing["image_id"],
            f"image[|s] of the cohort [is|are] not under the source{absent and '.'}{absent}",
        ),
        "image_ambiguous": (
            detailed(_AMBIGUOUS),
            "[image is|images are] left out, because several different pictures have [its|their] name. "
            + _RENAME,
        ),
        "labels_contradict": (
            detailed(CONTRADICTED),
            "[picture is|pictures are] left out, because one copy is labelled as ill and another as not",
        ),
        Status.IMAGE_UNREADABLE.value: (
            unreadable["source_path"] + ": " + unreadable["detail"],
            "image[|s] could not be read",
        ),
        Status.DUPLICATE.value: (described, "image[ repeats|s repeat] another exactly, which was kept once"),
        "duplicate_other_patient": (
            copies_with_other(["patient_id"]).drop(unidentified, errors="ignore"),
            "repeated [image is|images are] filed under two patients, who may be one person",
        ),
        "duplicate_other_labels": (
            copies_with_other(list(corpus.schema.names)),
            "repeated [image has|images have] other labels than the copy that was kept",
        ),
        "archive_unopened": (
            list(source.unreadable_archives.values()) if len(missing) else [],
            "archive[|s] could not be opened, and may hold the missing images",
        ),
        "image_flat": (
            files["source_path"][files["contrast"] < _LEAST_CONTRAST],
            f"[image has|images have] almost no contrast (under {_LEAST_CONTRAST} grey levels), and may be "
            "blank or badly exported",
        ),
        "polarity_in_doubt": (
            files["source_path"][files["polarity_in_doubt"]],
            "DICOM [file has|files have] a presentation shape or table that disagrees with the "
            "PhotometricInterpretation. It was followed; check that bone is white",
        ),
        "impossible_age_tag": (
            files["source_path"][files["age"].notna() & kept["age"].isna()],
            f"DICOM [file has|files have] an age under {recipe.youngest_age}, the recipe's `youngest_age`. "
            "The age there is unknown",
        ),
    }
    return [notice for code, case in cases.items() for notice in Notice.of(code, *case)]


def _absent_archives(recipe: Recipe, source: Source) -> str:
    absent = missing_archives(recipe, source)
    return f" These archives are missing: {', '.join(absent)}." if absent else ""
