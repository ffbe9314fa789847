import hashlib

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from curate.cohort.rules import Cohort
from curate.cohort.splits import hash_splits
from curate.schema import age_groups
from curate.store import BuildSettings
from tests.paper import FINDINGS, PAPER
from tests.stages.build.tiny import edit_table, write_corpus

FEW_BUILDS = settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])


def row(view="PA", excluded=False, **findings):
    table = pd.DataFrame({name: pd.array([findings.get(name, 0)], "Int8") for name in FINDINGS})
    return table.assign(view=pd.array([view], "str"), excluded=excluded)


@pytest.mark.parametrize(
    ("table", "options", "status"),
    [
        (row(pneumonia=1), {}, "kept"),
        (row("AP", excluded=True, pneumonia=1), {}, "other_view"),
        (row(None, pneumonia=1), {}, "other_view"),
        (row(None, pneumonia=1), {"views": ("unknown",)}, "kept"),
        (row(excluded=True, pneumonia=-1), {"uncertain": "drop"}, "excluded_by_source"),
        (row(pneumonia=-1, cardiomegaly=1), {"uncertain": "drop"}, "uncertain"),
        (row(pneumonia=-1), {}, "no_target_finding"),
        (row(pneumonia=-1), {"uncertain": "positive"}, "kept"),
        (row(), {}, "no_target_finding"),
        (row(pneumonia=None), {"cohort": "all", "uncertain": "drop"}, "kept"),
    ],
)
def test_a_row_gets_the_first_reason_that_applies(table, options, status):
    assert Cohort(PAPER, BuildSettings(**options)).judge(table)["status"].tolist() == [status]


def test_an_uncertain_disease_read_as_positive_overrides_no_finding():
    table = row(no_finding=1, pneumothorax=-1, pneumonia=None)
    assert Cohort(PAPER, BuildSettings()).labels(table).tolist() == [[0]]
    assert Cohort(PAPER, BuildSettings(uncertain="positive")).labels(table).tolist() == [[2]]


def test_age_groups_close_on_the_left_and_keep_unknown():
    groups = age_groups(pd.Series([0, 39, 40, 64, 65, None], dtype="Int16"))
    assert groups[:5].tolist() == ["<40", "<40", "40-64", "40-64", ">=65"]
    assert pd.isna(groups[5])


@given(st.lists(st.text(min_size=1), min_size=1), st.integers(0, 2**32 - 1))
def test_a_split_is_the_documented_hash_of_seed_and_patient_alone(patients, seed):
    for patient, split in zip(patients, hash_splits(pd.Series(patients), seed, (80, 10, 10)), strict=True):
        position = int(hashlib.sha256(f"{seed}:{patient}".encode()).hexdigest(), 16) / 2**256
        assert split == ("train" if position < 0.8 else "validation" if position < 0.9 else "test")


@FEW_BUILDS
@given(order=st.integers(0, 1000), jobs=st.integers(1, 5))
def test_row_order_and_jobs_leave_the_fingerprint_alone(corpus, build, order, jobs):
    expected = build(corpus, "first", jobs=1).manifest.fingerprint
    edit_table(corpus, lambda table: table.sample(frac=1, random_state=order))
    assert build(corpus, f"{order}-{jobs}", jobs=jobs).manifest.fingerprint == expected


@FEW_BUILDS
@given(
    views=st.sampled_from(["PA", "AP", "PA,AP"]),
    share=st.floats(0.4, 1),
    lost=st.sets(st.integers(0, 119), max_size=30),
)
def test_no_view_subset_or_lost_image_moves_a_patient(corpus, build, tmp_path_factory, views, share, lost):
    splits = build(corpus, "whole", labels_only=True).ledger().groupby("patient_id")["split"].first()
    part = write_corpus(tmp_path_factory.mktemp("part"))
    edit_table(part, lambda table: table.sample(frac=share, random_state=0))
    images = sorted((part / "images").iterdir())
    for number in lost:
        images[number].unlink()
    rows = build(part, part / "out", views=views).rows()
    assert rows["split"].tolist() == splits[rows["patient_id"]].tolist()
