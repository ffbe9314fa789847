import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import curate
from curate import errors
from curate.execution import Threads, available_cores, open_executor
from tests.isolation import without_network
from tests.privacy.hospital import NAMED, write_hospital
from tests.ray_cluster import SMALL_BENCHMARK
from tests.stages.build.tiny import picture, png, write_corpus


def test_threads_keep_the_order_and_draw_only_a_few_units_ahead():
    drawn = []

    def units():
        for number in range(50):
            drawn.append(number)
            yield number

    def work(number):
        time.sleep(0.002 * (number % 3))
        return -number

    for position, result in enumerate(Threads(3).map(work, units())):
        assert result == -position
        assert len(drawn) <= position + 6
    assert len(drawn) == 50


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    with pytest.raises(curate.UsageError, match=r'pip install "\.\[ray\]"'), open_executor(ray="auto"):
        pass


@pytest.fixture(scope="module")
def on_ray(tmp_path_factory):
    pytest.importorskip("ray")
    root = tmp_path_factory.mktemp("ray")
    source = write_corpus(root / "raw", patients=600)
    # Large enough that the build is still under way when the node dies.
    for number, path in enumerate(sorted(source.glob("images/*"))):
        path.write_bytes(png(picture(number, side=512)))
    curate.build(write_hospital(root, licence={"name": "Private"}), out=root / "own", balance="none")
    command = without_network(sys.executable, Path(__file__).with_name("ray_cluster.py"), source, root)
    ray_settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    subprocess.run(command, env=os.environ | ray_settings, check=True, timeout=600)
    local = curate.build("chestxray14", source=source, out=root / "local", size=64)
    return root, json.loads((root / "report.json").read_text()), local["fingerprint"]


@pytest.mark.slow
def test_two_ray_nodes_give_the_local_fingerprint(on_ray):
    _, report, local = on_ray
    assert report["nodes_used"] == 2
    assert report["fingerprint"] == local
    assert report["painted"] == len(NAMED)


@pytest.mark.slow
def test_a_node_killed_midway_changes_nothing(on_ray):
    root, report, local = on_ray
    assert report["node_killed"]["killed_after"] < report["node_killed"]["packs"]
    assert report["node_killed"]["fingerprint"] == local
    curate.validate(root / "killed")


@pytest.mark.slow
def test_only_work_that_runs_a_model_is_given_a_gpu(on_ray):
    assert on_ray[1]["gpus"] == [[0], [1]]


@pytest.mark.slow
def test_embeddings_and_the_grid_give_the_local_predictions(on_ray):
    root, _, _ = on_ray
    curate.benchmark(root / "local", **SMALL_BENCHMARK, out=root / "local-results")
    local, spread = (
        pd.read_parquet(root / f"{name}-results" / "predictions.parquet").drop(columns=["train", "test"])
        for name in ("local", "ray")
    )
    assert len(local) > 500
    pd.testing.assert_frame_equal(local, spread, atol=0.01)


_COUNT_THREADS = """
import json, os, cv2, pyarrow, threadpoolctl
from curate import execution

def counts():
    import sklearn.linear_model, torch
    native = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    others = [cv2.getNumThreads(), pyarrow.cpu_count(), *native]
    return [execution.available_cores(), torch.get_num_threads(), *others]

with execution.open_executor(jobs=1):
    inside = counts()
print(json.dumps([inside, counts(), os.environ.get("OMP_NUM_THREADS")]))
"""


@pytest.mark.skipif(available_cores() < 2, reason="needs two cores")
def test_jobs_bounds_libraries_that_load_before_or_during_a_command_and_then_lets_them_go():
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    printed = subprocess.check_output([sys.executable, "-c", _COUNT_THREADS], env=environment)
    inside, after, variable = json.loads(printed)
    assert len(inside) > 5 and set(inside) == {1}
    assert min(after[:2]) > 1 and variable is None
