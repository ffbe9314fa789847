"""A comparison as tables of text with a column for each dataset, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from curate.schema import SPLITS
from curate.stages.cards.census import AGE_TITLES
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.results import Candidate, Comparison, Table, Transfer
from curate.stages.cards.comparison.transfer import measured_subgroup
from curate.stages.cards.fitness import JUDGED
from curate.stages.cards.markdown import BLANK, count, decimal, interval, listed, mid_sentence, percent
from curate.stages.cards.sections._benchmark_run import FEW
from curate.vocabulary import MOST_LEADING

_FEW_FINDINGS = 2
_VERDICTS_SHOWN = 12
_FEW_NOTE = f" {FEW} rests on few patients."


def lay_out(result: Comparison, need: Need) -> dict[str, Table]:
    datasets = result.datasets

    def row(label: str, cell: Callable[[Candidate], str]) -> list[str]:
        return [label, *map(cell, datasets)]

    findings = [
        [title, *(_finding(each, name) for each in datasets)] for name, title in result.titles.items()
    ]
    sizes = [
        row("Images", lambda each: count(each.images)),
        row("Patients", lambda each: count(each.patients)),
        *([split.title(), *(count(each.splits[split]) for each in datasets)] for split in SPLITS),
        row("Views", lambda each: ", ".join(each.settings.views)),
        row("Shorter side", lambda each: each.shorter_side or "Labels only"),
    ]
    patients = [] if need.sex else [row("Female", lambda each: percent(each.female))]
    patients.append(row("Median age", lambda each: count(each.median_age)))
    for group in [] if need.ages else AGE_TITLES.values():
        patients.append([group, *(percent(each.age_groups[group]) for each in datasets)])
    licences = [
        row("Licence", lambda each: each.licence.name),
        row("May be shared", lambda each: "Yes" if each.licence.shareable else "No"),
    ]
    population, whose = replace(need, finding=None), f" of {need}" if need else ""
    return {
        **({"likeness": _likeness(result)} if result.mine else {}),
        "verdicts": _verdicts(result),
        "size": Table("Size", "The whole of each dataset, before balancing.", sizes),
        "findings": Table(
            "Findings",
            f"The images{f' of {population}' if population else ''} that have each finding, and their share.",
            findings[:MOST_LEADING],
            findings[MOST_LEADING:],
        ),
        "demographics": Table("Demographics", f"Of the images{whose}, where recorded.", patients),
        "label_quality": _facts("Label quality", result, need),
        "transfer": _facts("Transfer", result, need),
        "grid": _grid(result, need),
        "bias": _facts("Bias", result, need),
        "licence": Table("Licence", "", licences),
    }


def _verdicts(result: Comparison) -> Table:
    found = [
        {(each["finding"], each["use"]): each["verdict"].replace("_", " ") for each in dataset.verdicts}
        for dataset in result.datasets
    ]
    rows = [
        [f"{result.titles[name]}: {use}", *(each.get((name, use), BLANK) for each in found)]
        for name in ([result.finding] if result.finding else result.titles)
        for use in JUDGED
    ]
    note = "These are for the whole of each dataset. Its card gives the reasons, and what would settle them."
    return Table("Verdicts", note, rows[:_VERDICTS_SHOWN], rows[_VERDICTS_SHOWN:])


def _likeness(result: Comparison) -> Table:
    found = {each.name: each for each in result.ranking}
    entries = [found[dataset.name] for dataset in result.datasets[1:]]
    likenesses = [each.likeness for each in entries if each.likeness]
    rows = [
        ["Rank", *(count(each.rank) for each in entries)],
        ["Matching patients", *(count(each.patients) for each in entries)],
        *(
            [f"Distance in {aspect}", *(decimal(each.distances[aspect]) for each in likenesses)]
            for aspect in likenesses[0].distances
        ),
        ["Mean distance", *(decimal(each.distance) for each in likenesses)],
    ]
    note = (
        "Distances run from 0 (the same) to 1. For age, sex and view it is the share of images that would "
        "have to change band or value; for prevalence, the difference over the sum, averaged over your "
        "diseases. A dash marks what a dataset does not record, which counts as 1."
    )
    return Table(f"Beside {result.mine}", note, rows)


def _finding(dataset: Candidate, name: str) -> str:
    found = dataset.findings[name]
    if name in dataset.built_without:
        return "Built without it"
    if found is None:
        return "Not labelled" if dataset.population else BLANK
    return f"{found.images:,} ({percent(found.prevalence)})"


def _facts(title: str, result: Comparison, need: Need) -> Table:
    """A fact that takes a row for each of many findings goes under `details`."""
    datasets = result.datasets
    cells: dict[tuple[str, str | None], dict[str, str]] = {}
    for dataset in datasets:
        for fact in dataset.facts:
            if fact.topic == title.lower():
                cells.setdefault((fact.label, fact.finding), {})[dataset.name] = fact.text
    rows: list[list[str]] = []
    details: list[list[str]] = []
    lines = Counter(label for label, name in cells if name)
    for (label, name), texts in cells.items():
        line = [f"{result.titles[name]}: {mid_sentence(label)}" if name else label]
        line += [texts.get(dataset.name, BLANK) for dataset in datasets]
        (details if name and lines[label] > _FEW_FINDINGS else rows).append(line)
    if not rows:
        rows, details = details, []
    note = "These are for the whole of each dataset. " * bool(need.sex or need.ages)
    if any(BLANK in row for row in rows + details):
        note += (
            "A dash marks what is not recorded, not measured or out of date; the dataset's card says which."
        )
    if any(FEW in cell for row in rows + details for cell in row):
        note += _FEW_NOTE
    if not rows:
        note = "Not measured, or out of date. Each dataset's card gives the command."
    return Table(title, " ".join(note.split()), rows, details)


def _grid(result: Comparison, need: Need) -> Table:
    names = [dataset.name for dataset in result.datasets]
    cells = {(cell.train, cell.test): cell for cell in result.transfer}
    crosses = any(train != test for train, test in cells)
    if not crosses and not (cells and measured_subgroup(need)):
        return Table("From one to another", "", [])

    def text(cell: Transfer | None) -> str:
        return BLANK if cell is None else interval(cell.value, cell.low, cell.high) + FEW * cell.few

    runs = dict.fromkeys(f"{cell.model} ({cell.run})" for cell in cells.values())
    among = f" among {replace(need, finding=None)}" if measured_subgroup(need) else ""
    metric = f"{need.title if need.finding else 'Macro'} AUROC{among}"
    note = f"{metric} on each column's test split, with 95% intervals, by {listed(runs)}."
    note += _FEW_NOTE * any(cell.few for cell in cells.values())
    rows = [
        [f"Trained on {train}", *(text(cells.get((train, test))) for test in names)]
        for train in dict.fromkeys(train for train, _ in cells)
    ]
    return Table("From one to another", note, rows)
