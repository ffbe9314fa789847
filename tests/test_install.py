"""What a user gets from a wheel, outside the checkout and with no network.

The wheel goes into a new environment that borrows this one's libraries, which take minutes to install.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.isolation import without_network

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
SHIPPED = {
    "curate": "curate",
    "recipes": "curate/resources/recipes",
    "templates": "curate/resources/templates",
    "benchmark/protocols": "curate/resources/protocols",
    "benchmark/published": "curate/resources/published",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # From a copy, so that nothing left by an earlier build can stand in for a file that is not packaged.
    project = tmp_path_factory.mktemp("project")
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, project / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", project], check=True)
    return next((project / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The `bin` folder of a new environment."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", wheel], check=True)
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays out of sight.
    (next(home.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin"


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    command = without_network(installed / "curate", "demo", "--json")
    result = json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
    return folder, result


def test_the_wheel_holds_every_file_that_the_code_reads(wheel):
    expected = {
        f"{place}/{path.relative_to(ROOT / folder).as_posix()}"
        for folder, place in SHIPPED.items()
        for path in (ROOT / folder).rglob("*.*")
        if path.suffix not in (".pyc", ".md")
    }
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_new_environment_uses_the_wheel(installed, tmp_path):
    command = [installed / "python", "-c", "import curate; print(curate.__file__)"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith(str(installed.parent))


def test_the_demo_builds_the_real_tables_and_marks_the_rest_synthetic(demo):
    folder, result = demo
    real = {made["recipe"]: made["images"] for made in result["datasets"] if not made["synthetic"]}
    assert real == {"chestxray14": 55_635, "padchest": 50_577, "chexpert": 18_560}
    for made in result["datasets"]:
        card = (folder / made["dataset"] / "README.md").read_text(encoding="utf-8")
        opening = card.split("\n---\n", 1)[1].partition("\n## ")[0]
        assert ("synthetic" in opening.lower()) == made["synthetic"]


def test_the_demo_fills_every_section_of_one_card(demo):
    folder, result = demo
    card = (folder / result["showcase"] / "README.md").read_text(encoding="utf-8")
    assert "simulated" in card
    assert "Still to measure" not in card
    assert ": not measured" not in card
    assert (folder / result["comparison"]).exists()
    assert "home" in (folder / result["evaluation"] / "table.tex").read_text(encoding="utf-8")
    assert (folder / result["evaluation"] / "report.html").exists()
    assert list((folder / result["export"] / "data").glob("train-*.parquet"))
    assert "pruned" in (folder / result["merged"]["card"]).read_text(encoding="utf-8").lower()


def test_the_explore_page_is_served_from_the_wheel(installed, demo):
    folder, result = demo
    command = [installed / "curate", "explore", result["showcase"], "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stdout if '"url"' in line).split('"')[3]
            page = httpx.get(url, trust_env=False, follow_redirects=True)
        finally:
            server.terminate()
    assert page.status_code == 200
    assert 'id="results"' in page.text
