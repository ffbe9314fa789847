"""Croissant 1.0 metadata, with the responsible-AI fields that the Hub's own record lacks."""

import json

from curate.schema import SPLITS
from curate.stages.cards.columns import describe_columns
from curate.stages.cards.credit import cited_authors, cited_year
from curate.stages.cards.document import CHAPTER_OF, Card
from curate.stages.cards.markdown import counted, listed
from curate.stages.cards.sections.limits import INTENDED_USE, limits_of
from curate.stages.cards.sections.usage import build_command
from curate.stages.cards.sources import Sources
from curate.store import Shard

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key "
    "md5 parentField path recordSet references regex repeated replace samplingRate separator source subField "
    "transform equivalentProperty"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "prov": "http://www.w3.org/ns/prov#",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_PARQUET = "application/x-parquet"
_REPOSITORY = "repo"
_SOCIAL_IMPACT = (
    "It can show where chest X-ray models fail, and for whom. A model that learns its label errors, "
    "shortcuts or gaps between groups could miss or delay a diagnosis, most of all for patients unlike "
    "these. The card gives what was measured, and no model should reach patients without its own validation."
)
_BIAS_SECTIONS = {
    "demographics",
    "attributes",
    *(name for name, chapter in CHAPTER_OF.items() if chapter in ("Shortcuts", "Shift", "Bias")),
}


def render_croissant(card: Card) -> bytes:
    sources = card.sources
    manifest, about = sources.dataset.manifest, sources.dataset.manifest.about
    findings = counted(len(sources.dataset.schema.names), "finding")
    record = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.name,
        "alternateName": sources.title,
        "description": f"{sources.title}, harmonised to {findings}. Source: {sources.description}",
        "url": _address(sources) or about.homepage,
        "creator": _creators(sources),
        # The corpus's year: the day of a build or push would make every card differ from the last.
        "datePublished": cited_year(about.citation),
        "identifier": manifest.fingerprint,
        "license": about.licence.url or about.licence.name,
        "conditionsOfAccess": about.licence.terms,
        "citeAs": about.citation,
        "keywords": ["chest X-ray", "radiology", *(["synthetic"] if manifest.synthetic else [])],
        **{f"rai:{name}": value for name, value in _responsible_ai(card).items()},
        **_provenance(sources),
        **(_files_and_records(sources) if sources.with_data else {}),
    }
    stated = {key: value for key, value in record.items() if value or value is False}
    return (json.dumps(stated, indent=2, ensure_ascii=False) + "\n").encode()


def _provenance(sources: Sources) -> dict[str, object]:
    manifest = sources.dataset.manifest
    about, version = manifest.about, manifest.versions.get("curate", "")
    if manifest.merge:
        origins = [{"name": each.name, "identifier": each.fingerprint} for each in manifest.merge.sources]
    elif manifest.synthetic:
        origins = [{"name": "curate's phantoms"}]
    else:
        origins = [{"name": about.title, "url": about.homepage}]
    steps = {
        "Collection": sources.description,
        "Annotation": sources.labeller,
        "Preprocessing": f"By curate {version}: {build_command(sources)}",
    }
    return {
        "prov:wasDerivedFrom": [
            {"@type": "sc:CreativeWork", **{key: value for key, value in each.items() if value}}
            for each in origins
        ],
        "prov:wasGeneratedBy": [
            {"@type": "prov:Activity", "name": name, "description": text}
            for name, text in steps.items()
            if text
        ],
    }


def _address(sources: Sources) -> str | None:
    return sources.repo_id and f"https://huggingface.co/datasets/{sources.repo_id}"


def _creators(sources: Sources) -> list[dict[str, str]]:
    """The corpus's authors, or else whoever publishes it."""
    manifest = sources.dataset.manifest
    if manifest.synthetic:
        return [{"@type": "sc:Organization", "name": "curate"}]
    if authors := cited_authors(manifest.about.citation):
        return [{"@type": "sc:Person", "name": name} for name in authors]
    return [{"@type": "sc:Organization", "name": sources.repo_id.split("/")[0]}] if sources.repo_id else []


def _responsible_ai(card: Card) -> dict[str, object]:
    manifest, rows = card.sources.dataset.manifest, card.sources.rows
    settings = manifest.settings
    gaps = {name: int(rows[name].isna().sum()) for name in describe_columns(card.sources) if name in rows}
    missing = listed((f"{name} {total:,}" for name, total in gaps.items() if total), 20)
    held = [name for name in ("age", "sex", "report") if name in rows and gaps[name] < len(rows)]
    held += [each.title for each in card.sources.dataset.schema.attributes if each.name != "manufacturer"]
    split = "in the official split" if settings.split == "official" else "split by a hash of the patient's ID"
    split = "in their sources' splits" if manifest.merge else split
    images = f"Images are 8-bit greyscale PNG, {card.sources.shorter_side} on the shorter side."
    naming, caution = (
        ("keyed pseudonyms", "No tool can certify that it is anonymous.")
        if card.sources.is_own_export
        else ("the corpus's own patient IDs", "curate has not de-identified it.")
    )
    return {
        "dataCollection": card.sources.description,
        "dataCollectionType": ["Software Collection" if manifest.synthetic else "Secondary Data Analysis"],
        "dataCollectionMissingData": f"Null values among {len(rows):,} rows: {missing or 'none'}.",
        "dataAnnotationProtocol": card.sources.labeller,
        "dataPreprocessingProtocol": [
            f"Built with: {build_command(card.sources)}",
            f"Only {listed(settings.views)} images are kept, {split}.",
            "Labels only: no pixels and no balancing." if settings.labels_only else images,
        ],
        "dataImputationProtocol": f"Nulls stay null. Policy for uncertain labels: {settings.uncertain}.",
        "dataUseCases": [INTENDED_USE, *(f"Fit for {use}." for use in card.fitness.phrases("fit"))],
        "dataSocialImpact": _SOCIAL_IMPACT,
        "hasSyntheticData": manifest.synthetic,
        "dataBiases": [alert.text for alert in card.alerts if alert.section in _BIAS_SECTIONS],
        "dataLimitations": [
            *(alert.text for alert in card.alerts if alert.section not in _BIAS_SECTIONS),
            *(f"{gap.what}: {gap.state}." for gap in card.gaps),
            *limits_of(card.sources)[1:],
        ],
        "personalSensitiveInformation": [
            "None: the patients are made up."
            if manifest.synthetic
            else f"Health data under {naming}: {listed(['findings', *held])}. {caution}"
        ],
    }


def _files_and_records(sources: Sources) -> dict[str, object]:
    dataset = sources.dataset
    groups = {split: [s for s in dataset.shards("default") if s.split == split] for split in SPLITS}
    for split in SPLITS:
        groups[f"{split}_balanced_out"] = [s for s in dataset.shards() if s.split == split and s.balanced_out]
    groups = {name: shards for name, shards in groups.items() if shards}
    files = list(map(_file, dataset.shards()))
    for name, shards in groups.items():
        files.append(
            _node("FileSet", f"{name}-files", encodingFormat=_PARQUET, includes=[s.path for s in shards])
        )
    # Without a container, paths are relative to the record, which holds only inside the curated folder.
    if address := _address(sources):
        # Croissant asks for a checksum, and a commit cannot hold its own.
        hub = _node("FileObject", _REPOSITORY, contentUrl=address, encodingFormat="git+https", sha256="main")
        files = [hub, *(file | {"containedIn": {"@id": _REPOSITORY}} for file in files)]
    return {"distribution": files, "recordSet": [_record_set(name, sources) for name in groups]}


def _node(kind: str, name: str, **fields: object) -> dict[str, object]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name, **fields}


def _file(shard: Shard) -> dict[str, object]:
    content = {"contentUrl": shard.path, "contentSize": f"{shard.bytes} B", "encodingFormat": _PARQUET}
    return _node("FileObject", shard.path, **content, sha256=shard.sha256)


def _record_set(name: str, sources: Sources) -> dict[str, object]:
    fields = []
    for column, meaning in describe_columns(sources).items():
        source: dict[str, object] = {"fileSet": {"@id": f"{name}-files"}, "extract": {"column": column}}
        field = _node("Field", f"{name}/{column}") | {"name": column, "description": meaning}
        if column == "image":
            field |= {"dataType": "sc:ImageObject", "source": source | {"transform": {"jsonPath": "bytes"}}}
        elif column == "labels":
            field |= {"dataType": "sc:Integer", "repeated": True, "source": source}
        else:
            kind = {"i": "sc:Integer", "f": "sc:Float"}.get(sources.rows[column].dtype.kind, "sc:Text")
            field |= {"dataType": kind, "source": source}
        fields.append(field)
    return _node("RecordSet", name, key={"@id": f"{name}/image_id"}, field=fields)
