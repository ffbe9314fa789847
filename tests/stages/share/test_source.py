"""A repository on the Hub as a build's source."""

from tests.corpora.downloads import images
from tests.stages.share.loopback import REPO_ID, Repository


def test_only_a_repository_s_address_reaches_the_hub(hub, client, tmp_path):
    hub.repositories[REPO_ID] = repository = Repository()
    repository.commit(images("NORMAL/a.png", "TB/b.png"))
    assert client.cli("build", REPO_ID).exit_code == 2
    assert not hub.requests
    drafted = client.cli("recipes", "new", f"hf://datasets/{REPO_ID}", "--out", tmp_path / "r.yaml", "--json")
    assert drafted.json()["findings"] == {"no_finding": ["NORMAL"], "tuberculosis": ["TB"]}
    assert "nor a Hub repository that you can see" in client.cli("build", "hf://datasets/lab/absent").stderr
