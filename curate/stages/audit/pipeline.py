"""The audit from end to end."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit

from curate.checks.thumbnails import Thumbnails
from curate.doubts.chances import FEWEST_CONFIRMED, ReaderModel
from curate.doubts.readings import Readings, readings_of
from curate.doubts.second_opinions import COMPONENTS, TABLE, SecondOpinions, original_rows
from curate.evidence.audit import AuditedFinding, AuditSummary
from curate.execution import Executor
from curate.files import hash_file
from curate.measure.predictions_file import read_predictions
from curate.models.embeddings import Backbone, count_missing, fill_cache, find_cached
from curate.progress import progress_bar, remark
from curate.schema import Schema
from curate.stages.audit import probe
from curate.stages.audit.contact_sheet import draw_contact_sheet
from curate.stages.audit.context import LEDGER_COLUMNS, Context, folds_of_ledger
from curate.stages.audit.doubts import common_enough, rank_doubts
from curate.stages.audit.duplicates import copies_within, dropped_copies
from curate.stages.audit.expert_labels import check_flags, read_answers
from curate.stages.audit.image_checks import check_images
from curate.stages.audit.prediction_checks import gap_warnings, memorisation_warnings
from curate.store import CuratedDataset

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
    model: str | None,
    pretrained: bool,
    predictions: Path | None,
    other_studies: bool,
    published_readings: bool,
) -> Audit:
    """File the evidence `audit`, and return its summary with where to look at the flags.

    With neither `model` nor `predictions`, the labels are judged by the other labels alone.
    """
    rows, schema = dataset.rows(), dataset.schema
    # Corrections come from readings, which the second opinion must not have seen.
    labels, targets = dataset.targets(rows), dataset.targets(original_rows(dataset))
    rows = rows[["image_id", "patient_id", "study_id", "view", "split"]]
    folds = probe.patient_folds(rows["patient_id"], dataset.settings.seed)
    settings: dict[str, object] = {"model": model, "published_readings": published_readings}
    from_images, components, warnings = np.full(targets.shape, np.nan), np.empty((len(rows), 0)), []
    if predictions is not None:
        predicted = read_predictions(predictions, rows["image_id"], schema, dataset.folder)
        warnings = gap_warnings(predicted, schema.names)
        warnings += memorisation_warnings(rows, schema.names, targets, predicted.probabilities)
        logits = from_images = logit(predicted.probabilities.clip(1e-12, 1 - 1e-12))
        settings["predictions_sha256"] = hash_file(predictions)
    else:
        settings |= {"other_studies": other_studies, "folds": probe.FOLDS}
        if model is not None:
            components = _components(dataset, rows, _encoder(model, pretrained), executor)
            from_images = _probe(components, targets, folds)
            settings["pretrained"] = pretrained and model != PIXELS
        logits = from_images
        if other_studies:
            context = _context(dataset, rows, folds, np.flatnonzero(common_enough(targets)))
            logits = context if model is None else probe.with_context(from_images, context, targets, folds)
    opinions = SecondOpinions(
        schema, rows.assign(fold=folds), targets, logits, from_images, components[:, :COMPONENTS]
    )

    flags, images = None, None
    if not dataset.settings.labels_only:
        thumbnails = fill_cache(
            dataset, rows["image_id"], Thumbnails(), executor, description="Reading images"
        )
        flags, images = check_images(rows, thumbnails, copies_within(dataset, rows["image_id"], executor))
        dropped = dropped_copies(dataset)
        flags = pd.concat([flags, dropped.astype(flags.dtypes)], ignore_index=True)
        images = images.model_copy(update={"dropped_as_exact_copies": len(dropped)})
    readings = readings_of(dataset, published=published_readings)
    queues, findings = rank_doubts(
        ReaderModel(opinions, readings.all), labels, supplied=predictions is not None
    )
    warnings += _unused_readings(readings, findings, schema)
    readings = readings.of([name for name, finding in findings.items() if finding.readers])
    answers = read_answers(dataset)
    summary = AuditSummary(
        rows=len(rows),
        findings=findings,
        images=images,
        expert_check=() if answers is None else check_flags(queues, answers, schema),
        warnings=tuple(warnings),
        saw_images=model is not None or predictions is not None,
        films_read=readings.all["image_id"].nunique(),
        films_read_by_panel=readings.published["image_id"].nunique(),
        simulated_readings=readings.simulated,
    )
    tables = {"labels": queues, TABLE: opinions.as_table()} | ({} if flags is None else {"images": flags})
    dataset.file_evidence(summary, depends_on=["labels", "pixels"], settings=settings, tables=tables)
    return Audit(settings, summary, None if flags is None else draw_contact_sheet(dataset, flags))


def _unused_readings(readings: Readings, findings: dict[str, AuditedFinding], schema: Schema) -> list[str]:
    read = set(readings.stored["finding"])
    audited = [name for name, finding in findings.items() if finding.trust != "not_audited"]
    unused = [schema.title(name) for name in audited if name in read and not findings[name].readers]
    if not unused:
        return []
    return [
        f"The audit did not learn from the readings of {', '.join(unused)}. They confirm fewer than "
        f"{FEWEST_CONFIRMED} labels, so they are too few, or list only errors."
    ]


def _encoder(model: str, pretrained: bool) -> Backbone | Thumbnails:
    return Thumbnails() if model == PIXELS else Backbone(model, pretrained, int8=True)


def _components(
    dataset: CuratedDataset, rows: pd.DataFrame, encoder: Backbone | Thumbnails, executor: Executor
) -> np.ndarray:
    image_ids, vectors = rows["image_id"], None
    if isinstance(encoder, Backbone) and not (vectors := find_cached(dataset, image_ids, encoder)):
        encoder.load()
        missing = count_missing(dataset, image_ids, encoder)
        remark(
            f"Embedding {missing:,} images with {encoder.name}. If stopped, the audit resumes where it was."
        )
    return probe.leading_components(vectors or fill_cache(dataset, image_ids, encoder, executor), len(rows))


def _probe(components: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    fitted, probabilities = common_enough(targets), np.full(targets.shape, np.nan)
    if fitted.any():
        with progress_bar("Fitting the probe", None):
            probabilities[:, fitted] = probe.from_images(components, targets[:, fitted], folds)
    return logit(probabilities.clip(1e-6, 1 - 1e-6))


def _context(
    dataset: CuratedDataset, rows: pd.DataFrame, folds: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    ledger = dataset.ledger([*LEDGER_COLUMNS, *dataset.schema.names])
    folds = folds_of_ledger(ledger, rows, folds, dataset.settings.seed)
    context = Context(dataset.schema, ledger, dataset.targets(ledger), folds)
    with progress_bar("Weighing the other labels", None):
        return context.logits(pd.Index(ledger["image_id"]).get_indexer(rows["image_id"]), columns)
