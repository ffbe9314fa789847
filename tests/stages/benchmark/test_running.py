"""What a user meets: reruns, refusals, protocols and the command line."""

import shutil

import cv2
import pandas as pd
import pytest
import timm

import curate
from curate.models.embeddings import Backbone
from curate.models.training import Trainer
from curate.stages.benchmark import load_protocol
from curate.stages.benchmark.participants import Participant
from curate.store import CuratedDataset

pytestmark = pytest.mark.slow


def fail(*arguments, **options):
    raise AssertionError("this work should not have been needed")


def test_a_second_run_trains_nothing_and_gives_the_same_results(phantom_dataset, run, tmp_path, monkeypatch):
    dataset = phantom_dataset()
    first = run(dataset)
    results = (tmp_path / "out" / "results.csv").read_bytes()
    monkeypatch.setattr(Backbone, "load", fail)
    assert first["trained"] > 0
    assert run(dataset) == first | {"trained": 0}
    assert (tmp_path / "out" / "results.csv").read_bytes() == results
    assert first["source_classifier"] is None


def test_test_labels_reach_neither_the_model_nor_its_thresholds(phantom_dataset, run, tmp_path, monkeypatch):
    dataset = phantom_dataset()
    run(dataset, out=tmp_path / "honest")
    shutil.rmtree(CuratedDataset(dataset).layout.cache("benchmark"))
    true_rows = CuratedDataset.rows

    def with_test_labels_reversed(self, **options):
        rows = true_rows(self, **options)
        is_test = rows["split"] == "test"
        for finding in rows.columns.intersection(self.schema.names):
            rows.loc[is_test, finding] = rows.loc[is_test, finding].to_numpy()[::-1]
        return rows

    monkeypatch.setattr(CuratedDataset, "rows", with_test_labels_reversed)
    run(dataset, out=tmp_path / "reversed")
    one, other = (pd.read_parquet(tmp_path / name / "predictions.parquet") for name in ("honest", "reversed"))
    assert not one["label"].equals(other["label"])
    pd.testing.assert_frame_equal(one.drop(columns="label"), other.drop(columns="label"))


@pytest.mark.parametrize("protocol", ["quick", "paper"])
def test_missing_weights_stop_the_run_before_any_training(protocol, phantom_dataset, run, monkeypatch):
    create = timm.create_model

    def offline(name, *, pretrained, **options):
        if pretrained and name == "test_convnext":
            raise OSError("no connection")
        return create(name, pretrained=False, **options)

    monkeypatch.setattr(timm, "create_model", offline)
    dataset = phantom_dataset()
    with pytest.raises(curate.DataError, match=r"test_convnext could not be loaded.*--no-pretrained"):
        run(dataset, protocol=protocol, models="test_resnet,test_convnext", pretrained=True)
    assert not CuratedDataset(dataset).layout.cache("benchmark").exists()


def test_a_test_image_in_anothers_training_split_is_refused_though_resized(
    phantom_dataset, build_phantom, run, tmp_path
):
    original, resplit = phantom_dataset(), build_phantom("resplit", build={"seed": 1, "size": 80})
    seen = CuratedDataset(original).rows().query("split != 'test'")["image_id"]
    leaked = CuratedDataset(resplit).rows().query("split == 'test'")["image_id"].isin(seen).sum()
    with pytest.raises(curate.DataError, match=rf"^{leaked} of the .* test images of .*resplit.*same --seed"):
        run(original, resplit)
    assert not (tmp_path / "out").exists()


def test_copies_between_the_sources_of_a_merge_stop_its_benchmark(tmp_path, run):
    from curate.phantoms import draw_corpus

    raw = draw_corpus("chestxray14", tmp_path / "raw", patients=60, size=128).folder
    curate.build("chestxray14", source=raw, out=tmp_path / "a", cohort="all", balance="none")
    for file in raw.rglob("*.png"):
        cv2.imwrite(str(file), cv2.resize(cv2.imread(str(file), 0), (112, 112), interpolation=cv2.INTER_AREA))
    curate.build("chestxray14", source=raw, out=tmp_path / "b", cohort="all", balance="none", seed=1)
    curate.merge(tmp_path / "a", tmp_path / "b", out=tmp_path / "both")
    with pytest.raises(curate.DataError, match=r"test images of .*both are also in.*prune --images"):
        run(tmp_path / "both")


def test_two_builds_with_one_split_are_allowed_and_told_apart(phantom_dataset, run, tmp_path):
    dataset = phantom_dataset()
    result = run(dataset, shutil.copytree(dataset, tmp_path / "copy" / dataset.name))
    assert [entry["name"] for entry in result["datasets"]] == ["chestxray14-1", "chestxray14-2"]
    assert result["macro"][1]["drop_auroc"] == {"value": 0, "low": 0, "high": 0}


def test_datasets_that_share_no_view_still_get_a_source_classifier(build_phantom, run, write_protocol):
    frontal, portable = (
        build_phantom(view, build={"views": view, "cohort": "all"}, seed=seed, patients=80)
        for seed, view in enumerate(("PA", "AP"))
    )
    result = run(frontal, portable, size=32, protocol=write_protocol(source_classifier={"enabled": True}))
    source = result["source_classifier"]
    assert not source["views_matched"] and len({sum(row) for row in source["confusion"]}) == 1
    assert any("may go by the view" in note for note in result["notes"])
    curate.card(frontal)
    card = (frontal / "README.md").read_text("utf-8")
    assert "the view may give it away" in card and "cannot give it away" not in card


def test_a_dataset_without_labels_joins_only_the_source_classifier(
    phantom_dataset, run, write_protocol, monkeypatch
):
    true_targets = Participant.targets
    monkeypatch.setattr(
        Participant,
        "targets",
        lambda self, rows: true_targets(self, rows) * (float("nan") if self.name == "padchest" else 1),
    )
    labelled, unlabelled = phantom_dataset(), phantom_dataset("padchest")
    result = run(labelled, unlabelled, protocol=write_protocol(source_classifier={"enabled": True}))
    assert [(cell["train"], cell["test"]) for cell in result["macro"]] == [("chestxray14", "chestxray14")]
    assert result["source_classifier"]["datasets"] == ["chestxray14", "padchest"]
    assert "padchest: it labels none of the findings" in result["notes"][0]
    curate.card(unlabelled)
    assert "which dataset an image is from" in (unlabelled / "README.md").read_text("utf-8")
    with pytest.raises(curate.DataError, match="nothing to benchmark"):
        run(unlabelled)


def test_a_stopped_run_resumes_at_its_last_epoch_and_ends_the_same(
    phantom_dataset, run, write_protocol, tmp_path, monkeypatch
):
    protocol = write_protocol("paper", training={"max_epochs": 3}, balancing_gain=False)
    dataset = phantom_dataset()
    run(shutil.copytree(dataset, tmp_path / "copy" / dataset.name), protocol=protocol, out=tmp_path / "whole")
    epoch, started = Trainer.epoch, []

    def stop_once_in_the_third(self, pixels, targets, seed, advance):
        started.append(seed[1])
        if len(started) == 3:
            raise KeyboardInterrupt
        return epoch(self, pixels, targets, seed, advance)

    monkeypatch.setattr(Trainer, "epoch", stop_once_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        run(dataset, protocol=protocol)
    run(dataset, protocol=protocol)
    assert started == [1, 2, 3, 3]
    whole, resumed = (pd.read_parquet(tmp_path / name / "predictions.parquet") for name in ("whole", "out"))
    pd.testing.assert_frame_equal(whole, resumed, atol=1e-4)
    assert not list(dataset.rglob("checkpoint.pt"))


def test_runs_of_different_protocols_coexist_on_the_card(phantom_dataset, run, write_protocol):
    dataset = phantom_dataset()
    names = {run(dataset, protocol=write_protocol(name=name))["run"] for name in ("one", "quick")}
    assert names == {"one-64px-no-pretrained", "quick-custom-64px-no-pretrained"}
    curate.card(dataset)
    assert all(f"| {name} | test_resnet |" in (dataset / "README.md").read_text("utf-8") for name in names)


def test_an_output_folder_with_the_users_own_results_is_left_alone(built_phantom, run, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(curate.UsageError, match="left alone"):
        run(built_phantom("chestxray14"), out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_the_paper_protocol_is_the_papers():
    _, name, protocol = load_protocol("paper", None, True, None)
    training = protocol.training
    assert (name, protocol.seed, len(protocol.models)) == ("paper", 34, 7)
    assert (training.learning_rate, training.momentum, training.weight_decay) == (0.001, 0.9, 0)
    assert (training.batch_size, training.max_epochs) == (8, 50)
    assert (protocol.source_classifier.model, protocol.source_classifier.from_scratch) == (
        "densenet161",
        True,
    )
    assert protocol.models == load_protocol("quick", None, True, None)[2].models
    assert all(timm.get_pretrained_cfg(model).has_weights for model in protocol.models)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no settings"),
        ("models: [a", "not valid YAML"),
        ("method: probe\nmodels: [a]\nsede: 1", "sede: Extra inputs"),
        ("method: fine-tune\nmodels: [a]\ntraining: {batch_size: 0}", "training.batch_size"),
        ("method: probe\nmodels: [a]\ntraining: {batch_size: 4}", "`training` has no effect"),
        ("format_version: 2", "Upgrade curate"),
    ],
)
def test_a_bad_protocol_is_explained(text, message, tmp_path):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(curate.UsageError, match=f"bad.yaml.*{message}"):
        load_protocol(tmp_path / "bad.yaml", None, True, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--protocol", "fast"], "quick, paper or a YAML file"),
        (["--models", "resnet5O"], "Did you mean resnet50"),
        (["--models", ","], "--models"),
        (["--size", "4"], "--size"),
    ],
)
def test_bad_usage_exits_with_2(arguments, message, phantom_dataset, cli, tmp_path):
    outcome = cli("benchmark", phantom_dataset(), "--out", tmp_path / "out", *arguments)
    assert outcome.exit_code == 2
    assert message in outcome.stderr


def test_the_command_prints_an_estimate_a_summary_and_json(phantom_dataset, cli, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = "benchmark", phantom_dataset(), "--models", "test_resnet", "--no-pretrained", "--size", 32
    outcome = cli(*command)
    assert outcome.exit_code == 0
    assert "Estimated time" in outcome.stderr
    assert all(
        words in outcome.stdout for words in ("Synthetic", "AUROC", "Few test patients", "Next: curate")
    )
    assert (tmp_path / cli(*command, "--json").json()["out"] / "results.csv").exists()


def test_a_network_may_be_named_as_on_the_hub():
    assert load_protocol("quick", "timm/resnet18.a1_in1k,resnet18.a1_in1k", True, None)[2].models == (
        "resnet18.a1_in1k",
    )
