"""Which column of a table is which, and what its paths say where no column does."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

import pandas as pd

from curate.corpora.drafting.draft import Draft
from curate.corpora.drafting.terms import names_a_finding
from curate.corpora.identifiers import IMAGE_SUFFIXES, from_paths, path_ends, stems
from curate.corpora.joining import MASK
from curate.corpora.listings.paths import files_named
from curate.corpora.readers import kermany
from curate.corpora.roles import COLUMN_NAMES, filled_as, named_as
from curate.corpora.words import SPLIT_WORDS, VALUE_WORDS, fold, meanings, share
from curate.vocabulary import word_key
from curate.wording import counted

SEPARATORS = "|;,"
_MOST_WORDS_IN_A_LABEL = 6
_PATIENT = r"(?i)(?:^|[^a-z])(?P<patient>(?:patient|subject)[_-]?[0-9]+)"
# Many collections are Kermany's films with another class added.
_KERMANY = rf"(?:^|/)(?P<patient>{kermany.PATIENT})[-_]\d[^/]*$"
_SPLITS = meanings(SPLIT_WORDS)
# The innermost such folder or archive.
_SPLIT = (
    rf"(?i)^(?:.*/)?(?P<split>{'|'.join(_SPLITS)})(?:[ _-]?(?:set|data|images?|imgs))?(?:\.zip|\.t[a-z.]+)?/"
)
_SPLIT_FLAG = re.compile(rf"(?:is|in)?({'|'.join(_SPLITS)})(?:set)?")
_LATERAL = r"(?i)(?:^|[^a-z])(?P<view>lateral)"


def guess_columns(table: pd.DataFrame, draft: Draft) -> None:
    """File names are known by their cells first, and the other columns by their names first."""
    free = [name for name in table if name not in draft.columns.values()]

    def take(role: str, candidates: Iterable[str]) -> None:
        if role not in draft.columns and (name := next(iter(candidates), None)) is not None:
            draft.columns[role] = name
            free.remove(name)

    def named(role: str) -> list[str]:
        return named_as(role, free)

    files = (name for name in named("image") + free if table[name].str.contains(IMAGE_SUFFIXES).mean() > 0.5)
    take("image", files)
    take("image", named("image"))
    take("labels", (name for name in named("labels") if not _is_prose(table[name])))
    # Where a word of such a column is not known, the build stops and names it.
    take("split", (name for name in named("split") if share(table[name], _SPLITS)))
    take("split", (name for name in free if share(table[name], _SPLITS) > 0.5 and table[name].nunique() > 1))
    take("split", _split_flags(table, free, draft))
    for role in [role for role in COLUMN_NAMES if role not in ("labels", "split")]:
        take(role, named(role))
    take("view", filled_as("view", table[free]))
    take("sex", filled_as("sex", table[free]))
    take("labels", (name for name in free if _names_findings(table[name])))
    if "image" not in draft.columns:
        _guess_image_column(table, free, draft)


def _split_flags(table: pd.DataFrame, free: list[str], draft: Draft) -> Iterator[str]:
    """A column such as `is_test`, which would otherwise pass for a disease."""
    flags = {
        name: _SPLITS[match[1]]
        for name in free
        if (match := _SPLIT_FLAG.fullmatch(word_key(name))) and share(table[name], meanings(VALUE_WORDS)) == 1
    }
    if len(flags) > 1:
        draft.doubts.append(f"The splits are spread over {' and '.join(flags)}. Make one column of them.")
    for name, split in flags.items():
        rest = "test" if split == "train" else "train"
        draft.splits = {split: VALUE_WORDS["positive"], rest: VALUE_WORDS["negative"]}
        yield name


def guess_from_paths(table: pd.DataFrame, draft: Draft, files: pd.Series | None) -> None:
    """From the table's paths or, where they say nothing, from those of the `files` that it names."""
    paths = table[draft.columns["image"]]
    found = paths[:0] if files is None else _located(paths, files)
    # DICOM files have tags for the patient.
    pictures = found[found.str.contains(IMAGE_SUFFIXES) & ~found.str.contains(r"(?i)\.(?:dcm|dicom)$")]
    if "patient" not in draft.columns:
        if any(len(each) and (from_paths(each, _PATIENT) != "").all() for each in (paths, pictures)):
            draft.from_path["patient"] = _PATIENT
        elif draft.listing and from_paths(paths, _KERMANY).str.startswith("person").any():
            draft.from_path["patient"] = _KERMANY
    if not draft.listing and not draft.files:
        splits = from_paths(paths, _SPLIT)
        _guess_split_folders(table, splits if (splits != "").any() else from_paths(found, _SPLIT), draft)
    if "view" not in draft.columns and (draft.image_folders or (from_paths(paths, _LATERAL) != "").any()):
        draft.from_path["view"] = _LATERAL


def _located(paths: pd.Series, files: pd.Series) -> pd.Series:
    return files_named(paths, files).fillna(files_named(path_ends(stems(paths), 1), files)).dropna()


def _guess_split_folders(table: pd.DataFrame, folders: pd.Series, draft: Draft) -> None:
    splits = folders.map(lambda word: _SPLITS.get(fold(word)))
    if splits.nunique() < 2:
        return
    if column := draft.columns.get("split"):
        stated = table[column][splits.index].map(lambda word: _SPLITS.get(fold(word)))
        # A validation part is often taken from the folder of training images.
        contradicted = stated.notna() & splits.notna() & (stated.eq("test") != splits.eq("test"))
        if differing := int(contradicted.sum()):
            draft.doubts.append(
                f"{column!r} and the folders give {counted(differing, 'image')} different splits. Move the "
                "files, or confirm the column as `table.columns.split`."
            )
        return
    draft.from_path["split"] = _SPLIT
    if loose := splits.index[splits.isna()].tolist():
        draft.doubts.append(
            f"No folder gives the split of {counted(len(loose), 'image')}, such as "
            f"{table[draft.columns['image']][loose[0]]}. Move them, or remove `table.from_path.split`."
        )


def parts_needed(paths: pd.Series) -> int | None:
    """How few of a path's last components tell most images apart; None where the cells are bare names.

    The others take more by themselves, so that a few namesakes do not rename the rest.
    """
    whole = stems(paths).str.removeprefix("/").drop_duplicates()
    if not whole.str.contains("/", regex=False).any():
        return None
    return next(n for n in count(1) if path_ends(whole, n).duplicated(keep=False).mean() < 1 / 3)


def holds_masks(cells: pd.Series) -> bool:
    """Run lengths in pairs, as Kaggle's competitions give them, with -1 or nothing for an image without."""
    masks = cells.str.fullmatch(MASK)
    return bool((masks & (cells.str.count(" ") > 2)).any() and cells[~masks].isin(["", "-1"]).all())


def _guess_image_column(table: pd.DataFrame, free: list[str], draft: Draft) -> None:
    """Where nothing else could name the images, the IDs that were taken for studies or patients do."""
    ids = {draft.columns[role]: role for role in ("study", "patient") if role in draft.columns}

    def fitness(name: str) -> tuple[bool, bool, int]:
        cells = table[name]
        measures = share(cells, meanings(VALUE_WORDS)) == 1 or cells.str.fullmatch(r"-?\d*[.,]\d+").any()
        return not measures and not holds_masks(cells), bool((cells != "").all()), cells.nunique()

    name = max([*free, *ids] or table.columns, key=fitness)
    draft.columns.pop(ids.get(name, ""), None)
    draft.columns["image"] = name
    draft.image_folders = ids.get(name) == "study" and bool(table[name].str.contains(r"[\\/]").all())
    what = "folders of images" if draft.image_folders else "the images"
    draft.questions.append(f"No column looks like file names, so check that {name!r} names {what}.")


def _is_prose(cells: pd.Series) -> bool:
    pieces = [piece for cell in cells[cells != ""].head(500) for piece in re.split(f"[{SEPARATORS}]", cell)]
    sentences = sum(len(piece.split()) > _MOST_WORDS_IN_A_LABEL or piece.endswith(".") for piece in pieces)
    return sentences > len(pieces) / 3


def _names_findings(cells: pd.Series) -> bool:
    terms = [term for cell in cells[cells != ""].head(500) for term in re.split(f"[{SEPARATORS}]", cell)]
    return len(set(terms)) > 1 and sum(map(names_a_finding, terms)) > len(terms) / 2
