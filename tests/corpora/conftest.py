import shutil
from functools import cache

import pytest

from curate.api.drafts import draft_for_build
from curate.corpora import load_recipe, read_corpus
from curate.corpora.defaults import default_options
from curate.corpora.locating import Joins
from curate.images.source import Source
from curate.phantoms import draw_corpus
from tests.corpora.downloads import write_files
from tests.stages.build.conftest import build, unchecked  # noqa: F401 (quicker builds)


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    """Return a function from a recipe's name to its miniature raw corpus, which is shared."""
    root = tmp_path_factory.mktemp("miniatures")
    return cache(lambda name: draw_corpus(name, root / name, patients=40, size=32, error_rate=0))


@pytest.fixture
def raw(miniature, tmp_path):
    """Return a function from a recipe's name to this test's own copy of its miniature."""
    return lambda name: shutil.copytree(miniature(name).folder, tmp_path / "raw")


@pytest.fixture
def read_files(tmp_path):
    """Write files, given by path, and read them with a shipped recipe or with the YAML text of one."""

    def read(recipe, files):
        source = tmp_path / "source"
        shutil.rmtree(source, ignore_errors=True)
        for path, content in files.items():
            (source / path).parent.mkdir(parents=True, exist_ok=True)
            (source / path).write_bytes(content.encode() if isinstance(content, str) else content)
        if "\n" in recipe:
            (tmp_path / "own.yaml").write_text(recipe)
            recipe = tmp_path / "own.yaml"
        return read_corpus(load_recipe(recipe), Source(source))

    return read


@pytest.fixture
def guess(tmp_path):
    """Write files, and read them by the recipe that a build would draft."""

    def read(files=None, join=None, source=tmp_path / "raw", only=()):
        write_files(source, files or {})
        joined = [write_files(tmp_path, {"joined.csv": join}) / "joined.csv"] if join else []
        recipe = draft_for_build(source, tmp_path / "out", joined, only).recipe
        official = default_options(recipe)["split"] == "official"
        return read_corpus(recipe, Source(source), official=official, joins=Joins(joined, only))

    return read
