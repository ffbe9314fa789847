"""Run curate on a two-node Ray cluster and print what came of it. `test_execution.py` starts this.

Ray probes cloud metadata addresses as it starts, so this refuses to run where there is any network but
loopback.
"""

import json
import sys
import threading
import time
from pathlib import Path

import curate

SMALL_BENCHMARK = {"models": "test_resnet", "pretrained": False, "size": 32}


def build_while_a_node_dies(cluster, node, source, out):
    def packs():
        return len(list(out.rglob("*px-*/*.parquet")))

    killed_after = []

    def kill():
        while packs() < 2:
            time.sleep(0.01)
        killed_after.append(packs())
        cluster.remove_node(node, allow_graceful=False)

    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    result = curate.build("chestxray14", source=source, out=out, size=64, ray=cluster.address)
    killer.join()
    return {"fingerprint": result["fingerprint"], "killed_after": killed_after[0], "packs": packs()}


def record_gpus_asked_for(executor):
    """The second node claims a GPU that is not there, which is enough to show what a task is given."""
    import ray

    def gpus(_):
        return len(ray.get_gpu_ids())

    return [list(executor.map(gpus, [0], model=model)) for model in (False, True)]


def main(source, out):
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        raise SystemExit("Run this only inside a network namespace of its own.")
    import ray
    from ray.cluster_utils import Cluster

    from curate.execution import open_executor

    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    try:
        second = cluster.add_node(num_cpus=1, num_gpus=1)
        cluster.wait_for_nodes()
        report = {}
        with open_executor(ray=cluster.address) as executor:

            def node_of(_):
                time.sleep(0.5)
                return ray.get_runtime_context().get_node_id()

            report["nodes_used"] = len(set(executor.map(node_of, range(12))))
            report["gpus"] = record_gpus_asked_for(executor)
        whole = curate.build("chestxray14", source=source, out=out / "whole", size=64, ray=cluster.address)
        report["fingerprint"] = whole["fingerprint"]
        curate.benchmark(out / "whole", **SMALL_BENCHMARK, out=out / "ray-results", ray=cluster.address)
        exported = curate.export(out / "own", out=out / "export", i_have_permission=True, ray=cluster.address)
        report["painted"] = exported["painted"]
        report["node_killed"] = build_while_a_node_dies(cluster, second, source, out / "killed")
    finally:
        cluster.shutdown()
    (out / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
