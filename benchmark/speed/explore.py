"""The explore page in Chromium, on 100,000 made-up rows of 200 findings with 512 px images."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from benchmark.speed.harness import CURATE, Measurement, sample_data, scratch_folder
from curate.evidence.audit import AuditSummary
from curate.files import hash_file
from curate.images.normalise import encode_png
from curate.schema import SPLITS, Finding, Schema, age_groups
from curate.stages.explore.server import create_app
from curate.stages.explore.showing import Showing, Subject
from curate.store import CuratedDataset
from curate.store.layout import Layout
from curate.store.manifest import BuildSettings, Hashes, Manifest, Shard
from curate.store.shards import IMAGES_PER_ROW_GROUP, to_table, write_shard

ROWS, FINDINGS, LAPTOP = 100_000, 200, {"width": 1366, "height": 768}
IN_SIGHT = 18
# Images for every row would take 13 GB. So this many row groups have films, and the others tiny images.
PICTURED_GROUPS = 60
_VIEWS = [
    *(
        {"order": order, "filters": {"finding": [f"finding_{number:03}"], **filters}}
        for number, filters in enumerate(
            [{}, {"split": ["train"]}, {"sex": ["F"], "without": ["finding_007"]}]
        )
        for order in ("", "doubt")
    ),
    {"order": "doubt", "filters": {"split": ["train"]}},
    {"order": "shuffled", "filters": {"sex": ["M"], "age_group": ["<40", ">=65"]}},
]
# From a change of the link until the page has drawn its rows and counts.
_FILTER = """async (link) => {
  const start = performance.now();
  await new Promise((done) => {
    new MutationObserver(done).observe(document.getElementById("results"), {childList: true});
    location.hash = link;
  });
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
# From the start of navigation until every thumbnail in sight has been decoded.
_FIRST_SCREEN = """async () => {
  while (!document.querySelector("#results img")) await new Promise(requestAnimationFrame);
  const images = [...document.querySelectorAll("#results img")];
  const inSight = images.filter((image) => image.getBoundingClientRect().top < innerHeight);
  await Promise.all(inSight.map((image) => image.decode()));
  return performance.now();
}"""


def _ledger(schema: Schema) -> pd.DataFrame:
    chance, ages = np.random.default_rng(0), pd.Series(np.arange(ROWS) % 70 + 18)
    drawn = np.minimum(chance.geometric(0.03, (ROWS, 3)), FINDINGS) - 1
    return pd.DataFrame(
        {
            "image_id": [f"{number:06}" for number in range(ROWS)],
            "patient_id": (np.arange(ROWS) // 3).astype(str),
            **{"view": "PA", "status": "kept", "label_source": "made up"},
            **{"age": ages, "age_group": age_groups(ages), "sex": chance.choice(["F", "M"], ROWS)},
            "split": chance.choice(SPLITS, ROWS, p=[0.8, 0.1, 0.1]),
            **{name: (drawn == at).any(axis=1).astype("int8") for at, name in enumerate(schema.names)},
        }
    )


def _shard(path: Path, rows: pd.DataFrame, images: list[bytes]) -> Shard:
    write_shard(
        path, to_table(rows[["image_id"]]), (), lambda ids: [images[int(i) % len(images)] for i in ids]
    )
    facts = {"rows": len(rows), "bytes": path.stat().st_size, "sha256": hash_file(path)}
    return Shard(path=f"data/{path.name}", split="train", balanced_out=False, **facts)


def _write_dataset(layout: Layout) -> list[str]:
    """Write just what the page reads. Return an ID from each row group of films: the dearest first screen."""
    schema = Schema(
        findings=[Finding(name=f"finding_{at:03}", title=f"Finding {at}") for at in range(FINDINGS)]
    )
    originals = sorted((sample_data() / "nih-originals").glob("*.png"))
    films = [encode_png(cv2.resize(cv2.imread(str(path), 0), (512, 512))) for path in originals]
    ledger, pictured = _ledger(schema), PICTURED_GROUPS * IMAGES_PER_ROW_GROUP
    pq.write_table(to_table(ledger), layout.ledger)
    shards = (
        _shard(layout.data / "films.parquet", ledger[-pictured:], films),
        _shard(layout.data / "tiny.parquet", ledger[:-pictured], [encode_png(np.zeros((16, 16), np.uint8))]),
    )
    hashes = Hashes(labels="", pixels="", selection="")
    manifest = Manifest(
        **{"name": "large", "fingerprint": hashes.fingerprint(), "hashes": hashes, "recipe": {}},
        **{"settings": BuildSettings(), "schema": schema, "shards": shards, "synthetic": True},
    )
    layout.manifest.write_text(manifest.model_dump_json())
    return ledger["image_id"][-pictured::IMAGES_PER_ROW_GROUP].tolist()


def _add_audit(dataset: CuratedDataset, doubted: list[str]) -> None:
    """Random probabilities for a million labels, with flags on `doubted` alone."""
    chance, ledger, queues = np.random.default_rng(0), dataset.ledger(), []
    is_doubted = ledger["image_id"].isin(doubted)
    for name in dataset.schema.names:
        rows = ledger.loc[is_doubted | (chance.random(ROWS) < 0.05), ["image_id", name]]
        queues.append(
            rows.rename(columns={name: "given"}).assign(
                finding=name,
                probability=chance.random(len(rows)),
                doubt=lambda queue: (queue["probability"] - queue["given"]).abs(),
                flagged=is_doubted,
            )
        )
    summary = AuditSummary(rows=ROWS, findings={})
    dataset.file_evidence(summary, depends_on=["labels"], tables={"labels": pd.concat(queues)})


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    with subprocess.Popen([CURATE, "explore", folder, "--json"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stdout if '"url"' in line).split('"')[3]
        finally:
            server.terminate()


def _in_a_browser(url: str) -> tuple[float, list[float]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=LAPTOP)
        page.goto(f"{url}#order=doubt", wait_until="commit")
        first_screen, filters = page.evaluate(_FIRST_SCREEN) / 1000, []
        for view in _VIEWS:
            page.wait_for_function("() => [...document.images].slice(0, 18).every((image) => image.complete)")
            page.wait_for_timeout(1000)  # A person looks before filtering again.
            filters.append(
                page.evaluate(_FILTER, urlencode({**view["filters"], "order": view["order"]}, True))
            )
    return first_screen, filters


def _server_cpu(dataset: CuratedDataset) -> tuple[float, list[float]]:
    """The server's share of the same, which a busy machine does not inflate."""
    app, filters = create_app(Showing(Subject(dataset.folder, {})), "token"), []
    with TestClient(app, base_url="http://127.0.0.1", headers={"Authorization": "Bearer token"}) as client:
        start = time.process_time()
        for tile in client.post("/rows", json={"order": "doubt"}).json()["tiles"][:IN_SIGHT]:
            client.get(f"/cases/{tile['key']}/image?thumbnail=1").raise_for_status()
        first_screen = time.process_time() - start
        for view in _VIEWS:
            start = time.process_time()
            client.post("/rows", json=view).raise_for_status()
            filters.append(1000 * (time.process_time() - start))
    return first_screen, filters


def measure() -> list[Measurement]:
    with scratch_folder() as scratch:
        doubted = _write_dataset(Layout(scratch))
        _add_audit(dataset := CuratedDataset(scratch), doubted)
        first_screen_cpu, filters_cpu = _server_cpu(dataset)
        start = time.perf_counter()
        with _serving(scratch) as url:
            ready = time.perf_counter() - start
            first_screen, filters = _in_a_browser(url)
    return [
        Measurement("curate explore, until it prints its link", ready, "s"),
        Measurement("first screen of thumbnails, each from another row group", first_screen, "s", at_most=1),
        Measurement(f"the server's CPU time for its rows and {IN_SIGHT} thumbnails", first_screen_cpu, "s"),
        Measurement(f"a filter, median of {len(filters)}", statistics.median(filters), "ms", at_most=200),
        Measurement(f"a filter, slowest of {len(filters)}", max(filters), "ms", at_most=200),
        Measurement("the server's CPU time for the slowest filter", max(filters_cpu), "ms"),
    ]
