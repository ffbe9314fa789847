from tests.stages.build.conftest import build, corpus, unchecked  # noqa: F401
