"""The `curate` command."""

import atexit
import errno
import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from curate.cli import commands
from curate.cli.declaring import app
from curate.errors import CurateError
from curate.version import __version__

for module in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}."):
    import_module(module.name)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    # Libraries are millions of objects that never die, and searching them for garbage slows start and exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows has a code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="curate")
    except CurateError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
        _fail(f"{error}. {remedy} and run the same command again; finished work is kept.", 1)


def _fail(message: str, exit_code: int) -> NoReturn:
    typer.secho(f"Error: {message}", err=True, fg="red")
    sys.exit(exit_code)
