import pytest

from tests.stages.build.conftest import build, unchecked  # noqa: F401


@pytest.fixture
def no_cards(monkeypatch, build, unchecked):  # noqa: F811
    """Cards and validation take most of the time of these small datasets."""
