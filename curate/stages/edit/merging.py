"""One table from the rows of several datasets, with no picture in it twice."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from curate.cohort.rules import any_is
from curate.corpora import labels
from curate.errors import DataError
from curate.evidence.build import TREATMENTS, TREATMENTS_UNKNOWN
from curate.files import hash_values
from curate.schema import (
    FILE_FACTS,
    IN_DATASET,
    SOURCE,
    SPLITS,
    Attribute,
    Finding,
    Notice,
    Schema,
    Status,
)
from curate.store import CuratedDataset
from curate.store.decisions import CORRECTIONS
from curate.store.identity import HASHES
from curate.vocabulary import name_of, normal_among, vocabulary

_IDS = ("image_id", "patient_id", "study_id")
_REVIEWED = ("reviewed", "simulated review")
# What a merge makes of a row that its source had pruned.
_PRUNED_THERE = Status.EXCLUDED_BY_SOURCE.value


@dataclass(frozen=True)
class Merged:
    table: pd.DataFrame
    schema: Schema
    notices: list[Notice]


def merge_rows(
    datasets: Mapping[str, CuratedDataset], test_on: str | None, in_use: Collection[str]
) -> Merged:
    """`datasets` go by the names that become their `source`. `in_use` are an earlier merge's findings."""
    findings, names = _findings(datasets, in_use)
    parts = [_rows(source, dataset, names[source]) for source, dataset in datasets.items()]
    devices = [name for name in [vocabulary().roles.devices] if any(name in part for part in parts)]
    labelled = dict.fromkeys([*(finding.name for finding in findings), *devices])
    parts = [part.assign(**{n: labels.unknown(part) for n in labelled if n not in part}) for part in parts]
    attributes = _attributes(datasets, parts, findings)
    table = pd.concat(parts, ignore_index=True).sort_values("image_id", ignore_index=True)
    if test_on is not None:
        held_out = table[SOURCE] == test_on
        # Not to train, so that a model of the merged dataset can still be tested on their own test splits.
        table.loc[~held_out & (table["split"] == "test"), "split"] = "validation"
        table.loc[held_out, "split"] = "test"
        table.loc[held_out & (table["status"] == Status.BALANCED_OUT), "status"] = Status.KEPT.value
    normal = normal_among(finding.name for finding in findings)
    schema = Schema(findings=tuple(findings), normal=normal, attributes=tuple(attributes))
    kept_as = _drop_copies(table, datasets)
    _prefer_reviewed(table, kept_as, _corrected(datasets, names), schema)
    return Merged(table, schema, _notices(table, kept_as, datasets, schema))


def merge_treatments(datasets: Mapping[str, CuratedDataset]) -> dict[str, pd.DataFrame]:
    """The build's tables of treatments. One that a source does not label is unknown on its images."""
    parts = []
    for source, dataset in datasets.items():
        image_ids = dataset.ledger(["image_id"])["image_id"]
        parts.append(pd.DataFrame(dataset.treatments(image_ids), source + "/" + image_ids))
    shown = pd.concat(parts).melt(var_name="treatment", ignore_index=False).reset_index()
    value = shown.pop("value")
    tables = {TREATMENTS: shown[value == 1], TREATMENTS_UNKNOWN: shown[value.isna()]}
    return {name: table for name, table in tables.items() if len(table)}


def _findings(
    datasets: Mapping[str, CuratedDataset], in_use: Collection[str]
) -> tuple[list[Finding], dict[str, dict[str, str]]]:
    """Every dataset's findings, synonyms as one; and for each dataset, what its names become."""
    found: dict[str, Finding] = {}
    # Corrections and verdicts name findings, so the order of the sources must not choose another synonym.
    earlier = {name_of(name): name for name in in_use} | {name: name for name in in_use}
    names: dict[str, dict[str, str]] = {}
    for source, dataset in datasets.items():
        names[source] = {}
        for finding in dataset.schema.findings:
            # One dataset may keep apart what the vocabulary takes for synonyms.
            key = name_of(finding.name) if name_of(finding.name) not in dataset.schema.names else finding.name
            found.setdefault(key, finding.model_copy(update={"name": earlier.get(key, finding.name)}))
            names[source][finding.name] = found[key].name
    return list(found.values()), names


def _rows(source: str, dataset: CuratedDataset, names: dict[str, str]) -> pd.DataFrame:
    ledger, rows = dataset.ledger(), dataset.rows().drop(columns=["labels", "age_group"])
    pruned = ledger["status"].isin([Status.PRUNED, *([_PRUNED_THERE] if dataset.manifest.merge else [])])
    rows = pd.concat([rows, ledger.loc[pruned, rows.columns].assign(status=_PRUNED_THERE)])
    rows = rows.merge(
        ledger.filter(["image_id", "detail", "source_path", *HASHES, *FILE_FACTS]), on="image_id"
    )
    rows["detail"] = rows["detail"].mask(rows["status"] == _PRUNED_THERE, f"pruned in {source}")
    if rows["source_sha256"].isna().all():
        # Without images, the corpus and its own ID stand for the picture, whatever its folder is called.
        rows["source_sha256"] = [hash_values(dataset.manifest.name, name) for name in rows["image_id"]]
    if SOURCE in names:
        raise DataError(f"{dataset.folder} has a finding named {SOURCE}. Rename it in its recipe.")
    # A source of its own, as from an earlier merge, is kept within the new one.
    within = (source + "/" + rows[SOURCE].astype("str")).fillna(source) if SOURCE in rows else None
    rows = rows.rename(columns=names).assign(**{name: source + "/" + rows[name] for name in _IDS})
    return rows.assign(**{SOURCE: source}, **({} if within is None else {f"{SOURCE}_within": within}))


def _attributes(
    datasets: Mapping[str, CuratedDataset], parts: list[pd.DataFrame], findings: list[Finding]
) -> list[Attribute]:
    """One whose kind differs between datasets is stored as text, and shown on no card."""
    kinds: dict[str, set[str]] = {SOURCE: {"category"}}
    for dataset in datasets.values():
        for each in dataset.schema.attributes:
            kinds.setdefault(f"{SOURCE}_within" if each.name == SOURCE else each.name, set()).add(each.kind)
    if both := kinds.keys() & {finding.name for finding in findings}:
        raise DataError(
            f"{min(both)} is a finding of one dataset and an attribute of another. Rename it in one recipe."
        )
    for part in parts:
        for name in (name for name in part if len(kinds.get(name, ())) > 1):
            part[name] = part[name].astype("str")
    return [
        Attribute.model_validate({"name": name, "kind": min(kind) if len(kind) == 1 else "text"})
        for name, kind in kinds.items()
    ]


def _drop_copies(table: pd.DataFrame, datasets: Mapping[str, CuratedDataset]) -> pd.Series:
    """Return the row that stands for each row's picture.

    A picture that any source pruned is left out. Of the others the one in test stays, then the one in
    validation, then the earlier dataset's.
    """
    order = pd.DataFrame(
        {
            "unpruned": table["status"] != _PRUNED_THERE,
            "split": -table["split"].map(SPLITS.index).astype(int),
            "removed": table["status"] != Status.KEPT,
            "source": table[SOURCE].map(list(datasets).index),
        }
    ).sort_values(["unpruned", "split", "removed", "source"], kind="stable")
    kept_as = pd.Series(table.index, index=table.index)
    for key in (table[name] for name in HASHES if table[name].notna().any()):
        left = order.index[kept_as[order.index].to_numpy() == order.index]
        first = kept_as[left].groupby(key[left]).transform("first")
        kept_as = kept_as.map(first).astype(int)
    copies = table.index[(kept_as != table.index) & (table["status"] != _PRUNED_THERE)]
    originals = table.loc[kept_as[copies]].set_axis(copies)
    pruned = originals["status"] == _PRUNED_THERE
    repeated = "the same picture as " + originals["image_id"]
    table.loc[copies, "detail"] = originals["detail"].where(pruned, repeated)
    table.loc[copies, "status"] = originals["status"].where(pruned, Status.DUPLICATE.value)
    return kept_as


def _corrected(
    datasets: Mapping[str, CuratedDataset], names: dict[str, dict[str, str]]
) -> set[tuple[str, str]]:
    """The labels that the sources' readers changed, by merged `image_id` and finding."""
    return {
        (f"{source}/{image_id}", names[source].get(finding, finding))
        for source, dataset in datasets.items()
        for image_id, finding in CORRECTIONS.read(dataset)[["image_id", "finding"]].to_numpy()
    }


def _prefer_reviewed(
    table: pd.DataFrame, kept_as: pd.Series, corrected: set[tuple[str, str]], schema: Schema
) -> None:
    """Give a picture the labels of its reviewed copy. Of two reviewed copies, each brings its corrections."""
    reviewed = table["label_source"].isin(_REVIEWED)
    for copy in table.index[reviewed & (table["status"] == Status.DUPLICATE)]:
        kept = kept_as[copy]
        theirs, ours = table.at[copy, "image_id"], table.at[kept, "image_id"]
        for name, value in table.loc[copy, list(schema.names)].dropna().items():
            if {(theirs, name), (ours, name)} <= corrected and table.at[kept, name] != value:
                raise DataError(
                    f"{theirs} and {ours} are the same picture, and their readers disagree about "
                    f"{schema.title(name)}. Settle it in either dataset's review, and merge again."
                )
            if not reviewed[kept] or (theirs, name) in corrected:
                table.at[kept, name] = value
        table.at[kept, "label_source"], reviewed[kept] = table.at[copy, "label_source"], True
    if schema.normal:
        overridden = any_is(table, schema.diseases, 1) & any_is(table, (schema.normal,), 1)
        table.loc[reviewed & overridden, schema.normal] = 0


def _notices(
    table: pd.DataFrame, kept_as: pd.Series, datasets: Mapping[str, CuratedDataset], schema: Schema
) -> list[Notice]:
    corpus = table[SOURCE].map({source: dataset.manifest.name for source, dataset in datasets.items()})
    own_patient = corpus + "/" + table["patient_id"].str.partition("/")[2]
    copies = table.index[table["status"] == Status.DUPLICATE]
    originals = table.loc[kept_as[copies]].set_axis(copies)
    described = table.loc[copies, "image_id"] + " is " + table.loc[copies, "detail"]
    names = list(schema.names)
    differ = table.loc[copies, names].ne(originals[names]).fillna(False).any(axis=1)
    same_person = dict(zip(table.loc[copies, "patient_id"], originals["patient_id"], strict=True))
    person = table["patient_id"].map(same_person).astype("str").fillna(table["patient_id"])
    in_dataset = table[table["status"].isin(IN_DATASET)]
    straddling = pd.Series(False, index=in_dataset.index)
    for same in (own_patient, person):
        groups = in_dataset.groupby(same[in_dataset.index])
        straddling |= (groups["split"].transform("nunique") > 1) & (groups[SOURCE].transform("nunique") > 1)
    cases = {
        Status.DUPLICATE.value: ("the same picture in another dataset, where it was kept", described),
        "duplicate_other_labels": ("other labels than the copy that was kept", described[differ]),
        "patients_across_sources": (
            "a patient who is in another dataset too, in another split",
            in_dataset["image_id"][straddling],
        ),
    }
    return [
        notice
        for code, (text, rows) in cases.items()
        for notice in Notice.of(code, rows, f"[image has|images have] {text}")
    ]
