import shutil

import pytest

import curate
from tests.privacy.hospital import write_hospital


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    """A dataset of the user's own, exported once. It is shared: do not change it."""
    root = tmp_path_factory.mktemp("hospital")
    where = ["patient_id!=7711413", "on_call!=Thistlewood Jr", "age>=18"]
    curate.build(write_hospital(root), out=root / "Rosencrantz", where=where, balance="none")
    (root / "Rosencrantz" / "notes.md").write_text("Guildenstern's film is odd.\n")
    return root / "Rosencrantz", curate.export(root / "Rosencrantz", out=root / "export")


@pytest.fixture
def own(hospital, tmp_path):
    """This test's copy of the dataset."""
    return shutil.copytree(hospital[0], tmp_path / "Rosencrantz")
