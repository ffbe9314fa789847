"""What a merged dataset is made of, and which findings its sources alone give away."""

import numpy as np

from curate.evidence.build import BuildSummary
from curate.schema import SOURCE, SPLITS, Status
from curate.stages.cards.census import Mask, Share
from curate.stages.cards.markdown import code, counted, decimal, listed, percent
from curate.stages.cards.section import Section, Use, caution, serious

TELLING_AUROC = 0.65

SOURCE_PREDICTS = serious(
    "source-predicts-finding",
    f"In a merged dataset, the source alone predicts a finding with an AUROC of {TELLING_AUROC} or more, "
    "and two sources' 95% intervals for it do not overlap.",
    "Score within each source, with `--by source`, or hold one out with `curate merge --test-on NAME`.",
    rules_out=(Use.POOLING,),
    casts_doubt=True,
)
LABELLED_IN_PART = caution(
    "labelled-in-part",
    "Some sources of a merged dataset do not label one of its findings.",
    "Mask the nulls, as `curate.torch_dataset` does, or build the sources with the same `--findings`.",
)
SHARED_PATIENTS = serious(
    "sources-share-patients",
    "Two sources of a merged dataset have the same patient, by a corpus's ID or a shared picture, in "
    "different splits.",
    "Build the sources with one `--seed`, or remove those patients with `curate prune --list TABLE`.",
    rules_out=(Use.TESTING,),
)


def gather(section: Section) -> dict[str, object] | None:
    merge = section.dataset.manifest.merge
    if merge is None or SOURCE not in section.rows:
        return None
    census = section.census
    kept = census.where("status", Status.KEPT)
    sources = {source.name: census.where(SOURCE, source.name) & kept for source in merge.sources}
    shares = {name: [census.prevalence(name, mask) for mask in sources.values()] for name in census.findings}
    aurocs = {name: source_auroc(each) for name, each in shares.items()}
    _warn(section, shares, aurocs)
    telling = [name for name in census.findings if name in section.leading or _is_telling(shares[name])]
    return {
        "test_on": merge.test_on,
        "names": list(sources),
        "sources": [
            [
                source.name + " (synthetic)" * source.synthetic,
                code(source.fingerprint[:12]),
                source.licence.name + ("" if source.licence.shareable else "; may not be shared"),
                *_sizes(section, sources[source.name]),
            ]
            for source in merge.sources
        ],
        "prevalences": [
            [section.title(name), *(percent(share.value) for share in shares[name]), decimal(aurocs[name])]
            for name in telling
        ],
        "sizes_differ": not section.dataset.settings.labels_only and len({s.size for s in merge.sources}) > 1,
    }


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


def _sizes(section: Section, rows: Mask) -> list[int]:
    census = section.census
    return [*(int((rows & census.where("split", split)).sum()) for split in SPLITS), census.patients(rows)]


def _warn(section: Section, shares: dict[str, list[Share]], aurocs: dict[str, float]) -> None:
    telling = sorted((name for name in shares if _is_telling(shares[name])), key=lambda name: -aurocs[name])
    if telling:
        named = listed((f"{section.title(name)} (AUROC {decimal(aurocs[name])})" for name in telling), 3)
        section.warn(
            SOURCE_PREDICTS,
            f"The source alone predicts {named}. A model can score by recognising the hospital.",
            telling,
        )
    if partly := [section.title(name) for name, each in shares.items() if not all(s.total for s in each)]:
        section.warn(
            LABELLED_IN_PART,
            f"Only some sources label {listed(partly, 5)}. The others' nulls are not negatives.",
        )
    build = section.dataset.evidence(BuildSummary)
    for notice in build.summary.notices if build else []:
        if notice.code == "patients_across_sources":
            section.warn(
                SHARED_PATIENTS,
                f"The patients of {counted(notice.count, 'image')} are in two sources and in different "
                "splits, which flatters scores.",
            )
