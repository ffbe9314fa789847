"""Writing a dataset's card, and comparing datasets."""

from pathlib import Path
from typing import Any

from curate.stages.cards import copy_template, write_card
from curate.stages.cards.comparison import check_destination, compare_datasets, parse_need, write_comparison
from curate.stages.shortcuts import ensure_shortcuts
from curate.store import CuratedDataset


def card(dataset: str | Path, *, template: str | None = None) -> dict[str, Any]:
    """Write README.md, card.html, croissant.json and figures/ from the dataset's evidence and notes.md.

    `template` names a section whose template is first copied into the dataset's templates/, to be edited.
    """
    curated = CuratedDataset(dataset)
    copied = None if template is None else copy_template(curated, template)
    ensure_shortcuts(curated)
    written = write_card(curated, strict=True)
    return {
        "dataset": str(curated.folder),
        "card": str(curated.folder / curated.layout.card_page.name),
        "template": copied and str(curated.folder / copied.relative_to(curated.layout.root)),
        **written,
    }


def compare(
    *datasets: str | Path,
    out: str | Path | None = None,
    finding: str | None = None,
    sex: str | None = None,
    age: str | None = None,
    for_: str | Path | None = None,
) -> dict[str, Any]:
    """Set datasets side by side, and write the page to `out` (.html or .md) if it is given.

    `finding`, `sex` and `age` (such as "40-64", "65+" or "<18") narrow the counts and rank the datasets.
    `for_` is your own dataset: the others are then ranked by how well they suit it.
    """
    if out is not None:
        check_destination(Path(out))
    opened = [CuratedDataset(folder) for folder in datasets]
    mine = None if for_ is None else CuratedDataset(for_)
    need = parse_need(finding, sex, age, [each.schema for each in (mine, *opened) if each])
    result = compare_datasets(opened, need, mine)
    if out is not None:
        write_comparison(result, Path(out))
    return result.model_dump(mode="json") | {"out": None if out is None else str(out)}
