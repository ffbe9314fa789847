"""`curate prune`."""

import cv2
import pandas as pd
import pytest

import curate
from curate.cohort.splits import hash_splits
from curate.errors import DataError, UsageError
from curate.evidence.audit import AuditSummary
from curate.phantoms import draw_corpus
from curate.store import CuratedDataset
from tests.stages.build.tiny import edit_table


@pytest.fixture
def listed(tmp_path):
    def write(text):
        (tmp_path / "drop.csv").write_text(text)
        return tmp_path / "drop.csv"

    return write


def test_listed_rows_go_stay_gone_in_later_builds_and_come_back(corpus, build, listed, decoded):
    before = build(corpus, majority_ratio=0.5)
    kept = before.rows("default")["image_id"]
    first, second = kept[:2]
    table = listed(
        f"Image ID;Reason\nD:\\films\\{first}.png;blurred\n{second};\n{second};\nnone;\n00000003_001;\n"
    )
    planned = curate.prune(before.folder, list=table, dry_run=True)
    assert (planned["pruned"], planned["fingerprint"]) == (2, before.manifest.fingerprint)
    assert len(planned["warnings"]) == 2 and not before.layout.pruned.exists()

    decoded.clear()
    assert curate.prune(before.folder, list=table)["rows"] == planned["rows"]
    after = build(corpus, majority_ratio=0.5)
    assert not after.result["changed"] and not decoded
    # Balancing is not reshuffled.
    assert after.rows("default")["image_id"].tolist() == kept[2:].tolist()
    assert after.ledger().query("status == 'pruned'")["detail"].tolist() == ["blurred", "listed in drop.csv"]
    assert first not in build(corpus, views="PA,AP").rows()["image_id"].tolist()
    curate.validate(after.folder)

    build(corpus, majority_ratio=0.5)
    assert curate.prune(before.folder, revert=True)["restored"] == 2
    reverted = CuratedDataset(before.folder).manifest
    assert reverted.fingerprint == before.manifest.fingerprint


def test_what_cannot_be_pruned_is_refused_and_changes_nothing(corpus, build, listed):
    dataset = build(corpus)
    everything = dataset.rows()[["image_id"]].to_csv(index=False)
    for options, error, words in [
        ({}, UsageError, "Give --images"),
        ({"images": True, "revert": True}, UsageError, "--revert alone"),
        ({"labels": 0}, UsageError, "at least 1"),
        ({"labels": 3}, DataError, "has not been audited"),
        ({"list": "image_id\nother\n"}, DataError, "No image_id of .*drop.csv"),
        ({"list": everything}, DataError, "would leave no row"),
    ]:
        options |= {"list": listed(options["list"])} if "list" in options else {}
        with pytest.raises(error, match=words):
            curate.prune(dataset.folder, **options)
    assert not dataset.layout.pruned.exists() and not build(corpus).result["changed"]


def test_resized_copies_of_test_images_go_from_train_and_the_card_counts_them(tmp_path, cli):
    drawn = draw_corpus("chestxray14", tmp_path / "raw", patients=150, size=128, error_rate=0.1)
    paths, out = drawn.truth.set_index("image_id")["path"], tmp_path / "out"
    rows = pd.DataFrame({"image_id": drawn.truth.query("view == 'PA'")["image_id"]})
    rows["split"] = hash_splits(rows["image_id"].str[:8].astype(int).astype("str"), 34, (80, 10, 10))
    originals, copies = (
        rows.query(f"split == '{split}'")["image_id"][:4].tolist() for split in ("test", "train")
    )
    for original, copy in zip(originals, copies, strict=True):
        picture = cv2.imread(str(drawn.folder / paths[original]), cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(
            str(drawn.folder / paths[copy]), cv2.resize(picture, (112, 112), interpolation=cv2.INTER_AREA)
        )
    built = curate.build("chestxray14", source=drawn.folder, out=out, cohort="all", balance="none")
    curate.audit(out, model="pixels")

    gone = {row["image_id"]: row["reason"] for row in cli("prune", out, "--images", "--json").json()["rows"]}
    assert [gone.get(copy) for copy in copies] == [f"a copy of {original}" for original in originals]
    assert len(gone) <= 6 and not gone.keys() & set(CuratedDataset(out).rows()["image_id"])
    assert "| Pruned: a copy of another image | 4 |" in (out / "README.md").read_text("utf-8")

    # The audit from before the pruning still serves.
    doubts = pd.read_parquet(out / "evidence/audit/labels.parquet").query("split == 'train'")
    worst = doubts[~doubts["image_id"].isin(gone)].groupby("image_id")["doubt"].max().nlargest(5)
    assert {row["image_id"] for row in curate.prune(out, labels=5, dry_run=True)["rows"]} == set(worst.index)
    assert "would be pruned: 5" in cli("prune", out, "--labels", 5, "--dry-run").stdout
    assert curate.prune(out, revert=True)["fingerprint"] == built["fingerprint"]


def test_of_two_copies_outside_test_the_one_of_which_more_is_known_stays(corpus, build):
    def blank_the_first(table):
        table.loc[0, ["Patient Age", "Patient Gender"]] = ""
        return table

    edit_table(corpus, blank_the_first)
    dataset = build(corpus, balance="none", fractions="100,0,0")
    bare, full = dataset.rows()["image_id"][:2]
    flags = pd.DataFrame({"image_id": [full], "issue": "near_duplicate", "other_image_id": bare})
    dataset.file_evidence(AuditSummary(rows=0, findings={}), depends_on=[], tables={"images": flags})
    assert [row["image_id"] for row in curate.prune(dataset.folder, images=True, dry_run=True)["rows"]] == [
        bare
    ]


def test_a_possible_lateral_is_left_for_a_person_to_judge(corpus, build):
    dataset = build(corpus, balance="none")
    lateral, negative = dataset.rows()["image_id"][:2]
    flags = pd.DataFrame(
        {"image_id": [lateral, negative], "issue": ["lateral", "negative"], "other_image_id": ""}
    )
    dataset.file_evidence(AuditSummary(rows=0, findings={}), depends_on=[], tables={"images": flags})
    result = curate.prune(dataset.folder, images=True, dry_run=True)
    assert [row["image_id"] for row in result["rows"]] == [negative]
    assert "flagged as lateral were kept (1)" in result["warnings"][0]
