"""A rule labeller for English reports: find mentions, class each by its context, and aggregate."""

from curate.stages.reports.rules.labeller import Label, ReportLabels, label_report, readable_findings
from curate.stages.reports.rules.sentences import sentences
from curate.stages.reports.rules.spelling import is_english

__all__ = ["Label", "ReportLabels", "is_english", "label_report", "readable_findings", "sentences"]
