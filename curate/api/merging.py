"""`curate.merge`."""

from pathlib import Path
from typing import Any

from curate.api.after_commit import complete_card, summarise
from curate.api.arguments import Paths, as_paths
from curate.errors import DataError, UsageError, require_choice
from curate.models.embeddings import share_vectors
from curate.privacy import binding_licence
from curate.stages.edit.merge_pipeline import Merger
from curate.store import CuratedDataset
from curate.store.layout import Layout
from curate.store.publishing import claim
from curate.writer.following import REPLACED
from curate.writer.publication import Writer


def merge(
    *datasets: Paths, out: str | Path, test_on: str | None = None, replaced: str | None = None
) -> dict[str, Any]:
    """Pool datasets into one in `out`, without decoding an image again.

    Each row keeps its split, and gains its dataset's folder name as `source` and before its IDs. `test_on`
    names the one dataset that becomes the whole test split; the others' test rows then join validation.
    `replaced` is as for `build`.
    """
    if replaced is not None:
        require_choice("--replaced", replaced, REPLACED)
    inputs = [CuratedDataset(folder) for folder in as_paths(*datasets)]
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
        changed = Merger(by_name, licences, test_on, Writer(layout, earlier, replaced)).run()
        complete_card(folder)
        for source in inputs:
            share_vectors(source, CuratedDataset(folder))
        sources = {"sources": list(by_name), "test_on": test_on, "changed": changed, "like": None}
        return summarise(CuratedDataset(folder)) | sources
