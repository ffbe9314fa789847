"""The order of a merge, which is a build whose source is other datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from curate.cohort.rules import Cohort, any_is
from curate.errors import DataError
from curate.evidence.build import BuildSummary, Sides
from curate.files import hash_values
from curate.schema import UNCERTAIN
from curate.stages.build.balance import not_balanced
from curate.stages.edit.merging import merge_rows
from curate.store import FORMAT_VERSION, BuildSettings, CuratedDataset, Shard
from curate.store.about import About, Licence, Mapped
from curate.store.manifest import Merge, MergedSource
from curate.version import __version__
from curate.wording import listed
from curate.writer.expectations import check_harmonised, require_passed
from curate.writer.publication import Publisher, as_ledger

NAME = "merged"


@dataclass(frozen=True)
class Merger:
    datasets: Mapping[str, CuratedDataset]
    licences: Mapping[str, Licence]
    """The one that binds each dataset, which may be stricter than its manifest says."""
    test_on: str | None
    publisher: Publisher

    def run(self) -> str | None:
        """Publish the dataset and return a hash of all its inputs, or None if it was already up to date."""
        settings, described = self._settings(), self._described()
        local: dict[str, object] = {"merged": [str(each.layout.root) for each in self.datasets.values()]}
        inputs = hash_values(
            *(__version__, local, self.test_on, described["recipe"], self.publisher.decisions()),
            [each.manifest.model_dump(mode="json") for each in self.datasets.values()],
        )
        if self.publisher.is_up_to_date(inputs):
            return None
        merged = merge_rows(self.datasets, self.test_on)
        checks = check_harmonised(merged.table, merged.schema)()
        require_passed(checks, listed(self.datasets), "Run `curate validate` on each, and build it again.")
        reason = "A merge does no balancing of its own: each source's rows are as its build left them."
        measured = BuildSummary(
            notices=merged.notices, validation=checks, balance=not_balanced(0, settings, reason).summary
        )
        cohort = Cohort(merged.schema, settings)
        images = None if settings.labels_only else _ShardImages(self.datasets)
        self.publisher.publish(as_ledger(merged.table, cohort), cohort, images, described, measured, local)
        return inputs

    def _settings(self) -> BuildSettings:
        each = {source: dataset.settings for source, dataset in self.datasets.items()}
        without_images = [source for source in each if each[source].labels_only]
        if 0 < len(without_images) < len(each):
            raise DataError(
                f"{self.datasets[without_images[0]].folder} is labels-only and the others are not. Build it "
                "with --source, or all of them with --labels-only."
            )
        policies = {
            dataset.settings.uncertain: dataset.folder
            for dataset in self.datasets.values()
            if any_is(dataset.rows(columns=dataset.schema.names), dataset.schema.names, UNCERTAIN).any()
        }
        if len(policies) > 1:
            counted = listed(f"{folder} as {policy}" for policy, folder in policies.items())
            raise DataError(f"Uncertain labels count in {counted}. Build them with the same --uncertain.")
        return BuildSettings(
            labels_only=bool(without_images),
            size=max(settings.size for settings in each.values()),
            views=tuple(view for settings in each.values() for view in settings.views),
            cohort="all",
            uncertain=next(iter(policies), "negative"),
            balance="none",
            seed=next(iter(each.values())).seed,
            findings=("all",),
            split="official",
        )

    def _described(self) -> dict[str, object]:
        sources = tuple(
            MergedSource(
                name=source,
                recipe=dataset.manifest.name,
                title=dataset.manifest.about.title,
                fingerprint=dataset.manifest.fingerprint,
                synthetic=dataset.manifest.synthetic,
                size=dataset.settings.size,
                licence=self.licences[source],
            )
            for source, dataset in self.datasets.items()
        )
        return {
            "format_version": FORMAT_VERSION,
            "name": NAME,
            "recipe": {"name": NAME, **self._about().model_dump()},
            "synthetic": any(source.synthetic for source in sources),
            "merge": Merge(sources=sources, test_on=self.test_on),
        }

    def _about(self) -> About:
        abouts = {source: dataset.manifest.about for source, dataset in self.datasets.items()}
        corpora = list({about.title: about for about in abouts.values()}.values())
        terms: dict[str, list[str]] = {}
        for source, about in abouts.items():
            for name, mapped in about.findings.items():
                terms.setdefault(name, []).extend(f"{source}: {term}" for term in mapped.terms)
        languages = {about.report_language for about in corpora} - {None}
        return About(
            title=f"{listed(about.title for about in corpora)}, merged",
            description=" ".join(f"{each.title}: {each.description}" for each in corpora if each.description),
            labeller=" ".join(f"{each.title}: {each.labeller}" for each in corpora),
            licence=_strictest(self.licences),
            citation="\n\n".join(each.citation.strip() for each in corpora if each.citation),
            limits=[f"{each.title}: {limit}" for each in corpora for limit in each.limits],
            report_language=languages.pop() if len(languages) == 1 else None,
            findings={name: Mapped(terms=words) for name, words in terms.items()},
        )


def _strictest(licences: Mapping[str, Licence]) -> Licence:
    """All of them bind at once, so the whole may be shared only if every part may."""
    first, *others = licences.values()
    if all(other == first for other in others):
        return first
    return Licence(
        name="; ".join(dict.fromkeys(licence.name for licence in licences.values())),
        terms=" ".join(f"{source} ({licence.name}): {licence.terms}" for source, licence in licences.items()),
        shareable=all(licence.shareable for licence in licences.values()),
    )


class _ShardImages:
    """The datasets' PNGs as they are stored, by merged `image_id`. Nothing is decoded."""

    def __init__(self, datasets: Mapping[str, CuratedDataset]) -> None:
        self._datasets = datasets
        self._places = {
            f"{source}/{image_id}": (source, shard, group, row)
            for source, dataset in datasets.items()
            for shard in dataset.shards()
            for group, image_ids in enumerate(dataset.row_groups(shard))
            for row, image_id in enumerate(image_ids)
        }
        # Each of two threads asks for rows in order, from at most six shards at a time.
        self._group = lru_cache(12)(self._read_group)

    def load(self, image_ids: Sequence[str]) -> list[bytes]:
        places = map(self._places.__getitem__, image_ids)
        return [self._group(source, shard, group)[row] for source, shard, group, row in places]

    def lengths(self, image_ids: pd.Series) -> list[int]:
        return [shard.bytes // shard.rows for _, shard, _, _ in map(self._places.__getitem__, image_ids)]

    def shorter_sides(self, image_ids: pd.Series) -> Sides | None:
        sides = []
        for dataset in self._datasets.values():
            build = dataset.evidence(BuildSummary)
            if build is None or build.summary.shorter_side is None:
                return None
            sides += [build.summary.shorter_side] * sum(shard.rows for shard in dataset.shards())
        median = sorted(each.median for each in sides)[len(sides) // 2]
        return Sides(min=min(each.min for each in sides), median=median, max=max(each.max for each in sides))

    def _read_group(self, source: str, shard: Shard, group: int) -> list[bytes]:
        return self._datasets[source].images_of_group(shard, group)
