"""Made-up verdicts, for showing the workflow without a radiologist. Each is stored as simulated."""

import random

import pandas as pd

from curate.files import hash_values
from curate.readings.database import open_log
from curate.readings.records import Case, Journal, PageVerdict, ReportCheck, now
from curate.schema import Schema
from curate.stages.review.journals import store_journal
from curate.stages.review.population import Population
from curate.stages.review.sampling import draw_sample
from curate.store import CuratedDataset

_READERS = ("Simulated A", "Simulated B")
_UNSURE, _SLIP, _INVENTED_ERROR = 0.04, 0.08, 0.2


def simulate_readers(dataset: CuratedDataset, truth: pd.DataFrame | None = None) -> int:
    """Have two fallible readers go through the sample, and return how many verdicts that added.

    `truth` has `image_id` and a 0/1 column for each disease that it knows, as drawn in phantoms. Without it,
    a fifth of the images are deemed mislabelled at random. Running this again adds nothing.
    """
    population = Population(dataset)
    schema = population.schema
    cases = [
        case.model_copy(update={"labels": population.listed(case.labels)})
        for case in draw_sample(population).cases
    ]
    known = {} if truth is None else truth.set_index("image_id").to_dict("index")
    reports = population.texts("report", [case.image_id for case in cases])
    with open_log(dataset, write=True) as log:
        added = 0
        for reader in _READERS:
            verdicts, checks = [], []
            for case in cases:
                actual = _actual(schema, case, known.get(case.image_id))
                verdict = _read(schema, case, actual, reader)
                verdicts.append(verdict)
                if case.image_id in reports and verdict.answer == "disagree":
                    sides = {"dataset": case.labels, "reader": verdict.reading}
                    side = next((name for name, labels in sides.items() if labels == actual), "neither")
                    check = {"id": verdict.id, "at": verdict.at, "verdict_id": verdict.id, "supports": side}
                    checks.append(ReportCheck.model_validate(check))
            journal = Journal(verdicts=tuple(verdicts), report_checks=tuple(checks))
            added += store_journal(log, journal, reader, True, "simulation")["verdicts"]
    return added


def _actual(schema: Schema, case: Case, drawn: dict[str, int] | None) -> dict[str, int]:
    if drawn is not None:
        diseases = {
            name: int(drawn.get(name, value) == 1) for name, value in _diseases(schema, case.labels).items()
        }
        return _with_diseases(schema, case.labels, diseases)
    chance = random.Random(case.image_id)
    return _altered(schema, case.labels, chance) if chance.random() < _INVENTED_ERROR else case.labels


def _read(schema: Schema, case: Case, actual: dict[str, int], reader: str) -> PageVerdict:
    chance = random.Random(f"{reader}:{case.image_id}")
    verdict_id = hash_values(reader, case.key, *case.labels)[:32]
    identity = {"id": verdict_id, "at": now(), "case": case.key, "labels": case.labels}
    if chance.random() < _UNSURE:
        return PageVerdict.model_validate({**identity, "answer": "unsure"})
    reading = _altered(schema, actual, chance) if chance.random() < _SLIP else actual
    answer = "agree" if reading == case.labels else "disagree"
    return PageVerdict.model_validate({**identity, "answer": answer, "reading": reading})


def _altered(schema: Schema, labels: dict[str, int], chance: random.Random) -> dict[str, int]:
    diseases = _diseases(schema, labels)
    if diseases:
        name = chance.choice([name for name in diseases if diseases[name]] or list(diseases))
        diseases[name] ^= 1
    return _with_diseases(schema, labels, diseases)


def _with_diseases(schema: Schema, labels: dict[str, int], diseases: dict[str, int]) -> dict[str, int]:
    if all(labels[name] == value for name, value in diseases.items()):
        return labels
    normal = int(not any(diseases.values()))
    return {name: normal if name == schema.normal else diseases.get(name, labels[name]) for name in labels}


def _diseases(schema: Schema, labels: dict[str, int]) -> dict[str, int]:
    return {name: labels[name] for name in schema.diseases if name in labels}
