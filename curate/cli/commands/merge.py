"""`curate merge`."""

from pathlib import Path

from curate.cli.commands.build import describe_dataset
from curate.cli.declaring import command
from curate.cli.options import DATASETS, REPLACED, REQUIRED, option
from curate.cli.printing import Result


@command("merge", "curated/chestxray14 curated/kermany --out curated/pooled --test-on kermany")
def merge(
    result: Result,
    datasets: list[Path] = DATASETS,
    out: Path = option("DIR", "The merged dataset's folder.", REQUIRED),
    test_on: str | None = option("NAME", "Hold out the dataset of this folder name as the test split."),
    replaced: str | None = REPLACED,
) -> None:
    """Pool several datasets into one, without decoding an image again."""
    describe_dataset(result)
