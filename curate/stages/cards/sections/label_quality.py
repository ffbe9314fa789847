"""Published expert labels, the audit's flags and its image checks. A flag rate is no error rate."""

from curate.checks.entries import IMAGE_CHECKS
from curate.evidence.audit import AuditSummary, ImageChecks
from curate.evidence.expert_labels import ExpertLabelsSummary, Share
from curate.measure.agreement import wilson_interval
from curate.resources.reference import published_table
from curate.stages.cards.markdown import BLANK, count, counted, decimal, interval, listed, percent
from curate.stages.cards.section import Section, Use, caution, serious
from curate.store import Evidence

LOW_PRECISION, FEWEST_READ = 0.8, 20
READ_IN_THE_PAPER = 20  # Positives of each finding, by each reader.
MOST_NAMED = 6
CONFIRMED = "Positives that radiologists confirm (published)"
UNCONFIRMED = serious(
    "experts-disagree",
    "Published expert labels confirm under 80% of a finding's positives (upper 95% limit; 20 or more read).",
    "Correct the test labels with `curate review`; `curate prune --labels N` drops doubted rows from train.",
    rules_out=(Use.TESTING, Use.ACCURACY),
    casts_doubt=True,
)
LEAKED = caution(
    "copies-across-splits",
    "The audit found copies of one image in different splits.",
    "`curate prune --images` removes them.",
    rules_out=(Use.TESTING,),
)


def gather(section: Section) -> dict[str, object] | None:
    # Most corpora have no published reference, so its absence is no gap.
    panel = section.dataset.evidence(ExpertLabelsSummary)
    experts = _experts(section, panel.summary) if panel and not panel.out_of_date else None
    _weigh_the_papers_reading(section)
    audit = section.evidence(AuditSummary, "Label audit", "curate audit DATASET")
    return {"experts": experts, "audit": audit and _audit(section, audit)} if experts or audit else None


def _experts(section: Section, summary: ExpertLabelsSummary) -> dict[str, object] | None:
    if not summary.images or not (summary.findings or summary.no_finding_contradicted.total):
        return None
    rows, poor, stand_ins = [], dict[str, str](), []
    for name, found in summary.findings.items():
        title, precision = " or ".join(map(section.schema.title, found.together or [name])), found.precision
        rows.append([title, _share(precision), _share(found.sensitivity), decimal(found.kappa)])
        for each in found.together or [name]:
            text = _share(precision) + f", as {title}" * bool(found.together)
            section.fact("label quality", CONFIRMED, text, finding=each)
        if precision.total >= FEWEST_READ and precision.high is not None and precision.high < LOW_PRECISION:
            poor |= dict.fromkeys(
                found.together or [name], f"{precision.count:,} of {precision.total:,} {title}"
            )
        if found.question.lower() not in ("", title.lower()):
            stand_ins.append((found.question.lower(), title + " together" * bool(found.together)))
    if poor:
        _warn_of_unconfirmed(section, "a panel of radiologists confirmed only", poor)
    return {
        **summary.model_dump(),
        "rows": rows,
        "stand_ins": stand_ins,
        "is_sample": section.sources.whole == "sample",
        "no_finding": _share(summary.no_finding_contradicted),
    }


def _weigh_the_papers_reading(section: Section) -> None:
    """The paper's readers count as a panel does. The review section quotes their table."""
    manifest, table = section.dataset.manifest, published_table(7)
    of_this_corpus = table[(table["dataset"] == manifest.name) & (not manifest.synthetic)]
    poor = {}
    for name in section.census.findings:
        if shares := of_this_corpus.loc[of_this_corpus["finding"] == name, "agreement"].tolist():
            confirmed = [round(share * READ_IN_THE_PAPER) for share in shares]
            each = (f"{n} of {READ_IN_THE_PAPER} ({percent(n / READ_IN_THE_PAPER, 0)})" for n in confirmed)
            section.fact("label quality", CONFIRMED, f"{listed(each)}, by two readers", finding=name)
            if wilson_interval(max(confirmed), READ_IN_THE_PAPER)[1] < LOW_PRECISION:
                poor[name] = f"{max(confirmed)} of {READ_IN_THE_PAPER} {section.title(name)}"
    if poor:
        _warn_of_unconfirmed(section, "each of two radiologists confirmed at most", poor)


def _warn_of_unconfirmed(section: Section, readers_confirmed: str, counts: dict[str, str]) -> None:
    opening = f"In a published reading of the corpus, {readers_confirmed}"
    section.warn(
        UNCONFIRMED,
        f"{opening} {listed(dict.fromkeys(counts.values()))} labels. Scores against these labels are not "
        "diagnostic accuracy.",
        {name: f"{opening} {count} labels." for name, count in counts.items()},
    )


def _audit(section: Section, evidence: Evidence[AuditSummary]) -> dict[str, object]:
    summary, title = evidence.summary, section.schema.title
    rows: dict[str, list[str]] = {}
    for name, found in summary.findings.items():
        if found.flagged_positives is None or found.flagged_negatives is None:
            continue
        positives = _flags(found.flagged_positives, found.positives)
        auroc = interval(found.auroc, found.auroc_low, found.auroc_high)
        rows[name] = [
            title(name),
            found.trust,
            auroc,
            positives,
            _flags(found.flagged_negatives, found.negatives),
        ]
        text = f"{positives}; the audit's model is {found.trust}"
        section.fact("label quality", "Positives flagged by a model (doubts, not errors)", text, finding=name)
    expert_rows = [
        [
            title(check.finding),
            "positive" if check.direction == "doubtful_positive" else "negative",
            _share(check.flagged),
            _share(check.unflagged),
        ]
        for check in summary.expert_check
    ]
    return {
        "settings": evidence.settings,
        "summary": summary,
        "reader_rows": _against_readers(section, summary),
        "warnings": summary.warnings,
        "rows": [row for name, row in rows.items() if name in section.leading],
        "more_rows": [row for name, row in rows.items() if name not in section.leading],
        "skipped": [
            (listed(map(title, names), MOST_NAMED), why) for why, names in summary.left_out().items()
        ],
        "expert_rows": expert_rows,
        "images": summary.images and summary.images.model_dump(),
        "image_rows": summary.images and _image_checks(section, summary.images),
    }


def _against_readers(section: Section, summary: AuditSummary) -> list[list[object]]:
    rows = []
    for name, found in summary.findings.items():
        if (read := found.readers) is None:
            continue
        wrong, low, high = (round(n) for n in (read.expected_wrong, read.expected_low, read.expected_high))
        expected = f"{wrong:,} ({low:,} to {high:,}) of {found.positives + found.negatives:,}"
        if not summary.simulated_readings:
            section.fact("label quality", "Wrong labels, as expected from readings", expected, finding=name)
        rankings = [
            interval(each.auroc, each.low, each.high) if each else BLANK
            for each in (read.doubtful_positive, read.possibly_missed)
        ]
        errors = f"{read.wrong:,} → {read.wrong_if_estimated:,}"
        cases = f"{read.seen_and_labelled:,} → {read.seen_and_estimated:,} of {read.seen:,}"
        rows.append([section.schema.title(name), expected, read.read, *rankings, errors, cases])
    return rows


def _image_checks(section: Section, images: ImageChecks) -> list[tuple[str, int | str]]:
    section.fact("label quality", "Images flagged as odd or copied", _flags(images.flagged, images.checked))
    if leaked := images.copies_across_splits:
        images_have = counted(leaked, "[image has|images have]")
        section.warn(LEAKED, f"{images_have} a copy in another split, which flatters test scores.")
    rows: list[tuple[str, int | str]] = [
        (check.title, "too few frontal images to check" if flagged is None else flagged)
        for check in IMAGE_CHECKS
        if (flagged := images.issues.get(check.name, "not run")) != "not run"
    ]
    if images.issues["near_duplicate"]:
        rows[1:1] = [
            ("… of which across patients", images.copies_across_patients),
            ("… of which across splits", images.copies_across_splits),
        ]
    return rows


def _flags(flagged: int, total: int) -> str:
    return f"{count(flagged)} of {count(total)} ({percent(flagged / total)})"


def _share(share: Share) -> str:
    if not share.total:
        return BLANK
    value, low, high = (percent(figure, 0) for figure in (share.value, share.low, share.high))
    return f"{share.count:,} of {share.total:,} ({value}, {low} to {high})"
