"""The routes of one reader's server."""

from fastapi import FastAPI, HTTPException

from curate.readings.database import open_log
from curate.readings.opinions import review_of
from curate.readings.records import Case, Journal
from curate.stages.review.corrections import conflicts_of
from curate.stages.review.journals import load_journal, store_journal
from curate.stages.review.page import describe_cases, render_page
from curate.stages.review.population import Population
from curate.web.pictures import Pictures
from curate.web.server import guarded_app


def create_app(
    population: Population, cases: list[Case], pictures: Pictures, reader: str, simulated: bool, token: str
) -> FastAPI:
    dataset = population.dataset
    image_ids = {case.key: case.image_id for case in cases}
    reports = population.texts("report", image_ids.values())
    described = describe_cases(population, cases, reports)
    page = render_page(population, described, reader=reader, simulated=simulated, pack=None)
    app = guarded_app(lambda: page, token, lambda key: (pictures, image_ids.get(key)))

    @app.get("/journal")
    def read_journal() -> Journal:
        with open_log(dataset) as log:
            return load_journal(log, reader, simulated)

    @app.post("/journal")
    def extend_journal(journal: Journal) -> dict[str, int]:
        with open_log(dataset, write=True) as log:
            return store_journal(log, journal, reader, simulated, "page")

    @app.get("/conflicts")
    def read_conflicts() -> dict[str, dict[str, int]]:
        return conflicts_of(review_of(dataset), population, cases, reader, simulated)

    @app.get("/cases/{key}/report")
    def read_report(key: str) -> str:
        if image_ids.get(key) not in reports:
            raise HTTPException(404, "This case has no report.")
        if key not in {verdict.case for verdict in read_journal().verdicts}:
            raise HTTPException(403, "The report is shown only after a verdict.")
        return reports[image_ids[key]]

    return app
