"""Fixtures for every test: the real sample, phantom datasets, and the command line."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import curate
from curate.cli.app import main

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0")
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="also do every kind of damage to every file")


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """`explore` remembers its links, which must not land in the home of whoever runs the tests."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def sample_data():
    folder = os.environ.get("CURATE_SAMPLE_DATA")
    if not folder:
        pytest.skip("needs real radiographs: set CURATE_SAMPLE_DATA to the sample folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def nih_sample(sample_data, tmp_path_factory):
    """The default build of the real ChestX-ray14 sample. Shared, so copy it before changing it."""
    out = tmp_path_factory.mktemp("curated") / "nih-256"
    curate.build("chestxray14", source=sample_data / "nih-256", out=out)
    return out


@pytest.fixture(scope="session")
def built_phantom(tmp_path_factory):
    """Return a function from a recipe's name to its phantom dataset, which is shared: do not change it."""
    from curate.phantoms import draw_corpus

    root = tmp_path_factory.mktemp("phantoms")

    def build(recipe):
        if not (root / recipe).exists():
            draw_corpus(recipe, root / "raw" / recipe)
            curate.build(recipe, source=root / "raw" / recipe, out=root / recipe)
        return root / recipe

    return build


@pytest.fixture
def phantom_dataset(built_phantom, tmp_path):
    """Return a function from a recipe's name to this test's own copy of its phantom dataset."""
    return lambda recipe="chestxray14": shutil.copytree(built_phantom(recipe), tmp_path / recipe)


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(capsys):
    """Run `curate` with the given arguments, in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
