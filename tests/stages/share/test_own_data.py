"""A push of the user's own data is its export, and nothing else."""

import curate
from tests.privacy.hospital import OF_PATIENTS, OF_THE_RECIPE, write_hospital
from tests.stages.share.loopback import REPO_ID


def test_the_hub_receives_the_exports_files_and_no_others(hub, client, push, tmp_path):
    curate.build(write_hospital(tmp_path), out=tmp_path / "own", balance="none")
    out = tmp_path / "export"
    curate.export(tmp_path / "own", out=out, keep="site")

    push(tmp_path / "own", "--keep", "site")

    exported = {
        path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()
    }
    held = hub.repositories[REPO_ID].files
    assert {path: held[path] for path in held if path != ".gitattributes"} == exported
    sent = b"".join(request.everything() for request in hub.requests).lower()
    assert not [word for word in (*OF_PATIENTS, *OF_THE_RECIPE) if word.lower().encode() in sent]
    assert sum(map(len, client.load(REPO_ID).values())) == 11
    assert "still hold the column site" in push(tmp_path / "own")["warnings"][0]
