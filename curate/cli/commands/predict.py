"""`curate predict`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import DEVICE, REQUIRED, argument, option
from curate.cli.printing import Result, say, suggest, warn


@command("predict", "benchmark-results/quick/models/resnet50/padchest scans --out p.csv")
def predict(
    result: Result,
    model: Path = argument("MODEL_FOLDER", "models/MODEL/TRAIN under the benchmark's --out."),
    images: Path = argument("DATASET|IMAGE_FOLDER", "A folder written by `curate build`, or one of images."),
    out: Path = option("FILE.csv", "The table of probabilities to write.", REQUIRED),
    split: str | None = option("NAME", "Only this split of a dataset.", shown="all"),
    device: str = DEVICE,
) -> None:
    """Run a model that the benchmark saved on a dataset or a folder of images."""
    say(f"Wrote the probabilities of {result['images']:,} images to {result['out']}, on {result['device']}.")
    if seen := result["in_training"]:
        say(f"The model learnt from {seen:,} of them or their patients. `curate evaluate` leaves those out.")
    warn(*result["warnings"])
    if result["dataset"]:
        suggest("evaluate", result["dataset"], "--predictions", result["out"])
