"""A process that knows no Hub but the loopback one, in which tests run the real clients.

`huggingface_hub` and `datasets` read their address and folders on import, and other tests download models,
so the test process itself cannot be pointed at the loopback Hub.
"""

import io
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path

from tests.conftest import Outcome
from tests.stages.share.loopback import REPO_ID, WRITE_TOKEN

_waits = []


class Client:
    def __init__(self, hub, home):
        self._arguments = (hub.url, hub.port, str(home))
        self._pool = None

    def call(self, function, *arguments, token=WRITE_TOKEN, xet=False, **options):
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, get_context("spawn"), _isolate, self._arguments)
            self._process_id = self._pool.submit(os.getpid).result()
        result, self.waits = self._pool.submit(_call, token, xet, function, arguments, options).result()
        return result

    def cli(self, *arguments, **settings):
        return self.call(_run_command, [str(argument) for argument in arguments], **settings)

    def load(self, name, config=None, *, token=WRITE_TOKEN, **options):
        """What `load_dataset` gives, as lists of rows by split, with each image as its pixels' bytes."""
        return self.call(_load, str(name), config, token=token, **options)

    def kill(self):
        os.kill(self._process_id, signal.SIGKILL)

    def close(self):
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _isolate(url, port, home):
    if "huggingface_hub" in sys.modules:
        raise RuntimeError("huggingface_hub was imported before it could be pointed at the loopback Hub.")
    for name in list(os.environ):
        if name.upper().startswith(("HF_", "HUGGING")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ.update(
        HF_ENDPOINT=url,
        HF_HOME=home,
        # The loopback Hub cannot decompress, and `hf_xet` sleeps outside Python.
        HF_XET_XORB_COMPRESSION_POLICY="none",
        HF_XET_CLIENT_RETRY_BASE_DELAY="1ms",
        HF_XET_CLIENT_RETRY_MAX_ATTEMPTS="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_UPDATE_DOWNLOAD_COUNTS="0",
        HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    )

    def refuse_other_hosts(event, arguments):
        if event == "socket.getaddrinfo" and tuple(arguments[:2]) != ("127.0.0.1", port):
            raise RuntimeError(f"A test tried to reach {arguments[0]}.")

    sys.addaudithook(refuse_other_hosts)
    time.sleep = _waits.append


def _call(token, xet, function, arguments, options):
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_XET = not xet
    os.environ["HF_TOKEN"] = token or ""
    _waits.clear()
    return function(*arguments, **options), list(_waits)


def _run_command(arguments):
    from curate.cli.app import main

    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main(arguments)
        except SystemExit as stop:
            return Outcome(stop.code, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


def _load(name, config, **options):
    import datasets
    from huggingface_hub import HfFileSystem

    # Otherwise `datasets` asks the real Hub's viewer service about the repository.
    datasets.config.USE_PARQUET_EXPORT = False
    HfFileSystem.clear_instance_cache()
    return {
        split: [row | ({"image": row["image"].tobytes()} if "image" in row else {}) for row in rows]
        for split, rows in datasets.load_dataset(name, config, **options).items()
    }


def upload(folder, visibility="private", *, permission=False, reports=False, overwrite=False, card=None):
    """The upload alone, with a one-line card, for the many tests that do not concern the card itself."""
    from curate.stages.share.release import Release
    from curate.stages.share.upload import Upload
    from curate.store import CuratedDataset

    with tempfile.TemporaryDirectory() as staging:
        release = Release(
            CuratedDataset(folder), Path(staging), permission=permission, include_reports=reports
        )
        release.write_data()
        files = release.stage(card or {"README.md": b"---\nviewer: false\n---\nA card.\n"})
        return Upload(release, files, REPO_ID, visibility, overwrite=overwrite).run()
