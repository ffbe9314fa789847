import json
import re
import shutil

import cv2
import pandas as pd
import pytest

import curate
from curate.evidence.audit import AuditSummary
from curate.files import hash_file
from curate.models.embeddings import Backbone
from curate.phantoms import draw_corpus
from curate.store import CuratedDataset
from curate.vocabulary import paper_schema


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A phantom corpus with wrong labels, a negative, an exact copy and a darker copy in another split."""
    root = tmp_path_factory.mktemp("audited")
    corpus = draw_corpus("chestxray14", root / "raw", patients=300, error_rate=0.1)
    options = {"source": corpus.folder, "out": root / "dataset", "majority_ratio": 0.5}
    curate.build("chestxray14", **{**options, "out": root / "labels"}, labels_only=True)
    by_split = CuratedDataset(root / "labels").rows().groupby("split")["image_id"].agg(list)
    ids = dict(
        zip(["negative", "original", "twin", "exact"], by_split["train"], strict=False),
        copy=by_split["test"][0],
    )
    paths = {
        role: corpus.folder / corpus.truth.set_index("image_id")["path"][name] for role, name in ids.items()
    }
    cv2.imwrite(paths["negative"], 255 - cv2.imread(paths["negative"], 0))
    cv2.imwrite(paths["copy"], cv2.imread(paths["original"], 0) // 2)
    shutil.copy(paths["twin"], paths["exact"])
    curate.build("chestxray14", **options)
    result = curate.audit(root / "dataset", model="pixels")
    return {"dataset": CuratedDataset(root / "dataset"), "corpus": corpus, "ids": ids, "result": result}


def test_every_row_is_judged_including_those_balanced_out(audited):
    rows, labels = audited["dataset"].rows(), audited["dataset"].evidence(AuditSummary).table("labels")
    assert (rows["status"] == "balanced_out").any()
    given = labels.pivot(index="image_id", columns="finding", values="given")
    assert (
        given.loc[rows["image_id"], list(paper_schema().names)].to_numpy().tolist()
        == rows[list(paper_schema().names)].to_numpy().tolist()
    )


def test_wrong_labels_come_early_in_their_queues(audited):
    labels = audited["dataset"].evidence(AuditSummary).table("labels")
    labels["place"] = labels["rank"] / labels.groupby(["finding", "direction"])["rank"].transform("max")
    wrong = labels.merge(audited["corpus"].label_errors)
    assert len(wrong) >= 20
    assert wrong["place"].median() < 0.2


def test_planted_images_reach_the_table_the_sheet_and_the_card(audited):
    ids, flags = (
        audited["ids"],
        audited["dataset"].evidence(AuditSummary).table("images").set_index("image_id"),
    )
    assert flags.loc[ids["negative"], "issue"] == "negative"
    assert flags.loc[ids["copy"], ["other_image_id", "crosses_splits"]].tolist() == [ids["original"], True]
    assert flags.loc[ids["exact"], ["issue", "other_image_id"]].tolist() == ["duplicate", ids["twin"]]
    assert cv2.imread(audited["result"]["contact_sheet"]) is not None
    assert "2 images have a copy in another split" in audited["dataset"].layout.readme.read_text()


def test_the_card_gives_flags_as_flags_and_names_no_image(audited):
    card = audited["dataset"].layout.readme.read_text()
    section = re.search(r"### Labels that a model doubts.*?### Image checks.*?\n#", card, re.DOTALL)[0]
    found = audited["result"]["findings"]["cardiomegaly"]
    assert f"{found['flagged_positives']} of {found['positives']}" in section
    assert "A flag is a doubt, not an error" in section
    assert "error rate" not in section
    assert not any(image_id in section for image_id in audited["ids"].values())


def test_running_again_gives_the_same_result_and_leaves_the_data_whole(audited, cli):
    folder = audited["dataset"].folder
    assert cli("audit", folder, "--model", "pixels", "--json").json() == json.loads(
        json.dumps(audited["result"])
    )
    printed = cli("audit", folder, "--model", "pixels").stdout
    assert "2 images have a copy that belongs to another split" in printed
    assert "Next: curate review serve" in printed
    assert all(hash_file(folder / shard.path) == shard.sha256 for shard in audited["dataset"].shards())


def test_cached_copies_name_the_same_images_after_an_earlier_row_is_pruned(audited, tmp_path, cli):
    folder, ids = shutil.copytree(audited["dataset"].folder, tmp_path / "dataset"), audited["ids"]
    assert ids["negative"] < ids["original"]
    pd.DataFrame({"image_id": [ids["negative"]]}).to_csv(tmp_path / "list.csv", index=False)
    assert cli("prune", folder, "--list", tmp_path / "list.csv").exit_code == 0
    curate.audit(folder, model="pixels")
    copies = CuratedDataset(folder).evidence(AuditSummary).table("images").query("issue == 'near_duplicate'")
    assert set(copies["image_id"]) == {ids["original"], ids["copy"]}


def test_a_networks_embeddings_are_computed_once(phantom_dataset, monkeypatch):
    folder = phantom_dataset()
    first = curate.audit(folder, model="test_resnet", pretrained=False)
    assert "with random weights" in (folder / "README.md").read_text()
    monkeypatch.delattr(Backbone, "load")
    assert curate.audit(folder, model="test_resnet", pretrained=False) == first


def test_predictions_audit_a_labels_only_dataset(audited, tmp_path, cli):
    folder = shutil.copytree(audited["dataset"].folder.with_name("labels"), tmp_path / "labels")
    assert "No image was seen" in cli("audit", folder).stdout
    assert "**No image was seen.**" in (folder / "README.md").read_text("utf-8")

    truth = audited["corpus"].truth
    scores = pd.DataFrame({"path": truth["path"], "Cardiomegaly": 0.1 + 0.8 * truth["cardiomegaly"]})
    scores.to_csv(tmp_path / "scores.csv", index=False)
    assert cli("audit", folder, "--predictions", tmp_path / "scores.csv").exit_code == 0
    labels = CuratedDataset(folder).evidence(AuditSummary).table("labels")
    wrong = labels.merge(audited["corpus"].label_errors)
    assert set(labels["finding"]) == {"cardiomegaly"}
    assert set(labels.loc[labels["doubt"] > 0.5, "image_id"]) == set(wrong["image_id"]) != set()


def test_a_handful_of_images_is_reported_as_too_few(tmp_path, cli):
    draw_corpus("chestxray14", tmp_path / "raw", patients=4)
    curate.build("chestxray14", source=tmp_path / "raw", out=tmp_path / "tiny")
    outcome = cli("audit", tmp_path / "tiny", "--model", "pixels")
    left_out = "".join(line for line in outcome.stdout.splitlines() if line.startswith("Not audited"))
    assert all(name in left_out for name in paper_schema().names)
    assert "too few frontal images" in (tmp_path / "tiny" / "README.md").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "resnet-18"], "Did you mean resnet18"),
        (["--predictions", "absent.csv"], "absent.csv is not a file"),
        (["--predictions", "absent.csv", "--model", "pixels"], "leave out --model"),
    ],
)
def test_bad_usage_keeps_the_earlier_audit(audited, cli, options, message):
    outcome = cli("audit", audited["dataset"].folder, *options)
    assert (outcome.exit_code, message in outcome.stderr) == (2, True)
    assert audited["dataset"].evidence(AuditSummary).settings["model"] == "pixels"
