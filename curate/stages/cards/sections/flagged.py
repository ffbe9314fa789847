"""The images that the audit is surest of, since a glance settles most of its flags."""

import pandas as pd

from curate.checks.entries import IMAGE_CHECKS
from curate.evidence.audit import AuditSummary
from curate.stages.cards.radiographs import ACROSS
from curate.stages.cards.section import Section
from curate.store import Evidence

# By a strip's name: its title, and each image with a remark.
Flags = dict[str, tuple[str, dict[str, str]]]


def gather(section: Section) -> dict[str, object] | None:
    audit = section.dataset.evidence(AuditSummary) if section.shows_radiographs else None
    if audit is None or audit.out_of_date:
        return None
    section.files_read.add(f"evidence/{audit.name}/")
    strips = [
        {
            "title": title,
            "images": images if section.shows_ids else _by_place(images),
            "figure": section.strip(name, f"The audit's surest flags. {title}.", tuple(images)),
        }
        for name, (title, images) in (_odd_images(audit) | _doubted_labels(section, audit)).items()
        if images
    ]
    manifest = section.dataset.manifest
    return {"strips": strips, "about": manifest.about, "synthetic": manifest.synthetic} if strips else None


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
