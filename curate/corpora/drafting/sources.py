"""Drafting from a folder or an archive: what kind of source it is, and which of its parts are the labels."""

import glob
import re
from copy import deepcopy

import pandas as pd

from curate.corpora.drafting.columns import parts_needed
from curate.corpora.drafting.draft import Draft
from curate.corpora.drafting.guessing import guess_recipe
from curate.corpora.drafting.source_tables import NO_HEADER, NO_PICTURE, table_drafts
from curate.corpora.drafting.terms import is_known, names_a_finding
from curate.corpora.identifiers import IMAGE_SUFFIXES
from curate.corpora.joined_tables import lend_columns
from curate.corpora.listings import huggingface
from curate.corpora.listings.dicom import list_dicom, names_one_patient
from curate.corpora.listings.folders import LEVEL, describe_paths, split_named, split_of_table
from curate.corpora.listings.paths import MASK_FOLDER, every_path, image_paths
from curate.corpora.listings.rows import list_source, listing_keys
from curate.corpora.locating import Joins
from curate.corpora.recipe import Listing
from curate.corpora.words import VIEW_WORDS, meanings, share
from curate.errors import DataError
from curate.images.source import Source
from curate.vocabulary import column_name
from curate.wording import counted, listed

_MOST_STRAYS = 20
# More folders than this, with no name that curate knows, are likelier to be people than classes.
_MOST_UNKNOWN_CLASSES = 12


def guess_source(source: Source, joins: Joins, *, dicom: bool = False) -> Draft:
    """With `dicom`, the source is known to be a DICOM tree."""
    if not dicom and huggingface.find_shards(source):
        return _from_dataset(source, joins)
    tabled, unread = ([], {}) if dicom else table_drafts(source, joins)
    if len(tabled) == 1 and (tabled[0].findings or joins.reports):
        if _class_levels(describe_paths(image_paths(source))):
            tabled[0].questions.append("The folders look like classes too, but the labels are the table's.")
        return tabled[0]
    draft = _from_files(source, joins)
    if draft is None or not draft.findings or draft.doubts or any(each.findings for each in tabled):
        if len(tabled) > 1:
            names = listed([each.file for each in tabled], 5)
            raise DataError(
                f"{source.root} holds several tables that name its images: {names}. Choose one with "
                "`curate recipes new TABLE`, or see whether `curate recipes` has this corpus."
            )
        if tabled:
            return tabled[0]
    if draft is None:
        raise DataError(_nothing_found(source, unread))
    lost = {each.origin: role for each in tabled for role in ("split", "patient") if each.gives(role)}
    lost |= {name: "split" for name, why in unread.items() if why == NO_HEADER and split_of_table(name)}
    draft.doubts += [
        f"{name} gives each image's {role}, and the folders its label. Bring the {role} in with --join, from "
        f"one table that has a header and the columns image_id and {role}."
        for name, role in lost.items()
        if not draft.gives(role)
    ][:1]
    unread |= {each.origin: "it has no labels that curate knows" for each in tabled}
    if unread:
        reasons = listed([f"{name} ({reason})" for name, reason in unread.items()], 2)
        draft.questions.append(f"Not read: {reasons}. --join adds a table's columns.")
    return draft


def _from_dataset(source: Source, joins: Joins) -> Draft:
    shards, table = huggingface.find_shards(source), list_source("huggingface", source, [])
    if table.empty:
        raise DataError(f"The Hugging Face dataset in {source.root} has no rows.")
    draft = Draft(listing="huggingface", columns={"image": "path"})
    parts = sorted({huggingface.part_of(shard) for shard in shards})
    splits = {split_named(part.rpartition("/")[2]) for part in parts} - {None}
    if len(parts) > max(1, len(splits)):
        draft.doubts.append(
            f"The dataset's parts are {listed(parts, 8)}, which are not one train, validation and test. "
            "Leave some out with `table.skip`, or name their splits under `splits`."
        )
    draft = _guess(table, draft, joins, source)
    classes = [name for name in huggingface.class_columns(shards[0]) if name in draft.unused]
    if classes and not (draft.findings or joins.reports):
        draft.doubts.append(
            f"It is not plain whether {listed(map(repr, classes), 5)} holds the labels. Name the column "
            "under `table.columns.labels`, and its classes under `findings`."
        )
    return draft


def _from_files(source: Source, joins: Joins) -> Draft | None:
    pictures, headers = image_paths(source), list_dicom(source)
    copies = _second_copies(pictures)
    pictures = pictures[~pictures.str.startswith(copies)]
    skip = [*(f"{glob.escape(folder)}*" for folder in copies), *_not_radiographs(pictures)]
    kind: Listing = "folders"
    table = list_source(kind, source, skip)
    # A hospital's disc often has previews and icons beside its DICOM files.
    if len(headers) and not (_class_levels(table) and set(table["path"]) - set(headers["path"])):
        kind, skip = "dicom", []
        table = list_source(kind, source, skip)
        table = table.loc[:, (table != "").any()]
        if "PatientID" in table and names_one_patient(table["PatientID"]):
            del table["PatientID"]
    if table.empty:
        return None
    draft = Draft(listing=kind, skip=skip, columns={"image": "path"})
    draft.path_parts = parts_needed(pd.concat([pictures, table["path"]]))
    levels = [name for name in table if name.startswith(LEVEL)]
    views = [name for name in levels if share(table[name], meanings(VIEW_WORDS)) == 1]
    if views and "ViewPosition" not in table:
        draft.columns["view"] = views[0]
    levels = [name for name in levels if name not in views]
    classes = [] if joins.reports else _class_levels(table)
    if not classes and (joins.tables or kind == "dicom"):
        labelled = _guess(table.drop(columns=levels), deepcopy(draft), joins, source)
        terms = [term for terms in labelled.terms_by_finding.values() for term in terms]
        # Folders of unknown names are still the classes, unless a joined table has plainer labels.
        if kind == "dicom" or joins.reports or not levels or any(map(is_known, terms)):
            labelled.unused += levels
            named = [name for name in levels if _could_be_classes(table[name])]
            if named and not (labelled.findings or joins.reports):
                labelled.questions.append(
                    f"The folders {_examples(table[named[0]])} are not used. If they are classes, make "
                    f"{named[0]} `table.columns.labels`, and say what each means under `findings`."
                )
            return labelled
    if not classes:
        if not (classes := levels):
            return None
        if not _could_be_classes(table[classes[0]]):
            draft.doubts.append(
                f"The folders {_examples(table[classes[0]])} could be classes, patients or batches. Say what "
                f"each means under `findings`, or make {classes[0]} `table.columns.patient`."
            )
    if len(classes) > 1:
        choices = " or ".join(f"{name} ({_examples(table[name])})" for name in classes)
        draft.doubts.append(f"The classes could be {choices}. Name one as `table.columns.labels`.")
    draft.columns["labels"] = classes[0]
    unused = [name for name in levels if name not in classes[:1]]
    draft = _guess(table.drop(columns=unused), draft, joins, source)
    draft.unused += unused
    if kind == "folders" and unused and not draft.doubts and not draft.gives("patient"):
        draft.questions.append(
            f"The folders {_examples(table[unused[0]])} are not used. If they are patients, make {unused[0]} "
            "`table.columns.patient`."
        )
    if kind == "folders" and (passed := _passed_over(source, table["path"])):
        draft.questions.append(
            f"Files among the images that are left out for their suffix: {len(passed):,}, such as "
            f"{passed[0]}. If they are radiographs, save them as PNG, JPEG, TIFF or DICOM, and name them so."
        )
    return draft


def _guess(table: pd.DataFrame, draft: Draft, joins: Joins, source: Source) -> Draft:
    """Guess among the listing's own columns and those of the joined tables."""
    if "split" in table:
        draft.columns["split"] = "split"
        if loose := int((table["split"] == "").sum()):
            draft.doubts.append(
                f"No folder gives the split of {counted(loose, 'image')}, such as "
                f"{table['path'][table['split'] == ''].iloc[0]}. Leave them out with `table.skip`, or remove "
                "`table.columns.split`."
            )
    draft.label_reports = list(joins.reports)
    own = guess_recipe(table, Draft(columns=dict(draft.columns))).columns if joins.tables else {}
    ids = {f"{role}_id": own.get(role) for role in ("patient", "study")}
    keys = listing_keys(table, draft.path_parts, ids, source if draft.listing == "dicom" else None)
    lent = lend_columns(joins, keys, set(map(column_name, joins.columns)) or None, notices=[])
    taken = {re.sub("_", "", column_name(name)) for name in table}
    lent = lent[[name for name in lent if re.sub("_", "", column_name(name)) not in taken]]
    # What the files themselves say stands, and the join fills their gaps.
    draft.columns |= {role: name for role, name in own.items() if role != "labels"}
    draft = guess_recipe(table.join(lent.fillna("")), draft)
    draft.unused = [name for name in draft.unused if name not in lent]
    if draft.columns.get("report") in lent:  # The join decides whether it is kept, and says so.
        del draft.columns["report"]
    return draft


def _class_levels(table: pd.DataFrame) -> list[str]:
    levels = [name for name in table if name.startswith(LEVEL)]
    return [name for name in levels if any(map(names_a_finding, table[name].unique()))]


def _could_be_classes(folders: pd.Series) -> bool:
    names = set(folders) - {""}
    return len(names) <= _MOST_UNKNOWN_CLASSES and not all(re.search(r"\d", name) for name in names)


def _passed_over(source: Source, images: pd.Series) -> list[str]:
    """Files in the images' own folders that may be pictures too."""
    paths = every_path(source)
    folders, own = (each.str.replace(r"[^/]*$", "", regex=True) for each in (paths, images))
    others = paths[folders.isin(own) & ~paths.str.contains(IMAGE_SUFFIXES)]
    return others[~others.str.contains(NO_PICTURE)].tolist()


def _second_copies(paths: pd.Series) -> tuple[str, ...]:
    """Folders such as `set/set/` that only repeat the one above, as in many of Kaggle's archives."""
    every, repeats = set(paths), dict[str, bool]()
    for path in paths:
        parts = path.split("/")
        if at := next((n for n in range(1, len(parts) - 1) if parts[n] == parts[n - 1]), None):
            folder = "/".join(parts[: at + 1]) + "/"
            repeats[folder] = repeats.get(folder, True) and "/".join(parts[:at] + parts[at + 1 :]) in every
    return tuple(folder for folder, repeated in repeats.items() if repeated)


def _not_radiographs(paths: pd.Series) -> list[str]:
    """Globs for masks, and for the few pictures that lie beside the classes' folders."""
    folders = {part for path in paths for part in path.split("/")[:-1] if MASK_FOLDER.fullmatch(part)}
    masks = paths.map(lambda path: not folders.isdisjoint(path.split("/")) or "_mask." in path).astype(bool)
    if masks.all():
        return []
    skip = [f"*/{glob.escape(name)}/*" for name in sorted(folders)]
    skip += ["*_mask.*"] if paths.str.contains("_mask.", regex=False).any() else []
    table = describe_paths(paths[~masks])
    strays = table["path"][(table.drop(columns="path") == "").all(axis=1)]
    few = len(strays) <= _MOST_STRAYS and 2 * len(strays) < len(table)
    return skip + ([glob.escape(path) for path in strays] if few else [])


def _examples(cells: pd.Series) -> str:
    return listed([repr(name[:40]) for name in cells[cells != ""].unique()], 3)


def _nothing_found(source: Source, unread: dict[str, str]) -> str:
    found = [f"It holds {counted(len(image_paths(source)), 'image')}."]
    found += [f"{name} was not used: {reason}." for name, reason in list(unread.items())[:3]]
    found += [f"{name} is damaged, or is not an archive that curate reads." for name in source.damaged[:3]]
    return (
        f"curate cannot tell what {source.root} is. It looked for a folder of images for each class, DICOM "
        "files, a saved Hugging Face dataset with an Image column, and one table that names the images. "
        f"{' '.join(found)} To label loose images, give --join a table with an image_id column."
    )
