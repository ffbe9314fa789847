"""What a merged dataset is made of, and which findings its sources alone give away."""

import numpy as np

from curate.schema import SOURCE, SPLITS
from curate.stages.cards.census import Share
from curate.stages.cards.markdown import code, counted, decimal, listed, percent
from curate.stages.cards.rules import Said, Use, caution, serious
from curate.stages.cards.section import Section, Values

TELLING_AUROC = 0.65


class Merged(Section):
    def gather(self) -> Values | None:
        merge = self.manifest.merge
        if merge is None or SOURCE not in self.rows:
            return None
        census = self.census
        rows = {source.name: census.where(SOURCE, source.name) & census.kept for source in merge.sources}
        self.shares = {
            name: [census.prevalence(name, mask) for mask in rows.values()] for name in census.findings
        }
        self.aurocs = {name: source_auroc(each) for name, each in self.shares.items()}
        self.telling = [name for name, each in self.shares.items() if _is_telling(each)]
        return {
            "test_on": merge.test_on,
            "names": list(rows),
            "sources": [
                [
                    source.name + " (synthetic)" * source.synthetic,
                    code(source.fingerprint[:12]),
                    source.licence.name + ("" if source.licence.shareable else "; may not be shared"),
                    *((rows[source.name] & census.split(split)).sum() for split in SPLITS),
                    census.patients(rows[source.name]),
                ]
                for source in merge.sources
            ],
            "prevalences": [
                [self.title(name), *(percent(share.value) for share in shares), decimal(self.aurocs[name])]
                for name, shares in self.shares.items()
                if name in self.leading or name in self.telling
            ],
            "sizes_differ": not self.settings.labels_only and len({each.size for each in merge.sources}) > 1,
        }

    @serious(
        f"In a merged dataset, the source alone predicts a finding with an AUROC of {TELLING_AUROC} or more, "
        "and two sources' 95% intervals for it do not overlap.",
        "Score within each source, with `--by source`, or hold one out with `curate merge --test-on NAME`.",
        rules_out=(Use.POOLING,),
        casts_doubt=True,
    )
    def source_predicts_finding(self) -> Said:
        if telling := sorted(self.telling, key=lambda name: -self.aurocs[name]):
            named = listed(
                (f"{self.title(name)} (AUROC {decimal(self.aurocs[name])})" for name in telling), 3
            )
            yield (
                f"The source alone predicts {named}. A model can score by recognising the hospital.",
                telling,
            )

    @caution(
        "Some sources of a merged dataset do not label one of its findings.",
        "Mask the nulls, as `curate.torch_dataset` does, or build the sources with the same `--findings`.",
    )
    def labelled_in_part(self) -> Said:
        if partly := [name for name, shares in self.shares.items() if not all(each.total for each in shares)]:
            yield f"Only some sources label {self.titles(partly, 5)}. The others' nulls are not negatives."

    @serious(
        "Two sources of a merged dataset have the same patient, by a corpus's ID or a shared picture, in "
        "different splits.",
        "Build the sources with one `--seed`, or remove those patients with `curate prune --list TABLE`.",
        rules_out=(Use.TESTING,),
    )
    def sources_share_patients(self) -> Said:
        if images := self.sources.noticed("patients_across_sources"):
            yield (
                f"The patients of {counted(images, 'image')} are in two sources and in different splits, "
                "which inflates scores."
            )


def source_auroc(shares: list[Share]) -> float:
    """Of a score that is each source's own prevalence. NaN where fewer than two sources label the finding."""
    labelled = sorted((share for share in shares if share.total), key=lambda share: share.value)
    positives = np.array([share.hits for share in labelled])
    negatives = np.array([share.total - share.hits for share in labelled])
    if len(labelled) < 2 or not positives.sum() or not negatives.sum():
        return float("nan")
    return float(positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum())


def _is_telling(shares: list[Share]) -> bool:
    labelled = [share for share in shares if share.total]
    if not source_auroc(shares) >= TELLING_AUROC:
        return False
    return max(share.low for share in labelled) > min(share.high for share in labelled)
