import errno
import json
import os
import pkgutil
import shlex
import subprocess
import sys

import pytest
import typer

import curate
from tests.cli.commands import leaves, parse

every_command = pytest.mark.parametrize("words", leaves(), ids=" ".join)


@every_command
def test_help_has_json_and_an_example_that_parses(cli, words):
    outcome = cli(*words, "--help")
    assert outcome.exit_code == 0
    assert "Example" in outcome.stdout
    command = leaves()[words]
    assert "--json" in [flag for option in command.params for flag in option.opts]
    example = command.epilog.partition("curate ")[2].splitlines()[0]
    assert parse(shlex.split(example))[: len(words)] == words


def test_the_public_functions_are_the_commands():
    functions = {name for name in curate.__all__ if name.islower() and not name.startswith("_")}
    assert functions == {"_".join(words) for words in leaves()} | {"torch_dataset"}
    assert all(getattr(curate, name).__doc__ for name in functions)


def test_no_public_name_is_also_a_submodule():
    assert not {module.name for module in pkgutil.iter_modules(curate.__path__)} & set(curate.__all__)


def test_starting_up_loads_no_heavy_library():
    script = "import sys, curate.cli.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "pandas", "pyarrow", "pydantic", "torch"} & set(loaded.split())


@pytest.mark.parametrize(
    "words",
    [
        *(["validate"], ["audit"], ["card"], ["compare"], ["benchmark"], ["reports", "check"]),
        *(["review", "summary"], ["review", "apply"], ["review", "export"]),
    ],
    ids=" ".join,
)
def test_a_folder_that_is_no_dataset_is_named_and_left_empty(cli, tmp_path, words):
    outcome = cli(*words, tmp_path)
    assert outcome.exit_code == 1
    assert f"{tmp_path} is not a curated dataset" in outcome.stderr
    assert not list(tmp_path.iterdir())


def test_a_full_disk_gets_a_remedy_and_no_traceback(cli, monkeypatch):
    def fail(dataset):
        raise OSError(errno.ENOSPC, "No space left on device", "data/train.parquet")

    monkeypatch.setattr("curate.api.building.validate", fail)
    outcome = cli("validate", "folder")
    assert outcome.exit_code == 1
    assert "data/train.parquet" in outcome.stderr
    assert "Free some space" in outcome.stderr


def test_no_option_of_any_command_lets_a_repeat_replace_the_first():
    for words, command in leaves().items():
        for option in command.params:
            if option.param_type_name != "option" or option.is_flag:
                continue
            line = [option.opts[0], "1", f"{option.opts[0]}=2"]
            try:
                kept = command.make_parser(typer.Context(command)).parse_args(line)[0][option.name]
            except Exception as refusal:
                assert f"{option.opts[0]} takes one value; got '1' and '2'" in str(refusal), words
            else:
                assert kept in ("1,2", ["1", "2"]), (words, option.name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("build padchest --fractions 80,10,10 --fractions 70,10,20", "--fractions takes one value"),
        ("review export x --reader a --reader b", "--reader takes one value"),
        ("audit x --pretrained --no-pretrained", "contradict each other"),
    ],
)
def test_two_values_for_one_option_are_a_usage_error(cli, line, message):
    outcome = cli(*line.split())
    assert outcome.exit_code == 2 and message in outcome.stderr


def test_comma_lists_add_up_and_the_same_value_twice_is_harmless():
    line = "x --models a,b --models c --size 32 --size 32 --json --json"
    given = leaves()["benchmark",].make_context("benchmark", line.split()).params
    assert (given["models"], given["size"], given["as_json"]) == ("a,b,c", 32, True)


def test_a_missing_argument_is_a_usage_error(cli):
    outcome = cli("validate")
    assert outcome.exit_code == 2 and "Missing argument" in outcome.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_output_redirected_in_a_windows_code_page_takes_any_name(flags):
    script = (
        "import curate.cli.app as cli, curate.cli.printing as p\nfrom curate.cli.options import JSON\n"
        "@cli.app.command()\n"
        "def name(as_json: bool = JSON):\n"
        "    p.show({'name': 'Łódź'}, as_json, lambda found: p.print_table(['Name'], [found.values()]))\n"
        "cli.main()"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", script, "name", *flags], env=environment)
    if flags:
        assert json.loads(printed) == {"name": "Łódź"}
    else:
        assert r"\u0141ód\u017a" in printed.decode("cp1252")


@pytest.mark.parametrize("command", [[], ["prune"], ["review", "apply"]])
def test_help_shows_no_value_after_a_flag(cli, command):
    shown = cli(*command, "--help").stdout
    assert "--help" in shown and "bool" not in shown.lower()
