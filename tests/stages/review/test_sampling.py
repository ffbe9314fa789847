"""Which images are drawn, and why."""

import shutil
from collections import Counter

import pytest

from curate import DataError, UsageError
from curate.evidence.audit import AuditSummary
from curate.readings.records import Round
from curate.store import CuratedDataset
from tests.stages.review.clinic import CONTRADICTED, POSITIVES, draw, drawn, stored
from tests.stored import reseal


def test_twenty_positives_of_each_finding_or_all_that_there_are(clinic):
    sample = draw(clinic)
    random = [d for d in sample.draws if d.sample == "random"]
    assert Counter(d.finding for d in random) == {f: min(20, n) for f, n in POSITIVES.items()}
    assert {d.finding: d.stratum_size for d in random} == POSITIVES
    labels = {case.image_id: case.labels for case in sample.cases}
    assert all(labels[d.image_id][d.finding] == 1 for d in random)
    assert len(labels) == len(sample.cases) < len(sample.draws), "an image drawn twice is read once"
    assert "portable" not in labels


def test_the_random_sample_ignores_the_queues_and_a_larger_one_extends_it(clinic, tmp_path):
    twin = shutil.copytree(clinic, tmp_path / "twin")
    shutil.rmtree(twin / "evidence" / "audit")
    small = drawn(draw(clinic, 4, 5), "random", "no_finding")
    grown = draw(clinic, 9)
    assert drawn(grown, "random", "no_finding") == drawn(draw(twin, 9, 0), "random", "no_finding")
    assert drawn(grown, "random", "no_finding")[:4] == small != [f"normal{n:02}" for n in range(4)]
    assert "added to the sample" in grown.notices[-1]


def test_sizes_are_remembered_and_a_sample_never_shrinks(clinic):
    first = draw(clinic, 3, 1)
    assert draw(clinic).cases == first.cases
    assert len(stored(clinic, Round)) == 1
    smaller = draw(clinic, 1, 0)
    assert smaller.cases == first.cases
    assert "never shrinks" in smaller.notices[-1]


def test_the_top_of_each_audit_queue_and_the_contradicted_report_are_drawn(clinic):
    sample = draw(clinic, 0, 2)
    queued = {}
    for d in sample.draws:
        queued.setdefault((d.sample, d.finding, d.given), []).append(d.image_id)
    assert queued["audit", "cardiomegaly", 1] == ["heart03", "heart08"]
    assert queued["audit", "pneumonia", 0] == ["normal05", "normal59"]
    assert queued["reports", "pleural_effusion", 1] == [CONTRADICTED]
    assert max(map(len, queued.values())) == 2
    assert sample.counts() == {"images": len(sample.cases), "random": 0, "queued": len(sample.cases)}


def test_the_two_samples_are_shuffled_together(clinic):
    sample = draw(clinic, 5, 5)
    at_random = {d.image_id for d in sample.draws if d.sample == "random"}
    half = len(sample.cases) // 2
    for part in (sample.cases[:half], sample.cases[half:]):
        assert 0.2 < sum(case.image_id in at_random for case in part) / len(part) < 0.8


def test_missing_and_stale_queues_are_named_with_their_command(clinic):
    shutil.rmtree(clinic / "evidence" / "reports")
    meta = clinic / "evidence" / "audit" / "meta.json"
    meta.write_text(meta.read_text().replace(CuratedDataset(clinic).manifest.hashes.labels, "earlier"))
    reseal(clinic)
    sample = draw(clinic)
    assert {d.sample for d in sample.draws} == {"random"}
    stale, missing = sample.notices
    assert "out of date" in stale and f"curate audit {clinic}" in stale
    assert f"curate reports check {clinic}" in missing


def test_the_queue_of_a_weak_probe_is_left_out_and_said_to_be(clinic):
    dataset = CuratedDataset(clinic)
    audit = dataset.evidence(AuditSummary)
    findings = {
        name: probe.model_copy(update={"trust": "weak" if name == "cardiomegaly" else "good"})
        for name, probe in audit.summary.findings.items()
    }
    summary = audit.summary.model_copy(update={"findings": findings})
    dataset.file_evidence(summary, depends_on=["labels"], tables={"labels": audit.table("labels")})
    sample = draw(clinic)
    assert drawn(sample, "audit", "pneumonia") and not drawn(sample, "audit", "cardiomegaly")
    assert "too weak to trust on cardiomegaly" in sample.notices[0]


def test_sizes_that_give_no_sample_are_refused_and_not_remembered(clinic):
    with pytest.raises(UsageError, match="--per-queue must be 0 or more"):
        draw(clinic, 1, -1)
    with pytest.raises(DataError, match="no labels to review"):
        draw(clinic, 0, 0)
    assert len(drawn(draw(clinic), "random", "no_finding")) == 20
