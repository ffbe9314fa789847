"""How a public function becomes a command.

A command is declared by the function that prints its result. That function's parameters after `result` are
the command's options, and its docstring is the help. The options go, by name, to the public function of the
same words: `curate review apply` calls `curate.review_apply`. `--json` prints the result as it is.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import typer

import curate
from curate.cli.options import JSON
from curate.cli.printing import Result, show
from curate.cli.repeats import Strict

Describe = Callable[..., None]
Options = Mapping[str, Any]

app = typer.Typer(
    cls=Strict,
    help="Turn raw chest X-ray corpora into validated Hugging Face datasets with measured cards.",
    epilog="Example: curate build padchest",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_groups = {"": app}


def group(name: str, example: str, text: str | None = None) -> None:
    """Without a `text` of its own, a group is also a command, which `command` then declares."""
    _groups[name] = typer.Typer(
        help=text, epilog=f"Example: curate {name} {example}", no_args_is_help=bool(text)
    )
    app.add_typer(_groups[name], name=name)


def command(
    words: str,
    example: str = "",
    *,
    around: Callable[[Options], AbstractContextManager[Any]] = nullcontext,
    **settings: Any,
) -> Callable[[Describe], Describe]:
    """`example` follows the command's `words` in its help. The command runs within `around(options)`."""

    def declare(describe: Describe) -> Describe:
        def run(context: typer.Context, as_json: bool, **options: Any) -> None:
            if context.invoked_subcommand is None:
                # `--json` may also come before a subcommand.
                as_json = as_json or bool(context.parent and context.parent.params.get("as_json"))
                report = partial(show, as_json=as_json, describe=partial(describe, **options))
                with around(options | {"as_json": as_json}):
                    _call(words, options, report)

        # Typer reads the options from the signature.
        context, as_json = list(inspect.signature(run).parameters.values())[:2]
        options = list(inspect.signature(describe).parameters.values())[1:]
        signature = inspect.Signature([context, *options, as_json.replace(default=JSON)])
        vars(run)["__signature__"], run.__doc__ = signature, describe.__doc__
        if words in _groups:
            _groups[words].callback(invoke_without_command=True, help=describe.__doc__)(run)
        else:
            parent, _, name = words.rpartition(" ")
            _groups[parent].command(name, epilog=f"Example: curate {words} {example}", **settings)(run)
        return describe

    return declare


def _call(words: str, options: Options, report: Callable[[Result], None]) -> None:
    """An option that was not given is left to the function's own default."""
    function = getattr(curate, words.replace(" ", "_"))
    given = {name: value for name, value in options.items() if value is not None}
    expected = inspect.getfullargspec(function)
    several = given.pop(expected.varargs) if expected.varargs else ()
    if "on_ready" in expected.kwonlyargs:  # A server reports once it is listening, and not when it stops.
        function(*several, **given, on_ready=report)
    else:
        report(function(*several, **given))
