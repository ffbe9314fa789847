"""Building a dataset, and checking one that was built."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from curate.api.after_commit import complete_card, summarise
from curate.api.arguments import Paths, as_words
from curate.api.drafts import draft_for_build, is_source, joined_tables
from curate.corpora import Recipe, load_recipe, recipe_names
from curate.corpora.corpus import has_unstated_views
from curate.corpora.defaults import default_options
from curate.corpora.findings import choose_findings
from curate.errors import DataError, UsageError, require_choice
from curate.execution import open_executor
from curate.stages.build.pipeline import Build
from curate.stages.share.differences import describe_differences
from curate.stages.share.fetching import fetch_manifest, local_copy
from curate.store import BuildSettings, CuratedDataset, Manifest
from curate.store.layout import Layout
from curate.store.publishing import claim
from curate.writer.expectations import require_passed
from curate.writer.following import REPLACED
from curate.writer.integrity import check_contents, check_files
from curate.writer.publication import Writer


def build(
    recipe: str | Path | None = None,
    *,
    source: str | Path | None = None,
    out: str | Path | None = None,
    labels_only: bool = False,
    size: int = 512,
    findings: str | Sequence[str] | None = None,
    views: str | Sequence[str] | None = None,
    cohort: str | None = None,
    uncertain: str = "negative",
    where: str | Sequence[str] = (),
    one_per_patient: bool = False,
    join: Paths = (),
    join_columns: str | Sequence[str] = (),
    label_reports: str | Sequence[str] = (),
    split: str | None = None,
    fractions: str | Sequence[float] | None = None,
    balance: str = "oss",
    majority_ratio: float = 1.0,
    balance_before_split: bool = False,
    seed: int = 34,
    like: str | Path | None = None,
    replaced: str | None = None,
    jobs: int | None = None,
    ray: str | None = None,
) -> dict[str, Any]:
    """Turn a raw corpus into a validated dataset with its card, in `out` (by default `curated/RECIPE`).

    `recipe` is a name or a YAML file; or a folder, an archive or `hf://datasets/OWNER/NAME`, whose recipe is
    drafted and written into the dataset's folder. Without `source`, the public corpora build labels-only
    from the tables that torchxrayvision carries.
    `like` takes the recipe and settings from a Hub repository or a manifest,
    and confirms its fingerprint. The other options are the flags of `curate build`. Where `findings`,
    `views`, `cohort` or `split` is not given, the recipe decides it. `replaced` answers the error that
    pruned, corrected or read pictures cannot be placed: the new images are the `same` films, or `other` ones.
    """
    if split is not None:
        require_choice("--split", split, ("hash", "official"))
    if replaced is not None:
        require_choice("--replaced", replaced, REPLACED)
    named = None if findings is None else as_words(findings)
    options = {
        "labels_only": labels_only,
        "size": size,
        "findings": named,
        "views": None if views is None else as_words(views),
        "cohort": cohort,
        "uncertain": uncertain,
        "where": [where] if isinstance(where, str) else where,
        "one_per_patient": one_per_patient,
        "join_columns": as_words(join_columns),
        "split": split,
        "fractions": fractions,
        "balance": balance,
        "majority_ratio": majority_ratio,
        "balance_before_split": balance_before_split,
        "seed": seed,
    }
    given = {name: value for name, value in options.items() if value is not None}
    asked, joined = _settings(given), joined_tables(join)
    original = None if like is None else _original(like, asked, source, joined)
    drafted, reports = None, [label_reports] if isinstance(label_reports, str) else list(label_reports)
    if recipe is not None and str(recipe) not in recipe_names() and is_source(recipe):
        if source is not None:
            raise UsageError(f"{recipe} is itself a source, not a recipe. Leave out it or --source.")
        drafted = draft_for_build(recipe, out, joined, asked.join_columns, reports)
        chosen, source, out = drafted.recipe, drafted.source, drafted.layout.root
    elif recipe is not None:
        chosen = load_recipe(recipe)
        if home := _dataset_holding(Path(recipe), chosen):
            out, source = out or home.folder, source or home.source
            joined = joined or [_find_again(n, home, home.source) for n in range(len(home.settings.join))]
    elif original is not None:
        chosen = _stored_recipe(original, str(like))
    else:
        raise UsageError(
            "Name a folder, or a recipe as in `curate build padchest`; `curate recipes` lists them."
        )

    chosen = chosen.labelled_from(reports) if reports else chosen
    folder = Path("curated", chosen.name) if out is None else Path(out).expanduser()
    corpus = chosen.folder if source is None else local_copy(source)
    if original is not None:
        result = _build(
            chosen, original.task.names, corpus, joined, folder, original.settings, jobs, ray, replaced
        )
        _confirm(original, CuratedDataset(folder), str(like))
        return result | {"like": str(like), "draft": drafted and drafted.keep()}

    if corpus is None and not labels_only:
        _refuse_to_drop_images(folder)
        given["labels_only"] = True
    defaults = default_options(chosen, named)
    settings = _settings(defaults | given | {"join": [path.name for path in joined]})
    # A film of unknown view could be either frontal one, so only a narrower choice leaves it out.
    widens = {"PA", "AP"} <= set(asked.views) if "views" in given else "views" not in defaults
    if widens and corpus and has_unstated_views(chosen, corpus, settings.split == "official", joined):
        settings = _settings(dict(settings) | {"views": [*settings.views, "UNKNOWN"]})
    result = _build(chosen, settings.findings, corpus, joined, folder, settings, jobs, ray, replaced)
    return result | {"like": None, "draft": drafted and drafted.keep()}


def store_pruned_pictures(dataset: CuratedDataset) -> None:
    """Build again, to the same rows, a dataset whose folder lacks the pictures that it pruned."""
    corpus = dataset.source
    if dataset.manifest.merge or (corpus is None and not dataset.manifest.bundled_tables):
        raise DataError(
            f"{dataset.folder} does not hold the rows that it pruned. Run the same `curate build` or `curate "
            "merge` once more, which stores them, and then this command."
        )
    recipe = _stored_recipe(dataset.manifest, str(dataset.layout.manifest))
    if recipe_folder := dataset.local.get("recipe_folder"):
        recipe._folder = Path(recipe_folder)
    joined = [_find_again(position, dataset, corpus) for position in range(len(dataset.settings.join))]
    expected = dataset.manifest.fingerprint
    _build(recipe, dataset.schema.names, corpus, joined, dataset.folder, dataset.settings, expected=expected)


def validate(dataset: str | Path) -> dict[str, Any]:
    """Check a dataset's files against their checksums and its rows against every rule.

    Raises `DataError`, naming each broken rule with example rows.
    """
    opened = CuratedDataset(dataset)
    remedy = "Run `curate build` again to restore it."
    checks = check_files(opened)
    require_passed(checks, str(dataset), remedy)
    checks += check_contents(opened)
    require_passed(checks, str(dataset), remedy)
    return {
        "dataset": str(dataset),
        "fingerprint": opened.manifest.fingerprint,
        "checks": [asdict(check) for check in checks],
    }


def _build(
    recipe: Recipe,
    findings: Sequence[str],
    source: Path | None,
    joined: list[Path],
    folder: Path,
    settings: BuildSettings,
    jobs: int | None = None,
    ray: str | None = None,
    replaced: str | None = None,
    expected: str | None = None,
) -> dict[str, Any]:
    if settings.join_columns and not joined:
        raise UsageError("--join-columns chooses among the columns of joined tables, so it needs --join.")
    choice = choose_findings(recipe, findings, also=[each.column for each in settings.conditions])
    layout = Layout(folder.absolute())
    with open_executor(jobs, ray) as executor, claim(layout):
        earlier = CuratedDataset(folder) if layout.manifest.exists() else None
        if earlier is not None and earlier.manifest.name != recipe.name:
            raise DataError(
                f"{folder} holds a dataset of {earlier.manifest.name}, not of {recipe.name}, so it was left "
                "alone. Give --out another folder."
            )
        writer = Writer(layout, earlier, replaced, expected)
        changed = Build(choice, source, joined, settings, executor, writer, _label_reports).run()
        complete_card(folder)
        return summarise(CuratedDataset(folder)) | {"changed": changed}


def _label_reports(texts: pd.DataFrame) -> pd.DataFrame:
    from curate.stages.reports.labelling import label_columns

    return label_columns(texts)


def _dataset_holding(file: Path, recipe: Recipe) -> CuratedDataset | None:
    """The dataset whose own `recipe.yaml` this is."""
    layout = Layout(file.expanduser().parent)
    is_its_own = recipe.folder is not None and file.name == layout.recipe.name and layout.private.is_dir()
    return CuratedDataset(layout.root) if is_its_own and layout.manifest.is_file() else None


def _settings(options: Mapping[str, object]) -> BuildSettings:
    try:
        return BuildSettings.model_validate(options)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = str(problem["loc"][0]).replace("_", "-")
        expected = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise UsageError(f"--{flag} {expected}; got {repr(problem['input'])[:200]}.") from None


def _find_again(position: int, dataset: CuratedDataset, corpus: Path | None) -> Path:
    name = dataset.settings.join[position]
    places = [
        *map(Path, dataset.local.get("joined", [])[position : position + 1]),
        *([corpus / name] if corpus else []),
    ]
    found = next((path for path in places if path.is_file()), None)
    if found is None:
        raise DataError(
            f"{dataset.folder} was built with --join {name}, which is no longer at hand. Put it back, or in "
            "the folder that you give as --source."
        )
    return found


def _stored_recipe(manifest: Manifest, origin: str) -> Recipe:
    try:
        return Recipe.model_validate(manifest.recipe)
    except ValidationError as error:
        raise DataError(
            f"The recipe in {origin} cannot be read by this release of curate. Upgrade it, or name a recipe."
        ) from error


def _refuse_to_drop_images(folder: Path) -> None:
    if Layout(folder).manifest.is_file() and not CuratedDataset(folder).settings.labels_only:
        raise UsageError(
            f"{folder} holds a dataset with images, and a build without --source would drop them. Add "
            "--source to keep them, or --labels-only if that is what you want."
        )


def _original(
    like: str | Path, settings: BuildSettings, source: str | Path | None, joined: list[Path]
) -> Manifest:
    if given := [name for name, default in BuildSettings() if getattr(settings, name) != default]:
        raise UsageError(
            f"--like takes every setting from the original; leave out --{given[0].replace('_', '-')}."
        )
    original = fetch_manifest(like)
    if original.merge is not None:
        sources = " and ".join(each.name for each in original.merge.sources)
        raise UsageError(f"{like} was merged from {sources}. Build each of those, then run `curate merge`.")
    if source is None and not original.bundled_tables:
        raise UsageError(f"{like} was built from a download of {original.name}. Give yours with --source.")
    if len(joined) != len(original.settings.join):
        tables = " and ".join(original.settings.join)
        remedy = f"with {tables} joined. Give your copy of each with --join" if tables else "without --join"
        raise UsageError(f"{like} was built {remedy}.")
    return original


def _confirm(original: Manifest, built: CuratedDataset, like: str) -> None:
    if differences := describe_differences(original, built.manifest):
        heading = f"{built.folder} was built and is valid, but it is not the same dataset as {like}."
        raise DataError("\n  ".join([heading, *differences]))
