import json
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.stages.review.clinic import app_for, build_clinic, draw
from tests.stages.review.ward import build_ward, write_ward
from tests.web.fixtures import browser, desk, device, link_to  # noqa: F401


@pytest.fixture(scope="session")
def built_clinic(tmp_path_factory):
    return build_clinic(tmp_path_factory.mktemp("review"))


@pytest.fixture
def clinic_with_card(built_clinic, tmp_path):
    return shutil.copytree(built_clinic, tmp_path / "clinic")


@pytest.fixture
def clinic(clinic_with_card, monkeypatch):
    """The same, for tests that do not look at the card, whose figures would take most of their time."""
    for module in ("curate.api.reviewing", "curate.stages.cards"):
        monkeypatch.setattr(f"{module}.write_card", lambda dataset: None)
    return clinic_with_card


@pytest.fixture(scope="session")
def ward_source(tmp_path_factory):
    return write_ward(tmp_path_factory.mktemp("ward-source"))


@pytest.fixture(scope="session")
def built_ward(ward_source, tmp_path_factory):
    return build_ward(tmp_path_factory.mktemp("ward") / "ward", ward_source)


@pytest.fixture
def ward(built_ward, tmp_path):
    return shutil.copytree(built_ward, tmp_path / "ward")


@pytest.fixture
def sit(clinic, desk, link_to, monkeypatch):  # noqa: F811
    """Serve the clinic, by default without its reports, so that a verdict brings the next case."""

    def start(reports=False, **options):
        if not reports:
            monkeypatch.setattr("curate.stages.review.population.Population.texts", lambda *_: {})
        reader = desk(link_to(app_for(clinic, draw(clinic, 1, 0).cases)), **options)
        reader.close_help()
        return reader

    return start


@dataclass
class Server:
    process: subprocess.Popen
    result: dict

    @property
    def url(self):
        return self.result["url"]


@pytest.fixture
def serve():
    """Start the real command in a process of its own, and return once it has printed its link."""
    processes = []

    def start(folder, reader, *options):
        command = [sys.executable, "-c", "from curate.cli.app import main; main()", "review", "serve", folder]
        arguments = [*command, "--reader", reader, "--simulated", "--json", *options]
        processes.append(
            subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, encoding="utf-8")
        )
        printed = ""
        for line in processes[-1].stdout:
            printed += line
            if line == "}\n":
                break
        return Server(processes[-1], json.loads(printed))

    yield start
    for process in processes:
        process.kill()
        process.communicate()
