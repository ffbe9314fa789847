"""The order of a merge."""

from collections.abc import Mapping
from dataclasses import dataclass

from curate.cohort.rules import Cohort, any_is
from curate.errors import DataError
from curate.evidence.build import Balancing, BuildSummary
from curate.files import hash_values
from curate.schema import UNCERTAIN
from curate.stages.edit.merging import merge_rows, merge_treatments
from curate.store import BuildSettings, CuratedDataset
from curate.store.about import About, Licence, Mapped
from curate.store.manifest import Merge, MergedSource
from curate.version import __version__
from curate.wording import listed
from curate.writer.expectations import check_harmonised, require_passed
from curate.writer.publication import Contents, Writer, as_ledger
from curate.writer.stored_images import StoredImages

NAME = "merged"


@dataclass(frozen=True)
class Merger:
    datasets: Mapping[str, CuratedDataset]
    licences: Mapping[str, Licence]
    """The one that binds each dataset, which may be stricter than its manifest says."""
    test_on: str | None
    writer: Writer

    def run(self) -> bool:
        """Write the dataset, unless it is up to date. Return whether it was written."""
        settings, described, earlier = self._settings(), self._described(), self.writer.earlier
        folders = [str(each.layout.root) for each in self.datasets.values()]
        manifests = [each.manifest.model_dump(mode="json") for each in self.datasets.values()]
        inputs = hash_values(__version__, folders, self.test_on, described["recipe"], manifests)
        if self.writer.is_up_to_date(inputs):
            return False
        merged = merge_rows(self.datasets, self.test_on, earlier.schema.names if earlier else ())
        checks = check_harmonised(merged.table, merged.schema)()
        require_passed(checks, listed(self.datasets), "Run `curate validate` on each, and build it again.")
        reason = "A merge does no balancing of its own: each source's rows are as its build left them."
        balance = Balancing(method="none", applied=False, reason=reason, majority_ratio=1)
        measured = BuildSummary(notices=merged.notices, validation=checks, balance=balance)
        cohort, local = Cohort(merged.schema, settings), {"merged": folders, "inputs": inputs}
        prefixed = {f"{name}/": each for name, each in self.datasets.items()}
        images = None if settings.labels_only else StoredImages(prefixed)
        ledger, tables = as_ledger(merged.table, cohort), merge_treatments(self.datasets)
        self.writer.write(Contents(ledger, cohort, images, described, measured, local, tables))
        return True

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
            split="sources",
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
