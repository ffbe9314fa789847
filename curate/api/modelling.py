"""`curate predict`, and `torch_dataset` for a training loop of the user's own."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.errors import UsageError, require_choice
from curate.execution import Threads, available_cores
from curate.models.devices import running_on
from curate.models.saved import SavedModel
from curate.models.squares import store_squares
from curate.schema import SPLITS
from curate.stages.predict.table import write_predictions
from curate.store import CuratedDataset

if TYPE_CHECKING:
    from curate.models.torch_data import LabelledSquares


def predict(
    model: str | Path, images: str | Path, *, out: str | Path, split: str | None = None, device: str = "auto"
) -> dict[str, Any]:
    """Run a model that `benchmark` saved, and write each image's probability of each finding.

    Args:
        model: A folder `models/MODEL/TRAIN` under the benchmark's `out`.
        images: A folder written by `curate build`, or any folder of PNG, JPEG or DICOM files.
        out: The CSV file to write, which `evaluate` and `audit` take as their predictions. It has the
            model's thresholds too, and marks the images `in_training`.
        split: Only this split of a dataset. By default, all of its rows.
        device: Where the network runs: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Returns:
        `out`, the number of `images` and of those `in_training`, the `findings` and their `thresholds`,
        the files that were `unreadable`, the `device`, and `warnings`.
    """
    if split is not None:
        require_choice("--split", split, SPLITS)
    with running_on(device):
        return write_predictions(SavedModel(Path(model)), Path(images), Path(out), split)


def torch_dataset(
    dataset: str | Path,
    split: str = "train",
    size: int = 224,
    transform: Callable[[Any], Any] | None = None,
    *,
    config: str = "default",
    standardise: bool = True,
) -> "LabelledSquares":
    """One split as a torch `Dataset`. Its images are decoded once into the cache, and read from disk.

    Args:
        dataset: A folder written by `curate build`.
        split: `train`, `validation` or `test`.
        size: Images are squeezed to a square of this side.
        transform: Applied to each `image`. It must pickle if workers are spawned.
        config: `unbalanced` adds the training rows that balancing removed.
        standardise: False gives values from 0 to 1 in place of ImageNet's scaling.

    Returns:
        A dataset whose `findings` name the columns. An item has `image` (float, 3 x size x size), `target`
        (1 or 0), `mask` (False where the label is unknown) and `image_id`.
    """
    from curate.models.torch_data import LabelledSquares

    require_choice("split", split, SPLITS)
    require_choice("config", config, ("default", "unbalanced"))
    if not isinstance(size, int) or not 16 <= size <= 2048:
        raise UsageError(f"size must be a whole number from 16 to 2048; got {size!r}.")
    opened = CuratedDataset(dataset)
    opened.require_images("torch_dataset")
    shards = [shard for shard in opened.shards(config) if shard.split == split]
    if not shards:
        raise UsageError(f"{opened.folder} has no {split} split. Choose another, or build with --split hash.")
    rows = opened.rows(config, opened.schema.names)
    rows = rows[rows["split"] == split]
    image_ids = rows["image_id"].tolist()
    squares = store_squares(opened, image_ids, size, Threads(available_cores()), shards)
    findings = list(opened.schema.names)
    return LabelledSquares(findings, image_ids, opened.targets(rows), squares, transform, standardise)
