import pytest

import curate
from curate.stages.build import transcode
from curate.store import CuratedDataset
from curate.store.card_files import sealed_readme
from tests.stages.build.tiny import write_corpus


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "raw")


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Build ChestX-ray14 with a card that is only its loading header: figures take most of a tiny build."""
    import yaml

    def write_header(dataset):
        dataset.layout.readme.write_bytes(
            sealed_readme(f"---\n{yaml.safe_dump(dataset.loading_header())}---\n")
        )

    # In this order, or a module that is first imported here would keep the stand-in for good.
    for module in ("api.auditing", "api.reviewing", "stages.cards"):
        monkeypatch.setattr(f"curate.{module}.write_card", write_header)

    def run(source, out="out", recipe="chestxray14", **options):
        result = curate.build(recipe, source=source, out=tmp_path / out, **options)
        dataset = CuratedDataset(tmp_path / out)
        dataset.result = result
        dataset.notices = {notice["code"]: notice for notice in result["notices"]}
        return dataset

    return run


@pytest.fixture
def decoded(monkeypatch):
    """Grows by one for each image that a build decodes."""
    calls, decode = [], transcode.decode
    monkeypatch.setattr(transcode, "decode", lambda *arguments: calls.append(1) or decode(*arguments))
    return calls


@pytest.fixture
def unchecked(monkeypatch):
    """Builds without Great Expectations, which takes most of a tiny one, for tests of something else."""
    monkeypatch.setattr("curate.writer.expectations.validate", lambda frame, rules: dict.fromkeys(rules))
