"""What Typer does not do by itself: refuse a repeated option, and show a flag without a value."""

import copy
import re
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

# How `--help` shows a list of any length: A,B or COLUMN,... The three shares of `--fractions` are one value.
_COMMA_LIST = re.compile(r"\ba,b\b|,(\.\.\.|…)", re.IGNORECASE)


class Strict(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for command in _commands(self):
            _weigh_repeats(command)
            _show_flags_bare(command)


def _commands(command: Any) -> list[Any]:
    return [
        command,
        *(each for child in getattr(command, "commands", {}).values() for each in _commands(child)),
    ]


def _show_flags_bare(command: Any) -> None:
    """Typer shows `<bool>` after a flag, as if it took a value."""
    for option in command.get_params(typer.Context(command)):
        if isinstance(option, TyperOption) and option.is_flag:
            option.metavar = ""


def _weigh_repeats(command: Any) -> None:
    """Typer lets the last of a repeated option win. Have the command see every value."""
    collecting = copy.copy(command)
    collecting.params = [copy.copy(param) for param in command.params]
    singles = [p for p in collecting.params if isinstance(p, TyperOption) and not (p.multiple or p.count)]
    for option in singles:
        option.multiple = True

    def make_parser(context: typer.Context) -> Any:
        parser = collecting.make_parser(context)
        parse = parser.parse_args

        def parse_args(args: list[str]) -> Any:
            values, rest, order = parse(args)
            values |= {o.name: _one_value(o, values[o.name], context) for o in singles if o.name in values}
            return values, rest, order

        parser.parse_args = parse_args
        return parser

    command.make_parser = make_parser


def _one_value(option: TyperOption, given: list[Any], context: typer.Context) -> Any:
    values = list(dict.fromkeys(given))
    if _COMMA_LIST.search(option.metavar or ""):
        return ",".join(values)
    if len(values) > 1 and option.is_flag:
        context.fail(f"{option.opts[0]} and {option.secondary_opts[0]} contradict each other. Give one.")
    if len(values) > 1:
        context.fail(f"{option.opts[0]} takes one value; got {' and '.join(map(repr, values))}. Give one.")
    return values[0]
