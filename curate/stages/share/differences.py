"""Why a rebuilt dataset is not the one that its manifest describes."""

from collections.abc import Iterator, Mapping

from curate.store import Manifest
from curate.wording import listed

# Words for people, which change no row, and defaults, which the settings have already settled.
_DESCRIPTIVE = frozenset(
    {"title", "description", "homepage", "download", "labeller", "licence", "citation", "limits", "reason"}
    | {"caution", "defaults"}
)
_MOST_NAMED = 8


def describe_differences(wanted: Manifest, built: Manifest) -> list[str]:
    """Say in plain sentences which parts of the fingerprint differ, then why; nothing if it is the same."""
    if wanted.fingerprint == built.fingerprint:
        return []
    comparisons = (_origin, _schema, _tables, _settings, _recipe, _corrections, _pruning)
    causes = [sentence for compare in comparisons for sentence in compare(wanted, built)]
    return [*_parts(wanted, built, explained=bool(causes)), *causes, *_versions(wanted, built)]


def _parts(wanted: Manifest, built: Manifest, *, explained: bool) -> Iterator[str]:
    labels = wanted.hashes.labels != built.hashes.labels
    pixels = wanted.hashes.pixels != built.hashes.pixels
    both_have_images = wanted.hashes.pixels and built.hashes.pixels
    if labels:
        meaning = "which images there are, or their splits, findings or demographics"
        yield f"The labels differ ({meaning}){_rows(wanted, built)}."
        if both_have_images and not explained:
            yield (
                "The tables, settings and recipe are the same, so one of the two downloads probably lacks "
                "images or holds damaged ones. Compare this build's image_missing and image_unreadable "
                "counts with the original's card."
            )
    if pixels and not both_have_images:
        has, lacks = ("This build", "the original") if built.hashes.pixels else ("The original", "this build")
        yield f"{has} has images, and {lacks} is labels-only."
    elif pixels and not labels and wanted.settings.size == built.settings.size:
        yield (
            "The pixels differ though the labels are the same: some image files are not the original's, byte "
            "for byte. One download is probably a resized or re-encoded edition of the corpus."
        )
    elif pixels:
        yield "The pixels differ."
    attributes = wanted.hashes.attributes != built.hashes.attributes
    if attributes and labels:
        yield "The attributes differ."
    elif attributes:
        yield (
            "The attributes differ though the labels are the same: a joined table, or a column that the "
            "recipe takes as an attribute, is not the original's."
        )
    if wanted.hashes.selection != built.hashes.selection:
        if labels or pixels or explained:
            yield "The selection differs: balancing kept other rows, as it does when its input changes."
        else:
            yield (
                "Only the selection differs: balancing kept other rows of the same data, which other library "
                "versions or another processor can cause. The `unbalanced` config is identical."
            )
    elif not (labels or pixels or attributes):
        yield "The fingerprint does not match its own parts, so the manifest was edited or damaged."


def _rows(wanted: Manifest, built: Manifest) -> str:
    """A manifest that was pushed without its data lists no shards, and so gives no count."""
    theirs, ours = (sum(shard.rows for shard in manifest.shards) for manifest in (wanted, built))
    return f": {ours:,} rows here, {theirs:,} in the original" if theirs and theirs != ours else ""


def _origin(wanted: Manifest, built: Manifest) -> Iterator[str]:
    if wanted.synthetic != built.synthetic:
        drawn, real = ("The original", "this one") if wanted.synthetic else ("This build", "the original")
        yield f"{drawn} was made from synthetic phantoms, and {real} was not."


def _schema(wanted: Manifest, built: Manifest) -> Iterator[str]:
    theirs, ours = wanted.task, built.task
    for part in ("findings", "attributes"):
        there, here = ([each.name for each in getattr(schema, part)] for schema in (theirs, ours))
        # The manufacturer is in no hash, so whether a manifest lists it makes no difference.
        if part == "attributes" and wanted.hashes.attributes == built.hashes.attributes:
            continue
        if missing := [name for name in there if name not in here]:
            yield f"The original has {part} that this build lacks: {listed(missing, _MOST_NAMED)}."
        if extra := [name for name in here if name not in there]:
            yield f"This build has {part} that the original lacks: {listed(extra, _MOST_NAMED)}."
    if theirs.names != ours.names and set(theirs.names) == set(ours.names):
        yield "The findings are in another order, so `labels` numbers them differently."


def _tables(wanted: Manifest, built: Manifest) -> Iterator[str]:
    """A table that was only renamed or moved is the same table."""
    theirs = [name for name, checksum in wanted.tables.items() if checksum not in built.tables.values()]
    ours = [name for name, checksum in built.tables.items() if checksum not in wanted.tables.values()]
    for name in theirs:
        if name in ours:
            yield (
                f"The table {name} is not the original's (SHA-256 {built.tables[name][:12]} here, "
                f"{wanted.tables[name][:12]} there): it is another release, or was edited or saved again."
            )
    if missing := [name for name in theirs if name not in ours]:
        yield f"The original was built from {', '.join(missing)}, which this build did not read."
    if extra := [name for name in ours if name not in theirs]:
        yield f"This build read {', '.join(extra)}, which the original did not."
    if (theirs or ours) and wanted.bundled_tables != built.bundled_tables:
        user = "The original" if wanted.bundled_tables else "This build"
        yield f"{user} used the label tables that come with torchxrayvision, not those of a download."


def _settings(wanted: Manifest, built: Manifest) -> Iterator[str]:
    theirs, ours = wanted.settings.model_dump(), built.settings.model_dump()
    for name in _differing(theirs, ours):
        # A joined table's name does not matter, and `_tables` speaks of its content.
        if name == "join" and len(theirs[name]) == len(ours[name]):
            continue
        here, there = (_as_typed(name, settings[name]) or "not given" for settings in (ours, theirs))
        yield f"The setting --{name.replace('_', '-')} is {here} here and {there} in the original."


def _as_typed(setting: str, value: object) -> str:
    items, separator = value if isinstance(value, tuple) else (value,), " and " if setting == "where" else ","
    return separator.join(f"{item:g}" if isinstance(item, float) else str(item) for item in items)


def _recipe(wanted: Manifest, built: Manifest) -> Iterator[str]:
    if keys := _differing(_operative(wanted.recipe), _operative(built.recipe)):
        named = listed(keys, _MOST_NAMED)
        yield f"The recipe differs in {named}. Leave out RECIPE to build with the original's."


def _operative(recipe: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """The keys that decide the rows, flattened to names like `findings.pneumonia.terms`."""
    flat: dict[str, object] = {}
    for key, value in recipe.items():
        if key not in _DESCRIPTIVE:
            flat |= _operative(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _corrections(wanted: Manifest, built: Manifest) -> Iterator[str]:
    if wanted.corrections_sha256 == built.corrections_sha256:
        return
    if wanted.corrections_sha256 is None:
        yield "This folder has label corrections, and the original has none. Build into another --out."
    else:
        here = "other corrections" if built.corrections_sha256 else "none"
        yield (
            f"The original has label corrections from a review, and this build has {here}. They name images, "
            "so they are never pushed: ask the owner for reviews/corrections.parquet, put it in this "
            "dataset's folder and build again."
        )


def _pruning(wanted: Manifest, built: Manifest) -> Iterator[str]:
    if wanted.pruned_sha256 is None and built.pruned_sha256 is not None:
        yield "This folder is pruned, and the original is not. Run `curate prune --revert`."
    elif wanted.pruned_sha256 != built.pruned_sha256:
        yield (
            "The original is pruned. Its list names images, so it is never pushed: ask the owner for "
            "pruned.parquet, and give it to `curate prune --list`."
        )


def _versions(wanted: Manifest, built: Manifest) -> Iterator[str]:
    pairs = "; ".join(
        f"{name} {built.versions.get(name, 'absent')} here, {version} there"
        for name, version in wanted.versions.items()
        if built.versions.get(name) != version
    )
    if pairs:
        yield f"Versions differ ({pairs}). If nothing above explains the difference, install the original's."


def _differing(first: Mapping[str, object], second: Mapping[str, object]) -> list[str]:
    return [key for key in {**first, **second} if first.get(key) != second.get(key)]
