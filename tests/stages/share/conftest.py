import shutil

import pytest

import curate
from curate.phantoms import draw_corpus
from tests.stages.share.client import Client
from tests.stages.share.loopback import REPO_ID, LoopbackHub


@pytest.fixture(scope="session")
def running_hub():
    hub = LoopbackHub()
    yield hub
    hub.close()


@pytest.fixture
def hub(running_hub):
    running_hub.clear()
    return running_hub


@pytest.fixture(scope="session")
def client(running_hub, tmp_path_factory):
    client = Client(running_hub, tmp_path_factory.mktemp("hub-home"))
    yield client
    client.close()


@pytest.fixture
def push(hub, client):
    """Run `curate push FOLDER REPO_ID --json`, require success, and return its result."""

    def run(folder, *flags):
        outcome = client.cli("push", folder, REPO_ID, *flags, "--json")
        assert outcome.exit_code == 0, outcome.stderr
        return outcome.json()

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Return a function from a recipe's name to a small raw corpus, which is shared: do not change it."""
    root = tmp_path_factory.mktemp("hub-corpora")

    def draw(recipe):
        if not (root / recipe).exists():
            draw_corpus(recipe, root / recipe, patients=50, size=32)
        return root / recipe

    return draw


@pytest.fixture(scope="session")
def built(corpus, tmp_path_factory):
    """Return a function from a recipe and build options to a dataset, which is shared: do not change it."""
    folders = {}

    def build(recipe="chestxray14", **options):
        key = (recipe, *options.items())
        if key not in folders:
            folders[key] = tmp_path_factory.mktemp("hub-datasets") / recipe
            curate.build(recipe, source=corpus(recipe), out=folders[key], **options)
        return folders[key]

    return build


@pytest.fixture
def copied(built, tmp_path):
    """As `built`, but this test's own copy."""
    return lambda recipe="chestxray14": shutil.copytree(built(recipe), tmp_path / recipe)
