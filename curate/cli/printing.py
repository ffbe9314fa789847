"""What every command shares: `--json`, and how results are printed."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

Result = Mapping[str, Any]
Replaced = Annotated[
    str | None,
    typer.Option(
        metavar="same|other",
        help="When pruned or reviewed pictures cannot be placed: are the new images the same films?",
    ),
]
OnDevice = Annotated[
    str, typer.Option(metavar="NAME", help="Where networks run: auto, cpu, cuda, cuda:N or mps.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="A folder written by `curate build`.")]
ByColumns = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN,...", help="Score the groups of these attributes too, beside sex and age."),
]
Port = Annotated[int, typer.Option(metavar="N", help="Port on 127.0.0.1.", show_default="any free one")]
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over a running Ray cluster with shared storage."),
]

# Without markup, brackets in users' text stay text.
console = Console(markup=False, highlight=False, emoji=False)


def show(result: Result, as_json: bool, describe: Callable[[Result], None]) -> None:
    if as_json:
        from curate.store.evidence import as_json as encode

        typer.echo(encode(result), nl=False)
    else:
        describe(result)


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


def warn(text: str) -> None:
    say(f"Warning: {text}", "yellow")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """Print the first `text_columns` columns flush left and the rest, which hold figures, flush right."""
    table = Table(box=box.SIMPLE_HEAD)
    for position, title in enumerate(header):
        table.add_column(title, justify="left" if position < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_as_cell, row))
    console.print(table)


def _as_cell(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:,}" if isinstance(value, int) else str(value)


def with_interval(figure: Result) -> str:
    # Without the bounds' leading zeros, a row fits in 80 columns.
    bounds = [f"{figure[end]:.2f}".removeprefix("0") for end in ("low", "high") if figure[end] is not None]
    return f"{figure['value']:.2f}" + (f" ({'-'.join(bounds)})" if bounds else "")


def suggest(*words: object) -> None:
    """Close a summary with the command to run next."""
    say(f"Next: {shlex.join(map(str, words))}", "bold")
