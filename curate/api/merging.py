"""`curate.merge`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from curate.api.finishing import finish, summarise
from curate.errors import DataError, UsageError, require_choice
from curate.models.embeddings import share_vectors
from curate.stages.edit.merge_pipeline import Merger
from curate.stages.hub.licences import binding_licence
from curate.store import CuratedDataset
from curate.store.layout import Layout
from curate.store.publishing import claim
from curate.writer.publication import Publisher


def merge(
    *datasets: str | Path | Sequence[str | Path], out: str | Path, test_on: str | None = None
) -> dict[str, Any]:
    """Pool datasets into one in `out`, without decoding an image again.

    Each row keeps its split, and gains its dataset's folder name as `source` and before its IDs. `test_on`
    names the one dataset that becomes the whole test split; the others' test rows then join validation.
    """
    folders = [folder for item in datasets for folder in ([item] if isinstance(item, str | Path) else item)]
    inputs = [CuratedDataset(Path(folder).expanduser()) for folder in folders]
    by_name = {dataset.name: dataset for dataset in inputs}
    if len(inputs) < 2:
        raise UsageError("Give at least two curated folders to merge.")
    if clash := next((dataset for dataset in inputs if by_name[dataset.name] is not dataset), None):
        raise UsageError(
            f"{clash.folder} and {by_name[clash.name].folder} would both be the source {clash.name!r}. Give "
            "each dataset once, in a folder of its own name."
        )
    if test_on is not None:
        test_on = Path(test_on).name
        require_choice("--test-on", test_on, by_name)
    folder = Path(out).expanduser()
    if any(folder.resolve().is_relative_to(dataset.folder.resolve()) for dataset in inputs):
        raise UsageError(f"--out {folder} is in one of the datasets to merge. Give it a folder of its own.")

    layout = Layout(folder.absolute())
    with claim(layout):
        earlier = CuratedDataset(folder) if layout.manifest.exists() else None
        if earlier is not None and earlier.manifest.merge is None:
            raise DataError(
                f"{folder} holds a dataset of {earlier.manifest.name}, so it was left alone. Give --out "
                "another folder."
            )
        licences = {name: binding_licence(dataset.manifest) for name, dataset in by_name.items()}
        digest = Merger(by_name, licences, test_on, Publisher(layout, earlier)).run()
        if digest is not None:
            finish(CuratedDataset(folder), digest)
        for source in inputs:
            share_vectors(source, CuratedDataset(folder))
        sources = {"sources": list(by_name), "test_on": test_on, "changed": digest is not None, "like": None}
        return summarise(CuratedDataset(folder)) | sources


def merge_again(dataset: CuratedDataset) -> dict[str, Any]:
    """From the same datasets, so that a merged one takes up its corrections and pruned rows."""
    assert dataset.manifest.merge is not None
    folders, sources = dataset.local.get("merged", []), dataset.manifest.merge.sources
    for position, source in enumerate(sources):
        folder = Path(folders[position]) if position < len(folders) else None
        if (
            folder is None
            or not folder.is_dir()
            or CuratedDataset(folder).manifest.fingerprint != source.fingerprint
        ):
            raise DataError(
                f"{dataset.folder} was merged from {source.name}, which has since moved or changed. Run "
                "`curate merge` again, and then this command."
            )
    return merge(folders, out=dataset.folder, test_on=dataset.manifest.merge.test_on)
