"""What every command shares: how results are printed."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table

Result = Mapping[str, Any]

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


def warn(*texts: str) -> None:
    for text in texts:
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


def decimal(value: float | None, digits: int = 2) -> str | None:
    return None if value is None else f"{value:z.{digits}f}"


def with_interval(figure: Result | None) -> str | None:
    if figure is None:
        return None
    # Without the bounds' leading zeros, a row fits in 80 columns.
    bounds = [f"{figure[end]:.2f}".removeprefix("0") for end in ("low", "high") if figure[end] is not None]
    return f"{figure['value']:.2f}" + (f" ({'-'.join(bounds)})" if bounds else "")


def suggest(command: str, *arguments: object) -> None:
    """Close a summary with the command to run next."""
    say(f"Next: curate {command} {shlex.join(map(str, arguments))}", "bold")


def as_typed(options: Mapping[str, object]) -> list[object]:
    """The options that were given, as they are typed."""
    pairs = ([name] if value is True else [name, value] for name, value in options.items() if value)
    return [word for pair in pairs for word in pair]
