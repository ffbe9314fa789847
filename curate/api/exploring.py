"""`curate explore`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from curate.api.arguments import Paths, as_paths
from curate.stages.explore.catalogue import AUDIT
from curate.stages.explore.server import create_app
from curate.stages.explore.showing import Showing, Subject
from curate.web import server
from curate.web.links import EarlierLinks


def explore(
    dataset: str | Path,
    *,
    port: int = 0,
    predictions: Paths = (),
    slice: str | None = None,
    on_ready: Callable[[dict[str, Any]], None] | None = None,
) -> dict[str, Any]:
    """Serve a page on loopback for looking through a dataset, until interrupted. It changes nothing.

    Each table of `predictions` adds an order by that model's error. The page opens on `slice`, as
    `evaluate` names one. `on_ready` is called with the result, whose `url` is the link to open, once the
    server is listening; by default the link is printed. Port 0 takes the port that this dataset last had, or
    any free one.
    """
    paths = as_paths(predictions)
    stems = [AUDIT, *(path.stem for path in paths)]
    models = {path.stem if stems.count(path.stem) == 1 else str(path): path for path in paths}
    showing, links = Showing(Subject(Path(dataset), models, slice)), EarlierLinks(Path(dataset))
    with links.listen(port) as listener:
        catalogue, token = showing.catalogue, server.new_token()
        links.add(listener, token)
        result = {
            "dataset": str(dataset),
            "url": server.link(listener, token) + showing.opening_view,
            "rows": int(catalogue.in_dataset.sum()),
            "models": list(catalogue.models),
            "warnings": [*catalogue.warnings, *links.warnings],
        }
        server.run(create_app(showing, token, links.admits), listener, result, on_ready)
    return result
