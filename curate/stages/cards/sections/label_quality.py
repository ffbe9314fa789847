"""Published expert labels, the audit's flags and its image checks. A flag rate is no error rate."""

from collections import defaultdict

from curate.checks.entries import IMAGE_CHECKS
from curate.evidence.audit import AuditSummary, ImageChecks
from curate.evidence.expert_labels import ExpertLabelsSummary, Share
from curate.measure.agreement import wilson_interval
from curate.resources.reference import published_table
from curate.stages.cards.markdown import BLANK, count, counted, decimal, interval, listed, out_of, percent
from curate.stages.cards.rules import Said, Use, caution, serious
from curate.stages.cards.section import Section, Values
from curate.store import Evidence

LOW_PRECISION, FEWEST_READ = 0.8, 20
READ_IN_THE_PAPER = 20  # Positives of each finding, by each reader.
MOST_NAMED = 6
CONFIRMED = "Positives that radiologists confirm (published)"
_PANEL, _TWO_READERS = "a panel of radiologists confirmed only", "each of two radiologists confirmed at most"
_SIDES = {"doubtful_positive": "positive", "possibly_missed": "negative"}


class LabelQuality(Section):
    def gather(self) -> Values | None:
        # By who read them, and then by finding: how few of its positives they confirmed.
        self.unconfirmed: dict[str, dict[str, str]] = defaultdict(dict)
        # Most corpora have no published reference, so its absence is no gap.
        panel = self.sources.current(ExpertLabelsSummary)
        experts = panel and self._experts(panel.summary)
        self._weigh_the_papers_reading()
        self.audit = self.evidence(AuditSummary, "Label audit", "curate audit DATASET")
        if not (experts or self.audit or self.unconfirmed):
            return None
        return {"experts": experts, "audit": self.audit and self._audit(self.audit)}

    @serious(
        f"Published expert labels confirm under {LOW_PRECISION:.0%} of a finding's positives (upper 95% "
        f"limit; {FEWEST_READ} or more read).",
        "Correct the test labels with `curate review`; `curate prune --labels N` drops doubted rows from "
        "train.",
        rules_out=(Use.TESTING, Use.ACCURACY),
        casts_doubt=True,
    )
    def experts_disagree(self) -> Said:
        for readers_confirmed, counts in self.unconfirmed.items():
            opening = f"In a published reading of the corpus, {readers_confirmed}"
            yield (
                f"{opening} {listed(dict.fromkeys(counts.values()))} labels. Scores against these labels are "
                "not diagnostic accuracy.",
                {name: f"{opening} {count} labels." for name, count in counts.items()},
            )

    @caution(
        "The audit found copies of one image in different splits.",
        "`curate prune --images` removes them.",
        rules_out=(Use.TESTING,),
    )
    def copies_across_splits(self) -> Said:
        if self.audit and (images := self.audit.summary.images) and images.copies_across_splits:
            images_have = counted(images.copies_across_splits, "[image has|images have]")
            yield f"{images_have} a copy in another split, which inflates test scores."

    def _experts(self, summary: ExpertLabelsSummary) -> Values | None:
        if not summary.images or not (summary.findings or summary.no_finding_contradicted.total):
            return None
        rows, stand_ins = [], []
        for name, found in summary.findings.items():
            names, precision = found.together or [name], found.precision
            title = " or ".join(map(self.title, names))
            rows.append([title, _share(precision), _share(found.sensitivity), decimal(found.kappa)])
            for each in names:
                text = _share(precision) + f", as {title}" * bool(found.together)
                self.fact("label quality", CONFIRMED, text, finding=each)
                if precision.total >= FEWEST_READ and (precision.high or 0) < LOW_PRECISION:
                    self.unconfirmed[_PANEL][each] = f"{precision.count:,} of {precision.total:,} {title}"
            if found.question.lower() not in ("", title.lower()):
                stand_ins.append((found.question.lower(), title + " together" * bool(found.together)))
        return {
            **summary.model_dump(),
            "rows": rows,
            "stand_ins": stand_ins,
            "is_sample": self.sources.sampled_from is not None,
            "no_finding": _share(summary.no_finding_contradicted),
        }

    def _weigh_the_papers_reading(self) -> None:
        """The paper's readers count as a panel does. The review section quotes their table."""
        table, read = published_table(7), READ_IN_THE_PAPER
        of_this_corpus = table[(table["dataset"] == self.manifest.name) & (not self.manifest.synthetic)]
        for name in self.census.findings:
            if shares := of_this_corpus.loc[of_this_corpus["finding"] == name, "agreement"].tolist():
                confirmed = [round(share * read) for share in shares]
                each = (f"{n} of {read} ({percent(n / read, 0)})" for n in confirmed)
                self.fact("label quality", CONFIRMED, f"{listed(each)}, by two readers", finding=name)
                if wilson_interval(max(confirmed), read)[1] < LOW_PRECISION:
                    self.unconfirmed[_TWO_READERS][name] = f"{max(confirmed)} of {read} {self.title(name)}"

    def _audit(self, evidence: Evidence[AuditSummary]) -> Values:
        summary, rows = evidence.summary, {}
        for name, found in summary.findings.items():
            if found.flagged_positives is not None and found.flagged_negatives is not None:
                positives = out_of(found.flagged_positives, found.positives)
                negatives = out_of(found.flagged_negatives, found.negatives)
                auroc = interval(found.auroc, found.auroc_low, found.auroc_high)
                rows[name] = [self.title(name), found.trust, auroc, positives, negatives]
                text = f"{positives}; the audit's model is {found.trust}"
                self.fact(
                    "label quality", "Positives flagged by a model (doubts, not errors)", text, finding=name
                )
        shown, folded = self.shown_and_folded(rows)
        return {
            "settings": evidence.settings,
            "summary": summary,
            "reader_rows": self._against_readers(summary),
            "warnings": summary.warnings,
            "rows": shown,
            "more_rows": folded,
            "skipped": [(self.titles(names, MOST_NAMED), why) for why, names in summary.left_out().items()],
            "expert_rows": [
                [
                    self.title(each.finding),
                    _SIDES[each.direction],
                    _share(each.flagged),
                    _share(each.unflagged),
                ]
                for each in summary.expert_check
            ],
            "images": summary.images and summary.images.model_dump(),
            "image_rows": summary.images and self._image_checks(summary.images),
        }

    def _against_readers(self, summary: AuditSummary) -> list[list[object]]:
        rows = []
        for name, found in summary.findings.items():
            if (read := found.readers) is None:
                continue
            wrong, low, high = map(count, (read.expected_wrong, read.expected_low, read.expected_high))
            expected = f"{wrong} ({low} to {high}) of {found.positives + found.negatives:,}"
            if not summary.simulated_readings:
                self.fact("label quality", "Wrong labels, as expected from readings", expected, finding=name)
            rankings = [
                interval(each.auroc, each.low, each.high) if each else BLANK
                for each in (read.doubtful_positive, read.possibly_missed)
            ]
            errors = f"{read.wrong:,} → {read.wrong_if_estimated:,}"
            cases = f"{read.seen_and_labelled:,} → {read.seen_and_estimated:,} of {read.seen:,}"
            rows.append([self.title(name), expected, read.read, *rankings, errors, cases])
        return rows

    def _image_checks(self, images: ImageChecks) -> list[tuple[str, int | str]]:
        self.fact("label quality", "Images flagged as odd or copied", out_of(images.flagged, images.checked))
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


def _share(share: Share) -> str:
    if not share.total:
        return BLANK
    value, low, high = (percent(figure, 0) for figure in (share.value, share.low, share.high))
    return f"{share.count:,} of {share.total:,} ({value}, {low} to {high})"
