"""A corpus's labels against those that radiologists published for some of its images.

Every build ends here, so this module imports nothing heavy.
"""

from functools import cache

import pandas as pd

from curate.corpora import bundled_file
from curate.doubts.panel import has_panel, panel
from curate.evidence.audit import FlagCheck
from curate.evidence.expert_labels import Agreement, ExpertLabelsSummary, Share
from curate.measure.agreement import cohen_kappa, share_by_patient
from curate.schema import Schema
from curate.store import CuratedDataset
from curate.vocabulary import word_key


def read_answers(dataset: CuratedDataset) -> pd.DataFrame | None:
    """The panel's answers as booleans by `image_id`, or None where it read none of this corpus."""
    if not has_panel(dataset):
        return None
    return _published()[list(panel().questions)] == "YES"


@cache
def _published() -> pd.DataFrame:
    table = pd.read_csv(bundled_file(panel().file), dtype="str")
    return table.set_index(table["Image Index"].str.removesuffix(".png"))


def compare_with_experts(dataset: CuratedDataset) -> None:
    """File the evidence `expert_labels`, where a published reference covers the corpus.

    The corpus's original labels are compared on every image of the chosen views. The cohort alone would
    hide the diseases missed on images that carry none of the dataset's labels.
    """
    answers, schema = read_answers(dataset), dataset.schema
    if answers is None:
        return
    ledger = dataset.ledger(["image_id", "view", *schema.names]).set_index("image_id")
    read, corpus = ledger[ledger.index.isin(answers.index)], _corpus_labels(dataset)
    # A smaller download must not make the labels look safer. Labels that were changed are not the corpus's.
    judged = [name for names in panel().answered_by(schema).values() for name in names]
    of_whole_corpus = bool((read[judged].fillna(0) == corpus.loc[read.index, judged]).all(axis=None))
    if of_whole_corpus and len(read) < len(corpus):
        read = corpus
    read = read[read["view"].isin(dataset.settings.views)]
    answers, given = answers.loc[read.index], (read.drop(columns="view").fillna(0) == 1).astype(bool)
    called_normal = answers[given[schema.normal]] if schema.normal else answers[:0]
    summary = ExpertLabelsSummary(
        source=panel().source,
        views=dataset.settings.views,
        images=len(read),
        findings={
            "_or_".join(names): _agreement(given[list(names)], answers[question])
            for question, names in panel().answered_by(schema).items()
        },
        of_whole_corpus=of_whole_corpus,
        no_finding_contradicted=_share(called_normal.any(axis=1)),
    )
    dataset.file_evidence(summary, depends_on=["labels"])


def _corpus_labels(dataset: CuratedDataset) -> pd.DataFrame:
    """The view and the corpus's labels of every image that the panel read, which its table repeats."""
    table, mapped = _published(), dataset.manifest.about.findings
    terms = table["Finding Labels"].str.split("|").explode()
    terms = terms.map({term: word_key(term) for term in terms.unique()})
    wanted = {
        name: list(map(word_key, mapped[name].terms)) if name in mapped else []
        for name in dataset.schema.names
    }
    labels = {name: terms.isin(keys).groupby(level=0).any().astype(int) for name, keys in wanted.items()}
    return pd.DataFrame({"view": table["View Position"], **labels})


def check_flags(labels: pd.DataFrame, answers: pd.DataFrame, schema: Schema) -> tuple[FlagCheck, ...]:
    """How often the panel contradicts the labels that the audit flagged, and those that it left alone."""
    question_of = panel().question_of(schema)
    read = labels[labels["finding"].isin(question_of) & labels["image_id"].isin(answers.index)]
    checks = []
    for (finding, direction), rows in read.groupby(["finding", "direction"]):
        wrong = answers.loc[rows["image_id"], question_of[finding]] != rows["given"].to_numpy()
        flagged = rows["flagged"].to_numpy()
        shares = {"flagged": _share(wrong[flagged]), "unflagged": _share(wrong[~flagged])}
        checks.append(FlagCheck(finding=finding, direction=direction, **shares))
    return tuple(checks)


def _agreement(labels: pd.DataFrame, answer: pd.Series) -> Agreement:
    given, expert = labels.any(axis=1), answer.astype(bool)
    return Agreement(
        precision=_share(expert[given]),
        sensitivity=_share(given[expert]),
        specificity=_share(~given[~expert]),
        kappa=cohen_kappa(given, expert),
        question=answer.name,
        together=tuple(labels) if labels.shape[1] > 1 else (),
    )


def _share(hits: pd.Series) -> Share:
    """`hits` is indexed by image."""
    count, total = int(hits.sum()), len(hits)
    if not total:
        return Share(count=0, total=0)
    value, low, high = share_by_patient(hits, _published()["Patient ID"].reindex(hits.index).astype(str))
    return Share(count=count, total=total, value=value, low=low, high=high)
