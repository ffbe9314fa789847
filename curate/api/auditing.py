"""`curate.audit`."""

from pathlib import Path
from typing import Any

from curate.errors import UsageError
from curate.execution import open_executor
from curate.models.devices import running_on
from curate.models.embeddings import timm_name
from curate.stages.audit.pipeline import run_audit
from curate.stages.cards import write_card
from curate.stages.shortcuts import ensure_shortcuts
from curate.store import CuratedDataset

DEFAULT_MODEL = "facebook/dinov2-small"


def audit(
    dataset: str | Path,
    *,
    model: str | None = None,
    pretrained: bool = True,
    predictions: str | Path | None = None,
    other_studies: bool = True,
    published_readings: bool = True,
    jobs: int | None = None,
    ray: str | None = None,
    device: str = "auto",
) -> dict[str, Any]:
    """Rank doubtful labels, look for copied and odd images, and refresh the card. Nothing is relabelled.

    The labels are judged by a linear probe on `model`: DINOv2-small by default, any timm name, or `pixels`
    for no network and no download. With `other_studies` the patient's history and the film's other labels
    count too, and they alone judge a labels-only dataset. `predictions` is a table of your own model's
    probabilities, which replace all of these. The audit learns from every stored reading, and with
    `published_readings` from those that radiologists published for the corpus.
    """
    if predictions is not None and (model is not None or not pretrained):
        raise UsageError("--predictions replaces the probe, so leave out --model and --no-pretrained.")
    curated = CuratedDataset(dataset)
    if predictions is None and (model is not None or not other_studies or not curated.settings.labels_only):
        curated.require_images("an audit with --model or --no-other-studies")
        model = timm_name(model or DEFAULT_MODEL)
    with running_on(device, ray), curated.writing(), open_executor(jobs, ray) as executor:
        found = run_audit(
            curated,
            executor,
            model=model,
            pretrained=pretrained,
            predictions=None if predictions is None else Path(predictions),
            other_studies=other_studies,
            published_readings=published_readings,
        )
        ensure_shortcuts(curated)
        write_card(curated)
    return {
        "dataset": str(dataset),
        "evidence": str(curated.layout.evidence / found.summary.stage),
        "settings": found.settings,
        **found.summary.model_dump(mode="json"),
        "contact_sheet": found.contact_sheet and str(found.contact_sheet),
    }
