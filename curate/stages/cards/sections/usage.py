"""How to load the dataset, and how to build it again."""

import json
import shlex

from curate.corpora import recipe_names
from curate.corpora.defaults import stored_defaults
from curate.stages.cards.columns import describe_columns
from curate.stages.cards.markdown import code
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sources import Sources
from curate.store import BuildSettings, Manifest


class Usage(Section):
    def gather(self) -> Values:
        manifest, sources = self.manifest, self.sources
        like = ["curate", "build", "--like", sources.repo_id or "manifest.json"]
        joins = [word for table in manifest.settings.join for word in ("--join", table)]
        withheld = any(text != shown for text, shown in sources.dataset.conditions.items())
        return {
            "published": sources.repo_id is not None,
            "own_export": sources.is_own_export,
            "withheld": withheld,
            "loading": _loading_example(sources),
            "columns": [[code(name), text] for name, text in describe_columns(sources).items()],
            "rebuild": build_command(sources),
            "like": build_command(sources)
            if withheld
            else shlex.join(like + _source_option(manifest) + joins),
            "needs_source": not (manifest.bundled_tables or manifest.synthetic or manifest.merge),
            "is_sample": sources.sampled_from is not None,
            "download": manifest.about.download,
            "pruned": manifest.pruned_sha256 is not None,
            "corrected": manifest.corrections_sha256 is not None,
            "fingerprint": manifest.fingerprint,
            "version": manifest.versions.get("curate"),
        }


def build_command(sources: Sources) -> str:
    """The command with every setting that is not the default. PATH stands for the user's download."""
    manifest = sources.dataset.manifest
    if merge := manifest.merge:
        held_out = ["--test-on", merge.test_on] if merge.test_on else []
        return shlex.join(
            ["curate", "merge", *(each.name for each in merge.sources), "--out", "DIR", *held_out]
        )
    recipe = manifest.name if manifest.name in recipe_names() else f"{manifest.name}.yaml"
    words = ["curate", "build", recipe, *_source_option(manifest)]
    # An export of the user's own data has no recipe to take defaults from.
    usual = BuildSettings() if sources.is_own_export else stored_defaults(manifest)
    repeated = {"where": list(sources.dataset.conditions.values()), "join": manifest.settings.join}
    for name, value in manifest.settings:
        flag = "--" + name.replace("_", "-")
        if name in repeated:
            words += [word for each in repeated[name] for word in (flag, each)]
        elif value is True:
            words.append(flag)
        elif value != getattr(usual, name):
            parts = value if isinstance(value, tuple) else [value]
            words += [flag, ",".join(f"{part:g}" if name == "fractions" else str(part) for part in parts)]
    return shlex.join(words)


def _source_option(manifest: Manifest) -> list[str]:
    return [] if manifest.bundled_tables else ["--source", "PATH"]


def _loading_example(sources: Sources) -> str:
    dataset = sources.dataset
    # A card is passed around, so it cannot know its folder; and two slashes make no repository's name.
    place = json.dumps((sources.repo_id if sources.with_data else None) or "path/to/the/folder")
    split = next(each["split"] for each in dataset.loading_header()["configs"][0]["data_files"])
    lines = [
        "from datasets import load_dataset",
        "",
        f"dataset = load_dataset({place})",
        f'row = dataset["{split}"][0]',
        f'names = dataset["{split}"].features["labels"].feature.names',
        'findings = [names[index] for index in row["labels"]]',
    ]
    if not dataset.settings.labels_only:
        lines.append('image = row["image"]  # PIL, one channel')
    if any(shard.balanced_out for shard in dataset.manifest.shards):
        lines += ["", f'every_row = load_dataset({place}, "unbalanced")']
    return "\n".join(lines)
