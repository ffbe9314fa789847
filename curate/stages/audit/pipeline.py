"""The audit from end to end."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curate.evidence.audit import AuditSummary
from curate.execution import Executor
from curate.files import hash_file
from curate.measure.predictions_file import read_predictions
from curate.models.embeddings import Backbone, count_missing, fill_cache, find_cached
from curate.progress import progress_bar, remark
from curate.stages.audit import probe
from curate.stages.audit.contact_sheet import draw_contact_sheet
from curate.stages.audit.doubts import common_enough, rank_doubts
from curate.stages.audit.duplicates import dropped_copies
from curate.stages.audit.expert_labels import check_flags, read_answers
from curate.stages.audit.image_checks import check_images
from curate.stages.audit.prediction_checks import gap_warnings, memorisation_warnings
from curate.stages.audit.thumbnails import Thumbnails
from curate.store import CuratedDataset
from curate.vocabulary import is_paper

PIXELS = "pixels"


@dataclass(frozen=True)
class Audit:
    settings: dict[str, object]
    summary: AuditSummary
    contact_sheet: Path | None


def run_audit(
    dataset: CuratedDataset,
    executor: Executor,
    *,
    model: str,
    pretrained: bool,
    predictions: Path | None,
    other_studies: bool,
) -> Audit:
    """File the evidence `audit`, and return its summary with where to look at the flags."""
    if predictions is None:
        dataset.require_images("an audit without --predictions")
    rows, schema = dataset.rows(), dataset.schema
    targets = dataset.targets(rows)
    rows = rows[["image_id", "patient_id", "study_id", "view", "split"]]
    settings: dict[str, object]
    if predictions is not None:
        predicted = read_predictions(predictions, rows["image_id"], schema, dataset.folder)
        from_images, warnings = predicted.probabilities, gap_warnings(predicted, schema.names)
        warnings += memorisation_warnings(rows, schema.names, targets, from_images)
        probabilities, settings = from_images, {"model": None, "predictions_sha256": hash_file(predictions)}
    else:
        folds, warnings = probe.patient_folds(rows["patient_id"], dataset.settings.seed), []
        from_images = _probe(dataset, rows, targets, folds, _encoder(model, pretrained), executor)
        probabilities = (
            probe.with_other_studies(from_images, targets, rows, folds) if other_studies else from_images
        )
        pretrained = pretrained and model != PIXELS
        settings = {
            "model": model,
            "pretrained": pretrained,
            "other_studies": other_studies,
            "folds": probe.FOLDS,
        }

    flags, images = None, None
    if not dataset.settings.labels_only:
        thumbnails = fill_cache(
            dataset, rows["image_id"], Thumbnails(), executor, description="Reading images"
        )
        flags, images = check_images(rows, thumbnails)
        dropped = dropped_copies(dataset)
        flags = pd.concat([flags, dropped.astype(flags.dtypes)], ignore_index=True)
        images = images.model_copy(update={"dropped_as_exact_copies": len(dropped)})
    labels, findings = rank_doubts(rows, schema.names, targets, probabilities, from_images)
    answers = read_answers(dataset)
    summary = AuditSummary(
        rows=len(rows),
        findings=findings,
        images=images,
        expert_check=() if answers is None else check_flags(labels, answers, schema),
        warnings=tuple(warnings),
    )
    tables = {"labels": labels} if flags is None else {"labels": labels, "images": flags}
    dataset.file_evidence(summary, depends_on=["labels", "pixels"], settings=settings, tables=tables)
    return Audit(settings, summary, None if flags is None else draw_contact_sheet(dataset, flags))


def _encoder(model: str, pretrained: bool) -> Backbone | Thumbnails:
    return Thumbnails() if model == PIXELS else Backbone(model, pretrained)


def _probe(
    dataset: CuratedDataset,
    rows: pd.DataFrame,
    targets: np.ndarray,
    folds: np.ndarray,
    encoder: Backbone | Thumbnails,
    executor: Executor,
) -> np.ndarray:
    image_ids, vectors = rows["image_id"], None
    if isinstance(encoder, Backbone) and not (vectors := find_cached(dataset, image_ids, encoder)):
        encoder.load()
        missing = count_missing(dataset, image_ids, encoder)
        remark(
            f"Embedding {missing:,} images with {encoder.name}. If stopped, the audit resumes where it was."
        )
    components = probe.leading_components(
        vectors or fill_cache(dataset, image_ids, encoder, executor), len(rows)
    )
    # The findings share one penalty, so leaving out a rare one of the six would move the others' figures.
    fitted = common_enough(targets) | is_paper(dataset.schema)
    probabilities = np.full(targets.shape, np.nan)
    if fitted.any():
        with progress_bar("Fitting the probe", None):
            probabilities[:, fitted] = probe.from_images(components, targets[:, fitted], folds)
    return probabilities
