"""How a command declares its options, and the options that several commands share."""

from typing import Any

import typer

REQUIRED = ...


def argument(metavar: str, text: str, default: Any = REQUIRED) -> Any:
    return typer.Argument(default, metavar=metavar, help=text)


def option(
    metavar: str, text: str, default: Any = None, *, shown: str | bool = True, panel: str | None = None
) -> Any:
    """`shown` says in words what the default is, and `panel` is the heading under which `--help` lists it."""
    return typer.Option(default, metavar=metavar, help=text, show_default=shown, rich_help_panel=panel)


def flag(name: str, text: str, *, panel: str | None = None) -> Any:
    return typer.Option(False, name, help=text, rich_help_panel=panel)


JSON = flag("--json", "Print the result as JSON.")
DATASET = argument("DATASET", "A folder written by `curate build`.")
DATASETS = argument("DATASET...", "Folders written by `curate build`.")
BY = option("COLUMN,...", "Score the groups of these attributes too, beside sex and age.")
DEVICE = option("NAME", "Where networks run: auto, cpu, cuda, cuda:N or mps.", "auto")
JOBS = option("N", "How many cores work on the images.", shown="all cores")
PRETRAINED = typer.Option(True, help="Download the network's weights, or start from random ones.")
RAY = option("ADDRESS", "Spread the work over a running Ray cluster with shared storage.")
REPLACED = option(
    "same|other", "If pruned or reviewed images have been replaced, say whether by the same films or others."
)
