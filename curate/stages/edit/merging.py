"""One table from the rows of several datasets, with no picture in it twice."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from curate.corpora import labels
from curate.errors import DataError
from curate.schema import NO_FINDING, SOURCE, SPLITS, Attribute, Finding, Notice, Schema, Status
from curate.store import CuratedDataset
from curate.vocabulary import name_of, vocabulary

_IDS = ("image_id", "patient_id", "study_id")
_HASHES = ("pixel_sha256", "source_sha256")
_EXAMPLES = 3


@dataclass(frozen=True)
class Merged:
    table: pd.DataFrame
    schema: Schema
    notices: list[Notice]


def merge_rows(datasets: Mapping[str, CuratedDataset], test_on: str | None) -> Merged:
    """`datasets` go by the names that become their `source`."""
    findings, names = _findings(datasets)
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
        table.loc[held_out, ["split", "status"]] = "test", Status.KEPT.value
    normal = next((finding.name for finding in findings if name_of(finding.name) == NO_FINDING), None)
    schema = Schema(findings=tuple(findings), normal=normal, attributes=tuple(attributes))
    return Merged(table, schema, _drop_copies(table, datasets, schema))


def _findings(datasets: Mapping[str, CuratedDataset]) -> tuple[list[Finding], dict[str, dict[str, str]]]:
    """Every dataset's findings, synonyms as one; and for each dataset, what its names become."""
    found: dict[str, Finding] = {}
    names: dict[str, dict[str, str]] = {}
    for source, dataset in datasets.items():
        names[source] = {}
        for finding in dataset.schema.findings:
            # One dataset may keep apart what the vocabulary takes for synonyms.
            key = name_of(finding.name) if name_of(finding.name) not in dataset.schema.names else finding.name
            names[source][finding.name] = found.setdefault(key, finding).name
    return list(found.values()), names


def _rows(source: str, dataset: CuratedDataset, names: dict[str, str]) -> pd.DataFrame:
    ledger = dataset.ledger(["image_id", "detail", *_HASHES])
    rows = dataset.rows().drop(columns=["labels", "age_group"]).merge(ledger, on="image_id")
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


def _drop_copies(table: pd.DataFrame, datasets: Mapping[str, CuratedDataset], schema: Schema) -> list[Notice]:
    """Of each picture, keep the one in test, then validation, then the earlier dataset's."""
    corpus = table[SOURCE].map({source: dataset.manifest.name for source, dataset in datasets.items()})
    own_patient = corpus + "/" + table["patient_id"].str.partition("/")[2]
    order = pd.DataFrame(
        {
            "split": -table["split"].map(SPLITS.index).astype(int),
            "removed": table["status"] != Status.KEPT,
            "source": table[SOURCE].map(list(datasets).index),
        }
    ).sort_values(["split", "removed", "source"], kind="stable")
    # The same file gives other pixels at another --size. With neither hash, a corpus's own ID must do.
    keys = [table[name] for name in _HASHES if table[name].notna().any()]
    kept_as = pd.Series(table.index, index=table.index)
    for key in keys or [corpus + "/" + table["image_id"].str.partition("/")[2]]:
        left = order.index[kept_as[order.index].to_numpy() == order.index]
        first = kept_as[left].groupby(key[left]).transform("first")
        kept_as = kept_as.map(first).astype(int)
    copies = table.index[kept_as != table.index]
    originals = table.loc[kept_as[copies]].set_axis(copies)
    table.loc[copies, "detail"] = "the same picture as " + originals["image_id"]
    table.loc[copies, "status"] = Status.DUPLICATE.value

    described = table.loc[copies, "image_id"] + " is " + table.loc[copies, "detail"]
    names = list(schema.names)
    differ = table.loc[copies, names].ne(originals[names]).fillna(False).any(axis=1)
    person = table["patient_id"].map(
        dict(zip(table.loc[copies, "patient_id"], originals["patient_id"], strict=True))
    )
    in_dataset = table[table["status"] != Status.DUPLICATE]
    straddling = pd.Series(False, index=in_dataset.index)
    for same in (own_patient, person.fillna(table["patient_id"])):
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
        Notice(
            code,
            len(rows),
            f"[image has|images have] {text}",
            tuple(rows[:_EXAMPLES]),
        )
        for code, (text, rows) in cases.items()
        if len(rows)
    ]
