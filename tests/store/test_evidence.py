import json
from typing import ClassVar

import numpy as np
import pandas as pd

from curate.evidence.base import Figure, Summary
from curate.store import Hashes
from curate.store.evidence import read_evidence, write_evidence
from curate.store.layout import Layout

MEASURED_ON = Hashes(labels="a", pixels="b", selection="c")


class Measured(Summary):
    stage: ClassVar[str] = "audit"

    run: int = 0
    score: Figure = 0.5


def file(folder, **summary):
    tables = {"rows": pd.DataFrame({"x": [1]})}
    write_evidence(folder, MEASURED_ON, ["labels", "pixels"], {}, Measured(**summary), tables)


def read(folder, current=MEASURED_ON):
    return read_evidence(Layout(folder.parents[1]), "audit", current, Measured)


def test_evidence_goes_out_of_date_only_with_what_it_depends_on(tmp_path):
    file(tmp_path / "evidence/audit")

    def out_of_date(**changes):
        return read(tmp_path / "evidence/audit", MEASURED_ON.model_copy(update=changes)).out_of_date

    assert not out_of_date(selection="other")
    assert out_of_date(labels="other")
    assert out_of_date(pixels=None)


def test_numpy_values_and_nan_are_stored_as_strict_json(tmp_path):
    file(tmp_path / "evidence/audit", run=np.int64(3), score=np.float32("nan"))
    stored = read(tmp_path / "evidence/audit")
    assert json.loads((stored.folder / "summary.json").read_bytes()) == {"run": 3, "score": None}
    assert np.isnan(stored.summary.score)


def test_a_writer_killed_between_its_renames_leaves_the_earlier_evidence(tmp_path):
    file(tmp_path / "evidence/audit", run=1)
    (tmp_path / "evidence/audit").rename(tmp_path / "evidence/.audit.earlier")
    assert read(tmp_path / "evidence/audit").summary.run == 1
    file(tmp_path / "evidence/audit", run=2)
    assert read(tmp_path / "evidence/audit").summary.run == 2
    assert [path.name for path in (tmp_path / "evidence").iterdir()] == ["audit"]
