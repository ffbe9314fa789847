"""Map a function over units of work, on this machine's threads or on a Ray cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol, TypeVar

from curate.errors import CurateError, UsageError, require_extra

Unit = TypeVar("Unit")
Result = TypeVar("Result")

# What BLAS, OpenMP and torch read as they load. Apple's BLAS can be told in no other way.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# The `--jobs` of each command under way. Libraries' pools belong to the process, so the bound does too.
_bounds: list[int] = []


class Executor(Protocol):
    def map(
        self, work: Callable[[Unit], Result], units: Iterable[Unit], *, model: bool = False
    ) -> Iterator[Result]:
        """Yield `work(unit)` in order, drawing only a few units ahead so that memory stays flat.

        `work` and the units must pickle, and running a unit twice must be harmless. `model` marks work that
        runs a neural network: each unit gets a whole machine's cores here, or a GPU on a cluster with any.
        """


@dataclass(frozen=True)
class Threads:
    jobs: int = 1

    def map(
        self, work: Callable[[Unit], Result], units: Iterable[Unit], *, model: bool = False
    ) -> Iterator[Result]:
        if model:
            # On the calling thread, where Ctrl-C interrupts an hour-long unit at once.
            yield from map(work, units)
            return
        pool = ThreadPoolExecutor(self.jobs)
        try:
            futures = (pool.submit(work, unit) for unit in units)
            for future in _draw_ahead(futures, 2 * self.jobs):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


class RayCluster:
    """One Ray Core task per unit. Ray runs a task again elsewhere when its node dies."""

    def map(
        self, work: Callable[[Unit], Result], units: Iterable[Unit], *, model: bool = False
    ) -> Iterator[Result]:
        import ray

        resources = ray.cluster_resources()
        gpus = 1 if model and resources.get("GPU") else 0
        task = ray.remote(_call).options(num_cpus=1, num_gpus=gpus, max_retries=5)
        shared_work = ray.put(work)
        references = (task.remote(shared_work, unit) for unit in units)
        for reference in _draw_ahead(references, 2 * int(resources.get("CPU", 1))):
            try:
                yield ray.get(reference)
            except ray.exceptions.RayTaskError as error:
                if isinstance(error.cause, CurateError | OSError):
                    raise error.cause from None
                raise


def _call(work: Callable[[Unit], Result], unit: Unit) -> Result:
    return work(unit)


def _draw_ahead(started: Iterable[Any], count: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    for item in started:
        pending.append(item)
        if len(pending) >= count:
            yield pending.popleft()
    yield from pending


def batches(items: Iterable[Unit], size: int) -> Iterator[list[Unit]]:
    """Python has `itertools.batched` only from 3.12."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def available_cores() -> int:
    """How many threads a pool should have: the cores that this process may use, or `--jobs` if fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_bounds])


def _library_pools() -> dict[str, tuple[int, Callable[[int], object]]]:
    """Each loaded library's number of threads, and the function that sets it."""
    import cv2
    import pyarrow as pa
    from threadpoolctl import ThreadpoolController

    pools = {
        lib.filepath: (lib.num_threads, lib.set_num_threads) for lib in ThreadpoolController().lib_controllers
    }
    pools["opencv"] = cv2.getNumThreads(), cv2.setNumThreads
    pools["arrow"] = pa.cpu_count(), pa.set_cpu_count
    pools["arrow-io"] = pa.io_thread_count(), pa.set_io_thread_count
    if torch := sys.modules.get("torch"):
        pools["torch"] = torch.get_num_threads(), torch.set_num_threads
    return pools


@contextmanager
def _bounded(jobs: int) -> Iterator[None]:
    """Keep every pool to `jobs` threads, those of libraries yet to load too, and then give the cores back."""
    before, variables = _library_pools(), {name: os.environ.get(name) for name in _THREAD_VARIABLES}
    asked = os.environ.get("OMP_NUM_THREADS", "")
    usual = int(asked) if asked.isdecimal() and int(asked) else available_cores()
    _bounds.append(jobs)
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(min(jobs, usual))))
    for name, (count, resize) in before.items():
        # OpenCV is called from our own threads, between which the cores are already shared out.
        resize(1 if name == "opencv" else min(count, jobs))
    try:
        yield
    finally:
        _bounds.remove(jobs)
        for name, value in variables.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        for name, (_, resize) in _library_pools().items():
            resize(before[name][0] if name in before else usual)


def map_arithmetic(work: Callable[[Unit], Result], units: Iterable[Unit]) -> Iterator[Result]:
    """Give each core whole units of NumPy work: BLAS gains little by splitting one small product."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield from Threads(available_cores()).map(work, units)


@contextmanager
def open_executor(jobs: int | None = None, ray: str | None = None) -> Iterator[Executor]:
    """Yield threads, or the running cluster at the address `ray`. No cluster is ever started.

    Until it is closed, `jobs` bounds every pool of threads in this process.
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"--jobs must be at least 1; got {jobs}.")
    with (
        _bounded(jobs) if jobs else nullcontext(),
        nullcontext(Threads(jobs or available_cores())) if ray is None else _joined_cluster(ray) as executor,
    ):
        yield executor


@contextmanager
def _joined_cluster(ray: str) -> Iterator[Executor]:
    require_extra("ray", "--ray")
    if ray in ("", "local"):
        raise UsageError("--ray takes the address of a running cluster, such as head-node:6379, or 'auto'.")
    import ray as ray_core

    connected_by_caller = ray_core.is_initialized()
    try:
        if not connected_by_caller:
            ray_core.init(address=ray, log_to_driver=False, logging_level="ERROR")
    except ConnectionError as error:
        raise UsageError(
            f"No Ray cluster answers at {ray}. Check it with `ray status`, or leave out --ray."
        ) from error
    try:
        yield RayCluster()
    finally:
        if not connected_by_caller:
            ray_core.shutdown()
