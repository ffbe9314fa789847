"""What the folders above each image say: its split, and the names at each level that tells images apart."""

import re
from itertools import groupby, takewhile, zip_longest

import pandas as pd

from curate.corpora.words import SPLIT_WORDS, meanings

LEVEL = "folder_"
_ARCHIVE = re.compile(r"\.(?:zip|tgz|tar(?:\.\w+)?)$", re.IGNORECASE)
# Words for a folder that say nothing of what its images show.
_BLAND = {"image", "images", "img", "imgs", "data", "dataset", "set", "split", "files", "dicom", "png", "jpg"}
_SPLITS = meanings(SPLIT_WORDS)


def without_archive_suffix(name: str) -> str:
    return _ARCHIVE.sub("", name)


def split_named(name: str) -> str | None:
    """The split that a name such as `val` or `Training Set` means."""
    return _SPLITS.get(_telling_words(name))


def describe_paths(paths: pd.Series) -> pd.DataFrame:
    """`path`, `split` if any folder names one, and `folder_1`, `folder_2` and so on from the top down."""
    parents = [path.rpartition("/")[0] for path in paths]
    folders = {parent: list(map(without_archive_suffix, parent.split("/"))) for parent in set(parents)}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders.values(), strict=False))))
    splits, levels = {}, {}
    for parent, names in folders.items():
        splits[parent] = next(filter(None, map(split_named, reversed(names[shared:]))), "")
        telling = [name for name in names[shared:] if _telling_words(name) and not split_named(name)]
        # An archive often holds one folder of its own name.
        levels[parent] = [name for name, _ in groupby(telling)]
    table = pd.DataFrame({"path": paths.tolist()}, dtype="str")
    if any(splits.values()):
        table["split"] = [splits[parent] for parent in parents]
    by_level = zip_longest(*(levels[parent] for parent in parents), fillvalue="")
    varying = [list(names) for names in by_level if len(set(names)) > 1]
    return table.assign(**{f"{LEVEL}{number}": cells for number, cells in enumerate(varying, 1)})


def _telling_words(name: str) -> str:
    return "_".join(word for word in re.findall(r"[^\W_]+", name.lower()) if word not in _BLAND)


def split_of_folder(path: str) -> str | None:
    """The split that the innermost such folder of a path names."""
    folders = map(without_archive_suffix, reversed(path.split("/")[:-1]))
    return next(filter(None, map(split_named, folders)), None)


def split_of_table(path: str) -> str | None:
    """As in `train_labels.csv` or `train/metadata.csv`."""
    words = re.findall(r"[a-z]+", path.rpartition("/")[2].partition(".")[0].lower())
    named = {_SPLITS[word] for word in words if word in _SPLITS}
    return "train" if "train" in named else min(named, default=None) or split_of_folder(path)
