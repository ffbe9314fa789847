"""A table of readings as verdicts: one for each reader and image, on every finding that the table answers."""

from pathlib import Path

import pandas as pd

from curate.errors import DataError
from curate.files import hash_values
from curate.measure.readings_file import read_readings
from curate.readings.database import ReviewLog
from curate.readings.records import Imported, Verdict, now, tidy_name
from curate.stages.review.population import Population
from curate.wording import counted, listed


def import_readings(
    log: ReviewLog,
    population: Population,
    path: Path,
    table: pd.DataFrame,
    reader: str | None,
    simulated: bool,
) -> Imported:
    file = read_readings(path, population.dataset, table)
    readings, labels = file.readings, population.labels
    if reader and not file.names_readers:
        readings = readings.assign(reader=reader)
    places = labels.index.get_indexer(readings["image_id"]), labels.columns.get_indexer(readings["finding"])
    readings = readings.assign(given=labels.to_numpy()[places])
    table_id, at = hash_values(sorted(table.to_numpy().tolist()), simulated), now()

    judged: dict[tuple[str, str], dict[str, tuple[int, int]]] = {}
    for image_id, name, finding, present, given in readings.dropna().itertuples(index=False):
        try:
            name = log.reader(tidy_name(name))
        except ValueError as error:
            raise DataError(f"{path} has the reader {name[:100]!r}, but {error}. Correct it.") from None
        judged.setdefault((image_id, name), {})[finding] = int(given), int(present)
    verdicts = []
    for (image_id, name), answers in judged.items():
        shown, reading = ({finding: pair[side] for finding, pair in answers.items()} for side in (0, 1))
        verdicts.append(
            Verdict(
                id=hash_values(table_id, image_id, name, shown)[:32],
                at=at,
                image_id=image_id,
                reader=name,
                labels=shown,
                reading=reading,
                answer="agree" if reading == shown else "disagree",
                via="table",
                simulated=simulated,
            )
        )
    added, warnings = log.add(verdicts), []
    if count := file.unknown_rows:
        warnings.append(f"{path} has {counted(count, 'row')} about images that the dataset lacks.")
    if unused := [*file.unused_columns, *readings.loc[readings["given"].isna(), "finding"].unique()]:
        warnings.append(
            f"Readings in {path} were left out where the dataset has no label: {listed(unused, 10)}."
        )
    return Imported(
        readers=sorted({name for _, name in judged}),
        simulated=simulated,
        added=added,
        already_present=len(verdicts) - added,
        unknown_images=file.unknown_rows,
        warnings=warnings,
    )
