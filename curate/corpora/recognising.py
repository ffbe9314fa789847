"""Telling a public corpus by its files, so that `curate build PATH` uses its recipe and guesses nothing."""

import re

import pandas as pd

from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.listings.paths import IN_MASK_FOLDER, every_path
from curate.corpora.readers.kermany import FILM, NOT_A_CHEST, PNEUMONIA_NAME
from curate.errors import DataError
from curate.images.source import Source

# For each recipe, how the name of one of its tables or files begins, and how its images' paths end.
_SIGNS = {
    "chestxray14": (r"Data_Entry_2017|sample_labels\.", r"\d{8}_\d{3}\.\w+$"),
    "padchest": (r"(?:PADCHEST_)?chest_x_ray_images_labels", ""),
    "chexpert-plus": (r"df_chexpert_plus", ""),
    "chexpert": (r"(?:train|valid|train_\w*cheXbert)\.csv", r"patient\d{5}/study\d+/view\d+_\w+\.\w+$"),
    "mimic-cxr": (r"mimic-cxr-.*-metadata\.", ""),
    "vindr": (r"image_labels_train\.|train\.csv", r"(?:^|/)[0-9a-f]{32}\.dicom$"),
    "openi": (r"NLMCXR_reports|ecgen-radiology/|indiana_reports\.", ""),
    "rsna": (r"stage_2_train_labels\.", ""),
    "siim": (r"stage_2_train\.csv|train-rle\.", r"(?:^|/)(?:1\.2\.276\.|2\.25\.|ID_)[^/]*$"),
    # Its normal films are named as a common viewer names any export, so only its pneumonias tell it.
    "kermany": (PNEUMONIA_NAME, FILM),
    "shenzhen": ("", r"CHNCXR_\d+_[01]\.\w+$"),
    "montgomery": ("", r"MCUCXR_\d+_[01]\.\w+$"),
}
# A download may hold a few figures. More strangers than that make it a collection of the user's own.
_LEAST_SHARE = 0.95


def known_corpus(source: Source) -> str | None:
    """The name of the recipe whose layout the source has."""
    loose = pd.Series([file.path for file in source.files], dtype="str")
    # Listing a tar means reading it, so the files in sight are tried first.
    found = _corpora(loose) or (_corpora(every_path(source)) if source.tars else [])
    if "chexpert-plus" in found:
        return "chexpert-plus"
    if len(found) > 1:
        raise DataError(
            f"{source.root} holds several public corpora: {', '.join(found)}. Build each by its name, as in "
            f"`curate build {found[0]} --source PATH`."
        )
    return found[0] if found else None


def _corpora(paths: pd.Series) -> list[str]:
    images = paths[paths.str.contains(IMAGE_SUFFIXES)]
    images = images[~images.str.contains(rf"{IN_MASK_FOLDER}|_mask\.|{NOT_A_CHEST}")]
    films = {name: images.str.contains(_ungrouped(film), case=False) for name, (_, film) in _SIGNS.items()}
    # The NLM's two sets often come in one download.
    both = films["shenzhen"] | films["montgomery"]

    def has_layout(name: str, table: str) -> bool:
        if table and not paths.str.contains(f"(?i)(?:^|/)(?:{table})").any():
            return False
        if images.empty:
            # Only a table whose name no other source would use can stand alone.
            is_nih = name == "chestxray14" and bool(paths.str.contains("Data_Entry_2017").any())
            return is_nih or (bool(table) and not _SIGNS[name][1])
        fitting = both if name in ("shenzhen", "montgomery") else films[name]
        return bool(films[name].any() and fitting.mean() >= _LEAST_SHARE)

    return [name for name, (table, _) in _SIGNS.items() if has_layout(name, table)]


def _ungrouped(pattern: str) -> str:
    return re.sub(r"\(\?P<\w+>", "(?:", pattern)
