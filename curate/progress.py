"""Progress bars and remarks, on standard error so that `--json` output stays clean."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

Item = TypeVar("Item")
console = Console(stderr=True, markup=False, highlight=False)


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:,.1f} {task.fields['unit']}/s" if task.speed else "")


@contextmanager
def progress_bar(
    description: str, total: int | None, unit: str = "images"
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar by a count. Bars show only on a terminal."""
    columns = (
        TextColumn("{task.description}", markup=False),
        *(BarColumn(), MofNCompleteColumn(), _RateColumn(), TimeRemainingColumn()),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total, unit=unit)
        yield lambda count: bar.advance(task, count)


def track(items: Iterable[Item], description: str, total: int | None, unit: str = "images") -> Iterator[Item]:
    """Yield the items, under a bar that counts those that are done."""
    with progress_bar(description, total, unit) as advance:
        for item in items:
            yield item
            advance(1)


def remark(message: str) -> None:
    """Tell the user something while the work goes on."""
    console.print(message, soft_wrap=True)
