"""A tour of every stage that needs no download."""

from pathlib import Path
from typing import Any

from curate.api.auditing import audit
from curate.api.benchmarking import benchmark
from curate.api.building import build
from curate.api.cards import compare
from curate.api.evaluating import evaluate
from curate.api.merging import merge
from curate.api.modelling import predict
from curate.api.pruning import prune
from curate.api.publishing import export, push
from curate.api.reporting import reports_check
from curate.api.reviewing import review_summary
from curate.phantoms import draw_corpus
from curate.progress import remark
from curate.stages.review import simulate_readers
from curate.store import CuratedDataset

_BUNDLED = ("chestxray14", "padchest", "chexpert")
_DRAWN = (*_BUNDLED, "mimic-cxr")
# The phantom that goes through every stage: its layout has reports and uncertain labels.
_SHOWCASE = "mimic-cxr"
# With fewer, the test splits are too small for the benchmark to find anything.
_PATIENTS = 500
_SIDE = 96
_PRUNED = 10
_MODEL = "resnet10t"


def demo(*, out: str | Path = "demo") -> dict[str, Any]:
    """Build three real labels-only datasets, then run every stage that needs pixels on synthetic phantoms."""
    folder = Path(out).expanduser()
    real = []
    for recipe in _BUNDLED:
        remark(f"Building {recipe} from its complete label table")
        real.append(build(recipe, out=folder / recipe, labels_only=True))
    remark("Checking PadChest's labels against its reports, and comparing the three")
    reports_check(folder / "padchest")
    comparison = folder / "comparison.html"
    compare(*(built["dataset"] for built in real), out=comparison)

    synthetic, drawn = [], {}
    for recipe in _DRAWN:
        remark(f"Drawing and building synthetic phantoms in the layout of {recipe}")
        drawn[recipe] = draw_corpus(recipe, folder / "raw" / recipe, patients=_PATIENTS, size=_SIDE)
        synthetic.append(build(recipe, source=drawn[recipe].folder, out=folder / f"phantom-{recipe}"))

    showcase = folder / f"phantom-{_SHOWCASE}"
    remark(f"Auditing {showcase}, checking it against its reports, and simulating two readers")
    audit(showcase, model="pixels")
    reports_check(showcase)
    simulate_readers(CuratedDataset(showcase), drawn[_SHOWCASE].truth)
    review_summary(showcase)
    remark("Benchmarking a small untrained network across the four phantoms")
    phantoms = [built["dataset"] for built in synthetic]
    benchmark(*phantoms, models=_MODEL, pretrained=False, size=_SIDE, out=folder / "benchmark")
    remark(f"Running two of those models on {showcase}, and scoring them as a user's own")
    tables = {folder / "predictions" / "home.csv": showcase, folder / "predictions" / "away.csv": phantoms[0]}
    for table, trained_on in tables.items():
        predict(folder / "benchmark" / "models" / _MODEL / Path(trained_on).name, showcase, out=table)
    evaluated = evaluate(showcase, list(tables), out=folder / "evaluation")
    remark("Merging two phantoms with one held out, and pruning the labels that an audit doubts most")
    pooled = folder / "phantom-pooled"
    merged = merge(*phantoms[:2], out=pooled, test_on=Path(phantoms[1]).name)
    audit(pooled, model="pixels")
    pruned = prune(pooled, labels=_PRUNED)
    remark("Exporting a phantom, and planning a push, which sends nothing")
    exported = export(phantoms[0], out=folder / "export")
    planned = push(showcase, "example/phantom", dry_run=True)
    return {
        "datasets": [_brief(built) for built in (*real, *synthetic)],
        "comparison": str(comparison),
        "showcase": str(showcase),
        "evaluation": evaluated["out"],
        "merged": {"card": merged["card"], "pruned": pruned["pruned"]},
        "export": exported["out"],
        "push": planned,
    }


def _brief(built: dict[str, Any]) -> dict[str, Any]:
    images = sum(split["images"] for split in built["splits"].values())
    return {key: built[key] for key in ("recipe", "dataset", "card", "synthetic")} | {"images": images}
