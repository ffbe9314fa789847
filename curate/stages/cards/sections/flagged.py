"""The images that the audit is surest of, since a glance settles most of its flags."""

import pandas as pd

from curate.checks.entries import IMAGE_CHECKS
from curate.evidence.audit import AuditSummary
from curate.stages.cards.radiographs import ACROSS
from curate.stages.cards.section import Section, Values
from curate.store import Evidence

# By a strip's name: its title, and each image with a remark.
Flags = dict[str, tuple[str, dict[str, str]]]


class Flagged(Section):
    def gather(self) -> Values | None:
        if not self.shows_radiographs or not (audit := self.current(AuditSummary)):
            return None
        strips = [
            {
                "title": title,
                "images": images if self.shows_ids else _by_place(images),
                "figure": self.strip(name, f"The audit's surest flags. {title}.", tuple(images)),
            }
            for name, (title, images) in (_odd_images(audit) | _doubted_labels(self, audit)).items()
            if images
        ]
        return {"strips": strips} if strips else None


def _by_place(images: dict[str, str]) -> dict[str, str]:
    return {f"image {place}": remark for place, remark in enumerate(images.values(), 1)}


def _odd_images(audit: Evidence[AuditSummary]) -> Flags:
    if not audit.has_table("images"):
        return {}
    table, flags = audit.table("images"), {}
    for check in IMAGE_CHECKS:
        surest = table.loc[table["issue"] == check.name, ["image_id", "other_image_id"]].head(ACROSS)
        # Row by row, which puts a copy beside its original.
        images = pd.Series(surest.to_numpy().ravel()).dropna().unique()[:ACROSS]
        flags[check.name] = check.title, dict.fromkeys(images, "")
    return flags


def _doubted_labels(section: Section, audit: Evidence[AuditSummary]) -> Flags:
    findings = audit.summary.findings
    if not (trusted := [name for name in findings if findings[name].trust in ("good", "fair")]):
        return {}
    table = audit.table("labels")
    doubted = table[table["flagged"] & (table["given"] == 1) & table["finding"].isin(trusted)]
    surest = doubted.sort_values(["rank", "probability"]).drop_duplicates("image_id").head(ACROSS)
    images = dict(zip(surest["image_id"], map(section.title, surest["finding"]), strict=True))
    return {"labels": ("Positive labels that the model doubts most", images)}
