"""The routes of the explore page."""

from fastapi import FastAPI, HTTPException, Response
from pydantic_core import to_json

from curate.stages.explore.copies import all_but_one, whole_groups
from curate.stages.explore.describing import details, selection_table, tiles
from curate.stages.explore.notices import notices, problems
from curate.stages.explore.searching import View
from curate.stages.explore.showing import Showing
from curate.web.server import Admits, guarded_app


def create_app(showing: Showing, token: str, earlier: Admits | None = None) -> FastAPI:
    def now() -> Showing:
        nonlocal showing
        showing = showing.current()
        return showing

    app = guarded_app(
        lambda: now().page, token, lambda key: (showing.pictures, showing.image_of(key)), earlier
    )

    # These are coroutines so that they take turns with the catalogue, while images have the threads.
    @app.get("/version")
    async def read_version() -> str:
        return now().version

    @app.post("/rows")
    async def read_rows(view: View) -> Response:
        search = now().search
        places = search.places(view)
        shown, number, pages = search.page(view, places)
        return _json(
            {
                **{"total": len(places), "page": number, "pages": pages, "version": showing.version},
                "ignored": search.ignored(view),
                "problems": list(problems(search, view)),
                "notices": list(notices(search, view)),
                "grouped": search.is_grouped(view),
                "tiles": tiles(search.catalogue, shown, search.ranking(view)),
                "facets": search.facets(view),
            }
        )

    @app.post("/image-ids")
    async def read_image_ids(view: View) -> Response:
        """What Select all adds."""
        search, catalogue = now().search, showing.catalogue
        places = search.places(view)
        if search.is_grouped(view):
            places = all_but_one(catalogue, places, catalogue.mask_of(catalogue.places(view.selected)))
        return _json(catalogue.image_ids[places].tolist())

    @app.post("/table")
    async def read_table(view: View) -> Response:
        places, catalogue = now().search.places(view), showing.catalogue
        headers = {"X-Whole-Groups": str(whole_groups(catalogue, catalogue.mask_of(places)))}
        return Response(selection_table(catalogue, places), media_type="text/csv", headers=headers)

    @app.get("/details")
    async def read_details(image: str) -> Response:
        catalogue = now().catalogue
        if (place := int(catalogue.places([image])[0])) < 0:
            raise HTTPException(404, f"The dataset has no image {image[:80]!r}.")
        return _json({**details(catalogue, place), "version": showing.version})

    return app


def _json(content: object) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
