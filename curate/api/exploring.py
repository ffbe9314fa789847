"""`curate explore`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from curate.stages.explore.catalogue import AUDIT, Catalogue
from curate.stages.explore.server import create_app
from curate.store import CuratedDataset
from curate.web import server


def explore(
    dataset: str | Path,
    *,
    port: int = 0,
    predictions: str | Path | Sequence[str | Path] = (),
    slice: str | None = None,
    on_ready: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Serve a page on loopback for looking through a dataset, until interrupted. It changes nothing.

    Each table of `predictions` adds an order by that model's error. The page opens on `slice`, as
    `evaluate` names one. `on_ready` is called with the result, whose `url` is the link to open, once the
    server is listening; by default the link is printed.
    """
    curated = CuratedDataset(dataset)
    files = [predictions] if isinstance(predictions, str | Path) else predictions
    paths = [Path(file).expanduser() for file in files]
    stems = [AUDIT, *(path.stem for path in paths)]
    models = {path.stem if stems.count(path.stem) == 1 else str(path): path for path in paths}
    with server.listen(port) as listener:
        catalogue, token = Catalogue(curated, models), server.new_token()
        result = {
            "dataset": str(dataset),
            "url": server.link(listener, token) + (catalogue.add_slice(slice) if slice else ""),
            "rows": int(catalogue.in_dataset.sum()),
            "models": list(catalogue.models),
            "warnings": catalogue.warnings,
        }
        server.run(create_app(catalogue, token), listener, result, on_ready)
    return result
